//! The keys that a weak collection cannot take as they are. An entry for one is made under a *token*, an empty object that
//! the key's own realm keeps for as long as the key lives.
//!
//! Another realm's object is such a key, since its wrapper is collected as soon as no script holds it, while the object
//! lives on. So is a symbol: the engine frees a chain of those by recursion, which a long one takes past the stack.

use std::{
    cell::{Cell, RefCell},
    ffi::c_int,
    rc::Rc,
    slice,
};

use rquickjs_sys as q;

use super::crossing;
use crate::engine::{
    JsResult, Realm, Value,
    atom::Atom,
    native,
    runtime::{self, Runtime},
};

/// Those whose first argument is held weakly.
const METHODS: [(&str, &str); 3] = [
    ("WeakMap", "delete get getOrInsert getOrInsertComputed has set"),
    ("WeakSet", "add delete has"),
    ("FinalizationRegistry", "register"),
];
/// This one passes the key on to its second argument.
const COMPUTING: &str = "getOrInsertComputed";

/// A realm that has grown by less than this has no other collected for its sake.
const LEAST_GROWTH: usize = 1 << 20;

/// What one runtime keeps.
#[derive(Default)]
pub(super) struct State {
    /// A `WeakMap` from its own objects to their [`Tokens`].
    tokens: RefCell<Option<Value>>,
    has_adapted: Cell<bool>,
    /// What it held when it last had another collected.
    swept_at_bytes: Cell<usize>,
}

/// One object's tokens, each of another realm.
#[derive(Default)]
struct Tokens(RefCell<Vec<Value>>);

impl State {
    /// An entry whose value refers to its key is a cycle through two heaps, which only this breaks.
    pub fn drop_tokens(&self) {
        self.tokens.take();
    }
}

/// Has [`adapt_methods`] run before a script of the current realm reaches a weak collection.
pub fn guard_weak_collections() {
    Realm::lazy_globals(METHODS.map(|(class, _)| class), |name| adapt_methods().map(|()| Value::intrinsic(name)));
}

/// Has the current realm's weak collections use tokens.
pub(super) fn adapt_methods() -> JsResult<()> {
    if runtime::current().membrane.weak_keys.has_adapted.replace(true) {
        return Ok(());
    }
    for (class, names) in METHODS {
        let prototype = Value::intrinsic(class).get("prototype")?;
        for name in names.split(' ') {
            let key = Atom::new(name);
            let Some(original) = prototype.own_value(&key)?.filter(Value::is_function) else { continue };
            let mut raw = original.local()?.raw();
            let is_computing = c_int::from(name == COMPUTING);
            let length = original.get("length")?.as_f64().unwrap_or_default() as c_int;
            // SAFETY: the context and the value are live, and the engine counts the value.
            let method = Value::make(|context| unsafe {
                q::JS_NewCFunctionData(context, Some(call), length, is_computing, 1, &raw mut raw)
            });
            method.define_as(&Atom::new("name"), name.into(), q::JS_PROP_CONFIGURABLE);
            prototype.define_as(&key, method, q::JS_PROP_CONFIGURABLE | q::JS_PROP_WRITABLE);
        }
    }
    Ok(())
}

/// It owns nothing outside of the callback, so that an ordinary key costs next to nothing and the alarm may jump over it.
unsafe extern "C" fn call(
    context: *mut q::JSContext,
    this: q::JSValue,
    count: c_int,
    values: *mut q::JSValue,
    is_computing: c_int,
    original: *mut q::JSValue,
) -> q::JSValue {
    // SAFETY: the engine lends `count` values and the original.
    unsafe {
        if count == 0 || !(q::JS_IsProxy(*values) || q::JS_IsPromise(*values) || q::JS_IsSymbol(*values)) {
            return q::JS_Call(context, *original, this, count, values);
        }
        native::callback(q::JS_EXCEPTION, || {
            let given = slice::from_raw_parts(values, count as usize).iter().map(|&value| Value::lent(value));
            let arguments = with_token(given.collect(), is_computing != 0)?;
            Ok(Value::lent(*original).call(&Value::lent(this), &arguments)?.into_raw())
        })
    }
}

fn with_token(mut arguments: Vec<Value>, is_computing: bool) -> JsResult<Vec<Value>> {
    if is_computing && arguments.get(1).is_some_and(Value::is_function) {
        let held = arguments[..2].to_vec();
        arguments[1] = Value::function_holding("", held, |args| args.held[1].apply(&args.held[..1]));
    }
    let original = arguments[0].original();
    // Once a realm only lives on for its wrappers' sake, they are as good as its objects.
    if let Some(home) = original.home().filter(|home| !runtime::is_current(home) && home.is_in_service()) {
        arguments[0] = token_for(&original, home)?;
    } else if original.is_symbol() && !is_registered(&original)? {
        arguments[0] = token_for_symbol(original)?;
    }
    Ok(arguments)
}

/// Such a symbol lives for ever, and no weak collection takes it.
fn is_registered(symbol: &Value) -> JsResult<bool> {
    Ok(Value::intrinsic("Symbol.keyFor").apply(slice::from_ref(symbol))?.is_string())
}

fn token_for_symbol(symbol: Value) -> JsResult<Value> {
    let all = Realm::cached("tokens of symbols", || Value::intrinsic("WeakMap").construct(&[]))?;
    if let Some(known) = all.call_intrinsic("WeakMap.prototype.get", slice::from_ref(&symbol))?.defined() {
        return Ok(known);
    }
    let token = Value::object();
    all.call_intrinsic("WeakMap.prototype.set", &[symbol, token.clone()])?;
    Ok(token)
}

fn token_for(original: &Value, home: &Rc<Runtime>) -> JsResult<Value> {
    let tokens = crossing::visit(home, || tokens_of(original))?;
    if let Some(own) = tokens.0.borrow().iter().find(|token| token.home().is_some_and(runtime::is_current)) {
        return Ok(own.clone());
    }
    sweep(home);
    let token = Value::object();
    let mut all = tokens.0.borrow_mut();
    all.retain(|other| other.at_home().is_some());
    all.push(token.clone());
    Ok(token)
}

/// To be called in the object's own realm.
fn tokens_of(object: &Value) -> JsResult<Rc<Tokens>> {
    let slot = &runtime::current().membrane.weak_keys.tokens;
    let known = slot.borrow().clone();
    let all = known.map_or_else(|| Value::intrinsic("WeakMap").construct(&[]), Ok)?;
    slot.replace(Some(all.clone()));
    if let Some(known) = all.call_intrinsic("WeakMap.prototype.get", slice::from_ref(object))?.own_data() {
        return Ok(known);
    }
    let tokens = Rc::new(Tokens::default());
    all.call_intrinsic("WeakMap.prototype.set", &[object.clone(), Value::carrying(tokens.clone(), Vec::new())])?;
    Realm::check_running().map(|()| tokens)
}

/// Keys that are garbage in `home` may be too small for its collector to care about, while their values fill the
/// current realm. So it is collected whenever this one has grown by as much as it has.
fn sweep(home: &Runtime) {
    let runtime = runtime::current();
    let swept_at = &runtime.membrane.weak_keys.swept_at_bytes;
    if runtime.account.bytes().saturating_sub(swept_at.get()) > home.account.bytes().max(LEAST_GROWTH) {
        home.collect_garbage();
        native::drop_discarded();
        swept_at.set(runtime.account.bytes());
    }
}
