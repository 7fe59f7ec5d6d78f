//! Rust functions and Rust data as JavaScript objects.

use std::{
    any::Any,
    cell::RefCell,
    ffi::c_int,
    ops::Index,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
    rc::Rc,
    slice,
};

use rquickjs_sys as q;

use super::{
    JsResult, Throw, Value,
    engine::{cx, engine},
    object::Atom,
};

/// What a native function is called with. Indexing past the end gives `undefined`.
pub struct Args<'a> {
    pub this: &'a Value,
    pub all: &'a [Value],
    /// The values given to [`Value::function_holding`].
    pub held: &'a [Value],
    undefined: Value,
}

impl Index<usize> for Args<'_> {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.all.get(index).unwrap_or(&self.undefined)
    }
}

impl Args<'_> {
    pub fn string(&self, index: usize, name: &str) -> JsResult<String> {
        self[index].as_string().ok_or_else(|| Throw::type_error(format!("{name} must be a string")))
    }

    pub fn function(&self, index: usize, name: &str) -> JsResult<Value> {
        if !self[index].is_function() {
            return Err(Throw::type_error(format!("{name} must be a function")));
        }
        Ok(self[index].clone())
    }
}

type Body = dyn Fn(&Args) -> JsResult<Value>;

/// The Rust side of a host-made object.
pub(super) struct Payload {
    /// A native runs in the realm that made it, whoever calls it.
    context: *mut q::JSContext,
    /// The realm's `Function.prototype`, through which the collector sees that `context` is in use.
    anchor: Value,
    body: Option<Box<Body>>,
    data: RefCell<Option<Rc<dyn Any>>>,
    pub held: Vec<Value>,
}

/// The Rust halves of collected objects. They may own values, which must not be freed during a collection.
#[derive(Default)]
pub(super) struct Discarded(RefCell<Vec<RustHalf>>);

type RustHalf = (Option<Box<Body>>, Option<Rc<dyn Any>>);

impl Discarded {
    pub fn empty(&self) {
        while let Some(half) = { self.0.borrow_mut().pop() } {
            drop(half);
        }
    }
}

impl Value {
    pub fn function<T: Into<Value>>(name: &str, body: impl Fn(&Args) -> JsResult<T> + 'static) -> Self {
        Self::function_holding(name, Vec::new(), body)
    }

    /// A function that finds `held` in its [`Args`].
    pub fn function_holding<T: Into<Value>>(
        name: &str,
        held: Vec<Value>,
        body: impl Fn(&Args) -> JsResult<T> + 'static,
    ) -> Self {
        let function =
            Self::hosted(engine().classes.function, Some(Box::new(move |args| body(args).map(Into::into))), held);
        if !name.is_empty() {
            function.define_as(&Atom::new("name"), name.into(), q::JS_PROP_CONFIGURABLE);
        }
        function
    }

    /// Adds a native method.
    pub fn method<T: Into<Value>>(self, name: &str, body: impl Fn(&Args) -> JsResult<T> + 'static) -> Self {
        self.with(name, Self::function(name, body))
    }

    /// Adds a property that is computed at each read.
    pub fn getter<T: Into<Value>>(self, name: &str, read: impl Fn() -> JsResult<T> + 'static) -> Self {
        let getter = Self::function("", move |_| read());
        self.define_accessor(name, getter, Self::UNDEFINED, q::JS_PROP_ENUMERABLE);
        self
    }

    /// An ordinary-looking object that carries `data` and `held` out of a plugin's reach.
    pub fn carrying(data: Rc<dyn Any>, held: Vec<Value>) -> Self {
        Self::hosted(engine().classes.data, None, held).tagged(data)
    }

    /// Attaches `data` to a native function or other host-made object.
    pub fn tagged(self, data: Rc<dyn Any>) -> Self {
        self.payload().map(|payload| payload.data.replace(Some(data)));
        self
    }

    pub fn data<T: Any>(&self) -> Option<Rc<T>> {
        self.payload()?.data.borrow().clone()?.downcast().ok()
    }

    pub fn held(&self) -> &[Value] {
        self.payload().map_or(&[], |payload| &payload.held)
    }

