//! A run's turns at what all runs share, such as the disk and the network.
//!
//! Each run has a queue of its own for each kind of work, so one that asks for much delays only itself. Its length is
//! bounded by the run's memory, which pays for every pending promise.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Fiber;
use crate::{
    base::tasks,
    engine::{Activity, HostError, JsResult},
};

/// A kind of work.
pub struct Queue {
    /// In the plural, for the log.
    pub what: &'static str,
    /// How many one run may have in progress.
    pub width: usize,
}

/// A place in a queue.
pub struct Ticket {
    fiber: Rc<Fiber>,
    activity: Option<Activity>,
    line: Rc<Line>,
}

/// The right to go ahead, until it is dropped.
pub type Turn = OwnedSemaphorePermit;

/// All the queues of one run.
#[derive(Default)]
pub struct Queues(RefCell<Vec<Rc<Line>>>);

/// One run's queue for one kind of work.
struct Line {
    what: &'static str,
    turns: Arc<Semaphore>,
    has_logged_cancelling: Cell<bool>,
}

impl Fiber {
    /// To be called from the native that asks for the work.
    pub fn join(self: &Rc<Self>, queue: &Queue) -> JsResult<Ticket> {
        self.check_in_use()?;
        Ok(Ticket { fiber: self.clone(), activity: Activity::current(), line: self.family.queues.line(queue) })
    }
}

impl Ticket {
    /// Waits for the run's earlier work of this kind. Fails if the work is cancelled first.
    pub async fn turn(&self) -> Result<Turn, HostError> {
        let acquiring = self.line.turns.clone().acquire_owned();
        let turn = tasks::unless(self.cancelled(), acquiring).await;
        self.check()?;
        turn.and_then(Result::ok).ok_or_else(|| self.fiber.inactive())
    }

    /// Fails once the fiber has unloaded, unless a call that was in flight still waits for the work. To be asked again
    /// after any further wait that comes before the work begins.
    pub fn check(&self) -> Result<(), HostError> {
        if !self.is_cancelled() {
            return Ok(());
        }
        if !self.line.has_logged_cancelling.replace(true) {
            let text = format!("{} that were still queued when the plugin unloaded are cancelled", self.line.what);
            self.fiber.owner.log("warn", &text);
        }
        Err(self.fiber.inactive())
    }

    fn is_cancelled(&self) -> bool {
        self.fiber.closed.is_set() && !self.activity.as_ref().is_some_and(Activity::is_awaited)
    }

    async fn cancelled(&self) {
        self.fiber.closed.wait().await;
        if !self.is_cancelled() {
            std::future::pending().await
        }
    }
}

impl Queues {
    fn line(&self, queue: &Queue) -> Rc<Line> {
        let mut lines = self.0.borrow_mut();
        if let Some(line) = lines.iter().find(|line| line.what == queue.what) {
            return line.clone();
        }
        let turns = Semaphore::new(queue.width).into();
        let line = Rc::new(Line { what: queue.what, turns, has_logged_cancelling: false.into() });
        lines.push(line.clone());
        line
    }
}
