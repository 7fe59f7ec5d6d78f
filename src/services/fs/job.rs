//! One operation of a plugin on one target: off the event loop unless it is small, within its memory, and open to an abort.

use std::{
    path::Path,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{
    error::{FsResult, aborted, failure, of_io},
    place::{Place, Target},
    write::{Change, Guard, Written},
};
use crate::{
    base::tasks,
    cordis::{Fiber, Owner, Queue, Ticket},
    engine::{self, Charge, JsResult, Value, Watch},
    os::{files::SMALL_BYTES, workspace::while_still},
};

/// A file may grow this much between being measured and being read, and the files of /proc say that they are empty.
const GROWTH_BYTES: usize = 64 << 10;

const FEW_ENTRIES: usize = 32;

const FILE_WORK: Queue = Queue { what: "file operations", width: 4 };

pub struct Job {
    workspace: &'static Path,
    owner: Rc<Owner>,
    target: Target,
    watch: Watch,
    ticket: Ticket,
}

impl Job {
    pub fn new(fiber: &Rc<Fiber>, target: Target, signal: &Value) -> JsResult<Self> {
        Ok(Self {
            ticket: fiber.join(&FILE_WORK)?,
            workspace: &fiber.cordis.config.workspace,
            owner: fiber.owner.clone(),
            target,
            watch: engine::aborted(signal)?,
        })
    }

    /// Does `work`, which changes nothing, once the target has been found inside the boundary.
    pub async fn look<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Place) -> FsResult<T> + Send + 'static,
    ) -> FsResult<T> {
        let outcome = tasks::unless(self.watch.fired.wait(), self.perform(true, work)).await;
        outcome.filter(|_| !self.watch.fired.is_set()).unwrap_or_else(|| Err(aborted(self.target.shown())))
    }

    /// Reads a file of at most `limit` bytes, for which the plugin must have room.
    pub async fn read<T: Send + 'static>(&self, limit: usize, read: fn(&Place, usize) -> FsResult<T>) -> FsResult<T> {
        let size = self.size().await?;
        if size > limit {
            return Err(failure(
                "FS_TOO_LARGE",
                self.target.shown(),
                format!("it has {size} bytes, which is more than {limit}"),
            ));
        }
        let _charge = self.charge(size)?;
        self.look(move |place| read(place, limit.min(size + GROWTH_BYTES))).await
    }

    /// An abort counts only until the change has taken effect, so the thread is always waited for.
    pub async fn change(&self, change: Change, guard: Guard) -> FsResult<Written> {
        if self.watch.fired.is_set() {
            return Err(aborted(self.target.shown()));
        }
        let abort = Arc::new(AtomicBool::new(false));
        let limit = self.owner.memory_left() / 2;
        let seen = abort.clone();
        let is_light = match &change {
            Change::Write(text) => text.len() as u64 <= SMALL_BYTES,
            Change::Edit { old, new, everywhere } => {
                new.len() as u64 <= SMALL_BYTES && !(*everywhere && new.len() > 16 * old.len())
            }
        };
        let mut writing =
            std::pin::pin!(self.perform(is_light, move |place| place.change(change, &guard, limit, &seen)));
        if let Some(outcome) = tasks::unless(self.watch.fired.wait(), &mut writing).await {
            return outcome;
        }
        abort.store(true, Ordering::Relaxed);
        writing.await
    }

    async fn size(&self) -> FsResult<usize> {
        self.look(|place| Ok(place.metadata()?.filter(|file| file.is_file()).map_or(0, |file| file.len() as usize)))
            .await
    }

    fn charge(&self, bytes: usize) -> FsResult<Charge> {
        let why = "it does not fit in the plugin's memory; use streamText";
        self.owner.charge(bytes).map_err(|_| failure("FS_TOO_LARGE", self.target.shown(), why))
    }

    /// `is_light` says that the work is quick if the target is small.
    async fn perform<T: Send + 'static>(
        &self,
        is_light: bool,
        work: impl FnOnce(&Place) -> FsResult<T> + Send + 'static,
    ) -> FsResult<T> {
        let _turn = self.ticket.turn().await?;
        let workspace = self.workspace;
        let target = self.target.clone();
        let work = move || while_still(|| work(&Place::of(workspace, &target)?));
        tasks::yield_to_io().await;
        if is_light && is_small(self.target.target_key.as_ref()) {
            return work();
        }
        tasks::on_thread(work).await.map_err(|error| of_io(self.target.shown(), error))?
    }
}

/// Whether reading it, or each file in it, is over sooner than a thread would have started on the phone.
fn is_small(path: &Path) -> bool {
    let is_small_file = |path: &Path| path.metadata().map_or(true, |file| file.len() <= SMALL_BYTES);
    match path.read_dir() {
        Ok(entries) => {
            entries.flatten().enumerate().all(|(index, entry)| index < FEW_ENTRIES && is_small_file(&entry.path()))
        }
        Err(_) => is_small_file(path),
    }
}
