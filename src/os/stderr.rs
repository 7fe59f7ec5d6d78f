//! Standard error, which never blocks the host: when nobody reads it, lines are dropped and counted.

use std::{
    cell::RefCell,
    collections::VecDeque,
    fmt::Display,
    io::{self, Write},
    time::{Duration, Instant},
};

use crate::{base::tasks, firewall};

/// How much waits for a slow reader.
const BACKLOG_BYTES: usize = 1 << 20;
const RETRY: Duration = Duration::from_millis(10);
const SLOWEST_RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Backlog {
    bytes: VecDeque<u8>,
    dropped: u64,
    retrying: bool,
}

thread_local! {
    static BACKLOG: RefCell<Backlog> = RefCell::default();
}

/// Tells the operator something about the host itself.
pub fn notice(message: impl Display) {
    line(&format!("cordis-host: {message}"));
}

/// Writes one line, with credentials blanked out.
pub fn line(text: &str) {
    let retry = BACKLOG.with_borrow_mut(|backlog| {
        if backlog.bytes.len() + text.len() >= BACKLOG_BYTES {
            backlog.write_what_fits();
        }
        if backlog.bytes.len() + text.len() < BACKLOG_BYTES {
            backlog.bytes.extend(firewall::redact(text).as_bytes());
            backlog.bytes.push_back(b'\n');
        } else {
            backlog.dropped += 1;
        }
        !backlog.write_what_fits() && !std::mem::replace(&mut backlog.retrying, true)
    });
    if retry {
        tasks::spawn(async {
            let mut pause = RETRY;
            while !BACKLOG.with_borrow_mut(Backlog::write_what_fits) {
                tokio::time::sleep(pause).await;
                pause = SLOWEST_RETRY.min(pause * 2);
            }
            BACKLOG.with_borrow_mut(|backlog| backlog.retrying = false);
        });
    }
}

/// Gives a reader until `deadline` to take what is left.
pub async fn flush(deadline: Instant) {
    while !BACKLOG.with_borrow_mut(Backlog::write_what_fits) && Instant::now() < deadline {
        tokio::time::sleep(RETRY).await;
    }
}

impl Backlog {
    /// Gives `true` when nothing is left.
    fn write_what_fits(&mut self) -> bool {
        while !self.bytes.is_empty() {
            if !has_room() {
                return false;
            }
            // A pipe that reports room takes this much without blocking.
            let (front, _) = self.bytes.as_slices();
            match io::stderr().write(&front[..front.len().min(libc::PIPE_BUF)]) {
                Ok(written) => drop(self.bytes.drain(..written)),
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                    return false;
                }
                Err(_) => *self = Self::default(),
            }
            if self.bytes.is_empty() && self.dropped > 0 {
                let dropped = std::mem::take(&mut self.dropped);
                self.bytes.extend(format!("cordis-host: dropped {dropped} lines that nobody read\n").as_bytes());
            }
        }
        true
    }
}

/// Asks instead of setting `O_NONBLOCK`, which would also change the descriptor for the parent that shares it.
fn has_room() -> bool {
    let mut request = libc::pollfd { fd: libc::STDERR_FILENO, events: libc::POLLOUT, revents: 0 };
    // SAFETY: the pointer is to one valid `pollfd`, and the count is 1.
    unsafe { libc::poll(&mut request, 1, 0) > 0 }
}

/// The host's own `tracing` output.
pub struct Tracing;

impl Write for Tracing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        line(String::from_utf8_lossy(bytes).trim_end());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
