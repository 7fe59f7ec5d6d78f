//! A realm for each run, and the freeing of those that are no longer used.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::{Rc, Weak},
    time::Duration,
};

use rquickjs_sys as q;

use super::{
    CallOptions, Fault, JsResult, Owner, Throw, Value,
    engine::{cx, engine},
    globals, jobs,
    object::Atom,
};
use crate::base::tasks;

/// A collection visits every realm, so it waits for a few to be unused, or for this long.
const COLLECTION_DELAY: Duration = Duration::from_secs(1);

/// A set of globals and built-ins. It lives while a handle to it does, or another realm uses one of its objects.
#[derive(Clone)]
pub struct Realm(Rc<Record>);

struct Record {
    context: *mut q::JSContext,
    owner: Rc<Owner>,
    /// Owned by an object that only the context refers to, so it goes when the context does.
    alive: Weak<()>,
}

/// Holds every context, so that the engine's own collections free none: a queued job does not keep its context alive.
#[derive(Default)]
pub(super) struct Registry {
    records: RefCell<Vec<Rc<Record>>>,
    released: Cell<usize>,
    timer_set: Cell<bool>,
    root_mark: OnceCell<Atom>,
}

impl Realm {
    pub fn new(owner: Rc<Owner>) -> Result<Self, Fault> {
        let payer = engine().heap.set_payer(Some(owner.account.clone()));
        let context = new_context();
        engine().heap.set_payer(payer);
        let context = context.ok_or_else(|| owner.out_of_memory())?;

        let alive = Rc::new(());
        let realm = Self(Rc::new(Record { context, owner, alive: Rc::downgrade(&alive) }));
        engine().realms.records.borrow_mut().push(realm.0.clone());
        // SAFETY: the registry keeps the record for as long as the context lives. The slot for the prototype of our
        // data class is otherwise unused, and takes over the value.
        realm.without_limits(|| unsafe {
            q::JS_SetContextOpaque(context, Rc::as_ptr(&realm.0).cast_mut().cast());
            q::JS_SetClassProto(context, engine().classes.data, Value::carrying(alive, Vec::new()).into_raw());
        });
        realm.call(&CallOptions::default(), prepare)?;
        Ok(realm)
    }

    /// The realm of the native function or gate that is running.
    pub fn current() -> Self {
        Self::of(cx())
    }

    pub(super) fn of(context: *mut q::JSContext) -> Self {
        // SAFETY: a live context's opaque pointer is its record, which the registry holds.
        unsafe {
            let record = q::JS_GetContextOpaque(context).cast::<Record>().cast_const();
            assert!(!record.is_null(), "no realm is current outside the gate");
            Rc::increment_strong_count(record);
            Self(Rc::from_raw(record))
        }
    }

