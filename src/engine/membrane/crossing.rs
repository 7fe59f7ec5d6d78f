//! One realm's use of another's object: whose time it is, and what the user sees when a limit is passed.

use std::rc::Rc;

use crate::engine::{
    Activity, Cause, Fault, JsResult, Realm, Throw, Value, gate, limits, runtime::Runtime, turn, work::Waiter,
};

/// Runs `code` in `callee`, on that realm's own time and memory. What it throws, and any limit that it passes, is an
/// ordinary error to the current realm.
pub(super) fn visit<T>(callee: &Rc<Runtime>, code: impl FnOnce() -> JsResult<T>) -> JsResult<T> {
    let caller = Activity::current().expect("values are used inside the gate");
    // A halted callee's exception says nothing, except for where it was.
    let code = || match code() {
        Err(throw) if limits::is_halted() => Err(throw),
        outcome => Ok(outcome),
    };
    let running = callee.activity.borrow().as_ref().map(|running| running.work.clone());
    if let Some(work) = running {
        // A callback: the callee is waiting further up the stack, and this is more of that work.
        return gate::enter(&Activity { work, ambient: caller.ambient }, code)?;
    }

    let turn = turn::number();
    let account = &callee.account;
    // The first call past its time for this turn is refused. A caller who goes on pays for the further ones.
    if account.lent.read(turn) >= account.limits.cpu && account.excess_calls.add_one(turn) == 1 {
        let budget = account.limits.cpu.as_millis();
        let message = format!("calls of {} have taken {budget} ms without yielding", account.name);
        return Err(Fault::new(Cause::Timeout, &message).into());
    }
    let activity = caller.call_into(callee);
    if let Some(fault) = activity.work.payer(turn).and_then(|payer| payer.fault()) {
        return Err(fault.into());
    }
    gate::open(&activity, code)?
}

/// Like [`visit`], for a call. If it gives a promise, the caller goes on waiting for that.
pub(super) fn call(callee: &Rc<Runtime>, code: impl FnOnce() -> JsResult<Value>) -> JsResult<Value> {
    let is_callback = callee.activity.borrow().is_some();
    let (result, work) = visit(callee, || {
        let result = code()?;
        Realm::check_running()?;
        let work = Activity::current().expect("this is inside the gate").work;
        if !is_callback {
            callee.account.forgive_timeouts();
            if result.is_pending() {
                work.waiter.replace(Waiter::Promise(result.clone()));
            }
        }
        Ok::<_, Throw>((result, work))
    })?;
    if result.is_promise() { super::promise::follow_result(&result, work) } else { Ok(result) }
}
