//! The codecs behind `CompressionStream` and `DecompressionStream`.

use std::{cell::RefCell, rc::Rc};

use crate::{
    base::compression::{Codec, CodecError, Format},
    cordis::Fiber,
    engine::{Args, Charge, HostError, JsResult, Realm, Throw, Value},
};

/// Brotli's best level takes half a second for one step, which nothing can stop.
const LEVEL: u32 = 6;

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object().method("openCodec", open_codec))
}

fn open_codec(args: &Args) -> JsResult<Value> {
    let format = match args[0].coerce_string()?.as_str() {
        "gzip" => Format::Gzip,
        "deflate" => Format::Deflate,
        "deflate-raw" => Format::DeflateRaw,
        "brotli" => Format::Brotli,
        _ => return Err(refusal("the format must be gzip, deflate, deflate-raw or brotli", "ERR_INVALID_ARG_VALUE")),
    };
    let codec = if args[1].is_truthy() { Codec::compressor(format, Some(LEVEL)) } else { Codec::decompressor(format) };
    let charge = Realm::charge(codec.held_bytes())?;
    let open = RefCell::new(Some((codec, charge)));
    Ok(Value::function("step", move |args| {
        let Some((mut codec, mut charge)) = open.take() else { return Ok(None) };
        let made = step(&mut codec, &mut charge, args)?;
        // A stream is collected late, so its codec goes as soon as it has ended or failed.
        if made.is_some() || !args[2].is_truthy() {
            open.replace(Some((codec, charge)));
        }
        Ok(made)
    }))
}

fn step(codec: &mut Codec, charge: &mut Charge, args: &Args) -> JsResult<Option<Value>> {
    let offset = args[1].as_f64().unwrap_or_default() as usize;
    let is_last = args[2].is_truthy();
    let outcome = args[0].with_bytes(|bytes| {
        let offered = bytes.get(offset..).unwrap_or_default();
        let mut rest = offered;
        let piece = codec.step(&mut rest, is_last);
        (piece, offered.len() - rest.len(), rest.len())
    });
    let Some((piece, read, left)) = outcome else { return Ok(None) };
    if !charge.resize(codec.held_bytes()) {
        return Err(Throw::range_error("the stream's window does not fit in the plugin's memory"));
    }
    match piece {
        Ok(Some(piece)) => Ok(Some(Value::object().with("read", read).with("piece", Value::bytes(&piece)))),
        Ok(None) if left > 0 => Err(refusal("bytes follow the end of the data", "ERR_TRAILING_JUNK_AFTER_STREAM_END")),
        Ok(None) => Ok(None),
        Err(error @ CodecError::Truncated) => Err(refusal(error, "Z_BUF_ERROR")),
        Err(error @ CodecError::Corrupt(_)) => Err(refusal(error, "Z_DATA_ERROR")),
    }
}

fn refusal(message: impl ToString, code: &'static str) -> Throw {
    HostError::new("TypeError", message).with("code", code).into()
}
