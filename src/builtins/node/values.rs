//! What only the engine knows about a value.

use std::rc::Rc;

use crate::{
    cordis::Fiber,
    engine::{JsResult, Value},
};

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object().method("kindOf", |args| Ok(args[0].kind())).method("outcomeOf", |args| {
        Ok(args[0].settlement().map(|outcome| match outcome {
            Ok(value) => Value::object().with("value", value),
            Err(throw) => Value::object().with("value", throw.into_value()).with("isRejected", true),
        }))
    }))
}
