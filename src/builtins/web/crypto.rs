//! The `crypto` global. Its `subtle` is loaded when it is first read.

use std::rc::Rc;

use crate::{
    cordis::Fiber,
    engine::{self, Args, HostError, JsResult, Realm, Throw, Value},
};

const MAX_RANDOM_BYTES: usize = 1 << 16;

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    let class = Value::class("Crypto", refuse_construction, |prototype| {
        prototype.define_getter("subtle", |_| Realm::import_host("web/subtle.js")?.get("subtle"));
    });
    let crypto = Value::inheriting(&class.get("prototype")?)
        .method("randomUUID", |_| Ok(uuid::Uuid::new_v4().to_string()))
        .method("getRandomValues", get_random_values);
    Ok(Value::object().with("Crypto", class).with("crypto", crypto).method("getRandomValues", get_random_values))
}

fn refuse_construction(_: &Args) -> JsResult<()> {
    Err(HostError::new("TypeError", "Illegal constructor").with("code", "ERR_ILLEGAL_CONSTRUCTOR").into())
}

fn get_random_values(args: &Args) -> JsResult<Value> {
    let array = &args[0];
    let refuse = |name, message| Err(Throw::Value(engine::dom_exception(name, message)?));
    if !array.is_view() || !array.kind().to_lowercase().contains("int") {
        return refuse("TypeMismatchError", "getRandomValues takes an array of integers, such as a Uint8Array");
    }
    match array.with_bytes_mut(|bytes| (bytes.len() <= MAX_RANDOM_BYTES).then(|| getrandom::fill(bytes))).flatten() {
        Some(filled) => filled.map(|()| array.clone()).map_err(Throw::error),
        None => refuse("QuotaExceededError", "getRandomValues fills at most 65,536 bytes"),
    }
}
