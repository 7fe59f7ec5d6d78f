//! Another realm's object as the key of a weak collection.
//!
//! Its wrapper will not do, since that is collected as soon as no script holds it, while the object lives on. So the
//! entry is made under a *token*, an empty object that the original's own realm keeps for as long as the original lives.

use std::{cell::RefCell, rc::Rc};

use super::crossing;
use crate::engine::{JsResult, Realm, Value, runtime};

/// One object's tokens, each of another realm.
#[derive(Default)]
struct Tokens(RefCell<Vec<Value>>);

/// What the current realm's weak collections know `value` by.
pub(super) fn key_for(value: &Value) -> JsResult<Value> {
    let original = value.original();
    let Some(home) = original.home().filter(|home| !runtime::is_current(home) && !home.is_lost()) else {
        return Ok(value.clone());
    };
    let tokens = crossing::visit(home, || tokens_of(&original))?;
    let is_own = |token: &&Value| token.home().is_some_and(runtime::is_current);
    if let Some(known) = tokens.0.borrow().iter().find(is_own) {
        return Ok(known.clone());
    }
    let token = Value::object();
    let mut all = tokens.0.borrow_mut();
    all.retain(|other| other.at_home().is_some());
    all.push(token.clone());
    Ok(token)
}

/// To be called in the object's own realm.
fn tokens_of(object: &Value) -> JsResult<Rc<Tokens>> {
    let all = Realm::cached("tokens", || Value::intrinsic("WeakMap").construct(&[]))?;
    if let Some(known) = all.call_intrinsic("WeakMap.prototype.get", std::slice::from_ref(object))?.own_data() {
        return Ok(known);
    }
    let tokens = Rc::new(Tokens::default());
    all.call_intrinsic("WeakMap.prototype.set", &[object.clone(), Value::carrying(tokens.clone(), Vec::new())])?;
    Ok(tokens)
}
