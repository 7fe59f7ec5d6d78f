//! The native half of `fetch`, which takes a request that `fetch.js` has put in order.

use std::{cell::RefCell, rc::Rc};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use data_url::DataUrl;
use encoding_rs::mem;

use super::subtle;
use crate::{
    base::{config::Grant, digest::Algorithm},
    cordis::Fiber,
    engine::{self, Args, JsResult, Realm, Throw, Value},
    os::http::{
        Body, BodyWriter, Request, Response,
        header::{HeaderMap, HeaderName, HeaderValue},
    },
    services::web::{Failure, Inbox, Redirects, Rules, Transfer},
};

const MAX_HEADERS: usize = 100;

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let is_granted = lifetime.is_granted(Grant::Web);
    let lifetime = lifetime.clone();
    Ok(Value::object()
        .method("checkGrant", move |_| check_grant(is_granted))
        .method("send", move |args| {
            check_grant(is_granted)?;
            send(&lifetime, &args[0])
        })
        .method("matchesIntegrity", matches_integrity))
}

fn check_grant(is_granted: bool) -> JsResult<()> {
    if is_granted {
        return Ok(());
    }
    Err(Throw::error("fetch needs the web service, which only the host's operator can grant, with --allow web"))
}

fn send(lifetime: &Rc<Fiber>, given: &Value) -> JsResult<Value> {
    let url = given.get("url")?.coerce_string()?;
    let signal = given.get("signal")?;
    if signal.get("aborted")?.is_truthy() {
        return Err(engine::abort_reason(&signal));
    }
    if url.starts_with("data:") {
        return Ok(Value::object().with("head", Value::settled(data_head(&url))?));
    }
    let rules = Rules::fetch(match given.get("redirect")?.coerce_string()?.as_str() {
        "manual" => Redirects::Manual,
        "error" => Redirects::Refused,
        _ => Redirects::Anywhere,
    });
    let mut request = Request::get(rules.check_url(&url).map_err(|failure| failure.named("TypeError"))?);
    request.method = given.get("method")?.coerce_string()?.parse().map_err(Throw::type_error)?;
    request.headers = read_headers(&given.get("headers")?)?;
    let mut upload = None;
    if given.get("isStreamed")?.is_truthy() {
        let (body, writer) = Body::stream();
        request.body = body;
        upload = Some(upload_to(writer));
    } else if let Some(bytes) = given.get("body")?.as_bytes() {
        request.body = Body::Whole(bytes.into());
    }
    let mut transfer = Transfer::begin(lifetime, request, rules, &signal)?;
    let sending = async move { transfer.send().await.map(|response| (response, transfer)) };
    let head = Value::promise(sending, move |outcome| match outcome {
        Ok((response, transfer)) => Ok(head(response, transfer, signal)),
        Err(failure) => Err(thrown(failure, &signal)),
    })?;
    Ok(Value::object().with("head", head).with("upload", upload))
}

fn head(response: Response, transfer: Transfer, signal: Value) -> Value {
    let pairs = response.headers.iter().map(|(name, value)| (name.as_str(), mem::decode_latin1(value.as_bytes())));
    let head = Value::object()
        .with("url", &transfer.request.url[..url::Position::AfterQuery])
        .with("redirected", transfer.redirected)
        .with("status", f64::from(response.status.as_u16()))
        .with("statusText", response.status_text.as_str())
        .with("headers", Value::from_serde(&Vec::from_iter(pairs)));
    if !response.has_body {
        return head;
    }
    let inbox = Inbox::fill(response, transfer);
    let cancelled = inbox.clone();
    let read = Value::function_holding("read", vec![signal], move |args| {
        let signal = args.held[0].clone();
        let inbox = inbox.clone();
        Value::promise(async move { inbox.take().await }, move |outcome| match outcome {
            _ if signal.get("aborted")?.is_truthy() => Err(engine::abort_reason(&signal)),
            Ok(bytes) => Ok(bytes.map(|bytes| Value::bytes(&bytes))),
            Err(failure) => Err(thrown(failure, &signal)),
        })
    });
    let feed = Value::object().with("read", read).method("cancel", move |_| {
        cancelled.cancel();
        Ok(())
    });
    head.with("feed", feed)
}

