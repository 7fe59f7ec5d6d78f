//! What HTTP allows in a header, a method and a media type.

use std::rc::Rc;

use crate::{
    base::text,
    cordis::Fiber,
    engine::{Args, JsResult, Throw, Value},
    services::web,
};

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("headerName", header_name)
        .method("headerValue", header_value)
        .method("methodName", method_name)
        .method("statusText", status_text)
        .method("blobType", |args| args[0].with_str(blob_type))
        .method("mediaType", |args| args[0].with_str(media_type)))
}

fn header_name(args: &Args) -> JsResult<String> {
    let name = args[0].coerce_string()?;
    if !is_token(&name) {
        return Err(Throw::type_error(format!("{:?} is not a header's name", text::cut(&name, 80))));
    }
    Ok(name.to_ascii_lowercase())
}

/// The error leaves the value out, since it may be a credential.
fn header_value(args: &Args) -> JsResult<Value> {
    let given = args[0].coerce_string()?;
    let value = given.trim_matches(['\t', '\n', '\r', ' ']);
    let fault = if value.contains(['\0', '\n', '\r']) {
        "a line break or a NUL"
    } else if !encoding_rs::mem::is_str_latin1(value) {
        "a character beyond Latin-1; pass it through encodeURIComponent"
    } else {
        return Ok(value.into());
    };
    Err(Throw::type_error(format!("the value of the header {} has {fault}", args[1].coerce_string()?)))
}

fn method_name(args: &Args) -> JsResult<String> {
    let given = args[0].coerce_string()?;
    let upper = given.to_ascii_uppercase();
    if !is_token(&given) || matches!(upper.as_str(), "CONNECT" | "TRACE" | "TRACK") {
        return Err(Throw::type_error(format!("{:?} is not a method that fetch can use", text::cut(&given, 80))));
    }
    let is_usual = matches!(upper.as_str(), "DELETE" | "GET" | "HEAD" | "OPTIONS" | "POST" | "PUT");
    Ok(if is_usual { upper } else { given })
}

fn status_text(args: &Args) -> JsResult<String> {
    let text = args[0].coerce_string()?;
    if !text.chars().all(|character| matches!(character, '\t' | ' '..='~' | '\u{80}'..='\u{ff}')) {
        return Err(Throw::type_error("statusText has a character that HTTP does not allow"));
    }
    Ok(text)
}

fn blob_type(given: &str) -> String {
    if given.bytes().all(|byte| matches!(byte, b' '..=b'~')) { given.to_ascii_lowercase() } else { String::new() }
}

fn media_type(text: &str) -> Option<Value> {
    let media = web::media_type(text)?;
    Some(
        Value::object()
            .with("essence", format!("{}/{}", media.type_, media.subtype))
            .with("boundary", media.get_parameter("boundary"))
            .with("text", media.to_string()),
    )
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
