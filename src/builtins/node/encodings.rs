//! `Buffer`'s encodings and searches, and the `btoa` and `atob` of modules.

use std::rc::Rc;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use memchr::memmem;

use crate::{
    cordis::Fiber,
    engine::{self, Args, JsResult, Realm, Throw, Value},
};

const UNPADDED_BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone),
);

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("encode", encode)
        .method("decode", decode)
        .method("utf8Length", |args| args[0].with_str(str::len))
        .method("isUtf8", |args| lend(&args[0], |bytes| simdutf8::basic::from_utf8(bytes).is_ok()))
        .method("isAscii", |args| lend(&args[0], <[u8]>::is_ascii))
        .method("compare", |args| lend_both(args, |left, right| f64::from(left.cmp(right) as i8)))
        .method("findFirst", |args| lend_both(args, memmem::find))
        .method("findLast", |args| lend_both(args, memmem::rfind))
        .method("btoa", btoa)
        .method("atob", atob))
}

/// Lends the bytes of a view or an `ArrayBuffer`.
pub fn lend<T>(value: &Value, read: impl FnOnce(&[u8]) -> T + Send) -> JsResult<T> {
    value.with_bytes(read).ok_or_else(|| Throw::type_error("a Buffer or another typed array is needed here"))
}

/// Lends the first two arguments. The second is copied, since the engine lends one value at a time.
pub fn lend_both<T>(args: &Args, read: impl FnOnce(&[u8], &[u8]) -> T + Send) -> JsResult<T> {
    let second = lend(&args[1], <[u8]>::to_vec)?;
    lend(&args[0], |first| read(first, &second))
}

fn encode(args: &Args) -> JsResult<Value> {
    let text = &args[0];
    let bytes = match args.string(1, "the encoding")?.as_str() {
        "hex" => text.with_str(from_hex)?,
        "base64" | "base64url" => text.with_str(from_base64)?,
        "latin1" | "ascii" => text.to_utf16()?.into_iter().map(|unit| unit as u8).collect(),
        "utf16le" => text.to_utf16()?.into_iter().flat_map(u16::to_le_bytes).collect(),
        _ => return text.with_str(|text| Value::bytes(text.as_bytes())),
    };
    Ok(Value::bytes(&bytes))
}

fn decode(args: &Args) -> JsResult<Value> {
    let encoding = args.string(1, "the encoding")?;
    // The text is refused before the host builds it, if it cannot fit.
    let length = lend(&args[0], <[u8]>::len)?;
    drop(Realm::charge(if encoding == "hex" { length * 2 } else { length / 2 })?);
    if encoding == "utf16le" {
        let units = |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes));
        return Ok(Value::from_utf16(&lend(&args[0], units)?));
    }
    let text = lend(&args[0], |bytes| match encoding.as_str() {
        "hex" => to_hex(bytes),
        "base64" => BASE64_STANDARD.encode(bytes),
        "base64url" => BASE64_URL_SAFE_NO_PAD.encode(bytes),
        "latin1" => encoding_rs::mem::decode_latin1(bytes).into_owned(),
        "ascii" => bytes.iter().map(|byte| char::from(byte & 0x7f)).collect(),
        _ => encoding_rs::UTF_8.decode_without_bom_handling(bytes).0.into_owned(),
    })?;
    Ok(text.into())
}

fn to_hex(bytes: &[u8]) -> String {
    let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
    let mut text = String::with_capacity(bytes.len() * 2);
    text.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
    text
}

/// Stops at the first pair that is not two digits.
fn from_hex(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    text.as_bytes()
        .as_chunks()
        .0
        .iter()
        .map_while(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8))
        .collect()
}

/// Takes either alphabet, stops at the padding, and skips other characters.
fn from_base64(text: &str) -> Vec<u8> {
    if let Ok(bytes) = UNPADDED_BASE64.decode(text.trim_end_matches('=')) {
        return bytes;
    }
    let standard = |byte: u8| match byte {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => byte.is_ascii_alphanumeric().then_some(byte),
    };
    let mut digits = Vec::from_iter(text.bytes().take_while(|&byte| byte != b'=').filter_map(standard));
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    UNPADDED_BASE64.decode(digits).unwrap_or_default()
}

fn btoa(args: &Args) -> JsResult<String> {
    let bytes: Result<Vec<u8>, _> = args[0].to_utf16()?.into_iter().map(u8::try_from).collect();
    match bytes {
        Ok(bytes) => Ok(BASE64_STANDARD.encode(bytes)),
        Err(_) => invalid_character("btoa takes characters up to U+00FF; use Buffer.from(text).toString('base64')"),
    }
}

fn atob(args: &Args) -> JsResult<String> {
    match args[0].with_str(|text| data_url::forgiving_base64::decode_to_vec(text.as_bytes()))? {
        Ok(bytes) => Ok(encoding_rs::mem::decode_latin1(&bytes).into_owned()),
        Err(_) => invalid_character("atob was given text that is not Base64"),
    }
}

fn invalid_character(message: &str) -> JsResult<String> {
    Err(Throw::Value(engine::dom_exception("InvalidCharacterError", message)?))
}
