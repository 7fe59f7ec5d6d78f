//! The promise job queues, with each job run as the activity that it belongs to.
//!
//! The engine has no hook for that, so two things stand in. A marker in the queue says whose the jobs before it are.
//! And whoever waits on a pending promise first adds a reaction that hands the next job, which is their own, back to
//! them, no matter who settles the promise.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    ffi::{c_int, c_void},
    ptr,
    rc::Rc,
};

use indexmap::IndexMap;
use rquickjs_sys as q;

use super::{
    Activity, CallOptions, JsResult, Throw, Value, gate,
    jump::{self, Then},
    limits,
    runtime::{self, Runtime},
    turn::{self, Visit},
    work::Waiter,
};

/// Reading the clock costs more than a small job, so it is done once in this many.
const JOBS_PER_CHECK: u32 = 64;
/// Unhandled rejections beyond this many in one turn go unreported.
const MAX_REJECTIONS: usize = 100;

thread_local! {
    /// The runtimes that have run in this turn, and so may have jobs.
    static VISITED: RefCell<VecDeque<Rc<Runtime>>> = const { RefCell::new(VecDeque::new()) };
    /// Rejected promises that have no handler so far, by identity.
    static REJECTIONS: RefCell<IndexMap<usize, (Value, Activity)>> = RefCell::default();
}

/// What the host knows of one runtime's queue.
#[derive(Default)]
pub(super) struct Queue {
    is_visited: Cell<bool>,
    /// For each marker in the queue, whose the jobs before it are.
    marked: RefCell<VecDeque<Activity>>,
    /// Whose the jobs after the last marker are.
    latest: RefCell<Option<Activity>>,
    /// Whether `latest` has run a script, and so may have queued any.
    has_latest_run: Cell<bool>,
    was_marker: Cell<bool>,
    /// Whose the very next job is, whatever the markers say.
    waiter: RefCell<Option<Activity>>,
    is_in_resolve: Cell<bool>,
}

impl Queue {
    /// Makes the jobs that are queued from now on `activity`'s.
    pub fn claim(&self, runtime: &Runtime, activity: &Activity) {
        let has_run = self.has_latest_run.replace(true);
        if self.latest.borrow().as_ref().is_some_and(|latest| latest.is(activity)) {
            return;
        }
        if let Some(previous) = self.latest.replace(Some(activity.clone()))
            && has_run
            && has_jobs(runtime)
        {
            self.marked.borrow_mut().push_back(previous);
            // SAFETY: the runtime has jobs, so it is not lost, and the job takes no arguments.
            unsafe { q::JS_EnqueueJob(runtime.context, Some(pass_marker), 0, ptr::null_mut()) };
        }
    }

    pub fn clear(&self) {
        self.marked.take();
        self.latest.take();
        self.waiter.take();
    }

    /// The collector queues jobs too, which may be nobody's.
    fn owner_of_next(&self, runtime: &Rc<Runtime>) -> Activity {
        let marked = || self.marked.borrow().front().or(self.latest.borrow().as_ref()).cloned();
        let owner = self.waiter.take().or_else(marked);
        owner.unwrap_or_else(|| Activity::new(runtime, &CallOptions::default(), Waiter::Nobody))
    }
}

/// Has the runtime's jobs run before the turn ends.
pub(super) fn remember(runtime: &Rc<Runtime>) {
    if !runtime.jobs.is_visited.replace(true) {
        VISITED.with_borrow_mut(|visited| visited.push_back(runtime.clone()));
    }
}

/// Runs jobs until no runtime has any, and reports the rejections that nobody has handled.
pub(super) fn drain() {
    loop {
        if let Some(runtime) = VISITED.with_borrow_mut(VecDeque::pop_front) {
            if has_jobs(&runtime) {
                run_jobs(&runtime);
            }
            runtime.jobs.clear();
            runtime.collect_if_grown();
            runtime.jobs.is_visited.set(false);
        } else if let Some((_, (promise, activity))) = REJECTIONS.with_borrow_mut(|all| all.shift_remove_index(0)) {
            if let Some(Err(reason)) = promise.settlement() {
                activity.work.had_caller.set(activity.work.has_caller());
                let _visit = Visit::begin(&activity);
                report(&activity, "unhandled rejection", reason);
            }
        } else {
            return;
        }
    }
}

fn has_jobs(runtime: &Runtime) -> bool {
    // SAFETY: the runtime is not lost.
    !runtime.is_lost() && unsafe { q::JS_IsJobPending(runtime.raw) }
}