    pub(super) fn hosted(class: q::JSClassID, body: Option<Box<Body>>, held: Vec<Value>) -> Self {
        engine().natives.empty();
        // SAFETY: the context is live and the class is registered. The object owns the payload until `finalize`.
        unsafe {
            let anchor = Self(q::JS_GetFunctionProto(cx()));
            let prototype = if body.is_some() { anchor.clone() } else { anchor.prototype().unwrap_or(Self::NULL) };
            let object = Self::made(q::JS_NewObjectProtoClass(cx(), prototype.0, class));
            if object.is_object() {
                let payload = Payload { context: cx(), anchor, body, data: None.into(), held };
                q::JS_SetOpaque(object.0, Box::into_raw(payload.into()).cast());
            }
            object
        }
    }

    pub(super) fn payload(&self) -> Option<&Payload> {
        let classes = &engine().classes;
        // SAFETY: an object of one of our classes owns a payload, and `self` keeps that object alive.
        unsafe {
            let class = q::JS_GetClassID(self.0);
            [classes.function, classes.data, classes.lazy].contains(&class).then(|| payload_of(self.0).as_ref())?
        }
    }
}

pub(super) fn data_class() -> q::JSClassDef {
    q::JSClassDef {
        class_name: c"Object".as_ptr(),
        finalizer: Some(finalize),
        gc_mark: Some(mark),
        call: None,
        exotic: ptr::null_mut(),
    }
}

pub(super) fn function_class() -> q::JSClassDef {
    q::JSClassDef { class_name: c"Function".as_ptr(), call: Some(call), ..data_class() }
}

/// # Safety
/// `object` is of one of our classes.
pub(super) unsafe fn payload_of(object: q::JSValue) -> *mut Payload {
    // SAFETY: the caller's promise.
    unsafe { q::JS_GetAnyOpaque(object, &mut 0).cast() }
}

unsafe extern "C" fn call(
    _: *mut q::JSContext,
    function: q::JSValue,
    this: q::JSValue,
    count: c_int,
    values: *mut q::JSValue,
    _: c_int,
) -> q::JSValue {
    let this = Value::lent(this);
    // A bound or aliased callee may lose its last other reference during the call.
    let function = Value::lent(function);
    let Some(Payload { context, body: Some(body), held, .. }) = function.payload() else { return q::JS_UNDEFINED };
    // SAFETY: the engine lends `count` values for the call, and `Value` is a transparent `JSValue`.
    let all = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(values.cast(), count as usize) } };
    let _realm = engine().within(*context);
    let run = || body(&Args { this: &this, all, held, undefined: Value::UNDEFINED });
    // The engine checks its stack only for its own functions, so a halted plugin is turned away here.
    let outcome = if engine().gate.is_halted() && function.data::<AlwaysRuns>().is_none() {
        Err(Throw::error("interrupted"))
    } else if stacker::remaining_stack().is_some_and(|left| left < super::THREAD_STACK_BYTES / 2) {
        Err(Throw::range_error("Maximum call stack size exceeded"))
    } else {
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err(Throw::error("the host failed; see its stderr")))
    };
    match outcome {
        Ok(value) => value.into_raw(),
        Err(throw) => {
            let thrown = throw.into_value();
            // SAFETY: the context is live, and the engine takes over the value.
            unsafe {
                if engine().gate.is_halted() {
                    q::JS_SetUncatchableError(cx(), thrown.0);
                }
                q::JS_Throw(cx(), thrown.into_raw())
            }
        }
    }
}

/// Tags the host's own promise reactions, which must run even amid a halted plugin's jobs.
pub(super) struct AlwaysRuns;

unsafe extern "C" fn mark(runtime: *mut q::JSRuntime, object: q::JSValue, visit: q::JS_MarkFunc) {
    // SAFETY: the engine calls this for our classes only. The payload is null while its object is being made.
    unsafe {
        for payload in payload_of(object).as_ref().iter() {
            payload.held.iter().chain([&payload.anchor]).for_each(|value| q::JS_MarkValue(runtime, value.0, visit));
        }
    }
}

unsafe extern "C" fn finalize(_: *mut q::JSRuntime, object: q::JSValue) {
    // SAFETY: the engine calls this once, for our classes only, and the payload came from `Box::into_raw`.
    let payload = unsafe { ptr::NonNull::new(payload_of(object)).map(|payload| Box::from_raw(payload.as_ptr())) };
    if let Some(payload) = payload {
        let Payload { body, data, .. } = *payload;
        engine().natives.0.borrow_mut().push((body, data.into_inner()));
    }
}
