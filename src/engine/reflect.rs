//! Looking into objects: their keys, methods, iterators and kinds.

use std::collections::HashSet;

use rquickjs_sys as q;

use super::{JsResult, Realm, Value, atom::Atom};

impl Value {
    /// As `Object.keys`; nothing for a primitive.
    pub fn keys(&self) -> JsResult<Vec<String>> {
        self.key_values()?.iter().map(Self::coerce_string).collect()
    }

    /// The same keys as strings of the engine, which may hold lone surrogates.
    pub fn key_values(&self) -> JsResult<Vec<Value>> {
        Ok(self.own_keys(q::JS_GPN_STRING_MASK | q::JS_GPN_ENUM_ONLY)?.iter().map(Atom::to_value).collect())
    }

    /// The function-valued data properties, own or inherited, short of `Object.prototype` and `Function.prototype`.
    pub fn methods(&self) -> JsResult<Vec<(String, Value)>> {
        const LONGEST_CHAIN: usize = 100;
        let mut methods = Vec::new();
        let mut seen = HashSet::new();
        let mut holder = self.clone().into_local()?;
        for _ in 0..LONGEST_CHAIN {
            if !holder.is_object()
                || holder.is_intrinsic("Object.prototype")
                || holder.is_intrinsic("Function.prototype")
            {
                break;
            }
            for key in holder.own_keys(q::JS_GPN_STRING_MASK)? {
                let name = key.to_value().coerce_string()?;
                let method = holder.own_value(&key)?.filter(Self::is_function);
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
        let method =
            self.get_at(&Self::intrinsic(if is_async { "Symbol.asyncIterator" } else { "Symbol.iterator" }))?;
        if method.is_function() { method.call(self, &[]).map(Some) } else { Ok(None) }
    }

    /// Whether the prototype is `null` or `Object.prototype`.
    pub fn is_plain_object(&self) -> JsResult<bool> {
        let prototype = self.prototype()?;
        let is_usual = !prototype.is_object() || prototype.identity() == Self::object_prototype().identity();
        Ok(is_usual && !self.is_function())
    }

    /// Whether it was written with `class`, and so can only be constructed.
    pub fn is_class(&self) -> JsResult<bool> {
        let prototype = self.own_property(&Atom::new("prototype"))?;
        // A frozen function's cannot be written either.
        let is_fixed = prototype.is_some_and(|prototype| !prototype.has(q::JS_PROP_WRITABLE));
        Ok(self.is_constructor() && is_fixed && self.with_str(|text| text.starts_with("class"))?)
    }

    /// What its constructor is called.
    pub(super) fn class_name(&self) -> String {
        match self.prototype().and_then(|prototype| prototype.get("constructor")?.get("name")) {
            Ok(name) if name.is_string() && name.is_truthy() => name.as_string().unwrap_or_default(),
            _ => "a class".into(),
        }
    }

    /// The engine's own name for what an object is inside, such as `Object`, `Date` or `Uint8Array`. No script can
    /// change it, and it is the same on both sides of the membrane.
    pub fn kind(&self) -> String {
        let original = self.original();
        let Some((home, raw)) = original.at_home().filter(|_| original.is_object()) else { return String::new() };
        // SAFETY: the value is live.
        home.class_name(unsafe { q::JS_GetClassID(raw) })
    }

    /// The current realm's constructor of objects of a [`kind`](Self::kind), whatever has become of its global.
    pub fn built_in_class(kind: &str) -> JsResult<Self> {
        super::late::add_for(kind)?;
        let class = super::runtime::current().class_called(kind);
        let class = class.ok_or_else(|| super::Throw::type_error(format!("{kind} is not a built-in class")))?;
        // SAFETY: the context is live, and the class is one of the engine's own, each of which has a place for this.
        Self::make(|context| unsafe { q::JS_GetClassProto(context, class) }).get("constructor")
    }

    /// Freezes everything that data properties lead to.
    pub fn deeply_frozen(self) -> JsResult<Self> {
        let mut pending = vec![self.clone()];
        let mut seen = HashSet::new();
        // Kept alive, so that no other object can take an identity.
        let mut done = Vec::new();
        while let Some(value) = pending.pop() {
            Realm::check_running()?;
            if value.is_object() && !value.is_function() && seen.insert(value.identity()) {
                for key in value.own_keys(q::JS_GPN_STRING_MASK)? {
                    pending.extend(value.own_value(&key)?);
                }
                done.push(value.frozen());
            }
        }
        Ok(self)
    }

    /// This host-made object's own property `key`, which `build` supplies if it is missing.
    pub fn memo(&self, key: &str, build: impl FnOnce() -> JsResult<Value>) -> JsResult<Value> {
        if let Some(known) = self.own_value(&Atom::new(key))? {
            return Ok(known);
        }
        let value = build()?;
        Realm::check_running()?;
        self.define(key, value.clone());
        Ok(value)
    }
}
