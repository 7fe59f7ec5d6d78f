//! A realm: a runtime and a heap of its own with the language's built-ins, and how long it lives.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    ffi::c_int,
    rc::Rc,
    time::Duration,
};

use rquickjs_sys as q;

use super::{
    Account, CallOptions, Fault, JsResult, Throw, Value, jobs, late, limits, membrane, native,
    object::status,
    runtime::{self, Runtime},
    turn::in_one_turn,
};
use crate::base::tasks;

thread_local! {
    /// The runtimes that may have become unreachable.
    static RELEASED: RefCell<Vec<Rc<Runtime>>> = const { RefCell::new(Vec::new()) };
}

/// Whoever a realm is run for.
pub trait Tenant: Any {
    /// Something has failed that no caller waits for.
    fn report(&self, what: &str, fault: &Fault);

    fn note_time(&self, cpu: Duration);

    /// Whether it may do more than the others, so that they are not to run code as it.
    fn is_privileged(&self) -> bool {
        false
    }
}

/// It lives while a handle to it does, or while a realm that lives uses one of its objects.
pub struct Realm(Rc<Runtime>);

/// What keeps a runtime alive.
#[derive(Default)]
pub(super) struct Lifetime {
    handles: Cell<usize>,
    /// The runtimes that have wrappers of its objects, each with their number.
    holders: RefCell<HashMap<*const Runtime, (Rc<Runtime>, usize)>>,
    /// It has had no handle before, and lived on.
    has_lingered: Cell<bool>,
    /// The bytes of lingering runtimes that it has come to hold since it last collected for their sake.
    retained_bytes: Cell<usize>,
}

impl Realm {
    pub fn new(account: Rc<Account>, tenant: Rc<dyn Tenant>) -> Result<Self, Fault> {
        let realm = Self::without_built_ins(account, tenant)?;
        realm.call(&CallOptions::default(), add_built_ins)?;
        Ok(realm)
    }

    pub(super) fn without_built_ins(account: Rc<Account>, tenant: Rc<dyn Tenant>) -> Result<Self, Fault> {
        let runtime = Runtime::new(account.clone(), tenant).ok_or_else(|| account.out_of_memory(0))?;
        Ok(Self::of(runtime))
    }

    /// The realm of the native function or gate that is running.
    pub fn current() -> Self {
        Self::of(runtime::current())
    }

    pub(super) fn of(runtime: Rc<Runtime>) -> Self {
        runtime.lifetime.handles.update(|count| count + 1);
        Self(runtime)
    }

    pub(super) fn runtime(&self) -> &Rc<Runtime> {
        &self.0
    }

