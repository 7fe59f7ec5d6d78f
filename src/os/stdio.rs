//! Standard input and output on the event loop itself. Tokio's own go through a thread pool, which spins in iSH.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    fs::File,
    io::{self, ErrorKind, IoSlice, IsTerminal, Write},
    os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd},
    rc::Rc,
    time::Duration,
};

use tokio::{
    io::{Interest, unix::AsyncFd},
    sync::Notify,
};

use super::clock;
use crate::base::tasks;

/// What a read takes beyond the end of a large frame has to be moved, so it takes no more than this.
pub const READ_BYTES: usize = 64 << 10;
/// With this much unread output the host stops reading requests.
const PAUSE_BYTES: usize = 16 << 20;
/// A pipe of the usual 64 KiB would wake the host several times for a frame that holds a conversation.
const INPUT_PIPE_BYTES: usize = 256 << 10;
/// The input is looked at again when the host has been busy for this long.
const LOOK_AFTER: Duration = Duration::from_millis(10);

thread_local! {
    /// The descriptors that were made non-blocking, and their flags before.
    static CHANGED: RefCell<Vec<(RawFd, libc::c_int)>> = const { RefCell::new(Vec::new()) };
    /// The CPU time at which standard input was last known to be empty.
    static EMPTY_AT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Gives stdio back as it was found: a terminal or a pipe may outlive the host.
pub fn restore_stdio() {
    for (fd, flags) in CHANGED.take().into_iter().rev() {
        // SAFETY: `F_SETFL` takes an integer and touches no memory.
        unsafe { libc::fcntl(fd, libc::F_SETFL, flags) };
    }
}

/// An unbuffered, non-blocking handle on a standard descriptor.
fn open(standard: BorrowedFd) -> io::Result<File> {
    let fd = standard.as_raw_fd();
    // SAFETY: `F_GETFL` and `F_SETFL` take integers and touch no memory.
    let flags = unsafe { libc::fcntl(fd, libc::F_GETFL) };
    // SAFETY: as above.
    if flags < 0 || unsafe { libc::fcntl(fd, libc::F_SETFL, flags | libc::O_NONBLOCK) } < 0 {
        return Err(io::Error::last_os_error());
    }
    CHANGED.with_borrow_mut(|changed| changed.push((fd, flags)));
    standard.try_clone_to_owned().map(File::from)
}

/// Notes that no input is waiting, if that is so, and if the host has been busy since it last knew.
fn look_at_input() {
    let now = clock::rough_cpu_time();
    if now.saturating_sub(EMPTY_AT.get()) < LOOK_AFTER {
        return;
    }
    let mut request = libc::pollfd { fd: libc::STDIN_FILENO, events: libc::POLLIN, revents: 0 };
    // SAFETY: the pointer is to one valid `pollfd`, and the count is 1.
    if unsafe { libc::poll(&mut request, 1, 0) } == 0 {
        EMPTY_AT.set(now);
    }
}

/// What one read has given.
pub struct Arrival {
    pub bytes: usize,
    /// For how long the host has been too busy to read them. It is CPU time, so being suspended does not count.
    pub waited: Duration,
}

pub enum Input {
    /// A pipe, a socket or a terminal.
    Stream { file: AsyncFd<File>, is_terminal: bool },
    /// A regular file or `/dev/null`, which epoll refuses and which never makes a reader wait.
    Ready(File),
}

impl Input {
    pub fn open() -> io::Result<Self> {
        let file = open(io::stdin().as_fd())?;
        let is_terminal = file.is_terminal();
        // Only a pipe takes this, and not in iSH.
        _ = rustix::pipe::fcntl_setpipe_size(&file, INPUT_PIPE_BYTES);
        tasks::before_each_wait(look_at_input);
        // SAFETY: a `File` owns its descriptor, and keeps it for as long as it lives.
        Ok(match unsafe { AsyncFd::register_with_interest(file, Interest::READABLE) } {
            Ok(file) => Self::Stream { file, is_terminal },
            Err(refused) => Self::Ready(refused.into_parts().0),
        })
    }

    /// Adds at most [`READ_BYTES`] to `buffer`, within its spare capacity, of which it must have some.
    pub async fn read(&mut self, buffer: &mut Vec<u8>) -> io::Result<Arrival> {
        let wanted = READ_BYTES.min(buffer.capacity() - buffer.len());
        let append = |file: &File, buffer: &mut Vec<u8>| {
            let bytes = rustix::io::read(file, &mut buffer.spare_capacity_mut()[..wanted])?.0.len();
            // SAFETY: that many bytes of the spare capacity have been written.
            unsafe { buffer.set_len(buffer.len() + bytes) };
            Ok(bytes)
        };
        let (file, is_terminal) = match self {
            Self::Stream { file, is_terminal } => (file, *is_terminal),
            Self::Ready(file) => {
                tasks::yield_to_io().await;
                return append(file, buffer).map(|bytes| Arrival { bytes, waited: Duration::ZERO });
            }
        };
        loop {
            let mut ready = file.readable().await?;
            let Ok(outcome) = ready.try_io(|file| append(file.get_ref(), buffer)) else { continue };
            let bytes = outcome?;
            let now = clock::rough_cpu_time();
            let waited = now.saturating_sub(EMPTY_AT.replace(now));
            // A short read has emptied the stream, so the read that would say so is saved. A terminal gives one line at
            // a time. If more is waiting, timers and signals get their turn first.
            if bytes < wanted && !is_terminal {
                ready.clear_ready();
            } else {
                tasks::yield_to_io().await;
            }
            return Ok(Arrival { bytes, waited });
        }
    }
}

/// The only writer of standard output.
pub struct Output {
    file: File,
    unsent: RefCell<VecDeque<u8>>,
    /// The reader has gone, so nothing more is kept.
    closed: Cell<bool>,
    progress: Notify,
}

impl Output {
    pub fn open() -> io::Result<Rc<Self>> {
        let file = open(io::stdout().as_fd())?;
        Ok(Rc::new(Self { file, unsent: RefCell::default(), closed: false.into(), progress: Notify::new() }))
    }

    /// Writes a whole line, now if the reader keeps up and otherwise in the background.
    pub fn send<const PARTS: usize>(self: &Rc<Self>, line: [&str; PARTS]) {
        // What the reader sends in return has not been waiting.
        look_at_input();
        let mut unsent = self.unsent.borrow_mut();
        let was_idle = unsent.is_empty();
        let mut parts = line.map(|part| IoSlice::new(part.as_bytes()));
        let rest = if was_idle { self.write(&mut parts) } else { &mut parts };
        rest.iter().for_each(|part| unsent.extend(&**part));
        if was_idle && !unsent.is_empty() {
            tasks::spawn(self.clone().drain());
        }
    }

    /// Waits until all that was sent has been written.
    pub async fn flush(&self) {
        self.until_below(1).await;
    }

    pub async fn room(&self) {
        self.until_below(PAUSE_BYTES).await;
    }

    pub fn unsent_bytes(&self) -> usize {
        self.unsent.borrow().len()
    }

    async fn until_below(&self, bytes: usize) {
        while self.unsent.borrow().len() >= bytes {
            self.progress.notified().await;
        }
    }

    /// Gives what the reader has no room for yet.
    fn write<'a, 'b>(&self, mut parts: &'a mut [IoSlice<'b>]) -> &'a mut [IoSlice<'b>] {
        while !parts.is_empty() && !self.closed.get() {
            match (&self.file).write_vectored(parts) {
                Ok(count) => IoSlice::advance_slices(&mut parts, count),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return parts,
                Err(error) => self.closed.set(error.kind() != ErrorKind::Interrupted),
            }
        }
        &mut []
    }

    /// Joins epoll only while there is a backlog, so that a reader who keeps up never wakes the loop.
    async fn drain(self: Rc<Self>) {
        // SAFETY: the descriptor is borrowed from a file that outlives the registration.
        let watched = unsafe { AsyncFd::register_with_interest(self.file.as_fd(), Interest::WRITABLE) };
        while !self.unsent.borrow().is_empty() {
            let mut ready = match &watched {
                Ok(watched) => watched.writable().await.ok(),
                Err(_) => None,
            };
            self.closed.update(|closed| closed || ready.is_none());
            let mut unsent = self.unsent.borrow_mut();
            let front = unsent.as_slices().0;
            let written = front.len() - self.write(&mut [IoSlice::new(front)]).first().map_or(0, |rest| rest.len());
            if let Some(ready) = ready.as_mut().filter(|_| written < front.len()) {
                ready.clear_ready();
            }
            unsent.drain(..written);
            self.progress.notify_waiters();
        }
        self.unsent.take();
    }
}
