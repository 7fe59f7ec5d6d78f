//! Objects: making them, their properties, calls and iteration.

use std::{collections::HashSet, ffi::c_int, mem::MaybeUninit, ptr, slice};

use rquickjs_sys as q;

use super::{
    JsResult, Throw, Value,
    engine::{cx, engine},
};

/// An interned property key.
pub(super) struct Atom(pub q::JSAtom);

pub(super) struct Property {
    pub enumerable: bool,
    /// `None` for an accessor.
    pub value: Option<Value>,
}

impl Value {
    pub fn object() -> Self {
        // SAFETY: the context is live.
        Self::made(unsafe { q::JS_NewObject(cx()) })
    }

    pub fn array(items: impl IntoIterator<Item = Value>) -> Self {
        let items: Vec<q::JSValue> = items.into_iter().map(Self::into_raw).collect();
        // SAFETY: the engine takes over the values, of which no run can hold more than `c_int` counts.
        Self::made(unsafe { q::JS_NewArrayFrom(cx(), items.len() as c_int, items.as_ptr()) })
    }

    /// A proxy with no properties of its own.
    pub fn proxy(traps: &Value) -> Self {
        // SAFETY: the context and the values are live.
        Self::made(unsafe { q::JS_NewProxy(cx(), Self::object().0, traps.0) })
    }

    /// Adds a property, as an object literal would. No setter runs.
    pub fn with(self, key: &str, value: impl Into<Value>) -> Self {
        self.define(key, value);
        self
    }

    /// Like [`with`](Self::with), but leaves the property out for `None`.
    pub fn with_some(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        value.into_iter().for_each(|value| self.define(key, value));
        self
    }

    pub fn define(&self, key: &str, value: impl Into<Value>) {
        self.define_as(&Atom::new(key), value.into(), q::JS_PROP_C_W_E);
    }

    /// Adds a property that is not enumerable, like those of built-ins.
    pub fn define_hidden(&self, key: &str, value: impl Into<Value>) {
        self.define_as(&Atom::new(key), value.into(), q::JS_PROP_CONFIGURABLE | q::JS_PROP_WRITABLE);
    }

    pub(super) fn define_as(&self, key: &Atom, value: Value, flags: u32) {
        // SAFETY: the engine takes over the value and checks that `self` is an object.
        _ = status(unsafe { q::JS_DefinePropertyValue(cx(), self.0, key.0, value.into_raw(), flags as c_int) });
    }

    pub(super) fn define_accessor(&self, key: &str, getter: Value, setter: Value, flags: u32) {
        let getter = getter.into_raw();
        let setter = setter.into_raw();
        // SAFETY: the engine takes over both functions and checks that `self` is an object.
        _ = status(unsafe {
            q::JS_DefinePropertyGetSet(cx(), self.0, Atom::new(key).0, getter, setter, flags as c_int)
        });
    }

    /// As `value?.[key]`.
    pub fn get(&self, key: &str) -> JsResult<Value> {
        self.get_atom(&Atom::new(key))
    }

    pub(super) fn get_atom(&self, key: &Atom) -> JsResult<Value> {
        if self.is_nullish() {
            return Ok(Self::UNDEFINED);
        }
        // SAFETY: the context, the value and the atom are live.
        Self::checked(unsafe { q::JS_GetProperty(cx(), self.0, key.0) })
    }

    pub fn call(&self, this: &Value, args: &[Value]) -> JsResult<Value> {
        // SAFETY: `Value` is a transparent `JSValue`, and `JS_Call` copies the arguments before it changes any.
        Self::checked(unsafe { q::JS_Call(cx(), self.0, this.0, args.len() as c_int, args.as_ptr().cast_mut().cast()) })
    }

    /// Calls a function with no `this`.
    pub fn apply(&self, args: &[Value]) -> JsResult<Value> {
        self.call(&Self::UNDEFINED, args)
    }

    pub fn invoke(&self, method: &str, args: &[Value]) -> JsResult<Value> {
        self.get(method)?.call(self, args)
    }

    pub fn construct(&self, args: &[Value]) -> JsResult<Value> {
        // SAFETY: as in `call`.
        Self::checked(unsafe {
            q::JS_CallConstructor(cx(), self.0, args.len() as c_int, args.as_ptr().cast_mut().cast())
        })
    }

    pub fn frozen(self) -> Self {
        // SAFETY: the context and the value are live, and the engine passes over what is not an object.
        _ = status(unsafe { q::JS_FreezeObject(cx(), self.0) });
        self
    }

    /// Freezes everything that data properties lead to.
    pub fn deeply_frozen(self) -> JsResult<Self> {
        let mut pending = vec![self.clone()];
        let mut seen = HashSet::new();
        let mut done = Vec::new();
        while let Some(value) = pending.pop() {
            if !value.is_function() && value.identity().is_some_and(|identity| seen.insert(identity)) {
                for key in value.own_keys(q::JS_GPN_STRING_MASK)? {
                    pending.extend(value.own_property(&key)?.and_then(|property| property.value));
                }
                // Kept alive, so that no other object can take its identity.
                done.push(value.frozen());
            }
        }
        Ok(self)
    }

