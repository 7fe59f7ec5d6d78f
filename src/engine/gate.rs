//! The one way into plugin code. It names the activity, arms the limits, drains the job queue and gives a [`Fault`].
//!
//! The gate is re-entrant. A nested entry pauses the outer budget, and only the outermost one drains jobs.

use std::{
    cell::{Cell, RefCell},
    ffi::{c_int, c_void},
    rc::Rc,
    time::{Duration, Instant},
};

use rquickjs_sys as q;

use super::{
    Activity, Ambient, CallOptions, Cause, Fault, JsResult, Realm, Throw, Value,
    activity::{Trip, Waiter, Work},
    clock,
    engine::engine,
    jobs,
};
use crate::base::tasks;

/// A run is stopped after this many timeouts in a row.
const STRIKES: u32 = 5;

#[derive(Default)]
pub(super) struct State {
    current: RefCell<Option<Activity>>,
    /// The CPU time at which `current` took over.
    since: Cell<Duration>,
    turn: Cell<u64>,
    in_turn: Cell<bool>,
    /// Work that has passed a limit in this turn.
    tripped: RefCell<Vec<Rc<Work>>>,
}

impl Realm {
    /// Runs `code` for a caller who takes its result. A limit fails the call, and the plugin keeps running.
    pub fn call<T>(&self, options: &CallOptions, code: impl FnOnce() -> JsResult<T>) -> Result<T, Fault> {
        self.open(&Activity::new(self.tenant(), options, Waiter::Return), code)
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
        let caller = Caller(Activity::new(self.tenant(), options, Waiter::Return));
        let work = &caller.0.work;
        let step = self.open(&caller.0, || match start().and_then(Value::into_promise) {
            Ok(Ok(promise)) => {
                work.waiter.replace(Waiter::Promise(promise.clone()));
                Ok(Step::Waiting(promise, finish))
            }
            Ok(Err(value)) => finish(Ok(value)).map(Step::Done),
            Err(throw) => finish(Err(throw)).map(Step::Done),
        })?;
        let (promise, finish) = match step {
            Step::Done(result) => return Ok(result),
            Step::Waiting(promise, finish) => (promise, finish),
        };
        let settlement = self.wait(work, &promise, options.deadline).await?;
        self.call(options, || finish(settlement))
    }

    /// Runs `code` for nobody. What it throws is logged as the failure of `what`, and a limit stops the plugin.
    pub fn observe(&self, what: &str, code: impl FnOnce() -> JsResult<Value>) {
        let initiator = Activity::current().and_then(|activity| activity.ambient.initiator);
        let options = CallOptions { ambient: Ambient { initiator, applying: None }, deadline: None };
        self.resume(&Activity::new(self.tenant(), &options, Waiter::Nobody), what, code);
    }

    /// Carries on with earlier work, as a timer does.
    pub fn resume(&self, activity: &Activity, what: &str, code: impl FnOnce() -> JsResult<Value>) {
        let fresh;
        let activity = if activity.work.trip.get().is_none() {
            activity
        } else {
            let options = CallOptions { ambient: activity.ambient.clone(), deadline: None };
            fresh = Activity::new(&activity.work.owner, &options, Waiter::Nobody);
            &fresh
        };
        activity.work.had_caller.set(activity.work.has_caller());
        if !activity.work.is_dead()
            && let Err(fault) = self.enter(activity, code)
            && activity.work.trip.get().is_none()
        {
            self.tenant().report(&format!("{what} failed"), fault);
        }
    }

    async fn wait(
        &self,
        work: &Rc<Work>,
        promise: &Value,
        deadline: Option<Instant>,
    ) -> Result<JsResult<Value>, Fault> {
        let outcome = || match work.trip.get().filter(|trip| trip.fails_call) {
            Some(trip) => Some(Err(work.fault(trip))),
            None => promise.settlement().map(Ok),
        };
        if let Some(outcome) = outcome() {
            return outcome;
        }
        let waiting = work.clone();
        self.without_limits(|| promise.when_settled(move || waiting.progress.notify_one()));
        match deadline {
            Some(deadline) => _ = tasks::before(deadline, work.progress.notified()).await,
            None => work.progress.notified().await,
        }
        outcome().unwrap_or_else(|| {
            let id = &self.tenant().journal.plugin_id;
            Err(Fault::new(Cause::Timeout, &format!("plugin {id} returned a promise that did not settle in time")))
        })
    }

