//! Each run's operations, in order. Those that wait together share a transaction.
//!
//! SQLite runs on the event loop, inside the gate of the plugin that asked, which so pays for the time. A transaction
//! never spans a wait. A lock is waited for with a timer, and only by the run that needs it.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet, VecDeque},
    rc::Rc,
    time::{Duration, Instant},
};

use super::{
    database::Database,
    error::{Failure, FileError},
    operation::Request,
};
use crate::{
    base::{
        config::Config,
        tasks::{self, Latch},
    },
    cordis::Fiber,
    engine::{self, Charge, Continuation, JsResult, Realm, Throw, Value},
};

/// A transaction takes no further operation after this long, so that other plugins and hosts get their turn.
const LONGEST_BATCH: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_millis(2);
const SLOWEST_RETRY: Duration = Duration::from_millis(10);
const LOCK_PATIENCE: Duration = Duration::from_secs(30);
/// What a waiting operation costs the host besides its arguments, roughly.
const PENDING_BYTES: usize = 512;

pub struct Lanes {
    database: Database,
    longest_batch: Duration,
    lock_patience: Duration,
    /// Those that have work, by the id of their run.
    busy: RefCell<HashMap<Rc<str>, Rc<Lane>>>,
    /// The fibers whose unloading waits for their run's lane.
    followed: RefCell<HashSet<*const Fiber>>,
}

type Lane = RefCell<VecDeque<Pending>>;

struct Pending {
    request: Request,
    asker: Continuation,
    resolve: Value,
    reject: Value,
    settled: Latch,
    _charge: Charge,
}

/// How a turn at the file has ended.
enum Batch {
    Done,
    /// There was no time for all that waited.
    Cut,
    Locked,
}

impl Lanes {
    pub fn new(config: &Config) -> Self {
        Self {
            database: Database::new(&config.workspace),
            longest_batch: LONGEST_BATCH.min(config.vm_timeout / 4),
            lock_patience: LOCK_PATIENCE.min(config.call_timeout / 2),
            busy: RefCell::default(),
            followed: RefCell::default(),
        }
    }

    /// Gives the promise of the request's outcome.
    pub fn enqueue(&'static self, fiber: &Rc<Fiber>, request: Request) -> JsResult<Value> {
        fiber.check_in_use()?;
        let charge = Realm::charge(PENDING_BYTES + request.operation.bytes())?;
        let (promise, [resolve, reject]) = Value::deferred()?;
        let pending = Pending {
            request,
            asker: Continuation::here(),
            resolve,
            reject,
            settled: Latch::default(),
            _charge: charge,
        };
        let known = self.busy.borrow().get(&fiber.owner.run_id).cloned();
        known.unwrap_or_else(|| self.open_lane(fiber.owner.run_id.clone())).borrow_mut().push_back(pending);
        Ok(promise)
    }

    /// Has a plugin that stops, or a host that ends, wait for what was asked until then, by its disposers too.
    pub fn finish_before_unloading(&'static self, fiber: &Rc<Fiber>) {
        if !self.followed.borrow_mut().insert(Rc::as_ptr(fiber)) {
            return;
        }
        let unloading = fiber.clone();
        fiber.add_async(Box::new(move || {
            self.followed.borrow_mut().remove(&Rc::as_ptr(&unloading));
            let finished = Latch::default();
            let awaited = finished.clone();
            // A new task, so that it looks only when the other disposers have run.
            tasks::spawn(async move {
                if let Some(last) = self.last_of(&unloading.owner.run_id) {
                    last.wait().await;
                }
                finished.set(());
            });
            Some(awaited)
        }));
    }

    /// What is set when the run's newest operation has ended.
    fn last_of(&self, run_id: &str) -> Option<Latch> {
        Some(self.busy.borrow().get(run_id)?.borrow().back()?.settled.clone())
    }

    fn open_lane(&'static self, run_id: Rc<str>) -> Rc<Lane> {
        let lane = Rc::<Lane>::default();
        self.busy.borrow_mut().insert(run_id.clone(), lane.clone());
        let served = lane.clone();
        tasks::spawn(async move {
            self.serve(&served).await;
            self.busy.borrow_mut().remove(&run_id);
        });
        lane
    }

