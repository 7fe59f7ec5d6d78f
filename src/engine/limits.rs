//! Noticing that the running work has passed a limit, stopping it, and judging its realm when the turn ends.

use std::{
    cell::{OnceCell, RefCell},
    ffi::{c_int, c_void},
    rc::Rc,
    time::{Duration, Instant},
};

use rquickjs_sys as q;

use super::{
    Activity, Cause, Fault, JsResult, Realm, Verdict, alarm,
    jump::{self, Then},
    membrane, native,
    runtime::Runtime,
    turn,
    work::{Blame, Overrun, Work},
};
use crate::os::clock;

/// A realm must stop after this many timeouts with no completed call between them.
const MAX_TIMEOUTS: u32 = 5;

thread_local! {
    /// The work that has passed a limit in this turn.
    static OVERRUN: RefCell<Vec<Rc<Work>>> = const { RefCell::new(Vec::new()) };
}

impl Realm {
    /// Runs `wait`, which holds up every realm without using the CPU, and counts its time as the running work's.
    /// Nothing can cut it short, so a long wait is made in short pieces. `advice` is for the work that it overdraws.
    pub fn count_wait<T>(advice: &str, wait: impl FnOnce() -> T) -> JsResult<T> {
        let began = Instant::now();
        let cpu_before = clock::rough_cpu_time();
        let outcome = wait();
        let waited = began.elapsed().saturating_sub(clock::rough_cpu_time().saturating_sub(cpu_before));
        Self::check_running()?;
        let Some(activity) = Activity::current() else { return Ok(outcome) };
        turn::count_time(&activity.work, waited);
        turn::switch(Some(activity));
        if alarm::is_overdue(turn::last_switch()) {
            stop(|work| Fault::new(Cause::Timeout, &format!("{}; {advice}", timeout(work).message)));
        }
        Self::check_running().map(|()| outcome)
    }
}

/// Whether the running code may make no more calls.
pub(super) fn is_halted() -> bool {
    let is_over = |Activity { work, .. }: &Activity| {
        work.is_dead() || work.runtime.heap.exhausted_by.get().is_some() || work.runtime.is_lost()
    };
    alarm::has_halted() || turn::with_current(is_over) == Some(true)
}

pub(super) fn check() {
    check_at(clock::rough_cpu_time());
}

pub(super) fn check_at(now: Duration) {
    check_flags();
    if alarm::is_overdue(now) {
        stop_for_time();
    }
}

/// Acts on what the allocator and the alarm have noticed, which costs no reading of the clock.
pub(super) fn check_flags() {
    let Some(runtime) = turn::with_current(|activity| activity.work.runtime.clone()) else { return };
    let heap = &runtime.heap;
    if heap.is_suspect.get() && heap.exhausted_by.get().is_none() {
        runtime.collect_garbage();
    }
    let is_over = heap.is_suspect.take() && runtime.account.excess(0) > 0;
    match heap.exhausted_by.take() {
        Some(wanted) => stop(|_| runtime.account.out_of_memory(wanted)),
        None if is_over => stop(|_| runtime.account.out_of_memory(0)),
        None if alarm::has_halted() => stop_for_time(),
        None => {}
    }
}

/// The engine's interrupt handler.
pub(super) unsafe extern "C" fn poll(_: *mut q::JSContext, _: *mut c_void) -> c_int {
    jump::callback(|| {
        check();
        Then::Return(is_halted().into())
    })
}

/// The engine was left in the middle of something, so the running runtime can never be used again.
#[cold]
pub(super) fn abandon_current() {
    let Some(Activity { work, .. }) = Activity::current() else { return };
    let runtime = &work.runtime;
    let fault = match runtime.heap.exhausted_by.take() {
        Some(wanted) => runtime.account.out_of_memory(wanted),
        None => timeout(&work),
    };
    if !runtime.is_lost() {
        let message = format!("{} was abandoned in code that could not be interrupted", runtime.account.name);
        runtime.lose(Fault::new(Cause::Timeout, &message));
        alarm::unwatch();
        record(&work, fault);
    }
}

fn stop_for_time() {
    stop(timeout);
}

fn timeout(work: &Work) -> Fault {
    let name = &work.runtime.account.name;
    let budget = work.budget().as_millis();
    Fault::new(Cause::Timeout, &format!("{name} ran for {budget} ms without yielding and was interrupted"))
}

/// The gentle stop: the running work is halted for good, and its realm keeps its variables.
fn stop(fault: impl FnOnce(&Work) -> Fault) {
    let Some(activity) = Activity::current() else { return };
    let work = &activity.work;
    if work.is_dead() || work.runtime.is_lost() {
        return;
    }
    // The first switch bills it, and the second halts it. The realm's other work in this turn is not to pay.
    turn::switch(Some(activity.clone()));
    record(work, fault(work));
    work.meter.reset();
    work.runtime.account.meter.reset();
    turn::switch(Some(activity));
}