    fn enter<T>(&self, activity: &Activity, code: impl FnOnce() -> JsResult<T>) -> Result<T, Fault> {
        let state = &engine().gate;
        let work = &activity.work;
        in_one_turn(|| {
            let _realm = engine().within(self.context());
            let slice = state.slice(activity);
            let outcome = code().map_err(|throw| {
                state.check_limits();
                state.describe(throw)
            });
            state.check_limits();
            let outcome = work.trip.get().map_or(outcome, |trip| Err(work.fault(trip)));
            drop(slice);
            if let Some(outer) = state.current.borrow().as_ref().filter(|outer| !Rc::ptr_eq(&outer.work, work)) {
                outer.work.note_nested(work, state.turn.get());
            }
            outcome
        })
    }

    /// The first entry of a call. Once it has returned, the caller waits for a promise or for nothing, so the jobs that
    /// follow are judged accordingly.
    fn open<T>(&self, activity: &Activity, code: impl FnOnce() -> JsResult<T>) -> Result<T, Fault> {
        in_one_turn(|| {
            let outcome = self.enter(activity, code);
            if matches!(*activity.work.waiter.borrow(), Waiter::Return) {
                activity.work.waiter.replace(Waiter::Nobody);
            }
            outcome
        })
    }

    /// For the host's own bookkeeping, which runs no plugin code and must not fail.
    pub fn without_limits<T>(&self, bookkeeping: impl FnOnce() -> T) -> T {
        let _realm = engine().within(self.context());
        let payer = engine().heap.set_payer(None);
        let outcome = bookkeeping();
        engine().heap.set_payer(payer);
        outcome
    }
}

impl Activity {
    /// What is running now, if plugin code is.
    pub fn current() -> Option<Self> {
        super::engine::started()?.gate.current.borrow().clone()
    }

    /// Runs `code`, and whatever it sets off, with another initiator.
    pub fn with_initiator<T>(initiator: Option<Rc<str>>, code: impl FnOnce() -> T) -> T {
        let Some(mut activity) = Self::current() else { return code() };
        activity.ambient.initiator = initiator;
        let _slice = engine().gate.slice(&activity);
        code()
    }
}

/// Marks the work as nobody's when its caller stops waiting, however that comes about.
struct Caller(Activity);

impl Drop for Caller {
    fn drop(&mut self) {
        self.0.work.waiter.replace(Waiter::Nobody);
    }
}

