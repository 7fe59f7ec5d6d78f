//! Objects whose properties are built when first read, and which no script can tell from plain ones.
//!
//! A lazy object forwards every operation to a plain object behind it, where a placeholder stands for each value
//! that nobody has read yet. Accessors would be simpler, but show in descriptors and outlive `Object.freeze`.

use std::{ffi::c_int, ptr, rc::Rc};

use rquickjs_sys as q;

use super::{
    JsResult, Realm, Value,
    engine::{cx, engine},
    native::{self, payload_of},
    object::{Atom, status},
};

struct Placeholder;

impl Value {
    /// A placeholder, to be put into an object that then goes through [`into_lazy`](Self::into_lazy).
    pub fn later<T: Into<Value>>(build: impl Fn() -> JsResult<T> + 'static) -> Self {
        // The result is kept beside the placeholder, since a frozen object could not take it in its place.
        let placeholder = Self::function_holding("", vec![Self::array([])], move |args| {
            let memo = &args.held[0];
            let slot = Atom::index(0);
            if let Some(built) = memo.own_property(&slot)?.and_then(|property| property.value) {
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
        // SAFETY: the context and both values are live.
        unsafe {
            let extensible = status(q::JS_IsExtensible(cx(), self.0)).unwrap_or(true);
            let lazy = Self::hosted(engine().classes.lazy, None, vec![self]);
            if !extensible {
                q::JS_PreventExtensions(cx(), lazy.0);
            }
            lazy
        }
    }
}

pub(super) fn class() -> q::JSClassDef {
    let methods = Box::leak(Box::new(q::JSClassExoticMethods {
        get_own_property: Some(get_own_property),
        get_own_property_names: Some(own_keys),
        delete_property: Some(delete),
        define_own_property: Some(define),
        has_property: None,
        get_property: None,
        set_property: None,
    }));
    q::JSClassDef { exotic: methods, ..native::data_class() }
}

/// # Safety
/// `lazy` is a live lazy object.
unsafe fn behind(lazy: q::JSValue) -> q::JSValue {
    // SAFETY: `into_lazy` gave it a payload that holds the plain object.
    unsafe { (&(*payload_of(lazy)).held)[0].0 }
}

unsafe extern "C" fn get_own_property(
    context: *mut q::JSContext,
    descriptor: *mut q::JSPropertyDescriptor,
    lazy: q::JSValue,
    key: q::JSAtom,
) -> c_int {
    // SAFETY: the engine passes a live lazy object, and a descriptor to fill or null. A data property's getter and
    // setter are `undefined`, so nothing leaks when building its value fails.
    unsafe {
        let found = q::JS_GetOwnProperty(context, descriptor, behind(lazy), key);
        let Some(descriptor) = descriptor.as_mut().filter(|_| found > 0) else { return found };
        if Value::lent(descriptor.value).data::<Placeholder>().is_some() {
            let placeholder = Value(descriptor.value);
            descriptor.value = q::JS_Call(context, placeholder.0, q::JS_UNDEFINED, 0, ptr::null_mut());
        }
        if q::JS_IsException(descriptor.value) { -1 } else { found }
    }
}

unsafe extern "C" fn own_keys(
    context: *mut q::JSContext,
    table: *mut *mut q::JSPropertyEnum,
    count: *mut u32,
    lazy: q::JSValue,
) -> c_int {
    let flags = (q::JS_GPN_STRING_MASK | q::JS_GPN_SYMBOL_MASK) as c_int;
    // SAFETY: forwards the engine's own arguments.
    unsafe { q::JS_GetOwnPropertyNames(context, table, count, behind(lazy), flags) }
}

unsafe extern "C" fn delete(context: *mut q::JSContext, lazy: q::JSValue, key: q::JSAtom) -> c_int {
    // SAFETY: forwards the engine's own arguments.
    unsafe { q::JS_DeleteProperty(context, behind(lazy), key, 0) }
}

unsafe extern "C" fn define(
    context: *mut q::JSContext,
    lazy: q::JSValue,
    key: q::JSAtom,
    value: q::JSValue,
    getter: q::JSValue,
    setter: q::JSValue,
    flags: c_int,
) -> c_int {
    // SAFETY: forwards the engine's own arguments.
    unsafe {
        // Exotic objects are not told of `preventExtensions`.
        if q::JS_IsExtensible(context, lazy) == 0 {
            q::JS_PreventExtensions(context, behind(lazy));
        }
        q::JS_DefineProperty(context, behind(lazy), key, value, getter, setter, flags)
    }
}
