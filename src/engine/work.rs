//! On whose behalf code runs: the piece of work that is timed and blamed, and what it carries along.

use std::{
    any::Any,
    cell::{Cell, OnceCell, RefCell},
    rc::{Rc, Weak},
    time::{Duration, Instant},
};

use tokio::sync::Notify;

use super::{
    Fault, Value,
    account::{Meter, Tally},
    runtime::Runtime,
    turn,
};

/// Even a call that is past its deadline gets this much, so that a quick listener is not blamed for a slow tool.
const LEAST_BUDGET: Duration = Duration::from_millis(50);

/// What follows a chain of work across `await`, `then`, timers and calls of other realms.
#[derive(Clone, Default)]
pub struct Ambient {
    /// The session whose tool call this is.
    pub initiator: Option<Rc<str>>,
    /// The fiber whose `apply` this is.
    pub applying: Option<Rc<dyn Any>>,
}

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

/// A piece of work, with what it carries at this point.
#[derive(Clone)]
pub struct Activity {
    pub(super) work: Rc<Work>,
    pub ambient: Ambient,
}

impl Activity {
    pub(super) fn new(runtime: &Rc<Runtime>, options: &CallOptions, waiter: Waiter) -> Self {
        let time_left = |deadline: Instant| deadline.saturating_duration_since(Instant::now()).max(LEAST_BUDGET);
        let work = Work::new(runtime, options.deadline.map(time_left), waiter).into();
        Self { work, ambient: options.ambient.clone() }
    }

    /// The work of a call that this activity makes into another realm.
    pub(super) fn call_into(&self, callee: &Rc<Runtime>) -> Self {
        let origin = Some(self.work.origin.as_ref().unwrap_or(&self.work).clone());
        let turn = turn::number();
        let caller = Rc::downgrade(&self.work);
        let first_caller = self.work.call_in(turn).map_or(&caller, |call| &call.first_caller).clone();
        let call = Call { turn, caller, first_caller, follows_timeout: callee.account.timeouts.read(turn) > 0 };
        let work = Work { origin, call: Some(call), ..Work::new(callee, None, Waiter::Return) };
        Self { work: work.into(), ambient: self.ambient.clone() }
    }

    /// Whether a caller outside the engine still waits for this work.
    pub fn is_awaited(&self) -> bool {
        self.work.is_awaited() && self.work.origin.as_ref().is_none_or(|origin| origin.is_awaited())
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        let applying = |ambient: &Ambient| ambient.applying.as_ref().map(|fiber| Rc::as_ptr(fiber).cast::<()>());
        Rc::ptr_eq(&self.work, &other.work)
            && self.ambient.initiator == other.ambient.initiator
            && applying(&self.ambient) == applying(&other.ambient)
    }
}

/// One entry into a realm, with all the jobs and timers that descend from it.
pub(super) struct Work {
    pub runtime: Rc<Runtime>,
    /// The budget while a caller waits, who may have less time than the realm does.
    caller_budget: Duration,
    pub waiter: RefCell<Waiter>,
    /// Whether a caller waited when it last began to run. By the time a limit is noticed, the error that it caused may
    /// have settled the caller's promise already.
    pub had_caller: Cell<bool>,
    /// For a call from another realm: the work with which the chain of calls began.
    pub origin: Option<Rc<Work>>,
    call: Option<Call>,
    /// Its time in this turn; after an overrun, its time since then.
    pub meter: Meter,
    /// The entries that it has made in this turn.
    pub nested_entries: Tally,
    pub overrun: OnceCell<Overrun>,
    pub awaits_judgement: Cell<bool>,
    /// Tells the caller of an overrun, or that its promise has settled.
    pub progress: Notify,
}

/// How one realm has called another. A chain of calls may have no end, so it is not kept alive.
struct Call {
    turn: u64,
    caller: Weak<Work>,
    /// The work with which the chain began in that turn.
    first_caller: Weak<Work>,
    follows_timeout: bool,
}

/// What the caller is waiting for.
pub(super) enum Waiter {
    Nobody,
    Return,
    Promise(Value),
}

/// A limit that was passed.
pub(super) struct Overrun {
    pub fault: Fault,
    pub blame: Blame,
    /// The call fails, and the realm goes on. Otherwise nobody waits, and the realm must stop.
    pub fails_call: bool,
    pub frames: OnceCell<String>,
}