/// Makes all the entries of `code` one turn: their jobs run at its end, and they share each run's limit for a turn.
pub fn in_one_turn<T>(code: impl FnOnce() -> T) -> T {
    struct Turn(&'static State);
    impl Drop for Turn {
        fn drop(&mut self) {
            self.0.in_turn.set(false);
        }
    }
    let Some(engine) = super::engine::started().filter(|engine| !engine.gate.in_turn.replace(true)) else {
        return code();
    };
    let _turn = Turn(&engine.gate);
    engine.gate.turn.update(|turn| turn + 1);
    // A halt is a stack limit just below the top, so the top must lie above all the code of this turn.
    // SAFETY: the runtime is live, and this only stores two numbers.
    unsafe { q::JS_UpdateStackTop(engine.runtime) };
    let outcome = code();
    jobs::drain();
    engine.natives.empty();
    // Only now are the jobs of halted work gone, and with them the memory that they held.
    engine.gate.tripped.take().iter().for_each(|work| pass_sentence(work));
    outcome
}

fn pass_sentence(work: &Work) {
    let (owner, Some(trip)) = (&work.owner, work.trip.get()) else { return };
    let incorrigible = match trip.cause {
        Cause::OutOfMemory => {
            engine().collect_cycles();
            engine().natives.empty();
            owner.account.is_over()
        }
        _ => {
            owner.strikes.update(|strikes| strikes + u32::from(trip.budget == owner.budget));
            owner.strikes.get() >= STRIKES
        }
    };
    if incorrigible || !trip.fails_call {
        owner.condemned.set(true);
        owner.verdict.set(work.fault(trip));
    }
    work.progress.notify_one();
}

/// Gives control back to the activity that had it before.
pub(super) struct Slice(Option<Activity>);

impl Drop for Slice {
    fn drop(&mut self) {
        engine().gate.switch(self.0.take());
    }
}

impl State {
    pub fn slice(&self, activity: &Activity) -> Slice {
        Slice(self.switch(Some(activity.clone())))
    }

    /// Charges the current activity for its time and hands over to `next`.
    pub fn switch(&self, next: Option<Activity>) -> Option<Activity> {
        clock::clear_deadline();
        let now = clock::now();
        let turn = self.turn.get();
        let previous = self.current.replace(next.clone());
        let spent = now.saturating_sub(self.since.replace(now));
        if let Some(Activity { work, .. }) = &previous {
            work.meter.add(turn, spent);
            work.owner.meter.add(turn, spent);
            work.owner.journal.cpu.update(|total| total + spent);
        }
        engine().heap.set_payer(None);
        engine().set_halted(self.is_halted());
        if let Some(next) = next {
            engine().jobs.claim_tail(&next);
            engine().heap.set_payer(Some(next.work.owner.account.clone()));
            clock::set_deadline(now, next.work.allowance(turn));
        }
        previous
    }

    pub fn is_current(&self, activity: &Activity) -> bool {
        self.current.borrow().as_ref().is_some_and(|current| current.is(activity))
    }

    pub fn is_in_turn(&self) -> bool {
        self.in_turn.get()
    }

    pub fn is_halted(&self) -> bool {
        let halted = |Activity { work, .. }: &Activity| work.is_dead() || work.owner.account.exhausted.get();
        clock::alarm_rang() || self.current.borrow().as_ref().is_some_and(halted)
    }

    pub fn check_limits(&self) {
        self.check_flags();
        if clock::is_overdue() {
            self.trip(Cause::Timeout);
        }
    }

    /// Acts on what the allocator and the alarm have noticed.
    pub fn check_flags(&self) {
        let Some(account) = self.current.borrow().as_ref().map(|now| now.work.owner.account.clone()) else { return };
        if account.suspect.get() {
            engine().collect_cycles();
        }
        if account.exhausted.take() | (account.suspect.take() && account.is_over()) {
            self.trip(Cause::OutOfMemory);
        } else if clock::alarm_rang() {
            self.trip(Cause::Timeout);
        }
    }

    fn trip(&self, cause: Cause) {
        let Some(Activity { work, .. }) = Activity::current().filter(|now| !now.work.is_dead()) else { return };
        let fails_call = work.had_caller.get();
        _ = work.trip.set(Trip { cause, budget: work.budget(), fails_call, frames: Default::default() });
        work.owner.condemned.update(|condemned| condemned || !fails_call);
        // The run's other work in this turn is not to pay for the culprit's time.
        self.switch(Activity::current());
        work.owner.meter.reset();
        self.tripped.borrow_mut().push(work);
    }

    /// Reads what the current activity threw. Of halted work only the place is wanted, and reading it needs a budget.
    pub fn describe(&self, throw: Throw) -> Fault {
        let Some(Activity { work, .. }) = Activity::current() else { return throw.into_fault() };
        let Some(trip) = work.trip.get() else { return throw.into_fault() };
        if let (Throw::Value(thrown), None) = (throw, trip.frames.get()) {
            let _slice = self.slice(&Activity::new(&work.owner, &CallOptions::until(Instant::now()), Waiter::Return));
            _ = trip.frames.set(thrown.frames());
            self.check_flags();
        }
        work.fault(trip)
    }
}

/// The engine's interrupt handler.
pub(super) unsafe extern "C" fn poll(_: *mut q::JSContext, _: *mut c_void) -> c_int {
    let state = &engine().gate;
    state.check_limits();
    state.is_halted().into()
}