    pub fn tenant(&self) -> &Rc<Owner> {
        &self.0.owner
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn context(&self) -> *mut q::JSContext {
        self.0.context
    }

    /// Fails if the running plugin has been halted. What was built for it since may have holes, and is not to be kept.
    pub fn check_running() -> JsResult<()> {
        if engine().gate.is_halted() { Err(Throw::error("interrupted")) } else { Ok(()) }
    }

    /// The current realm's global object.
    pub fn globals() -> Value {
        // SAFETY: the context is live.
        Value(unsafe { q::JS_GetGlobalObject(cx()) })
    }

    /// Adds a global that is built when first read.
    pub fn lazy_global(name: &'static str, build: impl Fn() -> JsResult<Value> + 'static) {
        let accessor = Value::function("", move |args| {
            let value = match args.all {
                [assigned] => assigned.clone(),
                _ => Self::cached(name, &build)?,
            };
            Self::globals().define_hidden(name, value.clone());
            Ok(value)
        });
        Self::globals().define_accessor(name, accessor.clone(), accessor, q::JS_PROP_CONFIGURABLE);
    }

    /// The current realm's value for `key`, built once.
    pub fn cached(key: &str, build: impl FnOnce() -> JsResult<Value>) -> JsResult<Value> {
        // SAFETY: the context is live.
        Value(unsafe { q::JS_GetClassProto(cx(), engine().classes.data) }).memo(key, build)
    }
}

impl Value {
    /// This host-made object's own property `key`, which `build` supplies if it is missing.
    pub fn memo(&self, key: &str, build: impl FnOnce() -> JsResult<Value>) -> JsResult<Value> {
        if let Some(known) = self.own_property(&Atom::new(key))?.and_then(|property| property.value) {
            return Ok(known);
        }
        let value = build()?;
        Realm::check_running()?;
        self.define(key, value.clone());
        Ok(value)
    }
}

fn new_context() -> Option<*mut q::JSContext> {
    const INTRINSICS: [unsafe extern "C" fn(*mut q::JSContext) -> std::ffi::c_int; 11] = [
        q::JS_AddIntrinsicBaseObjects,
        q::JS_AddIntrinsicDate,
        q::JS_AddIntrinsicEval,
        q::JS_AddIntrinsicRegExp,
        q::JS_AddIntrinsicJSON,
        q::JS_AddIntrinsicProxy,
        q::JS_AddIntrinsicMapSet,
        q::JS_AddIntrinsicTypedArrays,
        q::JS_AddIntrinsicPromise,
        q::JS_AddIntrinsicWeakRef,
        q::JS_AddPerformance,
    ];
    // SAFETY: the runtime is live, and the context is checked before use and freed if it stays incomplete.
    unsafe {
        let context = Some(q::JS_NewContextRaw(engine().runtime)).filter(|context| !context.is_null())?;
        if INTRINSICS.iter().any(|add| add(context) != 0) {
            q::JS_FreeContext(context);
            return None;
        }
        Some(context)
    }
}

/// Readies the current realm, while no plugin code has touched it.
fn prepare() -> JsResult<()> {
    let globals = Realm::globals();
    if engine().iterator_symbols.get().is_none() {
        let symbol = globals.get("Symbol")?;
        _ = engine().iterator_symbols.set([symbol.get("iterator")?, symbol.get("asyncIterator")?]);
    }
    for class in ["Object", "Function"] {
        globals.get(class)?.get("prototype")?.define_as(engine().realms.root_mark(), true.into(), 0);
    }
    jobs::follow_waiters(globals.get("Promise")?)?;
    globals::install()
}

impl Drop for Realm {
    fn drop(&mut self) {
        if Rc::strong_count(&self.0) == 2 {
            engine().realms.note_release();
        }
    }
}

impl Registry {
    /// A private key, invisible to scripts, on every realm's `Object.prototype` and `Function.prototype`.
    pub fn root_mark(&self) -> &Atom {
        // SAFETY: the context is live, and the engine copies the description.
        self.root_mark.get_or_init(|| Atom::of(&Value::made(unsafe { q::JS_NewPrivateSymbol(cx(), c"root".as_ptr()) })))
    }

    fn note_release(&'static self) {
        self.released.update(|count| count + 1);
        if self.released.get().is_multiple_of((self.records.borrow().len() / 4).max(4)) {
            tasks::spawn(async { self.collect() });
        } else if !self.timer_set.replace(true) {
            tasks::spawn(async {
                tokio::time::sleep(COLLECTION_DELAY).await;
                self.timer_set.set(false);
                self.collect();
            });
        }
    }

    /// Lets go of the contexts without a handle, collects, and takes hold again of those that are still in use.
    fn collect(&self) {
        // SAFETY: the runtime is live.
        if unsafe { q::JS_IsJobPending(engine().runtime) } || engine().gate.is_in_turn() || self.released.take() == 0 {
            return;
        }
        let unused: Vec<_> = self.records.borrow_mut().extract_if(.., |record| Rc::strong_count(record) == 1).collect();
        // SAFETY: the registry owns one count of each context. No job is queued, and no script runs until the
        // survivors have been counted again.
        unused.iter().for_each(|record| unsafe { q::JS_FreeContext(record.context) });
        engine().collect_cycles();
        engine().natives.empty();
        for record in unused.into_iter().filter(|record| record.alive.strong_count() > 0) {
            // SAFETY: the context has not been collected, or `alive` would have gone with it.
            unsafe { q::JS_DupContext(record.context) };
            self.records.borrow_mut().push(record);
        }
    }
}
