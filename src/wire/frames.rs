//! Cuts standard input into lines, in order, holding at most one frame's worth.

use std::{io, time::Instant};

use super::{Dialect, skeleton::Skeleton};
use crate::{
    json::Json,
    os::stdio::{Arrival, Input, READ_BYTES},
};

pub enum Frame {
    Line(String),
    /// With its id, if the dialect looks for one and there is one.
    TooLarge(Option<Json>),
}

pub struct Frames {
    input: Input,
    dialect: Dialect,
    buffer: Vec<u8>,
    /// `buffer[start..]` is unread, and has no newline before `searched`.
    start: usize,
    searched: usize,
    /// What is left of an oversized line, while the rest of it is being thrown away.
    skipping: Option<Skeleton>,
    ended: bool,
    /// When the end of the last frame could first have been read.
    pub arrived_at: Instant,
}

impl Frames {
    pub fn new(input: Input, dialect: Dialect) -> Self {
        let buffer = Vec::new();
        let arrived_at = Instant::now();
        Self { input, dialect, buffer, start: 0, searched: 0, skipping: None, ended: false, arrived_at }
    }

    /// The next line that is not empty, or `None` at the end of input.
    pub async fn next(&mut self) -> io::Result<Option<Frame>> {
        loop {
            let end = self.buffer.len();
            let newline = memchr::memchr(b'\n', &self.buffer[self.searched..end]).map(|at| self.searched + at);
            let has_last_line = self.ended && (self.start < end || self.skipping.is_some());
            if let Some(line_end) = newline.or(has_last_line.then_some(end)) {
                match self.take_line(line_end) {
                    Some(frame) => return Ok(Some(frame)),
                    None => continue,
                }
            }
            if self.ended {
                return Ok(None);
            }
            // One byte more than a frame may still be its CR.
            if self.skipping.is_some() || end - self.start > self.dialect.max_frame_bytes + 1 {
                let is_first_piece = self.skipping.is_none();
                self.skipping.get_or_insert_default().add(&self.buffer[self.start..end]);
                (self.start, self.searched) = (end, end);
                if is_first_piece && !self.dialect.names_oversized_requests {
                    return Ok(Some(Frame::TooLarge(None)));
                }
            }
            self.fill().await?;
        }
    }

    /// `None` for a line that is empty, or that has been refused already.
    fn take_line(&mut self, line_end: usize) -> Option<Frame> {
        let line = &self.buffer[self.start..line_end];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        // A file of requests may have been saved with a byte order mark.
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        self.start = self.buffer.len().min(line_end + 1);
        self.searched = self.start;
        match self.skipping.take() {
            None if line.is_empty() => None,
            None if line.len() <= self.dialect.max_frame_bytes => {
                let fills_buffer = line.as_ptr() == self.buffer.as_ptr() && line.len() >= self.buffer.capacity() / 4;
                Some(Frame::Line(decode(if fills_buffer { self.give_away(line.len()) } else { line.into() })))
            }
            earlier if self.dialect.names_oversized_requests => {
                let mut skeleton = earlier.unwrap_or_default();
                skeleton.add(line);
                Some(Frame::TooLarge(skeleton.id()))
            }
            None => Some(Frame::TooLarge(None)),
            Some(_) => None,
        }
    }

    /// The buffer's first `length` bytes without a copy. What is unread moves to a new buffer.
    fn give_away(&mut self, length: usize) -> Vec<u8> {
        let mut next = Vec::with_capacity(self.buffer.capacity());
        next.extend_from_slice(&self.buffer[self.start..]);
        (self.start, self.searched) = (0, 0);
        self.buffer.truncate(length);
        std::mem::replace(&mut self.buffer, next)
    }

    async fn fill(&mut self) -> io::Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.searched = self.buffer.len();
        // The start of a small frame is no reason to move the whole buffer.
        if self.buffer.capacity() - self.buffer.len() < READ_BYTES * 3 / 4 {
            self.buffer.reserve(READ_BYTES);
        }
        let Arrival { bytes, waited } = self.input.read(&mut self.buffer).await?;
        self.arrived_at = Instant::now() - waited;
        self.ended = bytes == 0;
        Ok(())
    }
}

#[allow(unsafe_code, reason = "the standard library has no way to take another validator's word")]
fn decode(line: Vec<u8>) -> String {
    match simdutf8::basic::from_utf8(&line) {
        // SAFETY: it has just been checked, several times faster than `String::from_utf8` would.
        Ok(_) => unsafe { String::from_utf8_unchecked(line) },
        Err(_) => String::from_utf8_lossy(&line).into_owned(),
    }
}
