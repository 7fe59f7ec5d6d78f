//! A wrapper's traps. Each does the same operation on the original, in its own realm.

use std::rc::Rc;

use rquickjs_sys as q;

use super::{Link, constructors, crossing, shadow, shadow::Descriptor};
use crate::engine::{
    Args, JsResult, Realm, Throw, Value,
    atom::Atom,
    runtime::{self, Runtime},
};

/// What a trap works with. The arguments after the shadow are the trap's own.
pub(super) struct Wrapped<'a> {
    pub original: &'a Value,
    pub home: &'a Rc<Runtime>,
    pub shadow: &'a Value,
}

type Trap = fn(&Wrapped, &[Value]) -> JsResult<Value>;

const TRAPS: [(&str, Trap); 13] = [
    ("get", get),
    ("set", set),
    ("has", has),
    ("deleteProperty", delete),
    ("defineProperty", define),
    ("getOwnPropertyDescriptor", |wrapped, args| {
        Ok(shadow::mirror(wrapped, &args[0])?.as_ref().map(Descriptor::to_value).into())
    }),
    ("ownKeys", own_keys),
    ("getPrototypeOf", |wrapped, args| wrapped.reflect("Reflect.getPrototypeOf", args)),
    ("setPrototypeOf", |wrapped, args| wrapped.reflect("Reflect.setPrototypeOf", args)),
    ("isExtensible", |wrapped, args| closing_if(false, wrapped, wrapped.reflect("Reflect.isExtensible", args)?)),
    ("preventExtensions", |wrapped, args| {
        closing_if(true, wrapped, wrapped.reflect("Reflect.preventExtensions", args)?)
    }),
    ("apply", apply),
    ("construct", construct),
];

/// `Object.prototype.toString` knows these from inside the object, which it cannot see in a proxy.
const UNTAGGED_KINDS: [&str; 7] = ["Date", "Error", "RegExp", "Boolean", "Number", "String", "Arguments"];

pub(super) fn wrap(original: &Value, home: &Rc<Runtime>) -> JsResult<Value> {
    let limit_passed = if original.is_error() { crossing::visit(home, || Ok(original.limit_passed()))? } else { None };
    constructors::replace()?;
    let traps = Realm::cached("traps", || Ok(TRAPS.into_iter().fold(Value::inheriting(&Value::NULL), add_trap)))?;
    // Each wrapper has a handler of its own, which inherits the traps and carries the link.
    let link = Link::new(original, limit_passed);
    let handler = Value::hosted(runtime::current().classes.data, &traps, None, Vec::new()).tagged(link.clone());
    let wrapper = Value::proxy(&shadow::new(original), &handler)?;
    link.list(&wrapper);
    Ok(wrapper)
}

fn add_trap(traps: Value, (name, trap): (&str, Trap)) -> Value {
    traps.method(name, move |args: &Args| {
        let link = args.this.own_data::<Link>().ok_or_else(|| Throw::type_error("this is no wrapper"))?;
        let home = link.original.home().expect("an object has a runtime");
        trap(&Wrapped { original: &link.original, home, shadow: &args[0] }, args.all.get(1..).unwrap_or_default())
    })
}

impl Wrapped<'_> {
    /// Calls the owner's function at `path` with the original and then `args`.
    pub fn reflect(&self, path: &str, args: &[Value]) -> JsResult<Value> {
        let args = Vec::from_iter([self.original].into_iter().chain(args).cloned());
        crossing::visit(self.home, || Value::intrinsic(path).apply(&args))
    }

    /// What is written stays in the owner's heap, and a writer that leaks must fail before the owner does.
    fn check_room(&self, key: &Value, value: &Value) -> JsResult<()> {
        let account = &self.home.account;
        let is_full = || account.bytes() > account.limits.memory / 8 * 7;
        let is_new = || crossing::visit(self.home, || Ok(self.original.own_property(&Atom::of(key)?)?.is_none()));
        if is_full() && (value.home().is_some() || is_new()?) {
            self.home.collect_garbage();
            if is_full() {
                return Err(account.out_of_memory(account.limits.memory).into());
            }
        }
        Ok(())
    }
}

