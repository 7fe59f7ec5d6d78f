//! Keeping the engine away from what scripts may have changed, while it adds built-ins to a realm that has run some.
//!
//! It puts each class on the global object, reads some of them back, and ends the process if it finds the name `Atomics`
//! taken. It has no option for another object, so [`ContextStart`] mirrors the pinned release's `quickjs.c`.

use std::{ffi::c_void, ptr};

use rquickjs_sys as q;

use super::{JsResult, Realm, Value, runtime};

/// The start of `JSContext`.
#[repr(C)]
struct ContextStart {
    links: [*mut c_void; 5],
    counts: [u32; 2],
    shapes: [*mut c_void; 5],
    class_prototypes: *mut q::JSValue,
    built_ins: [q::JSValue; 25],
    globals: q::JSValue,
}

/// Gives the object that the engine took for the global one during `add`, which runs no script.
pub(super) fn collect_globals(add: impl FnOnce() -> JsResult<()>) -> JsResult<Value> {
    // The typed arrays take their `toString` from `Array.prototype`, so it stands in for that too.
    let stand_in = Value::inheriting(&Value::NULL).with("toString", Value::intrinsic("Array.prototype.toString"));
    let globals = Realm::globals();
    replace(&globals, &stand_in, &stand_in);
    let outcome = add();
    replace(&stand_in, &globals, &Value::intrinsic("Array.prototype"));
    outcome.map(|()| stand_in)
}

fn replace(old_globals: &Value, globals: &Value, array_prototype: &Value) {
    let runtime = runtime::current();
    let (Some(context), Some(array_class)) = (runtime.live_context(), runtime.class_called("Array")) else { return };
    // SAFETY: the context is live. It takes over the new values, and gives up its count of the old one.
    let replaced = unsafe {
        q::JS_SetClassProto(context, array_class, array_prototype.clone().into_raw());
        ptr::replace(&raw mut (*context.cast::<ContextStart>()).globals, globals.clone().into_raw())
    };
    assert_eq!(Value::owned(runtime, replaced).identity(), old_globals.identity(), "the engine's layout has changed");
}
