//! Where a child's output goes: into a tail that is kept, to a plugin that reads it, or to the host's stderr.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    io::Write,
    rc::Rc,
    time::Duration,
};

use tempfile::{NamedTempFile, TempPath};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    sync::Notify,
};

use crate::{
    base::tasks::{self, Latch},
    cordis::Fiber,
    engine::{Charge, JsResult},
    os::stderr,
};

const READ_BYTES: usize = 64 << 10;
/// What waits for a plugin to read it before the child is held back.
const PIPE_BYTES: usize = 256 << 10;
/// The same for a child that has been told to end. What it writes beyond this is dropped.
const LAST_PIPE_BYTES: usize = 1 << 20;
/// How long such a child is held back at a time. iSH cannot end a process while it is blocked on a pipe.
const LAST_PATIENCE: Duration = Duration::from_millis(50);
/// A plugin's older spill files are deleted, and all of them when it unloads.
const MAX_SPILLS: usize = 16;

pub enum Sink {
    Tail(Rc<Tail>),
    Pipe(Rc<Pipe>),
    /// With the line that is not finished yet, since a credential can be blanked only in a whole one.
    Stderr(Vec<u8>),
    Nowhere,
}

impl Sink {
    /// Reads the stream to its end, or until it is `abandoned`. Once the child is `terminating` it is drained even if
    /// the plugin does not read.
    pub async fn fill(mut self, mut stream: impl AsyncRead + Unpin, terminating: Latch, abandoned: Latch) {
        let mut buffer = vec![0; READ_BYTES];
        loop {
            let reading = async {
                if let Self::Pipe(pipe) = &self {
                    let overdue = async {
                        terminating.wait().await;
                        tokio::time::sleep(LAST_PATIENCE).await;
                    };
                    tasks::unless(overdue, pipe.room()).await;
                    if pipe.ended.get() {
                        return None;
                    }
                }
                stream.read(&mut buffer).await.ok().filter(|&count| count > 0)
            };
            let Some(count) = tasks::unless(abandoned.wait(), reading).await.flatten() else { break };
            self.push(&buffer[..count]);
            if abandoned.is_set() {
                break;
            }
            // A child that writes without end must not keep the loop.
            tasks::yield_to_io().await;
        }
        self.end();
    }

    pub fn end(self) {
        match self {
            Self::Pipe(pipe) => pipe.end(),
            Self::Stderr(rest) if !rest.is_empty() => stderr::line(&String::from_utf8_lossy(&rest)),
            Self::Tail(tail) => tail.end(),
            Self::Stderr(_) | Self::Nowhere => {}
        }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        match self {
            Self::Nowhere => {}
            Self::Tail(tail) => tail.push(bytes),
            Self::Pipe(pipe) if pipe.unread.borrow().len() >= LAST_PIPE_BYTES => {}
            Self::Pipe(pipe) => {
                pipe.unread.borrow_mut().extend(bytes);
                pipe.changed.notify_waiters();
            }
            Self::Stderr(unfinished) => {
                unfinished.extend(bytes);
                let too_long = (unfinished.len() > READ_BYTES).then_some(unfinished.len() - 1);
                if let Some(last) = memchr::memrchr(b'\n', unfinished).or(too_long) {
                    stderr::line(String::from_utf8_lossy(&unfinished[..=last]).trim_end_matches('\n'));
                    unfinished.drain(..=last);
                }
            }
        }
    }
}

/// The last bytes of a stream. It keeps fewer than its cap if the plugin has no memory for more.
pub struct Tail {
    cap: usize,
    kept: RefCell<VecDeque<u8>>,
    total: Cell<usize>,
    ended: Cell<bool>,
    charge: RefCell<Charge>,
    spill: RefCell<Spill>,
    spills: Rc<Spills>,
}

enum Spill {
    Never,
    /// The most that the file may hold.
    Allowed(usize),
    Open(NamedTempFile, usize),
    Finished(String),
}

/// A fiber's finished spill files.
#[derive(Default)]
pub struct Spills(RefCell<VecDeque<TempPath>>);

pub struct Reading {
    pub text: String,
    pub next_offset: usize,
    pub lossy: bool,
    pub spill_path: Option<String>,
}

