//! `btoa` and `atob` as the Node host has them, on UTF-8. Function bodies get these.

use std::{cell::Cell, rc::Rc};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::base64::UNPADDED;
use crate::{
    cordis::Fiber,
    engine::{Args, JsResult, Value},
};

const NOTE_ON_BYTES: &str = "btoa got what looks like bytes, but in a function body it encodes text as UTF-8. \
                             Use toBase64() of a Uint8Array, or write a module, where btoa takes bytes";

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let owner = lifetime.owner.clone();
    let has_logged = Cell::new(false);
    let btoa = move |args: &Args| {
        let text = args[0].coerce_string()?;
        if !has_logged.get() && looks_like_bytes(&text) {
            has_logged.set(true);
            owner.log("warn", NOTE_ON_BYTES);
        }
        Ok(BASE64_STANDARD.encode(text))
    };
    Ok(Value::object().method("btoa", btoa).method("atob", |args| args[0].with_str(decode)))
}

/// Words such as "café" are within Latin-1 too, but have no control characters, and their accents mostly stand apart.
fn looks_like_bytes(text: &str) -> bool {
    if text.is_ascii() || !encoding_rs::mem::is_str_latin1(text) {
        return false;
    }
    let has_control = text.chars().any(|character| character.is_control() && !character.is_ascii_whitespace());
    has_control || text.chars().zip(text.chars().skip(1)).any(|(one, next)| !one.is_ascii() && !next.is_ascii())
}

/// Takes either alphabet, with or without padding, and skips other characters.
fn decode(text: &str) -> String {
    let standard = |byte| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ => (byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')).then_some(byte),
    };
    let mut digits: Vec<u8> = text.bytes().take_while(|&byte| byte != b'=').filter_map(standard).collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    String::from_utf8_lossy(&UNPADDED.decode(digits).unwrap_or_default()).into_owned()
}
