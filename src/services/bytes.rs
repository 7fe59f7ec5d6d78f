//! Bytes as the granted services give them: a `Uint8Array` that `toString` decodes, like a Node `Buffer`.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::engine::{Args, Glue, JsResult, Throw, Value};

const GLUE: Glue = Glue { name: "bytes.js", source: include_str!("bytes.js") };

pub fn to_value(bytes: &[u8]) -> JsResult<Value> {
    GLUE.load(|| Value::function("decode", decode))?.construct(&[Value::bytes(bytes).get("buffer")?])
}

fn decode(args: &Args) -> JsResult<String> {
    let bytes = args[0].as_bytes().unwrap_or_default();
    match args[1].coerce_string()?.to_ascii_lowercase().as_str() {
        "utf8" | "utf-8" => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        "base64" => Ok(BASE64_STANDARD.encode(bytes)),
        "hex" => Ok(bytes
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .filter_map(|digit| char::from_digit(digit.into(), 16))
            .collect()),
        other => Err(Throw::type_error(format!("the encoding must be utf8, base64 or hex, not {other:?}"))),
    }
}
