//! What only the engine knows about a value.

use std::rc::Rc;

use crate::{
    cordis::Fiber,
    engine::{Args, JsResult, Value},
};

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("kindOf", |args| Ok(args[0].kind()))
        .method("isForeign", |args| Ok(args[0].is_foreign()))
        .method("viewOf", view_of)
        .method("outcomeOf", |args| Ok(args[0].settlement().map(outcome))))
}

fn view_of(args: &Args) -> JsResult<Value> {
    if args[0].is_foreign() {
        Value::construct_at_home("Uint8Array", args.all)
    } else {
        Value::intrinsic("Uint8Array").construct(args.all)
    }
}

fn outcome(settlement: JsResult<Value>) -> Value {
    match settlement {
        Ok(value) => Value::object().with("value", value),
        Err(throw) => Value::object().with("value", throw.into_value()).with("isRejected", true),
    }
}
