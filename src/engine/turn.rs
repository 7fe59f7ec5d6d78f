//! Who is running, and for how long. A *turn* is an outermost entry into any realm, with all the jobs that follow it.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use super::{Activity, alarm, fairness, jobs, limits, native, runtime, runtime::Runtime, stack, work::Work};
use crate::os::clock;

thread_local! {
    static CURRENT: RefCell<Option<Activity>> = const { RefCell::new(None) };
    /// The CPU time at which the current activity took over.
    static SINCE: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static NUMBER: Cell<u64> = const { Cell::new(0) };
    static IS_OPEN: Cell<bool> = const { Cell::new(false) };
}

/// Makes all the entries of `code` one turn: their jobs run at its end, and they share each realm's limit for a turn.
pub fn in_one_turn<T>(code: impl FnOnce() -> T) -> T {
    struct Close;
    impl Drop for Close {
        fn drop(&mut self) {
            IS_OPEN.set(false);
        }
    }
    if IS_OPEN.replace(true) {
        return code();
    }
    let _close = Close;
    NUMBER.set(number() + 1);
    let outcome = code();
    // Only after the jobs is halted work gone, and with it the memory that it held. Judging it may queue more of them.
    loop {
        jobs::drain();
        native::drop_discarded();
        if !limits::judge_overruns() {
            return outcome;
        }
    }
}

pub(super) fn number() -> u64 {
    NUMBER.get()
}

impl Activity {
    /// What is running now, if any code of a realm is.
    pub fn current() -> Option<Self> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Runs `code`, and whatever it sets off, with another initiator.
    pub fn with_initiator<T>(initiator: Option<Rc<str>>, code: impl FnOnce() -> T) -> T {
        let Some(mut activity) = Self::current() else { return code() };
        activity.ambient.initiator = initiator;
        let _visit = Visit::begin(&activity);
        code()
    }
}

pub(super) fn with_current<T>(read: impl FnOnce(&Activity) -> T) -> Option<T> {
    CURRENT.with_borrow(|current| current.as_ref().map(read))
}

/// An activity's time on the stack. Dropping it gives control back to whoever had it before.
pub(super) struct Visit {
    runtime: Rc<Runtime>,
    previous: Option<Activity>,
    /// What the same runtime was doing further up the stack.
    outer: Option<Activity>,
}

impl Visit {
    /// The runtime is not lost.
    pub fn begin(activity: &Activity) -> Self {
        let runtime = activity.work.runtime.clone();
        let outer = runtime.activity.borrow().clone();
        if outer.is_none() && !runtime.is_lost() {
            // SAFETY: it is not lost.
            unsafe { runtime.stack_top.set_here(runtime.raw) };
        }
        jobs::remember(&runtime);
        Self { previous: switch(Some(activity.clone())), runtime, outer }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.runtime.activity.replace(self.outer.take());
        switch(self.previous.take());
    }
}

/// Bills the current activity for its time, hands over to `next`, and gives the activity that it has replaced.
pub(super) fn switch(next: Option<Activity>) -> Option<Activity> {
    alarm::unwatch();
    let now = clock::rough_cpu_time();
    let spent = now.saturating_sub(SINCE.replace(now));
    // SAFETY: `CURRENT` holds the activity, and so its runtime, until the next switch.
    unsafe { runtime::set_current(next.as_ref().map(|next| &next.work.runtime)) };
    let previous = CURRENT.replace(next.clone());
    if let Some(previous) = &previous {
        count_time(&previous.work, spent);
    }
    if let Some(next) = next {
        take_control(next, now);
    }
    previous
}

/// Puts time that `work` has taken on the meters.
pub(super) fn count_time(work: &Work, time: Duration) {
    let turn = number();
    let account = &work.runtime.account;
    let payer = work.payer(turn);
    work.meter.add(turn, time);
    work.runtime.tenant.note_time(time);
    if !work.had_caller.get() {
        fairness::note_background_time(account, time);
    }
    if let Some(payer) = payer {
        return limits::bill(&payer, time);
    }
    account.meter.add(turn, time);
    if work.is_called_in(turn) && work.overrun.get().is_none() {
        account.lent.add(turn, time);
    }
}

fn take_control(activity: Activity, now: Duration) {
    let work = activity.work.clone();
    let runtime = &work.runtime;
    if !runtime.is_lost() {
        runtime.jobs.claim(runtime, &activity);
        // SAFETY: it is not lost.
        unsafe {
            if limits::is_halted() {
                stack::halt(runtime.raw);
            } else {
                runtime.stack_top.resume(runtime.raw);
            }
        }
        alarm::watch(runtime.raw, now, work.deadline(number(), now));
    }
    runtime.activity.replace(Some(activity));
}

/// The CPU time at the last switch, which is as good as a reading of the clock right after one.
pub(super) fn last_switch() -> Duration {
    SINCE.get()
}