fn run_jobs(runtime: &Rc<Runtime>) {
    let jobs = &runtime.jobs;
    let mut visit = None;
    for count in 1_u32.. {
        let activity = jobs.owner_of_next(runtime);
        let has_caller = activity.work.has_caller();
        let has_changed = activity.work.had_caller.replace(has_caller) != has_caller;
        let is_latest = jobs.latest.borrow().as_ref().is_some_and(|latest| latest.is(&activity));
        let had_run = is_latest && jobs.has_latest_run.get();
        let is_dropped = limits::drop_if_unpaid(&activity.work);
        if visit.is_none() {
            visit = Some(Visit::begin(&activity));
        } else if has_changed || is_dropped || !is_latest {
            turn::switch(Some(activity.clone()));
        }

        jobs.has_latest_run.set(true);
        let outcome = run_one(runtime);
        // A marker queues nothing, and must not cause another.
        if jobs.was_marker.take() {
            jobs.has_latest_run.set(had_run);
        }
        if count.is_multiple_of(JOBS_PER_CHECK) {
            limits::check();
        } else {
            limits::check_flags();
        }
        if let Err(throw) = outcome {
            report(&activity, "a microtask failed", throw);
        }
        if !has_jobs(runtime) {
            break;
        }
    }
}

fn run_one(runtime: &Runtime) -> JsResult<()> {
    let raw = runtime.raw;
    // SAFETY: `run` calls this only while the runtime is live.
    let status = runtime.run(|_| unsafe { q::JS_ExecutePendingJob(raw, &mut ptr::null_mut()) })?;
    if status < 0 { Err(Throw::pending()) } else { Ok(()) }
}

fn report(activity: &Activity, what: &str, throw: Throw) {
    if activity.work.is_dead() && activity.work.overrun.get().is_none_or(|overrun| overrun.frames.get().is_some()) {
        return;
    }
    let fault = gate::describe(throw);
    limits::check();
    if !activity.work.is_dead() && !activity.work.runtime.is_lost() {
        activity.work.runtime.tenant.report(what, &fault);
    }
}

unsafe extern "C" fn pass_marker(_: *mut q::JSContext, _: c_int, _: *mut q::JSValue) -> q::JSValue {
    jump::callback(|| {
        let runtime = runtime::current();
        runtime.jobs.was_marker.set(true);
        let _passed = runtime.jobs.marked.borrow_mut().pop_front();
        Then::Return(q::JS_UNDEFINED)
    })
}

pub(super) unsafe extern "C" fn track_rejection(
    _: *mut q::JSContext,
    promise: q::JSValue,
    _: q::JSValue,
    is_handled: bool,
    _: *mut c_void,
) {
    jump::callback(|| {
        note_rejection(Value::lent(promise), is_handled);
        Then::Return(())
    });
}

fn note_rejection(promise: Value, is_handled: bool) {
    let (Some(identity), Some(activity)) = (promise.identity(), Activity::current()) else { return };
    REJECTIONS.with_borrow_mut(|all| {
        if is_handled {
            all.shift_remove(&identity);
        } else if all.len() < MAX_REJECTIONS && !limits::is_halted() {
            all.insert(identity, (promise, activity));
        }
    });
}

/// Makes the current realm's promises remember who waits for them. `await` and `then` both read `constructor` first.
pub(super) fn follow_waiters(promise_class: Value) -> JsResult<()> {
    let constructor = Value::function_holding("", vec![promise_class.clone()], |args| {
        if let [assigned] = args.all {
            args.this.define_hidden("constructor", assigned.clone());
        } else if !runtime::current().jobs.is_in_resolve.take()
            && args.this.is_pending()
            && let Some(activity) = Activity::current()
        {
            args.this.when_settled(move || drop(activity.work.runtime.jobs.waiter.replace(Some(activity.clone()))));
        }
        Ok(args.held[0].clone())
    });
    let prototype = promise_class.get("prototype")?;
    prototype.define_accessor("constructor", constructor.clone(), constructor, q::JS_PROP_CONFIGURABLE);

    // `Promise.resolve` reads `constructor` without waiting, and a reaction would hide an unhandled rejection.
    let resolve = Value::function_holding("resolve", vec![promise_class.get("resolve")?], |args| {
        let runtime = runtime::current();
        runtime.jobs.is_in_resolve.set(args[0].is_promise());
        let promise = args.held[0].call(args.this, args.all);
        runtime.jobs.is_in_resolve.set(false);
        promise
    });
    promise_class.define_hidden("resolve", resolve);
    Ok(())
}
