//! On whose behalf code runs: the piece of work that is timed and blamed, and what it carries along.

use std::{
    any::Any,
    cell::{Cell, OnceCell, RefCell},
    rc::{Rc, Weak},
    time::{Duration, Instant},
};

use tokio::sync::Notify;

use super::{Fault, Value, account::Meter, runtime::Runtime, turn};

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
        let work = Work { origin, called_by: Rc::downgrade(&self.work), ..Work::new(callee, None, Waiter::Return) };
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
    /// The link before it in that chain, which may have no end and so is not kept alive.
    called_by: Weak<Work>,
    /// Its time in this turn; after an overrun, its time since then.
    pub meter: Meter,
    /// A turn, and how many entries this work has made in it.
    nested_entries: Cell<(u64, u32)>,
    pub overrun: OnceCell<Overrun>,
    pub awaits_judgement: Cell<bool>,
    /// Tells the caller of an overrun, or that its promise has settled.
    pub progress: Notify,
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
            called_by: Weak::new(),
            meter: Meter::default(),
            nested_entries: Cell::default(),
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
        let account = &self.runtime.account;
        if !self.had_caller.get() {
            account.limits.cpu
        } else if self.origin.is_some() && account.timed_out_in.get() == turn::number() {
            // The realm may well loop again, and a caller who tries a few more times is not to be stopped for that.
            LEAST_BUDGET.min(self.caller_budget)
        } else {
            self.caller_budget
        }
    }

    /// For a call into an overdrawn realm: the work that pays for it, so that a flood or a retry loop ends with its author.
    pub fn payer(&self, turn: u64) -> Option<Rc<Self>> {
        if !self.is_on_callers_bill(turn) {
            return None;
        }
        self.called_by.upgrade().filter(|caller| !caller.is_on_callers_bill(turn)).or_else(|| self.origin.clone())
    }

    /// The call that has overdrawn the realm is still the realm's own.
    fn is_on_callers_bill(&self, turn: u64) -> bool {
        let account = &self.runtime.account;
        if self.origin.is_none() || self.overrun.get().is_some_and(|overrun| overrun.blame == Blame::Full) {
            return false;
        }
        account.timed_out_in.get() == turn || account.lent.read(turn) >= account.limits.cpu + self.meter.read(turn)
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

    /// Counts one more entry that it has made in this turn, and gives the count.
    pub fn count_nested_entry(&self, turn: u64) -> u32 {
        let (counted_in, count) = self.nested_entries.get();
        let count = if counted_in == turn { count.saturating_add(1) } else { 1 };
        self.nested_entries.set((turn, count));
        count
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