fn data_head(url: &str) -> JsResult<Value> {
    let invalid = || Throw::from(Failure::new("WEB_INVALID_URL", "the data: URL is not valid").named("TypeError"));
    let data = DataUrl::process(url).map_err(|_| invalid())?;
    let (bytes, _) = data.decode_to_vec().map_err(|_| invalid())?;
    Ok(Value::object()
        .with("url", url.split('#').next())
        .with("redirected", false)
        .with("status", 200.0)
        .with("statusText", "OK")
        .with("headers", Value::from_serde(&[("content-type", data.mime_type().to_string())]))
        .with("bytes", Value::bytes(&bytes)))
}

fn upload_to(writer: BodyWriter) -> Value {
    let open = Rc::new(RefCell::new(Some(writer)));
    let failing = open.clone();
    let write = move |args: &Args| {
        let piece = args[0].as_bytes();
        let charge = Realm::charge(piece.as_ref().map_or(0, Vec::len))?;
        let writer = open.borrow().clone();
        let writing = async move {
            let Some(writer) = writer else { return false };
            // Room for another piece shows that this one has been taken.
            let is_taken = writer.send(piece.map(Into::into)).await.is_ok() && writer.reserve().await.is_ok();
            drop(charge);
            is_taken
        };
        Value::promise(writing, Ok)
    };
    Value::object().method("write", write).method("fail", move |_| {
        failing.take();
        Ok(())
    })
}

/// The library refuses a line break in a name or a value, so that none can add a header of its own.
fn read_headers(pairs: &Value) -> JsResult<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (index, pair) in pairs.items()?.enumerate() {
        if index == MAX_HEADERS {
            return Err(Throw::type_error(format!("a request may have {MAX_HEADERS} headers")));
        }
        let pair = pair?;
        let name = pair.get("0")?.coerce_string()?;
        let value: Option<Vec<u8>> =
            pair.get("1")?.with_str(|text| text.chars().map(|c| c.try_into().ok()).collect())?;
        match (name.parse::<HeaderName>(), value.map(|value| HeaderValue::from_bytes(&value))) {
            (Ok(name), Some(Ok(value))) => headers.append(name, value),
            _ => {
                return Err(Throw::type_error(format!("the header {name:?} has a character that HTTP does not allow")));
            }
        };
    }
    Ok(headers)
}

/// Only the strongest hash that is named counts, and a list without a known one asks for nothing.
fn matches_integrity(args: &Args) -> JsResult<bool> {
    let integrity = args[1].coerce_string()?.replace('_', "/");
    for (prefix, algorithm) in
        [("sha512-", Algorithm::Sha512), ("sha384-", Algorithm::Sha384), ("sha256-", Algorithm::Sha256)]
    {
        let wanted = Vec::from_iter(integrity.split_whitespace().filter_map(|item| item.strip_prefix(prefix)));
        if !wanted.is_empty() {
            let actual = BASE64_STANDARD_NO_PAD.encode(subtle::hash(algorithm, &args[0])?);
            return Ok(wanted.iter().any(|hash| hash.trim_end_matches('=').replace('-', "+") == actual));
        }
    }
    Ok(true)
}

fn thrown(failure: Failure, signal: &Value) -> Throw {
    match failure.code {
        "WEB_ABORTED" => engine::abort_reason(signal),
        "WEB_FETCH_TIMEOUT" => {
            engine::dom_exception("TimeoutError", &failure.message).map_or_else(|throw| throw, Throw::Value)
        }
        code => {
            // Code written for Node looks for the reason in `cause`.
            let cause = Throw::error(&failure.message).into_value().with_some("code", failure.system_code);
            let error = Throw::type_error(format!("fetch failed: {}", failure.message)).into_value().with("code", code);
            error.define_hidden("cause", cause);
            Throw::Value(error)
        }
    }
}
