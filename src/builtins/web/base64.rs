//! `btoa` and `atob`.

use std::rc::Rc;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    prelude::BASE64_STANDARD,
};

use crate::{
    cordis::Fiber,
    engine::{JsResult, Value},
};

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("btoa", |args| args[0].with_str(|text| BASE64_STANDARD.encode(text)))
        .method("atob", |args| args[0].with_str(decode_base64)))
}

/// Takes either alphabet, with or without padding, and skips other characters.
fn decode_base64(text: &str) -> String {
    const CONFIG: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone);
    let standard = |byte| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ => (byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')).then_some(byte),
    };
    let mut digits: Vec<u8> = text.bytes().take_while(|&byte| byte != b'=').filter_map(standard).collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    let bytes = GeneralPurpose::new(&alphabet::STANDARD, CONFIG).decode(digits).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}
