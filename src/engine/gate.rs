//! The one way into a realm. It names the activity, arms the limits, drains the jobs and gives a [`Fault`].
//!
//! The gate is re-entrant. A nested entry pauses the outer budget, and only the outermost one drains jobs.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use super::{
    Activity, Ambient, CallOptions, Cause, Fault, JsResult, Realm, Throw, Value,
    fairness::WaitingRequest,
    limits,
    turn::{self, Visit, in_one_turn},
    work::{Waiter, Work},
};
use crate::base::tasks;

/// Work that makes more entries than this in one turn is flooding.
const FLOOD: u32 = 256;

impl Realm {
    /// Runs `code` for a caller who takes its result. A limit fails the call, and the realm goes on.
    pub fn call<T>(&self, options: &CallOptions, code: impl FnOnce() -> JsResult<T>) -> Result<T, Fault> {
        open(&Activity::new(self.runtime(), options, Waiter::Return), code)
    }

    /// Like [`call`](Self::call), but awaits what `start` gives, and has `finish` turn that into the result.
    pub async fn settle<T>(
        &self,
        options: &CallOptions,
        start: impl FnOnce() -> JsResult<Value>,
        finish: impl FnOnce(Value) -> JsResult<T>,
    ) -> Result<T, Fault> {
        self.settle_either(options, start, |outcome| finish(outcome?)).await
    }

    /// Like [`settle`](Self::settle), but `finish` sees a rejection too.
    pub async fn settle_either<T, F: FnOnce(JsResult<Value>) -> JsResult<T>>(
        &self,
        options: &CallOptions,
        start: impl FnOnce() -> JsResult<Value>,
        finish: F,
    ) -> Result<T, Fault> {
        enum Step<T, F> {
            Done(T),
            Waiting(Value, F),
        }
        let caller = Caller(Activity::new(self.runtime(), options, Waiter::Return));
        let work = &caller.0.work;
        let step = open(&caller.0, || match start().and_then(Value::into_promise) {
            Ok(Ok(promise)) => {
                work.waiter.replace(Waiter::Promise(promise.clone()));
                if promise.is_pending() {
                    let waiting = work.clone();
                    promise.when_settled(move || waiting.progress.notify_one());
                }
                Ok(Step::Waiting(promise, finish))
            }
            Ok(Err(value)) => finish(Ok(value)).map(Step::Done),
            Err(throw) => finish(Err(throw)).map(Step::Done),
        })?;
        match step {
            Step::Done(result) => Ok(result),
            Step::Waiting(promise, finish) => {
                let settlement = wait(work, &promise, options.deadline).await?;
                self.call(options, || finish(settlement))
            }
        }
    }

    /// Runs `code` for nobody. What it throws is reported as the failure of `what`, and a limit stops the realm.
    pub fn observe(&self, what: &str, code: impl FnOnce() -> JsResult<Value>) {
        let initiator = turn::with_current(|activity| activity.ambient.initiator.clone()).flatten();
        let options = CallOptions { ambient: Ambient { initiator, applying: None }, deadline: None };
        Activity::new(self.runtime(), &options, Waiter::Nobody).resume(what, code);
    }
}

impl Activity {
    /// Carries on with this work, as a timer does. What `code` throws is reported as the failure of `what`.
    pub(super) fn resume(&self, what: &str, code: impl FnOnce() -> JsResult<Value>) {
        let work = &self.work;
        if work.overrun.get().is_some() {
            let options = CallOptions { ambient: self.ambient.clone(), deadline: None };
            return Self::new(&work.runtime, &options, Waiter::Nobody).resume(what, code);
        }
        work.had_caller.set(work.has_caller());
        if !work.is_dead()
            && let Err(fault) = enter(self, code)
            && work.fault().is_none()
        {
            work.runtime.tenant.report(&format!("{what} failed"), &fault);
        }
    }
}

