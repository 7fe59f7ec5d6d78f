//! What only the engine knows about a value.

use std::rc::Rc;

use crate::{
    cordis::Fiber,
    engine::{JsResult, Value},
};

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object().method("kindOf", |args| Ok(args[0].kind())))
}
