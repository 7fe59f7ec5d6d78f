//! Cuts standard input into lines, in order, holding at most one frame's worth.

use std::{io, time::Instant};

use crate::os::stdio::{Arrival, Input};

/// The line ending is not counted.
pub const MAX_FRAME_BYTES: usize = 512 << 10;

/// One read can empty a pipe of the usual size.
const READ_BYTES: usize = 64 << 10;

pub enum Frame {
    Line(String),
    TooLarge,
}

pub struct Frames {
    input: Input,
    buffer: Vec<u8>,
    /// `buffer[start..end]` is unread, and has no newline before `searched`.
    start: usize,
    searched: usize,
    end: usize,
    /// The rest of an oversized line is being thrown away.
    skipping: bool,
    ended: bool,
    /// When the end of the last frame could first have been read.
    pub arrived_at: Instant,
}

impl Frames {
    pub fn new(input: Input) -> Self {
        // Zeroed pages cost nothing until a large frame reaches them.
        let buffer = vec![0; MAX_FRAME_BYTES + 1 + READ_BYTES];
        Self { input, buffer, start: 0, searched: 0, end: 0, skipping: false, ended: false, arrived_at: Instant::now() }
    }

    /// The next line that is not empty, or `None` at the end of input.
    pub async fn next(&mut self) -> io::Result<Option<Frame>> {
        loop {
            let newline = memchr::memchr(b'\n', &self.buffer[self.searched..self.end]).map(|at| self.searched + at);
            if let Some(line_end) = newline.or((self.ended && self.start < self.end).then_some(self.end)) {
                let line = &self.buffer[self.start..line_end];
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                // A file of requests may have been saved with a byte order mark.
                let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
                self.start = self.end.min(line_end + 1);
                self.searched = self.start;
                if std::mem::take(&mut self.skipping) || line.is_empty() {
                    continue;
                }
                return Ok(Some(if line.len() > MAX_FRAME_BYTES {
                    Frame::TooLarge
                } else {
                    Frame::Line(decode(line))
                }));
            }
            if self.ended {
                return Ok(None);
            }
            // One byte more than a frame may still be its CR.
            if self.skipping || self.end - self.start > MAX_FRAME_BYTES + 1 {
                (self.start, self.searched) = (self.end, self.end);
                if !std::mem::replace(&mut self.skipping, true) {
                    return Ok(Some(Frame::TooLarge));
                }
            }
            self.fill().await?;
        }
    }

    async fn fill(&mut self) -> io::Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.searched = self.end;
        let Arrival { bytes, waited } = self.input.read(&mut self.buffer[self.end..]).await?;
        self.arrived_at = Instant::now() - waited;
        self.end += bytes;
        self.ended = bytes == 0;
        Ok(())
    }
}

fn decode(line: &[u8]) -> String {
    simdutf8::basic::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line).into_owned(), str::to_owned)
}