/// The first entry of a call. Once it has returned, the caller waits for a promise or for nothing, and the jobs that
/// follow are judged accordingly.
pub(super) fn open<T>(activity: &Activity, code: impl FnOnce() -> JsResult<T>) -> Result<T, Fault> {
    in_one_turn(|| {
        let outcome = enter(activity, code);
        let mut waiter = activity.work.waiter.borrow_mut();
        if let Waiter::Return = *waiter {
            *waiter = Waiter::Nobody;
        }
        outcome
    })
}

pub(super) fn enter<T>(activity: &Activity, code: impl FnOnce() -> JsResult<T>) -> Result<T, Fault> {
    let work = &activity.work;
    if let Some(fault) = work.fault() {
        return Err(fault);
    }
    in_one_turn(|| {
        let visit = Visit::begin(activity);
        let outcome = code().map_err(describe);
        limits::check();
        drop(visit);
        if let Some(outer) = Activity::current() {
            bill_flood(&outer, work);
            limits::check_at(turn::last_switch());
        }
        work.fault().map_or(outcome, Err)
    })
}

/// Whoever floods an event or a service pays for the listeners or the provider, who would be stopped in its place.
fn bill_flood(outer: &Activity, nested: &Rc<Work>) {
    let is_own = nested.runtime.activity.borrow().as_ref().is_some_and(|running| Rc::ptr_eq(&running.work, nested));
    let is_flood = !is_own && outer.work.nested_entries.add_one(turn::number()) > FLOOD;
    if is_flood && nested.overrun.get().is_none() && nested.payer(turn::number()).is_none() {
        bill(outer, nested, nested.meter.read(turn::number()));
    }
}

/// Moves `time` that `nested` has taken to `outer`, which is running again.
pub(super) fn bill(outer: &Activity, nested: &Work, time: Duration) {
    let turn = turn::number();
    nested.meter.reset();
    nested.runtime.account.meter.subtract(turn, time);
    outer.work.runtime.account.meter.add(turn, time);
    outer.work.meter.add(turn, time);
    turn::switch(Some(outer.clone()));
}

/// Reads what the current activity threw. Of halted work only the place is wanted, and reading it needs a budget.
pub(super) fn describe(throw: Throw) -> Fault {
    limits::check();
    let Some(Activity { work, .. }) = Activity::current() else { return throw.into_fault() };
    if let (Some(overrun), Throw::Value(thrown)) = (work.overrun.get(), &throw)
        && overrun.frames.get().is_none()
        && !work.runtime.is_lost()
    {
        let reading = Activity::new(&work.runtime, &CallOptions::until(Instant::now()), Waiter::Return);
        let visit = Visit::begin(&reading);
        _ = overrun.frames.set(thrown.frames());
        limits::check_flags();
        drop(visit);
        // A getter may have queued jobs, whose own faults would be read in their turn.
        limits::drop_blameless(&reading.work, overrun.fault.clone());
    }
    work.fault().unwrap_or_else(|| throw.into_fault())
}

async fn wait(work: &Work, promise: &Value, deadline: Option<Instant>) -> Result<JsResult<Value>, Fault> {
    let outcome = || {
        let has_failed = work.overrun.get().is_some_and(|overrun| overrun.fails_call) || work.runtime.is_lost();
        if has_failed { work.fault().map(Err) } else { promise.settlement().map(Ok) }
    };
    if let Some(outcome) = outcome() {
        return outcome;
    }
    let news = tasks::unless(work.runtime.loss.wait(), work.progress.notified());
    match deadline {
        Some(deadline) => {
            let _request = WaitingRequest::new();
            tasks::before(deadline, news).await;
        }
        None => _ = news.await,
    }
    outcome().unwrap_or_else(|| {
        let name = &work.runtime.account.name;
        Err(Fault::new(Cause::Timeout, &format!("{name} returned a promise that did not settle in time")))
    })
}

/// Marks the work as nobody's when its caller stops waiting, however that comes about.
struct Caller(Activity);

impl Drop for Caller {
    fn drop(&mut self) {
        self.0.work.waiter.replace(Waiter::Nobody);
    }
}