/// Has `payer`, which is not running, pay for a call that it has made.
pub(super) fn bill(payer: &Rc<Work>, time: Duration) {
    let turn = turn::number();
    let account = &payer.runtime.account;
    if payer.is_dead() || payer.runtime.is_lost() {
        return;
    }
    payer.meter.add(turn, time);
    account.meter.add(turn, time);
    payer.had_caller.set(payer.has_caller());
    if payer.deadline(turn, Duration::ZERO).is_zero() {
        record(payer, timeout(payer));
        payer.meter.reset();
        account.meter.reset();
    }
}

/// To be called before a job of `work` runs. A call that nobody can pay for any more goes no further. Gives
/// whether it is such a one.
pub(super) fn drop_if_unpaid(work: &Rc<Work>) -> bool {
    let Some(fault) = work.payer(turn::number()).and_then(|payer| payer.fault()) else { return false };
    drop_blameless(work, fault);
    true
}

/// Ends `work`, which is not running, for `fault` of other work.
pub(super) fn drop_blameless(work: &Rc<Work>, fault: Fault) {
    let overrun = Overrun { fault, blame: Blame::None, fails_call: true, frames: String::new().into() };
    if work.overrun.set(overrun).is_ok() {
        judge_later(work);
    }
}

fn record(work: &Rc<Work>, fault: Fault) {
    let account = &work.runtime.account;
    let blame = if work.budget() == account.limits.cpu { Blame::Full } else { Blame::Hurried };
    if fault.cause == Cause::Timeout && work.overrun.get().is_none() {
        let turn = turn::number();
        if work.is_called_in(turn) && work.payer(turn).is_none() {
            account.lent.subtract(turn, work.meter.read(turn));
        }
        account.timeouts.add_one(turn);
    }
    let fails_call = work.had_caller.get();
    if !work.overrun.get_or_init(|| Overrun { fault, blame, fails_call, frames: OnceCell::new() }).fails_call {
        account.must_stop.set(true);
    }
    judge_later(work);
}

fn judge_later(work: &Rc<Work>) {
    if !work.awaits_judgement.replace(true) {
        OVERRUN.with_borrow_mut(|all| all.push(work.clone()));
    }
}

/// To be called when no code is on the stack. Gives whether there was anything to judge.
pub(super) fn judge_overruns() -> bool {
    let overrun = OVERRUN.take();
    let is_dropped = |work: &Work| work.overrun.get().is_some_and(|overrun| overrun.blame == Blame::None);
    let mut tidied: Vec<&Rc<Runtime>> = Vec::new();
    for work in &overrun {
        work.awaits_judgement.set(false);
        let runtime = &work.runtime;
        if !is_dropped(work) || runtime.is_lost() {
            judge(work);
        } else if let Some(fault) = work.fault().filter(|_| work.origin.is_some())
            && !tidied.iter().any(|other| Rc::ptr_eq(other, runtime))
        {
            // Once for all of them, since a flood leaves thousands.
            tidied.push(runtime);
            runtime.tenant.report("calls from outside were dropped half way, with their caller", &fault);
            membrane::fail_promises_of_halted_work(runtime);
        }
    }
    !overrun.is_empty()
}

fn judge(work: &Rc<Work>) {
    let (Some(overrun), Some(fault)) = (work.overrun.get(), work.fault()) else { return };
    let runtime = &work.runtime;
    let account = &runtime.account;
    let is_abandoned = runtime.is_lost();
    let is_timeout = fault.cause == Cause::Timeout;
    if is_abandoned || (is_timeout && overrun.blame == Blame::Full) {
        account.timeouts_in_a_row.update(|count| count + 1);
    }
    let holds_too_much = !is_timeout && !is_abandoned && {
        runtime.collect_garbage();
        native::drop_discarded();
        account.excess(0) > 0
    };
    let must_stop = account.must_stop.get() || holds_too_much || account.timeouts_in_a_row.get() >= MAX_TIMEOUTS;
    if must_stop || is_abandoned {
        account.must_stop.set(true);
        account.verdict.set(Verdict { fault: fault.clone(), may_restart: !must_stop });
    }
    // The caller may catch the error, and the author of the code would never hear of it.
    if work.origin.is_some() {
        runtime.tenant.report("a call from outside failed", &fault);
    }
    work.progress.notify_one();
    membrane::fail_promises_of_halted_work(runtime);
    if is_abandoned {
        runtime.free();
    }
}