    /// As `Object.keys`; nothing for a primitive.
    pub fn keys(&self) -> JsResult<Vec<String>> {
        let keys = self.own_keys(q::JS_GPN_STRING_MASK | q::JS_GPN_ENUM_ONLY)?;
        keys.iter().map(|key| key.to_value().coerce_string()).collect()
    }

    /// The function-valued data properties, own or inherited, short of `Object.prototype` and `Function.prototype`.
    pub fn methods(&self) -> JsResult<Vec<(String, Value)>> {
        const LONGEST_CHAIN: usize = 100;
        let mut methods = Vec::new();
        let mut seen = HashSet::new();
        let mut holder = self.clone();
        for _ in 0..LONGEST_CHAIN {
            if !holder.is_object() || holder.is_root_prototype()? {
                break;
            }
            for key in holder.own_keys(q::JS_GPN_STRING_MASK)? {
                let name = key.to_value().coerce_string()?;
                let method = holder.own_property(&key)?.and_then(|property| property.value).filter(Self::is_function);
                if seen.insert(name.clone()) {
                    methods.extend(method.map(|method| (name, method)));
                }
            }
            holder = holder.prototype()?;
        }
        Ok(methods)
    }

    /// The value's iterator, or its async iterator, if it has one.
    pub fn iterator(&self, is_async: bool) -> JsResult<Option<Value>> {
        let symbols = engine().iterator_symbols.get().expect("a value comes from a realm");
        let method = self.get_atom(&Atom::of(&symbols[usize::from(is_async)]))?;
        method.is_function().then(|| method.call(self, &[])).transpose()
    }

    /// The items of an array.
    pub fn items(&self) -> JsResult<impl Iterator<Item = JsResult<Value>>> {
        let length = self.get("length")?.as_f64().unwrap_or(0.0) as u64;
        // SAFETY: the context and the value are live.
        Ok((0..length).map(|index| Self::checked(unsafe { q::JS_GetPropertyInt64(cx(), self.0, index as i64) })))
    }

    pub(super) fn prototype(&self) -> JsResult<Value> {
        // SAFETY: the context and the value are live.
        Self::checked(unsafe { q::JS_GetPrototype(cx(), self.0) })
    }

    /// Whether this is the `Object.prototype` or `Function.prototype` of some realm.
    pub(super) fn is_root_prototype(&self) -> JsResult<bool> {
        let marked = self.own_property(engine().realms.root_mark())?;
        Ok(marked.is_some())
    }

    pub(super) fn own_keys(&self, flags: u32) -> JsResult<Vec<Atom>> {
        if !self.is_object() {
            return Ok(Vec::new());
        }
        let mut table = ptr::null_mut();
        let mut count = 0;
        // SAFETY: on success the table has `count` entries. Their atoms are taken over and the table alone is freed.
        unsafe {
            status(q::JS_GetOwnPropertyNames(cx(), &mut table, &mut count, self.0, flags as c_int))?;
            let entries = if count == 0 { &[] } else { slice::from_raw_parts(table, count as usize) };
            let keys = entries.iter().map(|entry| Atom(entry.atom)).collect();
            q::js_free(cx(), table.cast());
            Ok(keys)
        }
    }

    pub(super) fn own_property(&self, key: &Atom) -> JsResult<Option<Property>> {
        let mut descriptor = MaybeUninit::uninit();
        // SAFETY: the engine fills the descriptor when it finds the property, and its three values are taken over.
        unsafe {
            if !status(q::JS_GetOwnProperty(cx(), descriptor.as_mut_ptr(), self.0, key.0))? {
                return Ok(None);
            }
            let q::JSPropertyDescriptor { flags, value, getter, setter } = descriptor.assume_init();
            let [value, _, _] = [value, getter, setter].map(Self);
            let has = |flag: u32| flags as u32 & flag != 0;
            Ok(Some(Property {
                enumerable: has(q::JS_PROP_ENUMERABLE),
                value: (!has(q::JS_PROP_GETSET)).then_some(value),
            }))
        }
    }
}

/// An engine call's answer: negative for an exception, otherwise a boolean.
pub(super) fn status(code: c_int) -> JsResult<bool> {
    if code < 0 { Err(Throw::pending()) } else { Ok(code > 0) }
}

impl Atom {
    pub fn new(key: &str) -> Self {
        // The engine's shortcut would read other UTF-8 as Latin-1.
        if !key.is_ascii() {
            return Self::of(&key.into());
        }
        // SAFETY: the engine copies the slice, and does not read an empty one.
        Self(unsafe { q::JS_NewAtomLen(cx(), key.as_ptr().cast(), key.len() as _) })
    }

    pub fn index(index: u32) -> Self {
        // SAFETY: the context is live.
        Self(unsafe { q::JS_NewAtomUInt32(cx(), index) })
    }

    pub fn of(key: &Value) -> Self {
        // SAFETY: the context and the value are live.
        Self(unsafe { q::JS_ValueToAtom(cx(), key.0) })
    }

    pub fn to_value(&self) -> Value {
        // SAFETY: the context and the atom are live.
        Value::made(unsafe { q::JS_AtomToValue(cx(), self.0) })
    }
}

impl Drop for Atom {
    fn drop(&mut self) {
        // SAFETY: this handle owns one count.
        unsafe { q::JS_FreeAtomRT(engine().runtime, self.0) };
    }
}
