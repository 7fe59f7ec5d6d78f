//! The promise job queue, with each job run as the activity that it belongs to.
//!
//! The engine has no hook for that, so two things stand in. Markers in the queue say whose the following jobs are.
//! And whoever waits on a pending promise first adds a reaction that hands the next job, which is their own, back to
//! them, no matter who settles the promise.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    ffi::{c_int, c_void},
    ptr,
};

use indexmap::IndexMap;
use rquickjs_sys as q;

use super::{Activity, JsResult, Realm, Throw, Value, engine::engine};

/// Reading the clock costs more than a small job, so it is done once in this many.
const JOBS_PER_CHECK: u32 = 64;

/// Unhandled rejections beyond this many in one turn go unreported.
const MAX_REJECTIONS: usize = 100;

#[derive(Default)]
pub(super) struct State {
    /// Whose the job at the head of the queue is.
    head: RefCell<Option<Activity>>,
    /// One entry for each marker in the queue.
    markers: RefCell<VecDeque<Activity>>,
    /// Whose the very next job is, whatever the markers say.
    waiter: RefCell<Option<Activity>>,
    inside_resolve: Cell<bool>,
    /// Rejected promises that have no handler so far, by identity.
    rejections: RefCell<IndexMap<usize, (Value, Realm, Activity)>>,
}

impl State {
    /// Makes the jobs that are queued from now on `activity`'s.
    pub fn claim_tail(&self, activity: &Activity) {
        if next_job().is_null() {
            self.head.replace(Some(activity.clone()));
            return;
        }
        let mut markers = self.markers.borrow_mut();
        if !markers.back().or(self.head.borrow().as_ref()).is_some_and(|tail| tail.is(activity)) {
            markers.push_back(activity.clone());
            // SAFETY: the private context lives for ever, and the job takes no arguments.
            unsafe { q::JS_EnqueueJob(engine().private, Some(pass_marker), 0, ptr::null_mut()) };
        }
    }
}

/// The context of the job at the head of the queue, or null.
fn next_job() -> *mut q::JSContext {
    // SAFETY: the runtime is live.
    unsafe { q::JS_GetPendingJobContext(engine().runtime) }
}

unsafe extern "C" fn pass_marker(_: *mut q::JSContext, _: c_int, _: *mut q::JSValue) -> q::JSValue {
    let jobs = &engine().jobs;
    jobs.head.replace(jobs.markers.borrow_mut().pop_front());
    q::JS_UNDEFINED
}

/// Runs jobs until none is left, and reports the rejections that nobody handled.
pub(super) fn drain() {
    let gate = &engine().gate;
    let jobs = &engine().jobs;
    let mut count = 0_u32;
    loop {
        let context = next_job();
        if context == engine().private {
            _ = run_job();
        } else if !context.is_null() {
            let activity = jobs.waiter.take().or_else(|| jobs.head.borrow().clone());
            activity.iter().for_each(take_over);
            let outcome = run_job();
            count = count.wrapping_add(1);
            if count.is_multiple_of(JOBS_PER_CHECK) {
                gate.check_limits()
            } else {
                gate.check_flags()
            }
            if let (Err(throw), Some(activity)) = (outcome, activity) {
                report(&Realm::of(context), &activity, "a microtask failed", throw);
            }
        } else if let Some((_, (promise, realm, activity))) = { jobs.rejections.borrow_mut().shift_remove_index(0) } {
            count = count.wrapping_add(1);
            if let Some(Err(reason)) = promise.settlement() {
                take_over(&activity);
                report(&realm, &activity, "unhandled rejection", reason);
            }
        } else {
            break;
        }
    }
    if count > 0 {
        gate.switch(None);
    }
    jobs.head.take();
    jobs.waiter.take();
}

fn take_over(activity: &Activity) {
    let has_caller = activity.work.has_caller();
    if activity.work.had_caller.replace(has_caller) != has_caller || !engine().gate.is_current(activity) {
        engine().gate.switch(Some(activity.clone()));
    }
}

fn run_job() -> JsResult<()> {
    // SAFETY: a job's context is live, because realms are freed only while the queue is empty.
    let failed = unsafe { q::JS_ExecutePendingJob(engine().runtime, &mut ptr::null_mut()) } < 0;
    if failed { Err(Throw::pending()) } else { Ok(()) }
}

fn report(realm: &Realm, activity: &Activity, what: &str, throw: Throw) {
    let _realm = engine().within(realm.context());
    let fault = engine().gate.describe(throw);
    engine().gate.check_limits();
    if !activity.work.is_dead() {
        activity.work.owner.report(what, fault);
    }
}

pub(super) unsafe extern "C" fn track_rejection(
    context: *mut q::JSContext,
    promise: q::JSValue,
    _: q::JSValue,
    is_handled: bool,
    _: *mut c_void,
) {
    let promise = Value::lent(promise);
    let (Some(identity), mut rejections) = (promise.identity(), engine().jobs.rejections.borrow_mut()) else { return };
    if is_handled {
        rejections.shift_remove(&identity);
    } else if let Some(activity) = Activity::current()
        && rejections.len() < MAX_REJECTIONS
        && !engine().gate.is_halted()
    {
        rejections.insert(identity, (promise, Realm::of(context), activity));
    }
}

/// Makes the current realm's promises remember who waits for them. `await` and `then` both read `constructor` first.
pub(super) fn follow_waiters(promise_class: Value) -> JsResult<()> {
    let constructor = Value::function_holding("", vec![promise_class.clone()], |args| {
        if let [assigned] = args.all {
            args.this.define_hidden("constructor", assigned.clone());
        } else if !engine().jobs.inside_resolve.take()
            && args.this.is_promise()
            && args.this.settlement().is_none()
            && let Some(activity) = Activity::current()
        {
            args.this.when_settled(move || drop(engine().jobs.waiter.replace(Some(activity.clone()))));
        }
        Ok(args.held[0].clone())
    });
    let prototype = promise_class.get("prototype")?;
    prototype.define_accessor("constructor", constructor.clone(), constructor, q::JS_PROP_CONFIGURABLE);

    // `Promise.resolve` reads `constructor` without waiting, and a reaction would hide an unhandled rejection.
    let resolve = Value::function_holding("resolve", vec![promise_class.get("resolve")?], |args| {
        engine().jobs.inside_resolve.set(args[0].is_promise());
        let promise = args.held[0].call(args.this, args.all);
        engine().jobs.inside_resolve.set(false);
        promise
    });
    promise_class.define_hidden("resolve", resolve);
    Ok(())
}
