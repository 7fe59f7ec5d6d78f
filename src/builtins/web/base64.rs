//! `btoa` and `atob` as the web has them, where each character stands for a byte. Modules get these.

use std::rc::Rc;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    prelude::BASE64_STANDARD,
};
use encoding_rs::mem;

use crate::{
    cordis::Fiber,
    engine::{self, Args, HostError, JsResult, Throw, Value},
};

/// Reads digits whose padding has been taken off.
pub const UNPADDED: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone),
);

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object().method("btoa", |args| convert(args, encode)).method("atob", |args| convert(args, decode)))
}

fn convert(args: &Args, converted: fn(&str) -> Result<String, &'static str>) -> JsResult<String> {
    if args.all.is_empty() {
        return Err(HostError::new("TypeError", "the input is missing").with("code", "ERR_MISSING_ARGS").into());
    }
    match args[0].with_str(converted)? {
        Ok(text) => Ok(text),
        Err(why) => Err(Throw::Value(engine::dom_exception("InvalidCharacterError", why)?)),
    }
}

fn encode(text: &str) -> Result<String, &'static str> {
    if !mem::is_str_latin1(text) {
        return Err(
            "btoa takes bytes, and a character is beyond Latin-1; for text, use Buffer.from(text).toString('base64')",
        );
    }
    Ok(BASE64_STANDARD.encode(mem::encode_latin1_lossy(text)))
}

fn decode(text: &str) -> Result<String, &'static str> {
    let all = Vec::from_iter(text.bytes().filter(|byte| !byte.is_ascii_whitespace()));
    let mut digits = &all[..];
    if digits.len().is_multiple_of(4) {
        digits = digits.strip_suffix(b"==").or(digits.strip_suffix(b"=")).unwrap_or(digits);
    }
    let bytes = UNPADDED.decode(digits).map_err(|_| "the text is not valid Base64")?;
    Ok(mem::decode_latin1(&bytes).into_owned())
}
