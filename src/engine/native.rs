//! Rust functions and Rust data as JavaScript objects.

use std::{
    any::Any,
    cell::{Cell, OnceCell, RefCell},
    ffi::c_int,
    ops::Index,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
    rc::Rc,
    slice,
};

use rquickjs_sys as q;
use smallvec::SmallVec;

use super::{
    JsResult, Throw, Value,
    atom::Atom,
    jump::{self, Then},
    limits, membrane,
    runtime::{self, Runtime},
    stack,
};

/// What the Rust half of an object is reckoned to cost its realm.
const PAYLOAD_BYTES: usize = 192;

thread_local! {
    /// The Rust halves of collected objects. They may own values, which must not be freed during a collection.
    static DISCARDED: RefCell<Vec<Payload>> = const { RefCell::new(Vec::new()) };
}

/// What a native function is called with. Indexing past the end gives `undefined`.
pub struct Args<'a> {
    /// For a constructor, `new.target`.
    pub this: &'a Value,
    pub all: &'a [Value],
    /// The values given to [`Value::function_holding`].
    pub held: &'a [Value],
    is_construction: bool,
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

    /// The data of the instance that a method of a [`Value::class`] is called on.
    pub fn instance<T: Any>(&self) -> JsResult<Rc<T>> {
        self.this.data().ok_or_else(|| Throw::type_error("the method was called on an object of another class"))
    }
}

type Body = dyn Fn(&Args) -> JsResult<Value>;

/// The Rust half of a host-made object.
pub(super) struct Payload {
    home: Rc<Runtime>,
    /// Its place in the registry.
    index: Cell<usize>,
    body: Option<Box<Body>>,
    data: RefCell<Option<Rc<dyn Any>>>,
    /// Values of its own runtime, which the collector sees.
    held: Vec<Value>,
    /// One more, which may come later.
    companion: OnceCell<Value>,
}

/// The payloads of one runtime. They are the host's to drop, since no finaliser runs when a heap is freed.
#[derive(Default)]
pub(super) struct Registry(RefCell<Vec<*mut Payload>>);

impl Registry {
    pub fn clear(&self) {
        for payload in self.0.take() {
            // SAFETY: it came from `Box::into_raw`, and its runtime is lost, so no object leads to it any more.
            let payload = unsafe { Box::from_raw(payload) };
            payload.home.account.remove_bytes(PAYLOAD_BYTES);
        }
    }

    fn add(&self, payload: Payload) -> *mut Payload {
        let mut all = self.0.borrow_mut();
        payload.home.account.add_bytes(PAYLOAD_BYTES);
        payload.index.set(all.len());
        let payload = Box::into_raw(Box::new(payload));
        all.push(payload);
        payload
    }

    fn remove(&self, payload: &Payload) {
        let mut all = self.0.borrow_mut();
        let index = payload.index.get();
        payload.home.account.remove_bytes(PAYLOAD_BYTES);
        all.swap_remove(index);
        if let Some(&moved) = all.get(index) {
            // SAFETY: every payload in the registry is live.
            unsafe { &*moved }.index.set(index);
        }
    }
}

pub(super) fn drop_discarded() {
    while let Some(payload) = DISCARDED.with_borrow_mut(Vec::pop) {
        drop(payload);
    }
}

impl Value {
    pub fn function<T: Into<Value>>(name: &str, body: impl Fn(&Args) -> JsResult<T> + 'static) -> Self {
        Self::function_holding(name, Vec::new(), body)
    }

    /// A function that finds `held` in its [`Args`]. The collector sees those values, and not any that `body` owns.
    pub fn function_holding<T: Into<Value>>(
        name: &str,
        held: Vec<Value>,
        body: impl Fn(&Args) -> JsResult<T> + 'static,
    ) -> Self {
        // SAFETY: the context is live.
        let prototype = Self::make(|context| unsafe { q::JS_GetFunctionProto(context) });
        let body: Box<Body> = Box::new(move |args| body(args).map(Into::into));
        let function = Self::hosted(runtime::current().classes.function, &prototype, Some(body), held);
        if !name.is_empty() {
            function.define_as(&Atom::new("name"), name.into(), q::JS_PROP_CONFIGURABLE);
        }
        function
    }