impl Spills {
    pub fn of(fiber: &Rc<Fiber>) -> Rc<Self> {
        let spills = Rc::new(Self::default());
        let kept = spills.clone();
        let closed = fiber.closed();
        tasks::spawn(async move {
            closed.await;
            kept.0.take();
        });
        spills
    }
}

impl Tail {
    pub fn new(fiber: &Fiber, cap: usize, spill: Option<usize>, spills: &Rc<Spills>) -> JsResult<Rc<Self>> {
        let charge = fiber.owner.charge(0)?.into();
        let spill = spill.map_or(Spill::Never, Spill::Allowed).into();
        Ok(Rc::new(Self {
            cap,
            kept: RefCell::default(),
            total: 0.into(),
            ended: false.into(),
            charge,
            spill,
            spills: spills.clone(),
        }))
    }

    /// Offsets count from the start of the stream. A character that is still incomplete is left for the next read.
    pub fn read_from(&self, offset: usize) -> Reading {
        let mut kept = self.kept.borrow_mut();
        let total = self.total.get();
        let first_kept = total - kept.len();
        let bytes = &kept.make_contiguous()[offset.clamp(first_kept, total) - first_kept..];
        let unfinished =
            bytes.utf8_chunks().last().map(|last| last.invalid()).filter(|rest| {
                !self.ended.get() && str::from_utf8(rest).is_err_and(|error| error.error_len().is_none())
            });
        let withheld = unfinished.map_or(0, <[u8]>::len);
        let spill_path = match &*self.spill.borrow() {
            Spill::Open(file, _) => Some(file.path().to_string_lossy().into()),
            Spill::Finished(path) => Some(path.clone()),
            _ => None,
        };
        let text = String::from_utf8_lossy(&bytes[..bytes.len() - withheld]).into_owned();
        Reading { text, next_offset: total - withheld, lossy: offset < first_kept, spill_path }
    }

    pub fn push(&self, bytes: &[u8]) {
        let mut kept = self.kept.borrow_mut();
        let wanted = self.cap.min(kept.len() + bytes.len());
        let length = if self.charge.borrow_mut().resize(wanted) { wanted } else { kept.len() };
        self.total.update(|total| total + bytes.len());
        kept.extend(bytes);
        let spill = match self.spill.replace(Spill::Never) {
            Spill::Allowed(limit) | Spill::Open(_, limit) if self.total.get() > limit => None,
            Spill::Allowed(limit) if kept.len() > length => {
                let file = NamedTempFile::with_prefix("cordis-output-").ok();
                file.and_then(|mut file| file.write_all(kept.make_contiguous()).ok().map(|()| Spill::Open(file, limit)))
            }
            Spill::Open(mut file, limit) => file.write_all(bytes).ok().map(|()| Spill::Open(file, limit)),
            unchanged => Some(unchanged),
        };
        self.spill.replace(spill.unwrap_or(Spill::Never));
        let excess = kept.len() - length;
        kept.drain(..excess);
    }

    fn end(&self) {
        self.ended.set(true);
        if let Spill::Open(file, _) = self.spill.replace(Spill::Never) {
            self.spill.replace(Spill::Finished(file.path().to_string_lossy().into()));
            let mut spills = self.spills.0.borrow_mut();
            spills.push_front(file.into_temp_path());
            spills.truncate(MAX_SPILLS);
        }
    }
}

/// Output on its way to a plugin.
#[derive(Default)]
pub struct Pipe {
    unread: RefCell<Vec<u8>>,
    ended: Cell<bool>,
    changed: Notify,
}

impl Pipe {
    /// What has come so far, which may be nothing; `None` after the end.
    pub fn take(&self) -> Option<Vec<u8>> {
        self.changed.notify_waiters();
        let bytes = self.unread.take();
        if bytes.is_empty() && self.ended.get() { None } else { Some(bytes) }
    }

    /// Waits until `take` has news.
    pub async fn ready(&self) {
        while self.unread.borrow().is_empty() && !self.ended.get() {
            self.changed.notified().await;
        }
    }

    pub fn end(&self) {
        self.ended.set(true);
        self.changed.notify_waiters();
    }

    /// Waits until nothing more will come.
    pub async fn ended(&self) {
        while !self.ended.get() {
            self.changed.notified().await;
        }
    }

    async fn room(&self) {
        while self.unread.borrow().len() >= PIPE_BYTES && !self.ended.get() {
            self.changed.notified().await;
        }
    }
}
