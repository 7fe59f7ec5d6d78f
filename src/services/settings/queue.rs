//! Writes that wait for their turn. Those of one namespace go in the order of their calls, and each run has one place
//! in the line for the disk, so a plugin that writes without pause delays the others by one write.

use std::{
    pin::pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use super::{Change, Namespace, Settings};
use crate::{
    base::tasks::{self, Latch},
    cordis::{Fiber, Queue, Ticket},
    engine::{HostError, JsResult},
};

const WRITES: Queue = Queue { what: "settings writes", width: 1 };

#[derive(Clone)]
pub enum WriteError {
    /// The revision is this one instead.
    Conflict(u64),
    /// A client's write would touch the secret at this path.
    Secret(String),
    Rejected(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    Client,
    Plugin,
}

pub(super) struct Write {
    pub change: Change,
    pub expected: Option<u64>,
    pub writer: Writer,
    /// Only a write that waits behind another of its run has one, and only such a write can be cancelled.
    ticket: Option<Ticket>,
    pub outcome: Latch<Outcome>,
}

#[derive(Clone)]
pub(super) enum Outcome {
    Ended(Result<(), WriteError>),
    Cancelled(HostError),
}

impl Settings {
    /// Changes nothing unless it succeeds, and then the file is on disk.
    pub async fn write(
        &'static self,
        namespace: &Rc<Namespace>,
        change: &Change,
        expected: Option<u64>,
        writer: Writer,
    ) -> Result<(), WriteError> {
        let write =
            Rc::new(Write { change: change.clone(), expected, writer, ticket: None, outcome: Latch::default() });
        namespace.writes.borrow_mut().push_back(write.clone());
        let namespace = namespace.clone();
        let outcome = write.outcome.clone();
        // A task of its own, so that a caller who stops waiting leaves nothing behind in the queue.
        tasks::start(async move { self.serve(&namespace, &write).await });
        match outcome.wait().await {
            Outcome::Ended(result) => result,
            Outcome::Cancelled(why) => Err(WriteError::Rejected(why.message)),
        }
    }

    /// Waits for the writes that have had their run's turn.
    pub async fn flush(&self) {
        drop(self.disk.lock().await);
    }

    /// A plugin's write. To be called from the native that asks for it.
    pub(super) fn enqueue(
        &'static self,
        fiber: &Rc<Fiber>,
        namespace: Rc<Namespace>,
        change: Change,
        expected: Option<u64>,
    ) -> JsResult<Latch<Outcome>> {
        let ticket = fiber.join(&WRITES)?;
        let turn = at_once(ticket.turn());
        let outcome = Latch::default();
        let mut write = Write { change, expected, writer: Writer::Plugin, ticket: None, outcome: outcome.clone() };
        let fiber = fiber.clone();
        match turn {
            Some(turn) => {
                let turn = turn?;
                let write = Rc::new(write);
                namespace.writes.borrow_mut().push_back(write.clone());
                // It has begun, so the fiber's unloading waits for it.
                let unloading = namespace.clone();
                let effect = fiber.add_async(Box::new(move || unloading.next_write()));
                tasks::start(async move {
                    self.serve(&namespace, &write).await;
                    drop(turn);
                    fiber.dispose(effect);
                });
            }
            None => {
                write.ticket = Some(ticket);
                let write = Rc::new(write);
                namespace.writes.borrow_mut().push_back(write.clone());
                tasks::start(async move { self.serve_in_turn(&namespace, &write).await });
            }
        }
        Ok(outcome)
    }

    async fn serve_in_turn(&self, namespace: &Namespace, write: &Write) {
        let Some(ticket) = &write.ticket else { return };
        // An earlier write may take this one along before its turn comes.
        match tasks::unless(write.outcome.wait(), ticket.turn()).await {
            Some(Ok(_turn)) => self.serve(namespace, write).await,
            Some(Err(why)) => write.outcome.set(Outcome::Cancelled(why)),
            None => {}
        }
        namespace.forget_ended_writes();
    }

    async fn serve(&self, namespace: &Namespace, write: &Write) {
        while !write.outcome.is_set() {
            let _disk = self.disk.lock().await;
            if write.writer == Writer::Plugin {
                // Each write blocks on the disk, so a plugin that writes in a loop must let requests in between.
                tasks::yield_to_io().await;
            }
            self.write_batch(namespace).await;
            namespace.forget_ended_writes();
        }
    }
}

impl Write {
    /// Whether it is still to be made. One whose plugin has unloaded is cancelled here.
    pub fn is_due(&self) -> bool {
        if self.outcome.is_set() {
            return false;
        }
        if let Some(Err(why)) = self.ticket.as_ref().map(Ticket::check) {
            self.outcome.set(Outcome::Cancelled(why));
            return false;
        }
        true
    }
}

impl Namespace {
    /// Set when the oldest write that waits has ended, and with it those that it takes along.
    pub(super) fn next_write(&self) -> Option<Latch> {
        self.forget_ended_writes();
        let outcome = self.writes.borrow().front()?.outcome.clone();
        Some(tasks::start_shared(async move { _ = outcome.wait().await }))
    }

    fn forget_ended_writes(&self) {
        let mut writes = self.writes.borrow_mut();
        while writes.front().is_some_and(|write| write.outcome.is_set()) {
            writes.pop_front();
        }
    }
}

/// The outcome of `work`, if that needs no wait.
fn at_once<T>(work: impl Future<Output = T>) -> Option<T> {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => Some(outcome),
        Poll::Pending => None,
    }
}
