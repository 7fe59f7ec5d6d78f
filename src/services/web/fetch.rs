//! The global `fetch`: the native half, which takes a request that `fetch.js` has put in order.

use std::rc::Rc;

use hyper::{
    HeaderMap, Method,
    header::{HeaderName, HeaderValue},
};

use super::{
    http::{Request, Response},
    transfer::{Agent, Failure, Redirects, Transfer, check_url},
};
use crate::engine::{self, Args, Glue, JsResult, Throw, Value};

const GLUE: Glue = Glue { name: "fetch.js", source: include_str!("fetch.js") };
const MAX_HEADERS: usize = 100;

/// `{fetch, Headers}`.
pub fn module(agent: &Rc<Agent>) -> JsResult<Value> {
    let agent = agent.clone();
    GLUE.load(|| Value::function("send", move |args| send(&agent, args)))
}

/// `send(url, method, headers, body, redirect, signal)` gives a promise of the head, which has a promise of the body.
fn send(agent: &Rc<Agent>, args: &Args) -> JsResult<Value> {
    let url = check_url(&args[0].coerce_string()?).map_err(|failure| failure.named("TypeError"))?;
    let method = args[1].coerce_string()?.parse().ok().filter(|method| method != Method::CONNECT);
    let method =
        method.ok_or_else(|| Throw::type_error(format!("{} is not a method that fetch can use", args[1].inspect())))?;
    let redirects = match args[4].coerce_string()?.as_str() {
        "follow" => Redirects::Anywhere,
        "manual" => Redirects::Manual,
        "error" => Redirects::Refused,
        _ => return Err(Throw::type_error("redirect must be follow, manual or error")),
    };
    let request =
        Request { method, url, headers: read_headers(&args[2])?, body: args[3].as_bytes().unwrap_or_default().into() };
    let mut transfer = agent.begin(request, &args[5])?;
    let signal = args[5].clone();
    Value::promise(async move { (transfer.send(redirects).await, transfer) }, move |(response, transfer)| {
        head(response.map_err(|failure| thrown(failure, &signal))?, transfer, signal)
    })
}

/// The body is read at once, so that a response which nobody reads holds no connection.
fn head(response: Response, mut transfer: Transfer, signal: Value) -> JsResult<Value> {
    let pairs =
        response.headers.iter().map(|(name, value)| (name.as_str(), encoding_rs::mem::decode_latin1(value.as_bytes())));
    let head = Value::object()
        .with("url", &transfer.request.url[..url::Position::AfterQuery])
        .with("redirected", transfer.redirected)
        .with("status", f64::from(response.status.as_u16()))
        .with("statusText", response.status.canonical_reason().unwrap_or_default())
        .with("headers", Value::from_serde(&Vec::from_iter(pairs)));
    let reading = async move {
        let (bytes, is_cut) = transfer.read(response).await?;
        if is_cut { Err(transfer.too_large()) } else { Ok(bytes) }
    };
    let body =
        Value::promise(reading, move |bytes| Ok(Value::bytes(&bytes.map_err(|failure| thrown(failure, &signal))?)))?;
    body.mark_handled();
    Ok(head.with("body", body))
}

/// The library refuses a line break in a name or a value, so that none can add a header of its own.
fn read_headers(pairs: &Value) -> JsResult<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (index, pair) in pairs.items()?.enumerate() {
        let pair = pair?;
        let name = pair.get("0")?.coerce_string()?;
        let value = pair.get("1")?.coerce_string()?;
        let value = encoding_rs::mem::is_str_latin1(&value).then(|| encoding_rs::mem::encode_latin1_lossy(&value));
        match (name.parse::<HeaderName>(), value.map(|value| HeaderValue::from_bytes(&value))) {
            _ if index == MAX_HEADERS => {
                return Err(Throw::type_error(format!("a request may have {MAX_HEADERS} headers")));
            }
            (Ok(name), Some(Ok(value))) => headers.append(name, value),
            _ => {
                return Err(Throw::type_error(format!("the header {name:?} has a character that HTTP does not allow")));
            }
        };
    }
    Ok(headers)
}

fn thrown(failure: Failure, signal: &Value) -> Throw {
    match failure.code {
        "WEB_ABORTED" => engine::abort_reason(signal),
        "WEB_FETCH_TIMEOUT" => {
            engine::dom_exception("TimeoutError", &failure.message).map_or_else(|throw| throw, Throw::Value)
        }
        _ => failure.named("TypeError").into(),
    }
}