fn set(wrapped: &Wrapped, args: &[Value]) -> JsResult<Value> {
    // With another receiver, the wrapper is only a prototype.
    if args[2].original().identity() == wrapped.original.identity() {
        wrapped.check_room(&args[0], &args[1])?;
    }
    wrapped.reflect("Reflect.set", args)
}

fn get(wrapped: &Wrapped, args: &[Value]) -> JsResult<Value> {
    let key = &args[0];
    let value = wrapped.reflect("Reflect.get", args)?;
    // The methods of arrays work on any object, so the receiver uses its own and pays for what it does with them.
    if value.is_function() && wrapped.original.is_array() {
        let array_method = || Value::intrinsic("Array.prototype").own_value(&Atom::of(key)?);
        let theirs = crossing::visit(wrapped.home, array_method)?;
        if theirs.is_some_and(|method| method.identity() == value.identity()) {
            return Ok(array_method()?.unwrap_or(value));
        }
    }
    if value.is_undefined() && key.is_symbol() && key.is_intrinsic("Symbol.toStringTag") {
        let kind = wrapped.original.kind();
        return Ok(UNTAGGED_KINDS.contains(&kind.as_str()).then_some(kind).into());
    }
    Ok(value)
}

fn has(wrapped: &Wrapped, args: &[Value]) -> JsResult<Value> {
    let is_there = wrapped.reflect("Reflect.has", args)?;
    if !is_there.is_truthy() {
        shadow::remove(wrapped, &args[0])?;
    }
    Ok(is_there)
}

fn delete(wrapped: &Wrapped, args: &[Value]) -> JsResult<Value> {
    let is_gone = wrapped.reflect("Reflect.deleteProperty", args)?;
    if is_gone.is_truthy() {
        shadow::remove(wrapped, &args[0])?;
    }
    Ok(is_gone)
}

fn define(wrapped: &Wrapped, args: &[Value]) -> JsResult<Value> {
    let key = &args[0];
    let descriptor = Descriptor::read(&args[1])?;
    wrapped.check_room(key, &args[1].get("value")?)?;
    let define = || {
        Value::intrinsic("Reflect.defineProperty").apply(&[
            wrapped.original.clone(),
            key.clone(),
            descriptor.to_value(),
        ])
    };
    let is_defined = crossing::visit(wrapped.home, define)?;
    if is_defined.is_truthy() {
        shadow::mirror(wrapped, key)?;
    }
    Ok(is_defined)
}

fn own_keys(wrapped: &Wrapped, _: &[Value]) -> JsResult<Value> {
    if !wrapped.shadow.is_extensible()? {
        shadow::mirror_all(wrapped)?;
    }
    let keys = crossing::visit(wrapped.home, || keys_of(wrapped.original))?;
    Ok(Value::array(keys.into_iter().map(Value::into_local).collect::<JsResult<Vec<_>>>()?))
}

pub(super) fn keys_of(object: &Value) -> JsResult<Vec<Value>> {
    Ok(object.own_keys(q::JS_GPN_STRING_MASK | q::JS_GPN_SYMBOL_MASK)?.iter().map(Atom::to_value).collect())
}

/// Passes `answer` on. If it is `closing`, the original takes no more properties, and the shadow has to show that.
fn closing_if(closing: bool, wrapped: &Wrapped, answer: Value) -> JsResult<Value> {
    if answer.is_truthy() == closing {
        shadow::close(wrapped)?;
    }
    Ok(answer)
}

fn apply(wrapped: &Wrapped, args: &[Value]) -> JsResult<Value> {
    let arguments = args[1].items()?.collect::<JsResult<Vec<_>>>()?;
    crossing::call(wrapped.home, || wrapped.original.call(&args[0], &arguments))
}

fn construct(wrapped: &Wrapped, args: &[Value]) -> JsResult<Value> {
    let arguments = args[0].items()?.collect::<JsResult<Vec<_>>>()?;
    crossing::call(wrapped.home, || wrapped.original.construct_as(&args[1], &arguments))
}
