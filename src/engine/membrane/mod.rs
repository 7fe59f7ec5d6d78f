//! How a value of one realm appears in another.
//!
//! A primitive is copied. A built-in becomes the receiver's own, so no realm is handed another's global object or
//! `eval`. A promise gets a local one that follows it. Any other object gets a *wrapper*: a proxy whose every trap passes
//! the gate of the object's own realm. Each object has one wrapper in a realm, and is itself again when it comes home.

mod built_ins;
mod constructors;
mod crossing;
mod primitive;
mod promise;
mod shadow;
mod traps;
mod weak_keys;

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::HashMap,
    ffi::CString,
    rc::Rc,
};

pub(super) use promise::{fail_all_promises, fail_promises_of_halted_work};
use rquickjs_sys as q;
pub(super) use weak_keys::guard_weak_collections;

use super::{
    Cause, JsResult, Realm, Value,
    atom::Atom,
    realm,
    runtime::{self, Runtime},
    stack,
};

/// What one runtime keeps for the membrane.
#[derive(Default)]
pub(super) struct State {
    /// The stand-ins for other runtimes' objects. They are not counted: each leaves the map as it is collected.
    stand_ins: RefCell<HashMap<ObjectId, q::JSValue>>,
    symbols: primitive::Symbols,
    built_ins: RefCell<Option<Rc<built_ins::Table>>>,
    debts: promise::Debts,
    weak_keys: weak_keys::State,
}

/// An object's runtime and its address there. The runtime's record outlives the links to it, so no two are alike.
type ObjectId = (*const Runtime, usize);

/// What ties a stand-in to its original, and keeps the original's realm alive.
pub(super) struct Link {
    original: Value,
    holder: Rc<Runtime>,
    /// For an error that tells of a limit.
    pub limit_passed: Option<Cause>,
    is_listed: Cell<bool>,
}

impl State {
    pub fn clear(&self) {
        self.stand_ins.take();
        self.symbols.clear();
        self.built_ins.take();
        self.debts.clear();
        self.retire();
    }

    /// The runtime lives on, if at all, only for those who use its objects.
    pub fn retire(&self) {
        self.weak_keys.drop_tokens();
    }
}

/// A value of another runtime, as the current one may have it.
#[cold]
pub(super) fn import(value: &Value) -> JsResult<Value> {
    let original = value.original();
    let receiver = runtime::current();
    let Some(home) = original.home().filter(|home| !Rc::ptr_eq(home, &receiver)) else { return Ok(original) };
    for runtime in [&receiver, home] {
        if runtime.is_lost() {
            return Err(runtime.refusal());
        }
    }
    if !original.is_object() {
        return primitive::copy(&original, home);
    }
    if let Some(&known) = receiver.membrane.stand_ins.borrow().get(&id_of(&original)) {
        return Ok(Value::lent(known));
    }
    // A promise brings its properties along, which may be promises.
    if stack::is_exhausted() {
        return Err(stack::overflow());
    }
    if let Some(own) = built_ins::counterpart(&original, home)? {
        // It may be one of those that `guard_weak_collections` hides.
        return weak_keys::adapt_methods().map(|()| own);
    }
    if original.is_promise() { promise::follow(&original, home) } else { traps::wrap(&original, home) }
}

/// To be called with the data of every host-made object, as the collector takes it.
pub(super) fn note_collected(data: &dyn Any) {
    if let Some(link) = data.downcast_ref::<Link>().or_else(|| promise::note_collected(data))
        && link.is_listed.get()
    {
        link.holder.membrane.stand_ins.borrow_mut().remove(&id_of(&link.original));
    }
}

/// A key of the current realm that no script can see.
pub(super) fn private_key(name: &str) -> Atom {
    let description = CString::new(name).unwrap_or_default();
    // SAFETY: the context is live, and the engine copies the description.
    let make = || Ok(Value::make(|context| unsafe { q::JS_NewPrivateSymbol(context, description.as_ptr()) }));
    let key = Realm::cached(&format!("key {name}"), make).or_else(|_| make());
    key.and_then(|key| Atom::of(&key)).unwrap_or_else(|_| Atom::new(""))
}

fn id_of(object: &Value) -> ObjectId {
    (object.home().map_or(std::ptr::null(), Rc::as_ptr), object.identity().unwrap_or_default())
}

impl Link {
    fn new(original: &Value, limit_passed: Option<Cause>) -> Rc<Self> {
        let holder = runtime::current();
        if let Some(home) = original.home() {
            realm::hold(home, &holder);
        }
        Rc::new(Self { original: original.clone(), holder, limit_passed, is_listed: false.into() })
    }

    /// Makes `stand_in` the one for the original. It must own the only object that carries this link.
    fn list(&self, stand_in: &Value) {
        if let Some((_, raw)) = stand_in.at_home() {
            self.is_listed.set(true);
            self.holder.membrane.stand_ins.borrow_mut().insert(id_of(&self.original), raw);
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(home) = self.original.home() {
            realm::let_go(home, &self.holder);
        }
    }
}

impl Value {
    /// What a stand-in stands for; any other value itself.
    pub(super) fn original(&self) -> Self {
        self.link().map_or_else(|| self.clone(), |link| link.original.clone())
    }

    /// Whether it belongs to another realm than the current one.
    pub fn is_foreign(&self) -> bool {
        self.original().home().is_some_and(|home| !runtime::is_current(home))
    }

    pub(super) fn link(&self) -> Option<Rc<Link>> {
        if self.is_promise() { promise::link_of(self) } else { self.proxy_part(q::JS_GetProxyHandler)?.own_data() }
    }
}
