//! `multipart/form-data`, as HTML writes it and the Fetch standard reads it.

use std::rc::Rc;

use memchr::memmem;

use crate::{
    cordis::Fiber,
    engine::{Args, JsResult, Realm, Throw, Value},
};

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("newBoundary", |_| Ok(format!("----formdata-{}", uuid::Uuid::new_v4().simple())))
        .method("fieldPart", field_part)
        .method("fileHead", file_head)
        .method("parseParts", parse_parts))
}

fn field_part(args: &Args) -> JsResult<Value> {
    let part = format!("{}\r\n\r\n{}", disposition(&args[0])?, args[1].with_str(with_crlf)?);
    Ok(Value::bytes(part.as_bytes()))
}

fn file_head(args: &Args) -> JsResult<Value> {
    let file_name = args[1].with_str(escape)?;
    let given_type = args[2].coerce_string()?;
    let content_type = if given_type.is_empty() { "application/octet-stream" } else { &given_type };
    let head = format!("{}; filename=\"{file_name}\"\r\nContent-Type: {content_type}\r\n\r\n", disposition(&args[0])?);
    Ok(Value::bytes(head.as_bytes()))
}

fn disposition(name: &Value) -> JsResult<String> {
    Ok(format!("Content-Disposition: form-data; name=\"{}\"", escape(&name.with_str(with_crlf)?)))
}

fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n")
}

/// So that no name can end its quotes or its line.
fn escape(name: &str) -> String {
    name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A")
}

fn unescape(name: &str) -> String {
    name.replace("%22", "\"").replace("%0D", "\r").replace("%0A", "\n")
}

fn parse_parts(args: &Args) -> JsResult<Value> {
    let malformed = || Throw::type_error("the body is not valid multipart/form-data");
    let bytes = args[0].as_bytes().ok_or_else(malformed)?;
    let delimiter = format!("\r\n--{}", args[1].coerce_string()?);
    // The first delimiter needs no line before it.
    let mut rest = split(&bytes, &delimiter["\r\n".len()..]).ok_or_else(malformed)?.1;
    let mut parts = Vec::new();
    while !rest.starts_with(b"--") {
        Realm::check_running()?;
        let (part, after) = split(rest, &delimiter).ok_or_else(malformed)?;
        parts.push(read_part(part).ok_or_else(malformed)?);
        rest = after;
    }
    Ok(Value::array(parts))
}

fn read_part(part: &[u8]) -> Option<Value> {
    let (head, content) = split(part, "\r\n\r\n")?;
    let head = String::from_utf8_lossy(head);
    let header = |wanted: &str| {
        let mut headers = head.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    };
    let disposition = header("content-disposition")?;
    Some(
        Value::object()
            .with("name", parameter(disposition, "name")?)
            .with("fileName", parameter(disposition, "filename"))
            .with("type", header("content-type").unwrap_or("text/plain"))
            .with("content", Value::bytes(content)),
    )
}

/// A backslash escapes nothing here, unlike in other headers.
fn parameter(disposition: &str, wanted: &str) -> Option<String> {
    let mut rest = disposition;
    loop {
        let (name, after) = rest.split_once(';')?.1.split_once('=')?;
        let (value, after) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_at(after.find(';').unwrap_or(after.len())),
        };
        if name.trim().eq_ignore_ascii_case(wanted) {
            return Some(unescape(value));
        }
        rest = after;
    }
}

fn split<'a>(bytes: &'a [u8], delimiter: &str) -> Option<(&'a [u8], &'a [u8])> {
    let start = memmem::find(bytes, delimiter.as_bytes())?;
    Some((&bytes[..start], &bytes[start + delimiter.len()..]))
}
