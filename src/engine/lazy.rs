//! Objects whose properties are built when first read, and which no script can tell from plain ones.
//!
//! A lazy object forwards every operation to a plain object behind it, where a placeholder stands for each value
//! that nobody has read yet. Accessors would be simpler, but show in descriptors and outlive `Object.freeze`.

use std::{cell::RefCell, ffi::c_int, ptr, rc::Rc};

use rquickjs_sys as q;

use super::{JsResult, Realm, Value, atom::Atom, native, runtime};

struct Placeholder;

/// What fills the plain object, until that has been done.
struct Unfilled(RefCell<Option<Rc<Fill>>>);

type Fill = dyn Fn(Value, &[Value]);

static METHODS: q::JSClassExoticMethods = q::JSClassExoticMethods {
    get_own_property: Some(get_own_property),
    get_own_property_names: Some(own_keys),
    delete_property: Some(delete),
    define_own_property: Some(define),
    has_property: None,
    get_property: None,
    set_property: None,
};

impl Value {
    /// A placeholder, to be put into an object that then goes through [`into_lazy`](Self::into_lazy).
    pub fn later<T: Into<Value>>(build: impl Fn() -> JsResult<T> + 'static) -> Self {
        // The result is kept beside the placeholder, since a frozen object could not take it in its place.
        let placeholder = Self::function_holding("", vec![Self::array([])], move |args| {
            let memo = &args.held[0];
            let slot = Atom::index(0);
            if let Some(built) = memo.own_value(&slot)? {
                return Ok(built);
            }
            let built: Value = build()?.into();
            Realm::check_running()?;
            memo.define_as(&slot, built.clone(), q::JS_PROP_C_W_E);
            Ok(built)
        });
        placeholder.tagged(Rc::new(Placeholder))
    }

    /// Wraps a host-made object that holds placeholders. It is frozen if that object is.
    pub fn into_lazy(self) -> Self {
        let is_extensible = self.is_extensible().unwrap_or(true);
        let lazy =
            Self::hosted(runtime::current().classes.lazy, &Self::intrinsic("Object.prototype"), None, vec![self]);
        if !is_extensible {
            _ = lazy.prevent_extensions();
        }
        lazy
    }

    /// A lazy object whose very keys wait until a script looks at it. `fill` then gets the plain object, and `held`.
    pub fn object_later(held: &[Value], fill: impl Fn(Value, &[Value]) + 'static) -> Self {
        let held = held.iter().cloned().chain([Self::object()]).collect();
        Self::hosted(runtime::current().classes.lazy, &Self::intrinsic("Object.prototype"), None, held)
            .tagged(Rc::new(Unfilled(RefCell::new(Some(Rc::new(fill))))))
    }

    pub(super) fn is_extensible(&self) -> JsResult<bool> {
        // SAFETY: the context and the value are live.
        self.ask(|context, object| unsafe { q::JS_IsExtensible(context, object) })
    }

    pub(super) fn prevent_extensions(&self) -> JsResult<bool> {
        // SAFETY: the context and the value are live.
        self.ask(|context, object| unsafe { q::JS_PreventExtensions(context, object) })
    }
}

pub(super) fn class() -> q::JSClassDef {
    // The engine only reads the table.
    q::JSClassDef { exotic: ptr::from_ref(&METHODS).cast_mut(), ..native::data_class() }
}

fn behind(lazy: q::JSValue) -> JsResult<Value> {
    let lazy = Value::lent(lazy);
    let mut held = lazy.held();
    let plain = held.pop().unwrap_or_default();
    if let Some(unfilled) = lazy.own_data::<Unfilled>()
        && let Some(fill) = { unfilled.0.borrow().clone() }
    {
        fill(plain.clone(), &held);
        Realm::check_running()?;
        unfilled.0.take();
    }
    Ok(plain)
}

unsafe extern "C" fn get_own_property(
    _: *mut q::JSContext,
    descriptor: *mut q::JSPropertyDescriptor,
    lazy: q::JSValue,
    key: q::JSAtom,
) -> c_int {
    native::callback(-1, || {
        // SAFETY: the engine passes a live key, and a descriptor to fill or null.
        let is_found =
            behind(lazy)?.ask(|context, plain| unsafe { q::JS_GetOwnProperty(context, descriptor, plain, key) })?;
        // SAFETY: as above, and it has been filled.
        if is_found && let Some(descriptor) = unsafe { descriptor.as_mut() } {
            // A data property's getter and setter are `undefined`, so nothing leaks when building its value fails.
            let value = Value::owned(runtime::current(), descriptor.value);
            let value = if value.own_data::<Placeholder>().is_some() { value.apply(&[])? } else { value };
            descriptor.value = value.into_raw();
        }
        Ok(is_found.into())
    })
}

unsafe extern "C" fn own_keys(
    _: *mut q::JSContext,
    table: *mut *mut q::JSPropertyEnum,
    count: *mut u32,
    lazy: q::JSValue,
) -> c_int {
    const FLAGS: c_int = (q::JS_GPN_STRING_MASK | q::JS_GPN_SYMBOL_MASK) as c_int;
    // SAFETY: forwards the engine's own arguments.
    forward(lazy, |context, plain| unsafe { q::JS_GetOwnPropertyNames(context, table, count, plain, FLAGS) })
}

unsafe extern "C" fn delete(_: *mut q::JSContext, lazy: q::JSValue, key: q::JSAtom) -> c_int {
    // SAFETY: forwards the engine's own arguments.
    forward(lazy, |context, plain| unsafe { q::JS_DeleteProperty(context, plain, key, 0) })
}

unsafe extern "C" fn define(
    _: *mut q::JSContext,
    lazy: q::JSValue,
    key: q::JSAtom,
    value: q::JSValue,
    getter: q::JSValue,
    setter: q::JSValue,
    flags: c_int,
) -> c_int {
    // SAFETY: forwards the engine's own arguments.
    forward(lazy, |context, plain| unsafe {
        // Exotic objects are not told of `preventExtensions`.
        if q::JS_IsExtensible(context, lazy) == 0 {
            q::JS_PreventExtensions(context, plain);
        }
        q::JS_DefineProperty(context, plain, key, value, getter, setter, flags)
    })
}

fn forward(lazy: q::JSValue, call: impl FnOnce(*mut q::JSContext, q::JSValue) -> c_int + Copy) -> c_int {
    native::callback(-1, || behind(lazy)?.ask(call).map(c_int::from))
}