    async fn serve(&self, lane: &Lane) {
        let mut locked_since = None;
        while let Some(asker) = first_asker(lane) {
            if let Some(later) = asker.activity.postponed_until() {
                tokio::time::sleep_until(later.into()).await;
            }
            // In one turn, so that no job of the plugin runs before the transaction has ended.
            match engine::in_one_turn(|| self.run_batch(lane, &asker)) {
                Batch::Locked => {
                    let waited = locked_since.get_or_insert_with(Instant::now).elapsed();
                    if waited < self.lock_patience {
                        tokio::time::sleep((waited / 8).clamp(RETRY, SLOWEST_RETRY)).await;
                        continue;
                    }
                    engine::in_one_turn(|| self.fail(lane.take(), &FileError::Locked));
                }
                // Another host that waits for the lock needs a moment in which to take it.
                Batch::Cut => tokio::time::sleep(SLOWEST_RETRY).await,
                Batch::Done if lane.borrow().is_empty() => {}
                Batch::Done => tasks::yield_to_io().await,
            }
            locked_since = None;
        }
    }

    fn run_batch(&self, lane: &Lane, asker: &Continuation) -> Batch {
        let may_write = lane.borrow().front().is_some_and(|first| first.request.operation.writes());
        let begin = || if may_write { self.database.begin_writing() } else { self.database.begin_reading() };
        let transaction = match in_gate(asker, begin).unwrap_or_else(begin) {
            Ok(transaction) => transaction,
            Err(FileError::Locked) => return Batch::Locked,
            Err(error) => {
                self.fail(lane.take(), &error);
                return Batch::Done;
            }
        };

        let began = Instant::now();
        let mut batch = Batch::Done;
        let mut performed = Vec::new();
        let mut verdict = Ok(());
        while let Some(pending) = take_next(lane, may_write) {
            let outcome = match in_gate(&pending.asker, || pending.request.perform(&transaction).map_err(catchable)) {
                Some(Ok(value)) => Ok(value),
                Some(Err(Failure::Refused(throw))) => Err(throw),
                Some(Err(Failure::File(error))) => {
                    verdict = Err(error);
                    Ok(Value::UNDEFINED)
                }
                None => Err(Throw::error("interrupted")),
            };
            performed.push((pending, outcome));
            if verdict.is_err() {
                break;
            }
            if !lane.borrow().is_empty() && began.elapsed() >= self.longest_batch {
                batch = Batch::Cut;
                break;
            }
        }
        let commit = || transaction.commit();
        let verdict = verdict.and_then(|()| in_gate(asker, commit).unwrap_or_else(commit));
        drop(transaction);

        match verdict {
            Ok(()) => performed.into_iter().for_each(|(pending, outcome)| pending.settle(outcome)),
            Err(error) => self.fail(performed.into_iter().map(|(pending, _)| pending), &error),
        }
        batch
    }

    fn fail(&self, all: impl IntoIterator<Item = Pending>, error: &FileError) {
        let error = error.about(&self.database.path);
        all.into_iter().for_each(|pending| pending.settle(Err(error.clone().into())));
    }
}

impl Pending {
    fn settle(self, outcome: JsResult<Value>) {
        self.asker.resume("settling a promise", || match outcome {
            Ok(value) => self.resolve.apply(&[value]),
            Err(throw) => self.reject.apply(&[throw.into_value()]),
        });
        self.settled.set(());
    }
}

fn first_asker(lane: &Lane) -> Option<Continuation> {
    lane.borrow().front().map(|first| first.asker.clone())
}

fn take_next(lane: &Lane, may_write: bool) -> Option<Pending> {
    lane.borrow_mut().pop_front_if(|next| may_write || !next.request.operation.writes())
}

/// Runs `work` as part of the asker's own. `None` if that may run no more.
fn in_gate<T>(asker: &Continuation, work: impl FnOnce() -> T) -> Option<T> {
    let mut outcome = None;
    asker.resume("work on a store", || {
        outcome = Some(work());
        Ok(Value::UNDEFINED)
    });
    outcome
}

/// What halted code throws cannot be caught, and so must not become the reason of a rejection.
fn catchable(failure: Failure) -> Failure {
    match (failure, Realm::check_running()) {
        (Failure::Refused(_), Err(interruption)) => interruption.into(),
        (failure, _) => failure,
    }
}
