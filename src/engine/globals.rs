//! The global object, and globals that are built when first read.
//!
//! Every realm has dozens of those, so each is only a bare accessor that knows its number.

use std::{
    cell::RefCell,
    ffi::{c_int, c_void},
    ptr,
    rc::Rc,
};

use rquickjs_sys as q;

use super::{JsResult, Realm, Value, native, runtime};

type Build = dyn Fn(&'static str) -> JsResult<Value>;

/// The lazy globals of one runtime, by number.
#[derive(Default)]
pub(super) struct Lazy(RefCell<Vec<(&'static str, Rc<Build>)>>);

impl Lazy {
    pub fn clear(&self) {
        self.0.take();
    }
}

impl Realm {
    /// The current realm's global object.
    pub fn globals() -> Value {
        // SAFETY: the context is live.
        Value::make(|context| unsafe { q::JS_GetGlobalObject(context) })
    }

    pub fn lazy_global(name: &'static str, build: impl Fn() -> JsResult<Value> + 'static) {
        Self::lazy_globals([name], move |_| build());
    }

    /// Adds globals, of which `build` gets the name when one is first read.
    pub fn lazy_globals(
        names: impl IntoIterator<Item = &'static str>,
        build: impl Fn(&'static str) -> JsResult<Value> + 'static,
    ) {
        let runtime = runtime::current();
        let globals = Self::globals();
        let build: Rc<Build> = Rc::new(build);
        // SAFETY: the context is live.
        let prototype = Value::make(|context| unsafe { q::JS_GetFunctionProto(context) });
        for name in names {
            let accessor = Value::of_class(runtime.classes.global, &prototype);
            let Some((_, raw)) = accessor.at_home() else { return };
            let number = runtime.globals.0.borrow().len();
            runtime.globals.0.borrow_mut().push((name, build.clone()));
            // SAFETY: the object is live and of our class. The pointer is only a number.
            unsafe { q::JS_SetOpaque(raw, ptr::without_provenance_mut::<c_void>(number)) };
            globals.define_accessor(name, accessor.clone(), accessor, q::JS_PROP_CONFIGURABLE);
        }
    }
}

pub(super) fn class() -> q::JSClassDef {
    q::JSClassDef {
        class_name: c"Function".as_ptr(),
        finalizer: None,
        gc_mark: None,
        call: Some(access),
        exotic: ptr::null_mut(),
    }
}

/// The getter and the setter. Either makes the global an ordinary one.
unsafe extern "C" fn access(
    _: *mut q::JSContext,
    accessor: q::JSValue,
    this: q::JSValue,
    count: c_int,
    values: *mut q::JSValue,
    _: c_int,
) -> q::JSValue {
    native::callback(q::JS_EXCEPTION, || {
        Realm::check_running()?;
        // SAFETY: the accessor is of our class.
        let number = unsafe { q::JS_GetAnyOpaque(accessor, &mut 0) }.addr();
        let (name, build) = runtime::current().globals.0.borrow()[number].clone();
        let value = if count > 0 {
            // SAFETY: the engine lends `count` values.
            Value::lent(unsafe { *values })
        } else {
            Realm::cached(&format!("global {name}"), || build(name))?
        };
        let (this, globals) = (Value::lent(this), Realm::globals());
        if count > 0 && this.is_object() && this.identity() != globals.identity() {
            // It only inherits from the global object.
            this.define(name, value.clone());
        } else {
            globals.define_hidden(name, value.clone());
        }
        Ok(value.into_raw())
    })
}
