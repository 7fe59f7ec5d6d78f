//! On whose behalf plugin code runs: the run that pays, the piece of work that is blamed, and what it carries along.

use std::{
    any::Any,
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use tokio::sync::Notify;

use super::{Cause, Charge, Fault, JsResult, Throw, Value, memory::Account};
use crate::{base::tasks::Latch, cordis::journal::Journal};

/// Even a call that is past its deadline gets this much, so that a quick listener is not blamed for a slow tool.
const LEAST_BUDGET: Duration = Duration::from_millis(50);
/// Work that sets off more entries than this in one turn is flooding.
const FLOOD: u32 = 256;

#[derive(Clone, Copy)]
pub struct Limits {
    pub cpu: Duration,
    pub memory: usize,
}

/// One run of a plugin, as the sandbox knows it. It holds no JavaScript value, so anything may keep it.
pub struct Owner {
    pub run_id: Rc<str>,
    pub journal: Rc<Journal>,
    /// Set, with the reason, when the run must be stopped. The runner waits for this.
    pub verdict: Latch<Fault>,
    pub(super) budget: Duration,
    pub(super) account: Rc<Account>,
    pub(super) meter: Meter,
    /// Set at once, while `verdict` waits for the end of the turn.
    pub(super) condemned: Cell<bool>,
    /// Timeouts since the last call that ran to its end.
    pub(super) strikes: Cell<u32>,
}

impl Owner {
    pub fn new(run_id: Rc<str>, journal: Rc<Journal>, limits: Limits) -> Rc<Self> {
        Rc::new(Self {
            run_id,
            journal,
            verdict: Latch::default(),
            budget: limits.cpu,
            account: Account::new(limits.memory),
            meter: Meter::default(),
            condemned: false.into(),
            strikes: 0.into(),
        })
    }

    pub fn log(&self, level: &'static str, text: &str) {
        self.journal.record(&self.run_id, level, text, false);
    }

    /// Logs that `what` failed.
    pub fn report(&self, what: &str, why: impl std::fmt::Display) {
        self.journal.errors.update(|count| count + 1);
        self.journal.record(&self.run_id, "error", &format!("{what}: {why}"), true);
    }

    /// Counts a call of a handler, service, tool or command, and logs its fault.
    pub fn count_call(&self, kind: &str, name: &str, fault: Option<&Fault>) {
        self.journal.calls.update(|count| count + 1);
        if !fault.is_some_and(Fault::is_limit) {
            self.strikes.set(0);
        }
        if let Some(fault) = fault {
            self.report(&format!("{kind} {name} failed"), fault);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.account.bytes.get()
    }

    pub fn memory_left(&self) -> usize {
        self.account.limit.saturating_sub(self.memory_bytes())
    }

    /// Counts `bytes` that the host holds for this run.
    pub fn charge(&self, bytes: usize) -> JsResult<Charge> {
        let mut charge = Charge::new(self.account.clone());
        if charge.resize(bytes) { Ok(charge) } else { Err(Throw::from(self.out_of_memory())) }
    }

    pub fn out_of_memory(&self) -> Fault {
        let limit = self.account.limit >> 20;
        Fault::new(
            Cause::OutOfMemory,
            &format!("plugin {} needs more than its {limit} MB of memory", self.journal.plugin_id),
        )
    }
}

/// What follows a chain of work across `await`, `then` and timers.
#[derive(Clone, Default)]
pub struct Ambient {
    /// The session whose tool call this is.
    pub initiator: Option<Rc<str>>,
    /// The fiber whose `apply` this is.
    pub applying: Option<Rc<dyn Any>>,
}

/// The conditions of one entry into plugin code.
#[derive(Clone, Default)]
pub struct CallOptions {
    pub ambient: Ambient,
    /// When the caller stops waiting.
    pub deadline: Option<Instant>,
}

impl CallOptions {
    pub fn until(deadline: Instant) -> Self {
        Self { ambient: Ambient::default(), deadline: Some(deadline) }
    }
}

#[derive(Clone)]
pub struct Activity {
    pub(super) work: Rc<Work>,
    pub ambient: Ambient,
}

impl Activity {
    pub(super) fn new(owner: &Rc<Owner>, options: &CallOptions, waiter: Waiter) -> Self {
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now()).max(LEAST_BUDGET);
        let work = Work {
            owner: owner.clone(),
            caller_budget: options.deadline.map_or(owner.budget, left).min(owner.budget),
            had_caller: matches!(waiter, Waiter::Return).into(),
            waiter: waiter.into(),
            meter: Meter::default(),
            set_off: Cell::default(),
            trip: OnceCell::new(),
            progress: Notify::new(),
        };
        Self { work: work.into(), ambient: options.ambient.clone() }
    }

    /// Whether a caller still waits for this work.
    pub fn is_awaited(&self) -> bool {
        self.work.trip.get().is_none() && self.work.has_caller()
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        let this = &self.ambient;
        let that = &other.ambient;
        let applying = |ambient: &Ambient| ambient.applying.as_ref().map(|fiber| Rc::as_ptr(fiber).cast::<()>());
        Rc::ptr_eq(&self.work, &other.work) && this.initiator == that.initiator && applying(this) == applying(that)
    }
}

/// One entry into plugin code, with all the jobs and timers that descend from it.
pub(super) struct Work {
    pub owner: Rc<Owner>,
    caller_budget: Duration,
    pub waiter: RefCell<Waiter>,
    /// Whether a caller waited when the present slice began. By the time a limit is noticed, the error that it caused
    /// may have settled the caller's promise already.
    pub had_caller: Cell<bool>,
    pub meter: Meter,
    /// A turn, and how many entries this work has set off in it.
    set_off: Cell<(u64, u32)>,
    pub trip: OnceCell<Trip>,
    /// Tells the caller of a trip, or that its promise has settled.
    pub progress: Notify,
}

/// What the caller is waiting for.
pub(super) enum Waiter {
    Nobody,
    Return,
    Promise(Value),
}

/// A limit that was passed.
pub(super) struct Trip {
    pub cause: Cause,
    pub budget: Duration,
    /// The call fails, and the run goes on. Otherwise nobody waits, and the run is stopped.
    pub fails_call: bool,
    pub frames: OnceCell<String>,
}

impl Work {
    pub fn has_caller(&self) -> bool {
        match &*self.waiter.borrow() {
            Waiter::Nobody => false,
            Waiter::Return => true,
            Waiter::Promise(promise) => promise.settlement().is_none(),
        }
    }

    pub fn is_dead(&self) -> bool {
        self.trip.get().is_some() || (self.owner.condemned.get() && !self.had_caller.get())
    }

    pub fn budget(&self) -> Duration {
        if self.had_caller.get() { self.caller_budget } else { self.owner.budget }
    }

    /// The CPU time left in this turn. The run as a whole has a limit too, or observers that set one another off
    /// would each get a fresh budget for ever.
    pub fn allowance(&self, turn: u64) -> Duration {
        let shared = (self.owner.budget * 2).saturating_sub(self.owner.meter.read(turn));
        self.budget().saturating_sub(self.meter.read(turn)).min(shared)
    }

    /// Notes that `nested`, such as a listener, has run inside this work. Whoever floods an event pays for its
    /// listeners, who would otherwise be stopped in its place.
    pub fn note_nested(&self, nested: &Self, turn: u64) {
        let (counted, count) = self.set_off.get();
        self.set_off.set((turn, if counted == turn { count.saturating_add(1) } else { 1 }));
        if self.set_off.get().1 > FLOOD && nested.trip.get().is_none() {
            let time = nested.meter.read(turn);
            nested.owner.meter.subtract(turn, time);
            self.owner.meter.add(turn, time);
            self.meter.add(turn, time);
        }
    }

    pub fn fault(&self, trip: &Trip) -> Fault {
        let fault = match trip.cause {
            Cause::OutOfMemory => self.owner.out_of_memory(),
            cause => {
                let id = &self.owner.journal.plugin_id;
                let budget = trip.budget.as_millis();
                Fault::new(cause, &format!("plugin {id} ran for {budget} ms without yielding and was interrupted"))
            }
        };
        fault.traced("Error", trip.frames.get().map_or("", String::as_str))
    }
}

/// CPU time used in one turn: an outermost entry, with the jobs that follow it.
#[derive(Default)]
pub(super) struct Meter(Cell<(u64, Duration)>);

impl Meter {
    pub fn read(&self, turn: u64) -> Duration {
        let (counted, spent) = self.0.get();
        if counted == turn { spent } else { Duration::ZERO }
    }

    pub fn add(&self, turn: u64, time: Duration) {
        self.0.set((turn, self.read(turn) + time));
    }

    fn subtract(&self, turn: u64, time: Duration) {
        self.0.set((turn, self.read(turn).saturating_sub(time)));
    }

    pub fn reset(&self) {
        self.0.take();
    }
}