    pub fn tenant(&self) -> Rc<dyn Any> {
        self.0.tenant.clone()
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// Whether it was abandoned or freed. Nothing runs in it then, and its values throw.
    pub fn is_lost(&self) -> bool {
        self.0.is_lost()
    }

    /// Frees it as soon as no code is running, whoever still uses it.
    pub fn discard_soon(&self) {
        let runtime = self.0.clone();
        tasks::spawn(async move {
            in_one_turn(|| {
                runtime.lose(runtime.gone());
                membrane::fail_all_promises(&runtime);
                runtime.free();
            });
        });
    }

    /// Fails if the running code has been halted. What was built for it since may have holes, and is not to be kept.
    /// Long work of a native asks this as it goes, since nothing else can stop it.
    pub fn check_running() -> JsResult<()> {
        if limits::is_halted() { Err(Throw::error("interrupted")) } else { Ok(()) }
    }

    /// Counts `bytes` of a native's against the running realm.
    pub fn charge(bytes: usize) -> JsResult<super::Charge> {
        runtime::current().account.charge(bytes)
    }

    /// The current realm's value for `key`, built once.
    pub fn cached(key: &str, build: impl FnOnce() -> JsResult<Value>) -> JsResult<Value> {
        runtime::current().intrinsics.cache().memo(key, build)
    }
}

fn add_built_ins() -> JsResult<()> {
    const PARTS: [unsafe extern "C" fn(*mut q::JSContext) -> c_int; 7] = [
        q::JS_AddIntrinsicBaseObjects,
        q::JS_AddIntrinsicEval,
        q::JS_AddIntrinsicRegExp,
        q::JS_AddIntrinsicJSON,
        q::JS_AddIntrinsicProxy,
        q::JS_AddIntrinsicPromise,
        q::JS_AddPerformance,
    ];
    let runtime = runtime::current();
    for add in PARTS {
        // SAFETY: the context is live, and each part is added once.
        status(runtime.run(|context| unsafe { add(context) })?)?;
    }
    runtime.intrinsics.save(None, &Realm::globals())?;
    late::add_globals();
    super::local_time::correct_local_times();
    membrane::guard_weak_collections();
    describe_natives_as_v8_does()?;
    super::search::install()?;
    jobs::follow_waiters(Value::intrinsic("Promise"))
}

/// Libraries recognise a built-in by its exact text.
fn describe_natives_as_v8_does() -> JsResult<()> {
    let prototype = Value::intrinsic("Function.prototype");
    let to_string = Value::function_holding("toString", vec![prototype.get("toString")?], |args| {
        let text = args.held[0].call(args.this, &[])?;
        let head = text.with_str(|text| text.strip_suffix("{\n    [native code]\n}").map(String::from))?;
        Ok(head.map_or(text, |head| format!("{head}{{ [native code] }}").into()))
    });
    prototype.define_hidden("toString", to_string);
    Ok(())
}

impl Runtime {
    /// Whether it lives for its own sake, and not just because others use its objects.
    pub fn is_in_service(&self) -> bool {
        !self.is_lost() && !self.lifetime.has_lingered.get()
    }
}

impl Clone for Realm {
    fn clone(&self) -> Self {
        Self::of(self.0.clone())
    }
}

impl Drop for Realm {
    fn drop(&mut self) {
        self.0.lifetime.handles.update(|count| count - 1);
        release(&self.0);
    }
}

/// `holder` has one more wrapper of an object of `runtime`.
pub(super) fn hold(runtime: &Runtime, holder: &Rc<Runtime>) {
    runtime.lifetime.holders.borrow_mut().entry(Rc::as_ptr(holder)).or_insert_with(|| (holder.clone(), 0)).1 += 1;
}

/// Undoes [`hold`].
pub(super) fn let_go(runtime: &Rc<Runtime>, holder: &Rc<Runtime>) {
    let mut holders = runtime.lifetime.holders.borrow_mut();
    let Some((_, wrappers)) = holders.get_mut(&Rc::as_ptr(holder)) else { return };
    *wrappers -= 1;
    if *wrappers == 0 {
        holders.remove(&Rc::as_ptr(holder));
        release(runtime);
    }
}

/// Looks at it later, because a handle can be dropped anywhere: in the realm's own code too.
fn release(runtime: &Rc<Runtime>) {
    if runtime.lifetime.handles.get() > 0 || runtime.is_lost() {
        return;
    }
    RELEASED.with_borrow_mut(|released| {
        if released.is_empty() {
            tasks::spawn(async { free_unreachable() });
        }
        if !released.last().is_some_and(|last| Rc::ptr_eq(last, runtime)) {
            released.push(runtime.clone());
        }
    });
}

fn free_unreachable() {
    for runtime in RELEASED.take() {
        if runtime.is_lost() || runtime.lifetime.handles.get() > 0 {
            continue;
        }
        match unreachable_group(&runtime) {
            Some(group) => group.iter().for_each(|member| member.free()),
            None if !runtime.lifetime.has_lingered.replace(true) => shake_loose(&runtime),
            None => {}
        }
    }
    native::drop_discarded();
}

/// The runtime with all that hold it, directly or not, unless one of those has a handle.
fn unreachable_group(runtime: &Rc<Runtime>) -> Option<Vec<Rc<Runtime>>> {
    let mut group = vec![runtime.clone()];
    let mut seen = HashSet::from([Rc::as_ptr(runtime)]);
    let mut next = 0;
    while let Some(member) = group.get(next).cloned() {
        next += 1;
        for (holder, _) in member.lifetime.holders.borrow().values() {
            if holder.lifetime.handles.get() > 0 {
                return None;
            }
            if seen.insert(Rc::as_ptr(holder)) {
                group.push(holder.clone());
            }
        }
    }
    Some(group)
}

/// The wrappers that keep a whole heap alive may be mere garbage, and too small for their own collector to care about.
/// A holder collects once it retains as much as it has itself, so the cost stays in proportion.
fn shake_loose(runtime: &Runtime) {
    runtime.membrane.retire();
    runtime.collect_garbage();
    native::drop_discarded();
    let holders = Vec::from_iter(runtime.lifetime.holders.borrow().values().map(|(holder, _)| holder.clone()));
    for holder in holders {
        let retained = &holder.lifetime.retained_bytes;
        retained.update(|bytes| bytes + runtime.account.bytes());
        if retained.get() >= holder.account.bytes() {
            retained.set(0);
            holder.collect_garbage();
        }
    }
}
