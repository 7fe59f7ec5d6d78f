//! `performance`. The engine's own counts its `timeOrigin` from when the machine started, and not from 1970.

use std::rc::Rc;

use crate::{
    cordis::Fiber,
    engine::{JsResult, Value},
};

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    let now = Value::intrinsic("performance").get("now")?;
    let origin = Value::intrinsic("Date.now").apply(&[])?.coerce_number()? - now.apply(&[])?.coerce_number()?;
    Ok(Value::object().with("performance", Value::object().with("now", now).with("timeOrigin", origin)))
}
