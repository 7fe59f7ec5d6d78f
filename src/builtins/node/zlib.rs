//! The natives of `node:zlib`. The script takes one step at a time, so it pays for each piece and can be stopped.

use std::{cell::RefCell, rc::Rc};

use super::encodings::lend;
use crate::{
    base::compression::{Codec, CodecError, Format},
    cordis::Fiber,
    engine::{Args, Charge, HostError, JsResult, Realm, Throw, Value},
};

const CRC_POLYNOMIAL: u32 = 0xedb8_8320;

/// flate2's own checksum cannot go on from an earlier value.
static CRC_TABLE: [u32; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < table.len() {
        let mut remainder = byte as u32;
        let mut bit = 0;
        while bit < 8 {
            remainder = (remainder >> 1) ^ (CRC_POLYNOMIAL * (remainder & 1));
            bit += 1;
        }
        table[byte] = remainder;
        byte += 1;
    }
    table
};

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object().method("begin", begin).method("crc32", |args| {
        let start = args[1].coerce_number()?.clamp(0.0, f64::from(u32::MAX)) as u32;
        let add = |sum: u32, byte: &u8| CRC_TABLE[usize::from(sum as u8 ^ byte)] ^ (sum >> 8);
        lend(&args[0], |bytes| f64::from(!bytes.iter().fold(!start, add)))
    }))
}

/// Gives the function that takes a step.
fn begin(args: &Args) -> JsResult<Value> {
    let format = match args.string(0, "the format")?.as_str() {
        "gzip" => Format::Gzip,
        "deflate" => Format::Deflate,
        "raw" => Format::DeflateRaw,
        _ => Format::Brotli,
    };
    let level = args[2].as_f64().filter(|level| *level >= 0.0).map(|level| level.min(11.0) as u32);
    let codec = if args[1].is_truthy() { Codec::compressor(format, level) } else { Codec::decompressor(format) };
    let charge = Realm::charge(codec.held_bytes())?;
    let work = RefCell::new(Some((codec, charge)));
    Ok(Value::function("step", move |args| {
        let Some((mut codec, mut charge)) = work.take() else { return Ok(None) };
        let is_last = args[1].is_truthy();
        let progress = step(&mut codec, &mut charge, format, &args[0], is_last)?;
        if progress.is_some() || !is_last {
            work.replace(Some((codec, charge)));
        }
        Ok(progress)
    }))
}

/// How much of `input` it has read, and what it has made of that.
fn step(
    codec: &mut Codec,
    charge: &mut Charge,
    format: Format,
    input: &Value,
    is_last: bool,
) -> JsResult<Option<Value>> {
    let progress = lend(input, |all| {
        let mut rest = all;
        codec.step(&mut rest, is_last).map(|output| output.map(|output| (all.len() - rest.len(), output)))
    })?;
    if !charge.resize(codec.held_bytes()) {
        return Err(Throw::range_error("the codec's window does not fit in the plugin's memory"));
    }
    let progress = progress.map_err(|error| {
        let (code, number) = match error {
            CodecError::Truncated => ("Z_BUF_ERROR", -5),
            CodecError::Corrupt(_) if format == Format::Brotli => ("ERR_BROTLI_DECOMPRESSION_FAILED", -1),
            CodecError::Corrupt(_) => ("Z_DATA_ERROR", -3),
        };
        HostError::new("Error", error).with("errno", number).with("code", code)
    })?;
    Ok(progress.map(|(read, output)| Value::array([read.into(), Value::bytes(&output)])))
}
