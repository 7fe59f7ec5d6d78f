//! `self`, `navigator` and `reportError`.

use std::rc::Rc;

use crate::{
    cordis::Fiber,
    engine::{JsResult, Realm, Throw, Value},
    os::http::USER_AGENT,
};

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let owner = lifetime.owner.clone();
    let navigator = Value::object()
        .with("userAgent", USER_AGENT)
        .with("language", "en-US")
        .with("languages", Value::array(["en-US".into()]).frozen())
        .with("hardwareConcurrency", 1.0);
    Ok(Value::object().with("self", Realm::globals()).with("navigator", navigator).method("reportError", move |args| {
        owner.report("an error was reported", Throw::Value(args[0].clone()).into_fault());
        Ok(())
    }))
}
