//! `DOMException`, and the log as a place for errors that nobody can catch.

use std::rc::Rc;

use crate::{
    cordis::Fiber,
    engine::{JsResult, Throw, Value},
};

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let owner = lifetime.owner.clone();
    Ok(Value::object().with("DOMException", Value::dom_exception_class()?).method("report", move |args| {
        owner.report(&args[0].coerce_string()?, Throw::Value(args[1].clone()).into_fault());
        Ok(())
    }))
}
