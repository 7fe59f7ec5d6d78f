//! Objects: making them, their properties, and calls.

use std::{ffi::c_int, mem::MaybeUninit, ptr, rc::Rc, slice};

use rquickjs_sys as q;
use smallvec::SmallVec;

use super::{
    JsResult, Throw, Value,
    atom::Atom,
    runtime::{self, Runtime},
    value::Local,
};

const OBJECT_CLASS: q::JSClassID = 1;
const ARRAY_CLASS: q::JSClassID = 2;

/// An own property.
pub(super) struct Property {
    flags: u32,
    data: Value,
    pub getter: Value,
    pub setter: Value,
}

impl Property {
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub fn is_enumerable(&self) -> bool {
        self.has(q::JS_PROP_ENUMERABLE)
    }

    /// `None` for an accessor.
    pub fn value(&self) -> Option<Value> {
        (!self.has(q::JS_PROP_GETSET)).then(|| self.data.clone())
    }

    #[inline]
    pub fn into_value(self) -> Option<Value> {
        (!self.has(q::JS_PROP_GETSET)).then_some(self.data)
    }
}

impl Value {
    pub fn object() -> Self {
        // SAFETY: the context is live.
        Self::make(|context| unsafe { q::JS_NewObject(context) })
    }

    /// The current realm's `Object.prototype`.
    #[inline]
    pub(super) fn object_prototype() -> Self {
        // SAFETY: the context is live, and the engine's first class is always registered.
        Self::make(|context| unsafe { q::JS_GetClassProto(context, OBJECT_CLASS) })
    }

    /// As `Object.create`.
    pub fn inheriting(prototype: &Value) -> Self {
        let Ok(prototype) = prototype.local() else { return Self::UNDEFINED };
        // SAFETY: the context and the value are live.
        Self::make(|context| unsafe { q::JS_NewObjectProto(context, prototype.raw()) })
    }

    pub fn array(items: impl IntoIterator<Item = Value>) -> Self {
        let items: Vec<q::JSValue> = items.into_iter().map(Self::into_raw).collect();
        // SAFETY: the engine takes over the values, of which no realm can hold more than `c_int` counts.
        Self::make(|context| unsafe { q::JS_NewArrayFrom(context, items.len() as c_int, items.as_ptr()) })
    }

    pub fn proxy(target: &Value, traps: &Value) -> JsResult<Self> {
        let target = target.local()?;
        let traps = traps.local()?;
        let [target, traps] = [target.raw(), traps.raw()];
        // SAFETY: the context and the values are live.
        Self::run(|context| unsafe { q::JS_NewProxy(context, target, traps) })
    }

    /// The target or the handler of a proxy.
    pub(super) fn proxy_part(
        &self,
        part: unsafe extern "C" fn(*mut q::JSContext, q::JSValue) -> q::JSValue,
    ) -> Option<Self> {
        let (home, proxy) = self.at_home().filter(|_| self.test(q::JS_IsProxy))?;
        // SAFETY: the context and the value are live, and the result is taken over. Only a revoked proxy throws.
        let part = Self::owned(home.clone(), unsafe { part(home.context, proxy) });
        if !part.is_object() {
            home.clear_exception();
        }
        part.is_object().then_some(part)
    }

    /// Adds a property, as an object literal would. No setter runs.
    pub fn with(self, key: &str, value: impl Into<Value>) -> Self {
        self.define(key, value);
        self
    }

