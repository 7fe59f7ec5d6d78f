//! `structuredClone`. It goes by what an object is inside, so it takes another plugin's values like its own.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use crate::{
    cordis::Fiber,
    engine::{self, Args, JsResult, Realm, Throw, Value},
};

const ERRORS: [&str; 7] =
    ["Error", "EvalError", "RangeError", "ReferenceError", "SyntaxError", "TypeError", "URIError"];

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object().method("structuredClone", structured_clone))
}

fn structured_clone(args: &Args) -> JsResult<Value> {
    if args.all.is_empty() {
        return Err(Throw::type_error("structuredClone needs a value"));
    }
    let mut cloner = Cloner::default();
    let copy = cloner.shell_of(&args[0])?;
    // A list and not recursion, so that no depth is too much.
    while let Some((original, copy)) = cloner.unfilled.pop() {
        cloner.fill(&original, &copy)?;
    }
    for buffer in args[1].get("transfer")?.items()? {
        buffer?.invoke("transfer", &[0.into()])?;
    }
    Ok(copy)
}

#[derive(Default)]
struct Cloner {
    /// Each original is kept, so that no other object can take its identity.
    copies: HashMap<Option<usize>, (Value, Value)>,
    unfilled: Vec<(Value, Value)>,
}

impl Cloner {
    /// The copy of `value`, which lacks its members until it has been filled.
    fn shell_of(&mut self, value: &Value) -> JsResult<Value> {
        Realm::check_running()?;
        if value.is_function() || value.is_symbol() {
            return Err(refusal(if value.is_symbol() { "symbol" } else { "function" }));
        }
        if !value.is_object() {
            return Ok(value.clone());
        }
        if let Some((_, copy)) = self.copies.get(&value.identity()) {
            return Ok(copy.clone());
        }
        let copy = self.new_shell(value)?;
        self.copies.insert(value.identity(), (value.clone(), copy.clone()));
        self.unfilled.push((value.clone(), copy.clone()));
        Ok(copy)
    }

    fn new_shell(&mut self, value: &Value) -> JsResult<Value> {
        let kind = value.kind();
        let make = |class: &str, args: &[Value]| Value::intrinsic(class).construct(args);
        match kind.as_str() {
            _ if value.is_array() => make("Array", &[value.get("length")?]),
            _ if value.is_view() => {
                let buffer = self.shell_of(&value.get("buffer")?)?;
                let length = value.get(if kind == "DataView" { "byteLength" } else { "length" })?;
                Value::built_in_class(&kind)?.construct(&[buffer, value.get("byteOffset")?, length])
            }
            "Map" | "Set" => make(&kind, &[]),
            "Date" => make("Date", &[value.call_intrinsic("Date.prototype.getTime", &[])?]),
            "RegExp" => make("RegExp", &[value.get("source")?, value.get("flags")?]),
            "ArrayBuffer" => Value::bytes(&value.as_bytes().unwrap_or_default()).get("buffer"),
            "Boolean" | "Number" | "String" | "BigInt" => {
                Value::intrinsic("Object").apply(&[value.invoke("valueOf", &[])?])
            }
            "DOMException" => Value::dom_exception_class()?.construct(&[value.get("message")?, value.get("name")?]),
            "Error" => {
                let name = value.get("name")?.as_string().unwrap_or_default();
                make(if ERRORS.contains(&name.as_str()) { &name } else { "Error" }, &[value.get("message")?])
            }
            "Promise" | "WeakMap" | "WeakSet" | "WeakRef" | "Symbol" | "Generator" => Err(refusal(&kind)),
            _ => Ok(Value::object()),
        }
    }

    fn fill(&mut self, original: &Value, copy: &Value) -> JsResult<()> {
        match copy.kind().as_str() {
            "Map" => {
                for [value, key] in entries(original, "Map.prototype.forEach")? {
                    copy.call_intrinsic("Map.prototype.set", &[self.shell_of(&key)?, self.shell_of(&value)?])?;
                }
            }
            "Set" => {
                for [value, _] in entries(original, "Set.prototype.forEach")? {
                    copy.call_intrinsic("Set.prototype.add", &[self.shell_of(&value)?])?;
                }
            }
            "Error" => {
                for key in ["stack", "cause"] {
                    if let Some(member) = original.get(key)?.defined() {
                        copy.define_hidden(key, self.shell_of(&member)?);
                    }
                }
            }
            "Array" | "Object" => {
                for key in original.key_values()? {
                    copy.define_at(&key, self.shell_of(&original.get_at(&key)?)?)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The value and the key of each entry of a map or a set.
fn entries(collection: &Value, for_each: &str) -> JsResult<Vec<[Value; 2]>> {
    let entries = Rc::new(RefCell::new(Vec::new()));
    let collected = entries.clone();
    let collect = Value::function("", move |args| {
        collected.borrow_mut().push([args[0].clone(), args[1].clone()]);
        Ok(())
    });
    collection.call_intrinsic(for_each, &[collect])?;
    Ok(entries.take())
}

fn refusal(kind: &str) -> Throw {
    let error = engine::dom_exception("DataCloneError", &format!("a {kind} cannot be cloned"));
    error.map_or_else(|throw| throw, Throw::Value)
}
