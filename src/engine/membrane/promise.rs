//! Promises across the membrane. The receiver gets a real one, which follows the original and is rejected if the work
//! behind that is cut off.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    ptr,
    rc::Rc,
};

use super::{Link, constructors, crossing, private_key};
use crate::engine::{
    Activity, JsResult, Throw, Value,
    runtime::{self, Runtime},
    work::{Waiter, Work},
};

/// The promises of one runtime that others are following.
#[derive(Default)]
pub(super) struct Debts {
    open: RefCell<HashMap<u64, Debt>>,
    last_number: Cell<u64>,
    /// For each of its own promises that follows another's, the link, which that promise owns.
    followers: RefCell<HashMap<usize, std::rc::Weak<Link>>>,
}

struct Debt {
    original: Value,
    /// The call that has given the promise as its result.
    call: Option<Rc<Work>>,
    creditor: Activity,
    settlers: [Value; 2],
}

/// Takes a follower off the list as its promise is collected, since another may get the same address.
struct Follower {
    promise: usize,
    link: Rc<Link>,
}

impl Debts {
    pub fn clear(&self) {
        self.open.take();
        self.followers.take();
    }
}

/// A stand-in for a promise that was found somewhere. Its own realm answers for a rejection that nobody handles.
pub(super) fn follow(original: &Value, home: &Rc<Runtime>) -> JsResult<Value> {
    let follower = make_follower(original, home, None)?;
    follower.mark_handled();
    Ok(follower)
}

/// A stand-in for the result of `call`, whose rejection is the caller's to handle.
pub(super) fn follow_result(result: &Value, call: Rc<Work>) -> JsResult<Value> {
    let original = result.original();
    let is_new = !runtime::current().membrane.stand_ins.borrow().contains_key(&super::id_of(&original));
    match original.home() {
        Some(home) if is_new && !runtime::is_current(home) => make_follower(&original, home, Some(call)),
        _ => result.clone().into_local(),
    }
}

fn make_follower(original: &Value, home: &Rc<Runtime>, call: Option<Rc<Work>>) -> JsResult<Value> {
    constructors::replace()?;
    let debts = &home.membrane.debts;
    let number = debts.last_number.replace(debts.last_number.get() + 1);
    let extras = crossing::visit(home, || {
        original.when_settled(move || pay(number));
        original.keys()?.into_iter().map(|key| Ok((original.get(&key)?, key))).collect::<JsResult<Vec<_>>>()
    })?;
    let (follower, settlers) = Value::deferred()?;
    let creditor = Activity::current().expect("values are used inside the gate");
    let debt = Debt { original: original.clone(), call, creditor, settlers };
    debts.open.borrow_mut().insert(number, debt);

    let link = Link::new(original, None);
    let promise = follower.identity().unwrap_or_default();
    let carrier = Value::carrying(Rc::new(Follower { promise, link: link.clone() }), Vec::new());
    follower.define_as(&private_key("link"), carrier.clone(), 0);
    // Without its carrier nothing would take it off the lists.
    crate::engine::Realm::check_running()?;
    link.list(&follower);
    link.holder.membrane.debts.followers.borrow_mut().insert(promise, Rc::downgrade(&link));
    for (value, key) in extras {
        follower.define(&key, value.into_local()?);
    }
    Ok(follower)
}

pub(super) fn link_of(promise: &Value) -> Option<Rc<Link>> {
    promise.home()?.membrane.debts.followers.borrow().get(&promise.identity()?)?.upgrade()
}

/// If `data` is that of a follower, takes it off the list and gives its link.
pub(super) fn note_collected(data: &dyn std::any::Any) -> Option<&Link> {
    let Follower { promise, link } = data.downcast_ref()?;
    link.holder.membrane.debts.followers.borrow_mut().remove(promise);
    Some(link)
}

/// The original has settled, in the current runtime.
fn pay(number: u64) {
    let debt = runtime::current().membrane.debts.open.borrow_mut().remove(&number);
    let Some(debt) = debt else { return };
    // The error with which halted code unwinds is not what the caller is to see.
    let outcome = match debt.call.as_ref().and_then(|call| call.fault()) {
        Some(fault) => Some(Err(fault.into())),
        None => debt.original.settlement(),
    };
    debt.settle(outcome.unwrap_or(Ok(Value::UNDEFINED)));
}

/// What a call that has been cut off has promised will never come. If the runtime is lost, nothing of it will.
pub(in crate::engine) fn fail_promises_of_halted_work(runtime: &Runtime) {
    let open = &runtime.membrane.debts.open;
    let is_own = |call: &Work| ptr::eq(&*call.runtime, runtime);
    let broken_by = |debt: &Debt| {
        let call = debt.call.as_ref().filter(|call| is_own(call) && call.overrun.get().is_some())?;
        Some((debt.original.identity(), call.fault()?))
    };
    let broken = HashMap::<_, _>::from_iter(open.borrow().values().filter_map(broken_by));
    // The caller may have passed the promise on as its own result. A healthy call that has given it too may yet keep it.
    let is_failed = |debt: &Debt| {
        broken.contains_key(&debt.original.identity())
            && debt.call.as_ref().is_some_and(|call| !is_own(call) || call.overrun.get().is_some())
    };
    let failed = Vec::from_iter(open.borrow_mut().extract_if(|_, debt| is_failed(debt)));
    for (_, debt) in failed {
        let fault = broken[&debt.original.identity()].clone();
        debt.settle(Err(fault.into()));
    }
    if runtime.is_lost() {
        fail_all_promises(runtime);
    }
}

/// `runtime` is lost.
pub(in crate::engine) fn fail_all_promises(runtime: &Runtime) {
    for debt in runtime.membrane.debts.open.take().into_values() {
        debt.settle(Err(runtime.refusal()));
    }
}

impl Debt {
    fn settle(self, outcome: JsResult<Value>) {
        if let Some(call) = &self.call {
            let mut waiter = call.waiter.borrow_mut();
            if matches!(&*waiter, Waiter::Promise(awaited) if awaited.identity() == self.original.identity()) {
                *waiter = Waiter::Nobody;
            }
        }
        let [resolve, reject] = &self.settlers;
        self.creditor.resume("settling a promise", || match outcome.and_then(Value::into_local) {
            Ok(value) => resolve.apply(&[value]),
            Err(throw) => reject.apply(&[Throw::into_value(throw)]),
        });
    }
}