    /// Like [`with`](Self::with), but leaves the property out for `None`.
    pub fn with_some(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    pub fn define(&self, key: &str, value: impl Into<Value>) {
        self.define_as(&Atom::new(key), value.into(), q::JS_PROP_C_W_E);
    }

    /// Like [`define`](Self::define), under a symbol or any other key.
    pub fn define_at(&self, key: &Value, value: impl Into<Value>) -> JsResult<()> {
        self.define_as(&Atom::of(key)?, value.into(), q::JS_PROP_C_W_E);
        Ok(())
    }

    /// Adds a property that is not enumerable, like those of built-ins.
    pub fn define_hidden(&self, key: &str, value: impl Into<Value>) {
        self.define_as(&Atom::new(key), value.into(), q::JS_PROP_CONFIGURABLE | q::JS_PROP_WRITABLE);
    }

    /// It does nothing to an object that refuses the property.
    pub(super) fn define_as(&self, key: &Atom, value: Value, flags: u32) {
        let key = key.raw();
        let value = value.into_raw();
        // SAFETY: the engine takes over the value and checks that it is given an object.
        _ = self
            .ask(|context, object| unsafe { q::JS_DefinePropertyValue(context, object, key, value, flags as c_int) });
    }

    /// For a plain object or array that the host has just made, on which no script can run and nothing takes long.
    /// Gives whether it has taken the property.
    #[inline(always)]
    pub(super) fn define_fresh(&self, key: &Atom, value: Value, flags: u32) -> bool {
        let (key, value) = (key.raw(), value.into_raw());
        // SAFETY: the object is of the key's runtime, and the engine takes over the value.
        self.at_home().is_some_and(|(home, object)| unsafe {
            q::JS_DefinePropertyValue(home.context, object, key, value, flags as c_int) > 0
        })
    }

    pub(super) fn define_accessor(&self, key: &str, getter: Value, setter: Value, flags: u32) {
        let atom = Atom::new(key);
        let key = atom.raw();
        let (getter, setter) = (getter.into_raw(), setter.into_raw());
        // SAFETY: the engine takes over both functions and checks that it is given an object.
        _ = self.ask(|context, object| unsafe {
            q::JS_DefinePropertyGetSet(context, object, key, getter, setter, flags as c_int)
        });
    }

    /// As far as the object allows.
    pub(super) fn delete(&self, key: &str) {
        let atom = Atom::new(key);
        let key = atom.raw();
        // SAFETY: the context, the value and the atom are live.
        _ = self.ask(|context, object| unsafe { q::JS_DeleteProperty(context, object, key, 0) });
    }

    /// As `value?.[key]`.
    pub fn get(&self, key: &str) -> JsResult<Value> {
        self.get_atom(&Atom::new(key))
    }

    /// Like [`get`](Self::get), under a symbol or any other key.
    pub fn get_at(&self, key: &Value) -> JsResult<Value> {
        self.get_atom(&Atom::of(key)?)
    }

    pub(super) fn get_atom(&self, key: &Atom) -> JsResult<Value> {
        if self.is_nullish() {
            return Ok(Self::UNDEFINED);
        }
        let key = key.raw();
        // SAFETY: the context, the value and the atom are live.
        self.derive(|context, object| unsafe { q::JS_GetProperty(context, object, key) })
    }

    pub fn call(&self, this: &Value, args: &[Value]) -> JsResult<Value> {
        let this = this.local()?;
        let this = this.raw();
        with_raw(args, |count, args| {
            // SAFETY: the context and the values are live, and `JS_Call` copies the arguments before it changes any.
            self.derive(|context, function| unsafe { q::JS_Call(context, function, this, count, args) })
        })
    }

    /// Calls a function with no `this`.
    pub fn apply(&self, args: &[Value]) -> JsResult<Value> {
        self.call(&Self::UNDEFINED, args)
    }

    pub fn invoke(&self, method: &str, args: &[Value]) -> JsResult<Value> {
        self.get(method)?.call(self, args)
    }

    pub fn construct(&self, args: &[Value]) -> JsResult<Value> {
        self.construct_as(self, args)
    }

    /// As `Reflect.construct(self, args, new_target)`.
    pub(super) fn construct_as(&self, new_target: &Value, args: &[Value]) -> JsResult<Value> {
        let new_target = new_target.local()?;
        let new_target = new_target.raw();
        with_raw(args, |count, args| {
            // SAFETY: as in `call`.
            self.derive(|context, class| unsafe { q::JS_CallConstructor2(context, class, new_target, count, args) })
        })
    }

    pub fn is_constructor(&self) -> bool {
        // SAFETY: the context and the value are live.
        self.at_home().is_some_and(|(home, raw)| unsafe { q::JS_IsConstructor(home.context, raw) })
    }

    pub fn frozen(self) -> Self {
        // SAFETY: the context and the value are live, and the engine passes over what is not an object.
        _ = self.ask(|context, object| unsafe { q::JS_FreezeObject(context, object) });
        self
    }

    /// The items of an array.
    pub fn items(&self) -> JsResult<impl Iterator<Item = JsResult<Value>>> {
        let length = self.get("length")?.as_f64().unwrap_or(0.0) as i64;
        // SAFETY: the context and the value are live.
        Ok((0..length)
            .map(|index| self.derive(|context, array| unsafe { q::JS_GetPropertyInt64(context, array, index) })))
    }

    pub fn prototype(&self) -> JsResult<Value> {
        // SAFETY: the context and the value are live.
        let read = |context, object| unsafe { q::JS_GetPrototype(context, object) };
        match self.ordinary() {
            Some((home, object)) => Ok(Self::owned(home.clone(), read(home.context, object))),
            None => self.derive(read),
        }
    }

    pub(super) fn own_keys(&self, flags: u32) -> JsResult<Vec<Atom>> {
        if !self.is_object() {
            return Ok(Vec::new());
        }
        let mut table = ptr::null_mut();
        let mut count = 0;
        let out = (&raw mut table, &raw mut count);
        // SAFETY: on success the table has `count` entries. Their atoms are taken over and the table alone is freed.
        unsafe {
            self.ask(|context, object| q::JS_GetOwnPropertyNames(context, out.0, out.1, object, flags as c_int))?;
            let entries = if count == 0 { &[] } else { slice::from_raw_parts(table, count as usize) };
            let keys = entries.iter().map(|entry| Atom::make(|_| entry.atom)).collect();
            q::js_free(runtime::current().context, table.cast());
            Ok(keys)
        }
    }

    pub(super) fn own_property(&self, key: &Atom) -> JsResult<Option<Property>> {
        if !self.is_object() {
            return Ok(None);
        }
        let key = key.raw();
        let mut descriptor = MaybeUninit::uninit();
        let out = descriptor.as_mut_ptr();
        // SAFETY: the context, the value and the atom are live, and there is room for a descriptor.
        let read = |context, object| unsafe { q::JS_GetOwnProperty(context, out, object, key) };
        let is_found = match self.ordinary() {
            Some((home, object)) => status(read(home.context, object))?,
            None => self.ask(read)?,
        };
        if !is_found {
            return Ok(None);
        }
        // SAFETY: the engine has filled the descriptor, whose three values are taken over.
        let q::JSPropertyDescriptor { flags, value, getter, setter } = unsafe { descriptor.assume_init() };
        let own = |raw| Self::owned(runtime::current(), raw);
        Ok(Some(Property { flags: flags as u32, data: own(value), getter: own(getter), setter: own(setter) }))
    }

    /// An own data property, which no getter and no prototype can supply.
    pub(super) fn own_value(&self, key: &Atom) -> JsResult<Option<Value>> {
        Ok(self.own_property(key)?.and_then(Property::into_value))
    }

    /// It as an object literal or an array of the current realm, into which a look runs no script and needs no jump point.
    #[inline]
    fn ordinary(&self) -> Option<(&Rc<Runtime>, q::JSValue)> {
        // SAFETY: the value is live.
        let is_ordinary = |raw| matches!(unsafe { q::JS_GetClassID(raw) }, OBJECT_CLASS | ARRAY_CLASS);
        self.at_home().filter(|&(home, raw)| runtime::is_current(home) && is_ordinary(raw))
    }

    /// Makes an engine call on this value that gives another.
    #[inline]
    pub(super) fn derive(
        &self,
        call: impl FnOnce(*mut q::JSContext, q::JSValue) -> q::JSValue + Copy,
    ) -> JsResult<Self> {
        let subject = self.local()?;
        let subject = subject.raw();
        Self::run(move |context| call(context, subject))
    }

    /// Makes an engine call on this value that gives a [`status`].
    #[inline]
    pub(super) fn ask(&self, call: impl FnOnce(*mut q::JSContext, q::JSValue) -> c_int + Copy) -> JsResult<bool> {
        let subject = self.local()?;
        let subject = subject.raw();
        status(runtime::current().run(move |context| call(context, subject))?)
    }
}

/// An engine call's answer: negative for an exception, otherwise a boolean.
pub(super) fn status(code: c_int) -> JsResult<bool> {
    if code < 0 { Err(Throw::pending()) } else { Ok(code > 0) }
}

/// Lends `values` as the array of arguments that the current runtime takes.
fn with_raw<T>(values: &[Value], call: impl FnOnce(c_int, *mut q::JSValue) -> JsResult<T>) -> JsResult<T> {
    let mut imported = Vec::new();
    let mut raw = SmallVec::<[q::JSValue; 4]>::new();
    for value in values {
        let local = value.local()?;
        raw.push(local.raw());
        if let Local::Imported(kept) = local {
            imported.push(kept);
        }
    }
    call(raw.len() as c_int, raw.as_mut_ptr())
}