/// How far an overrun counts against its realm.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blame {
    Full,
    /// The work had less than the realm's whole budget, such as what an impatient caller had left.
    Hurried,
    /// It was dropped with other work, which is the one to blame.
    None,
}

impl Work {
    fn new(runtime: &Rc<Runtime>, budget: Option<Duration>, waiter: Waiter) -> Self {
        let full_budget = runtime.account.limits.cpu;
        Self {
            runtime: runtime.clone(),
            caller_budget: budget.map_or(full_budget, |budget| budget.min(full_budget)),
            had_caller: matches!(waiter, Waiter::Return).into(),
            waiter: waiter.into(),
            origin: None,
            call: None,
            meter: Meter::default(),
            nested_entries: Tally::default(),
            overrun: OnceCell::new(),
            awaits_judgement: false.into(),
            progress: Notify::new(),
        }
    }

    pub fn has_caller(&self) -> bool {
        match &*self.waiter.borrow() {
            Waiter::Nobody => false,
            Waiter::Return => true,
            Waiter::Promise(promise) => promise.is_pending(),
        }
    }

    fn is_awaited(&self) -> bool {
        self.overrun.get().is_none() && self.has_caller()
    }

    /// Whether none of its code may run any more.
    pub fn is_dead(&self) -> bool {
        self.overrun.get().is_some() || (self.runtime.account.must_stop.get() && !self.had_caller.get())
    }

    pub fn budget(&self) -> Duration {
        if !self.had_caller.get() {
            self.runtime.account.limits.cpu
        } else if self.is_hurried(turn::number()) {
            LEAST_BUDGET.min(self.caller_budget)
        } else {
            self.caller_budget
        }
    }

    /// A realm that has looped may well do so again, and a caller who tries a few more times is not to be stopped for
    /// that. Calls that were under way already are given up on only when it has done so twice.
    fn is_hurried(&self, turn: u64) -> bool {
        self.call_in(turn).is_some_and(|call| call.follows_timeout)
            || (self.call.is_some() && self.runtime.account.timeouts.read(turn) >= 2)
    }

    /// For a call into an overdrawn realm: the work that pays for it, so that a flood or a retry loop ends with its author.
    pub fn payer(&self, turn: u64) -> Option<Rc<Self>> {
        let call = self.call_in(turn).filter(|_| self.is_on_callers_bill(turn))?;
        call.caller.upgrade().filter(|caller| !caller.is_on_callers_bill(turn)).or_else(|| call.first_caller.upgrade())
    }

    /// The call that has overdrawn the realm is still the realm's own.
    fn is_on_callers_bill(&self, turn: u64) -> bool {
        let account = &self.runtime.account;
        self.call_in(turn).is_some()
            && self.overrun.get().is_none_or(|overrun| overrun.blame != Blame::Full)
            && (self.is_hurried(turn) || account.lent.read(turn) >= account.limits.cpu + self.meter.read(turn))
    }

    /// Whether it is a call that another realm has made in `turn`. What that goes on to do later is its realm's affair.
    pub fn is_called_in(&self, turn: u64) -> bool {
        self.call_in(turn).is_some()
    }

    fn call_in(&self, turn: u64) -> Option<&Call> {
        self.call.as_ref().filter(|call| call.turn == turn)
    }

    /// The CPU time at which it is overdue, if it runs from `now` on.
    pub fn deadline(&self, turn: u64, now: Duration) -> Duration {
        let spent = self.meter.read(turn);
        if self.overrun.get().is_some() {
            return now.saturating_sub(spent);
        }
        let left = self.budget().saturating_sub(spent);
        if self.payer(turn).is_some() {
            return now + left;
        }
        // The realm as a whole has a limit too, or observers that set one another off would each get a fresh budget.
        let account = &self.runtime.account;
        now + left.min((account.limits.cpu * 2).saturating_sub(account.meter.read(turn)))
    }

    /// Why it was cut off, if it was.
    pub fn fault(&self) -> Option<Fault> {
        match self.overrun.get() {
            Some(overrun) => {
                Some(overrun.fault.clone().traced("Error", overrun.frames.get().map_or("", String::as_str)))
            }
            None if self.runtime.is_lost() => self.runtime.loss.get().cloned(),
            None => None,
        }
    }
}
