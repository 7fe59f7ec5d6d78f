//! The arithmetic of `crypto.subtle`. `subtle.js` has checked the algorithms and the keys.

use std::{cell::RefCell, rc::Rc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

use crate::{
    base::{
        digest::{self, Algorithm, Hash, Hmac, PIECE_BYTES, Pbkdf2},
        gcm::{BLOCK_BYTES, Gcm},
    },
    cordis::Fiber,
    engine::{Args, HostError, JsResult, Realm, Throw, Value},
};

const PBKDF2_STEPS_PER_CALL: usize = 8;

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("upperCase", |args| args[0].with_str(str::to_ascii_uppercase))
        .method("digest", |args| Ok(Value::bytes(&hash(algorithm(&args[0])?, &args[1])?)))
        .method("hmac", hmac)
        .method("isEqual", |args| Ok(digest::equal_in_constant_time(&bytes(&args[0])?, &bytes(&args[1])?)))
        .method("gcm", |args| gcm(&args[0]))
        .method("pbkdf2", pbkdf2)
        .method("toBase64Url", |args| Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes(&args[0])?)))
        .method("fromBase64Url", |args| {
            let decoded = args[0].with_str(|text| BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')))?;
            Ok(decoded.ok().map(|bytes| Value::bytes(&bytes)))
        }))
}

pub fn hash(algorithm: Algorithm, data: &Value) -> JsResult<Vec<u8>> {
    let mut hash = Hash::new(algorithm);
    in_pieces(data, |piece| hash.update(piece))?;
    Ok(hash.finish())
}

fn hmac(args: &Args) -> JsResult<Value> {
    let mut mac = Hmac::new(algorithm(&args[0])?, &bytes(&args[1])?);
    in_pieces(&args[2], |piece| mac.update(piece))?;
    Ok(Value::bytes(&mac.finish()))
}

fn gcm(message: &Value) -> JsResult<Option<Value>> {
    let encrypts = message.get("encrypts")?.is_truthy();
    let tag_bytes = (message.get("tagBytes")?.coerce_number()? as usize).min(BLOCK_BYTES);
    let mut data = bytes(&message.get("data")?)?;
    let charge = Realm::charge(data.len())?;
    let gcm = Gcm::new(&bytes(&message.get("key")?)?, &bytes(&message.get("iv")?)?);
    let mut gcm = gcm.ok_or_else(|| Throw::type_error("an AES key has 128, 192 or 256 bits"))?;
    if let Some(associated) = message.get("additionalData")?.defined() {
        in_pieces(&associated, |piece| gcm.associate(piece))?;
    }
    let Some(text_bytes) = data.len().checked_sub(if encrypts { 0 } else { tag_bytes }) else { return Ok(None) };
    let given_tag = data.split_off(text_bytes);
    for piece in data.chunks_mut(PIECE_BYTES) {
        Realm::check_running()?;
        if encrypts { gcm.encrypt(piece) } else { gcm.decrypt(piece) }
    }
    let tag = &gcm.tag()[..tag_bytes];
    if encrypts {
        data.extend(tag);
    } else if !digest::equal_in_constant_time(tag, &given_tag) {
        return Ok(None);
    }
    drop(charge);
    Ok(Some(Value::bytes(&data)))
}

fn pbkdf2(args: &Args) -> JsResult<Value> {
    let iterations = args[3].coerce_number()?.clamp(1.0, u32::MAX.into()) as u32;
    let length = args[4].coerce_number()? as usize;
    let charge = Realm::charge(length)?;
    let derivation = Pbkdf2::new(algorithm(&args[0])?, &bytes(&args[1])?, &bytes(&args[2])?, iterations, length);
    let work = RefCell::new((derivation, charge));
    Ok(Value::function("step", move |_| {
        let key = (0..PBKDF2_STEPS_PER_CALL).find_map(|_| work.borrow_mut().0.step());
        Ok(key.map(|key| Value::bytes(&key)))
    }))
}

fn in_pieces(data: &Value, mut take: impl FnMut(&[u8]) + Send) -> JsResult<()> {
    let length = data.with_bytes(<[u8]>::len).ok_or_else(not_bytes)?;
    for start in (0..length).step_by(PIECE_BYTES) {
        Realm::check_running()?;
        data.with_bytes(|bytes| take(bytes.get(start..length.min(start + PIECE_BYTES)).unwrap_or_default()));
    }
    Ok(())
}

fn algorithm(name: &Value) -> JsResult<Algorithm> {
    name.with_str(Algorithm::named)?.ok_or_else(|| Throw::type_error("there is no such hash"))
}

fn bytes(value: &Value) -> JsResult<Vec<u8>> {
    value.as_bytes().ok_or_else(not_bytes)
}

fn not_bytes() -> Throw {
    let message = "expected an ArrayBuffer, a typed array or a DataView; TextEncoder makes one of a string";
    HostError::new("TypeError", message).with("code", "ERR_INVALID_ARG_TYPE").into()
}
