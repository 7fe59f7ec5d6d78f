//! A wrapper's target, its *shadow*.
//!
//! The language lets a proxy report a property as fixed, or itself as closed, only if its target is so too. So whatever
//! of that kind the original shows is first copied to the shadow.

use rquickjs_sys as q;

use super::{
    crossing,
    traps::{Wrapped, keys_of},
};
use crate::engine::{JsResult, Value, atom::Atom, object::Property, runtime};

/// A property descriptor, apart from any realm's object.
pub(super) struct Descriptor {
    fields: Vec<(&'static str, Value)>,
    is_configurable: bool,
}

/// An empty object for which `typeof`, `Array.isArray` and `new` do as for `original`.
pub(super) fn new(original: &Value) -> Value {
    if original.is_array() {
        return Value::array([]);
    }
    if !original.is_function() {
        return Value::object();
    }
    let function = Value::of_class(runtime::current().classes.function, &Value::NULL);
    if original.is_constructor() {
        function.make_constructor();
    }
    function
}

/// The original's own property, of which the shadow then has whatever it must.
pub(super) fn mirror(wrapped: &Wrapped, key: &Value) -> JsResult<Option<Descriptor>> {
    let descriptor = read_original(wrapped, key)?;
    match &descriptor {
        Some(descriptor) if !descriptor.is_configurable || !wrapped.shadow.is_extensible()? => {
            define(wrapped, key, descriptor)?
        }
        Some(_) => {}
        None => remove(wrapped, key)?,
    }
    Ok(descriptor)
}

/// Brings every property that the shadow has up to date.
pub(super) fn mirror_all(wrapped: &Wrapped) -> JsResult<()> {
    keys_of(wrapped.shadow)?.iter().try_for_each(|key| mirror(wrapped, key).map(drop))
}

pub(super) fn remove(wrapped: &Wrapped, key: &Value) -> JsResult<()> {
    Value::intrinsic("Reflect.deleteProperty").apply(&[wrapped.shadow.clone(), key.clone()]).map(drop)
}

/// Gives the shadow all of the original's properties and its prototype, and lets it take no more.
pub(super) fn close(wrapped: &Wrapped) -> JsResult<()> {
    if !wrapped.shadow.is_extensible()? {
        return Ok(());
    }
    for key in crossing::visit(wrapped.home, || keys_of(wrapped.original))? {
        if let Some(descriptor) = read_original(wrapped, &key)? {
            define(wrapped, &key, &descriptor)?;
        }
    }
    let prototype = wrapped.reflect("Reflect.getPrototypeOf", &[])?;
    Value::intrinsic("Reflect.setPrototypeOf").apply(&[wrapped.shadow.clone(), prototype])?;
    wrapped.shadow.prevent_extensions().map(drop)
}

fn read_original(wrapped: &Wrapped, key: &Value) -> JsResult<Option<Descriptor>> {
    let property = crossing::visit(wrapped.home, || wrapped.original.own_property(&Atom::of(key)?))?;
    Ok(property.map(Descriptor::of))
}

fn define(wrapped: &Wrapped, key: &Value, descriptor: &Descriptor) -> JsResult<()> {
    let arguments = [wrapped.shadow.clone(), key.clone(), descriptor.to_value()];
    Value::intrinsic("Reflect.defineProperty").apply(&arguments).map(drop)
}

impl Descriptor {
    fn of(property: Property) -> Self {
        let is_configurable = property.has(q::JS_PROP_CONFIGURABLE);
        let mut fields =
            vec![("enumerable", property.is_enumerable().into()), ("configurable", is_configurable.into())];
        fields.extend(match property.value() {
            Some(value) => [("value", value), ("writable", property.has(q::JS_PROP_WRITABLE).into())],
            None => [("get", property.getter), ("set", property.setter)],
        });
        Self { fields, is_configurable }
    }

    /// From the object that the engine passes to a trap.
    pub fn read(object: &Value) -> JsResult<Self> {
        let mut fields = Vec::new();
        for name in ["enumerable", "configurable", "value", "writable", "get", "set"] {
            fields.extend(object.own_value(&Atom::new(name))?.map(|value| (name, value)));
        }
        Ok(Self { fields, is_configurable: object.get("configurable")?.is_truthy() })
    }

    /// As an object of the current realm.
    pub fn to_value(&self) -> Value {
        let object = Value::inheriting(&Value::NULL);
        self.fields.iter().fold(object, |object, (name, value)| object.with(name, value.clone()))
    }
}
