//! `URL` and `URLSearchParams`, on the `url` crate.

use std::rc::Rc;

use url::{Url, form_urlencoded, quirks};

use crate::{
    cordis::Fiber,
    engine::{Args, JsResult, Realm, Throw, Value},
};

/// Spelling a host in ASCII is slow, and cannot be stopped. A `data:` URL has no host.
const MAX_BYTES: usize = 1 << 20;

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("parse", parse)
        .method("change", change)
        .method("wellFormed", |args| args[0].coerce_string())
        .method("decodeQuery", |args| args[0].with_str(decode_query)?)
        .method("encodeQueryPart", |args| {
            args[0].with_str(|part| String::from_iter(form_urlencoded::byte_serialize(part.as_bytes())))
        }))
}

fn decode_query(query: &str) -> JsResult<Value> {
    let pairs = form_urlencoded::parse(query.strip_prefix('?').unwrap_or(query).as_bytes())
        .map(|(name, value)| Realm::check_running().map(|()| Value::array([(*name).into(), (*value).into()])));
    Ok(Value::array(pairs.collect::<JsResult<Vec<_>>>()?))
}

/// `parse(input, base?)` gives the URL's parts, or `undefined`.
fn parse(args: &Args) -> JsResult<Option<Value>> {
    let input = bounded(&args[0])?;
    let url = match args[1].is_undefined() {
        true => Url::parse(&input),
        false => Url::parse(&bounded(&args[1])?).and_then(|base| base.join(&input)),
    };
    Ok(url.ok().as_ref().map(parts))
}

/// `change(href, part, text)` gives the new parts. As on the web, a value that does not fit changes nothing.
fn change(args: &Args) -> JsResult<Option<Value>> {
    let Ok(mut url) = Url::parse(&bounded(&args[0])?) else { return Ok(None) };
    let text = bounded(&args[2])?;
    match args[1].coerce_string()?.as_str() {
        "protocol" => _ = quirks::set_protocol(&mut url, &text),
        "username" => _ = quirks::set_username(&mut url, &text),
        "password" => _ = quirks::set_password(&mut url, &text),
        "host" => _ = quirks::set_host(&mut url, &text),
        "hostname" => _ = quirks::set_hostname(&mut url, &text),
        "port" => _ = quirks::set_port(&mut url, &text),
        "pathname" => quirks::set_pathname(&mut url, &text),
        "search" => quirks::set_search(&mut url, &text),
        _ => quirks::set_hash(&mut url, &text),
    }
    Ok(Some(parts(&url)))
}

fn bounded(given: &Value) -> JsResult<String> {
    let text = given.coerce_string()?;
    if text.len() > MAX_BYTES && !text.starts_with("data:") {
        return Err(Throw::range_error("a URL may have 1 MiB, unless it begins with data:"));
    }
    Ok(text)
}

fn parts(url: &Url) -> Value {
    Value::object()
        .with("href", quirks::href(url))
        .with("origin", quirks::origin(url))
        .with("protocol", quirks::protocol(url))
        .with("username", quirks::username(url))
        .with("password", quirks::password(url))
        .with("host", quirks::host(url))
        .with("hostname", quirks::hostname(url))
        .with("port", quirks::port(url))
        .with("pathname", quirks::pathname(url))
        .with("search", quirks::search(url))
        .with("hash", quirks::hash(url))
}