    /// A class that scripts can extend. Each instance carries what `construct` gives, for [`Args::instance`].
    /// `add_members` gets the prototype.
    pub fn class<T: Any>(
        name: &'static str,
        construct: impl Fn(&Args) -> JsResult<T> + 'static,
        add_members: impl FnOnce(&Value),
    ) -> Self {
        let class = Self::function(name, move |args| {
            if !args.is_construction {
                return Err(Throw::type_error(format!("{name} must be called with new")));
            }
            let prototype = args.this.get("prototype")?;
            let data = Rc::new(construct(args)?);
            Ok(Self::hosted(runtime::current().classes.data, &prototype, None, Vec::new()).tagged(data))
        });
        class.make_constructor();
        let prototype = Self::object();
        prototype.define_hidden("constructor", class.clone());
        if let Ok(tag) = Atom::of(&Self::intrinsic("Symbol.toStringTag")) {
            prototype.define_as(&tag, name.into(), q::JS_PROP_CONFIGURABLE);
        }
        add_members(&prototype);
        class.define_as(&Atom::new("prototype"), prototype, 0);
        class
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

    /// Adds a getter to the prototype of a [`Value::class`].
    pub fn define_getter<T: Into<Value>>(&self, name: &str, read: impl Fn(&Args) -> JsResult<T> + 'static) {
        let flags = q::JS_PROP_ENUMERABLE | q::JS_PROP_CONFIGURABLE;
        self.define_accessor(name, Self::function("", read), Self::UNDEFINED, flags);
    }

    /// An ordinary-looking object that carries `data` and `held` out of a script's reach.
    pub fn carrying(data: Rc<dyn Any>, held: Vec<Value>) -> Self {
        Self::hosted(runtime::current().classes.data, &Self::object_prototype(), None, held).tagged(data)
    }

    /// Attaches `data` to a native function or other host-made object.
    pub fn tagged(self, data: Rc<dyn Any>) -> Self {
        if let Some(payload) = self.payload() {
            payload.data.replace(Some(data));
        }
        self
    }

    /// What the object carries, in whichever realm it was made.
    pub fn data<T: Any>(&self) -> Option<Rc<T>> {
        self.own_data().or_else(|| self.original().own_data())
    }

    pub(super) fn own_data<T: Any>(&self) -> Option<Rc<T>> {
        self.payload()?.data.borrow().clone()?.downcast().ok()
    }

    pub fn held(&self) -> Vec<Value> {
        self.original().payload().map(|payload| payload.held.clone()).unwrap_or_default()
    }

    /// The object that goes with this one of the current realm, which `make` gives the first time.
    pub(super) fn companion(&self, make: impl FnOnce() -> Value) -> Value {
        let Some(Payload { companion, .. }) = self.payload() else { return Self::UNDEFINED };
        companion.get().cloned().unwrap_or_else(|| {
            let made = make();
            if made.is_object() {
                _ = companion.set(made.clone());
            }
            made
        })
    }

    pub(super) fn hosted(class: q::JSClassID, prototype: &Value, body: Option<Box<Body>>, held: Vec<Value>) -> Self {
        drop_discarded();
        let held = held.into_iter().map(|value| value.into_local().unwrap_or_default()).collect();
        let object = Self::of_class(class, prototype);
        if let Some((home, raw)) = object.at_home() {
            let payload = Payload {
                home: home.clone(),
                index: 0.into(),
                body,
                data: None.into(),
                held,
                companion: OnceCell::new(),
            };
            // SAFETY: the object is live and of one of our classes.
            unsafe { q::JS_SetOpaque(raw, home.natives.add(payload).cast()) };
        }
        object
    }

    /// An object of one of our classes, without a payload.
    pub(super) fn of_class(class: q::JSClassID, prototype: &Value) -> Self {
        let Ok(prototype) = prototype.local() else { return Self::UNDEFINED };
        // SAFETY: the context and the value are live, and the class is registered.
        Self::make(|context| unsafe { q::JS_NewObjectProtoClass(context, prototype.raw(), class) })
    }

    pub(super) fn make_constructor(&self) {
        if let Some((home, raw)) = self.at_home() {
            // SAFETY: the context and the value are live.
            unsafe { q::JS_SetConstructorBit(home.context, raw, true) };
        }
    }

    /// It is valid until the runtime is freed, which never happens while any script or native is on the stack.
    fn payload(&self) -> Option<&Payload> {
        let (home, raw) = self.at_home()?;
        let classes = &home.classes;
        // SAFETY: an object of one of our classes has a payload or null, and `self` keeps that object alive.
        unsafe {
            let is_ours = [classes.function, classes.data, classes.lazy].contains(&q::JS_GetClassID(raw));
            if is_ours { payload_of(raw).as_ref() } else { None }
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

/// Runs the Rust side of a callback in which scripts may run. `failure` is what tells the engine of an exception.
#[inline]
pub(super) fn callback<T: Copy>(failure: T, body: impl FnOnce() -> JsResult<T>) -> T {
    jump::callback(|| {
        let guarded = AssertUnwindSafe(|| match stack::is_exhausted() {
            true => Err(stack::overflow()),
            false => body(),
        });
        let outcome = catch_unwind(guarded).unwrap_or_else(|_| Err(Throw::error("the host failed; see its stderr")));
        let answer = outcome.unwrap_or_else(|throw| {
            throw.raise();
            failure
        });
        if runtime::current().is_lost() { Then::Leave(failure) } else { Then::Return(answer) }
    })
}

/// Tags the host's own promise reactions, which must run even amid the jobs of halted work.
pub(super) struct AlwaysRuns;

/// # Safety
/// `object` is of one of our classes.
unsafe fn payload_of(object: q::JSValue) -> *mut Payload {
    // SAFETY: the caller's promise.
    unsafe { q::JS_GetAnyOpaque(object, &mut 0).cast() }
}

unsafe extern "C" fn call(
    _: *mut q::JSContext,
    function: q::JSValue,
    this: q::JSValue,
    count: c_int,
    values: *mut q::JSValue,
    flags: c_int,
) -> q::JSValue {
    callback(q::JS_EXCEPTION, || {
        // A bound or aliased callee may lose its last other reference during the call.
        let function = Value::lent(function);
        let Some(Payload { body: Some(body), held, .. }) = function.payload() else { return Ok(q::JS_UNDEFINED) };
        // The engine checks its stack only for its own functions, so halted code is turned away here.
        if limits::is_halted() && function.own_data::<AlwaysRuns>().is_none() {
            return Err(Throw::error("interrupted"));
        }
        // SAFETY: the engine lends `count` values for the call.
        let values = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(values, count as usize) } };
        let all: SmallVec<[Value; 4]> = values.iter().map(|&value| Value::lent(value)).collect();
        let is_construction = flags as u32 & q::JS_CALL_FLAG_CONSTRUCTOR != 0;
        let args = Args { this: &Value::lent(this), all: &all, held, is_construction, undefined: Value::UNDEFINED };
        Ok(body(&args)?.into_local()?.into_raw())
    })
}

unsafe extern "C" fn mark(runtime: *mut q::JSRuntime, object: q::JSValue, visit: q::JS_MarkFunc) {
    // SAFETY: the engine calls this for our classes only.
    let Some(payload) = (unsafe { payload_of(object).as_ref() }) else { return };
    for (_, raw) in payload.held.iter().chain(payload.companion.get()).filter_map(Value::at_home) {
        // SAFETY: the value is live and of this runtime. Nothing here needs dropping if the engine is left meanwhile.
        unsafe { q::JS_MarkValue(runtime, raw, visit) };
    }
}

unsafe extern "C" fn finalize(_: *mut q::JSRuntime, object: q::JSValue) {
    jump::callback(|| {
        // SAFETY: the engine calls this once, for our classes only.
        if let Some(payload) = unsafe { payload_of(object).as_ref() } {
            payload.home.natives.remove(payload);
            // SAFETY: it came from `Box::into_raw`, and has just left the registry.
            let mut payload = *unsafe { Box::from_raw(payload_of(object)) };
            payload.held.clear();
            payload.companion.take();
            if let Some(data) = payload.data.get_mut() {
                membrane::note_collected(&**data);
            }
            DISCARDED.with_borrow_mut(|discarded| discarded.push(payload));
        }
        Then::Return(())
    });
}
