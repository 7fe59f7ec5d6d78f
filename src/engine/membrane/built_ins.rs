//! The built-ins that every realm has. One of them crosses as the receiver's own, so `instanceof` works, and no realm
//! is handed another's prototypes, `eval` or function constructors.

use std::{collections::HashMap, rc::Rc};

use rquickjs_sys as q;

use super::crossing;
use crate::engine::{
    JsResult, Value,
    atom::Atom,
    late,
    runtime::{self, Runtime},
};

/// It has the same order in every realm.
#[derive(Clone)]
pub(super) struct Table {
    values: Vec<Value>,
    indices: HashMap<usize, usize>,
}

/// The current realm's own version of `object`, if that is a built-in of `home`.
pub(super) fn counterpart(object: &Value, home: &Rc<Runtime>) -> JsResult<Option<Value>> {
    let known = home.membrane.built_ins.borrow().clone();
    let theirs = match known {
        Some(table) => table,
        None => crossing::visit(home, table)?,
    };
    let Some(&index) = object.identity().and_then(|identity| theirs.indices.get(&identity)) else { return Ok(None) };
    let Some(own) = table()?.values.get(index).filter(|own| own.is_object()).cloned() else { return Ok(None) };
    // Whoever hands these over could have the receiver's own built-ins call them, as in `theirs.forEach(eval)`.
    let gains_rights = runtime::current().tenant.is_privileged() && !home.tenant.is_privileged();
    Ok(if gains_rights && leads_to_code(&own)? { None } else { Some(own) })
}

fn leads_to_code(built_in: &Value) -> JsResult<bool> {
    let is_one = ["globalThis", "eval", "Function"].into_iter().any(|name| built_in.is_intrinsic(name));
    Ok(is_one || built_in.prototype()?.is_intrinsic("Function"))
}

/// Has `replacement` stand for one of the current realm's built-ins from now on. It must keep `original` alive.
pub(super) fn note_replaced(original: &Value, replacement: &Value) -> JsResult<()> {
    table()?;
    let runtime = runtime::current();
    let mut slot = runtime.membrane.built_ins.borrow_mut();
    let Some(Table { values, indices }) = slot.as_mut().map(Rc::make_mut) else { return Ok(()) };
    let Some(&index) = original.identity().and_then(|identity| indices.get(&identity)) else { return Ok(()) };
    indices.extend(replacement.identity().map(|identity| (identity, index)));
    values[index] = replacement.clone();
    Ok(())
}

/// The current realm's.
fn table() -> JsResult<Rc<Table>> {
    let runtime = runtime::current();
    if let Some(known) = runtime.membrane.built_ins.borrow().clone() {
        return Ok(known);
    }
    late::add_all()?;
    let mut values = Vec::new();
    for global in runtime.intrinsics.globals() {
        // A constructor's prototype cannot be replaced, but any object can be given such a property.
        let prototype = if global.is_constructor() { global.own_value(&Atom::new("prototype"))? } else { None };
        values.extend([global, prototype.unwrap_or_default()]);
    }
    // The engine's own classes come first. They include those that have no global, such as async functions.
    for class in 1..runtime.classes.function {
        // SAFETY: the context is live, and the class is registered.
        let prototype = Value::make(|context| unsafe { q::JS_GetClassProto(context, class) });
        let constructor = prototype.own_value(&Atom::new("constructor"))?;
        values.extend([prototype, constructor.unwrap_or_default()]);
    }
    // Backwards, so that the first place of each wins: those of the globals are beyond a script's reach.
    let indices =
        values.iter().enumerate().rev().filter_map(|(index, value)| Some((value.identity()?, index))).collect();
    let table = Rc::new(Table { values, indices });
    runtime.membrane.built_ins.replace(Some(table.clone()));
    Ok(table)
}
