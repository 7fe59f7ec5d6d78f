//! `TextEncoder` and `TextDecoder`.

use std::{cell::RefCell, rc::Rc};

use encoding_rs::{Decoder, DecoderResult, Encoding};

use crate::{
    base::text,
    cordis::Fiber,
    engine::{Args, HostError, JsResult, Realm, Throw, Value},
};

/// Decoding goes in pieces of this size, between which it can be stopped.
const PIECE_BYTES: usize = 1 << 20;

struct TextDecoder {
    encoding: &'static Encoding,
    is_fatal: bool,
    keeps_bom: bool,
    /// Between the calls of one stream.
    stream: RefCell<Option<Decoder>>,
}

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    let encoder = Value::class(
        "TextEncoder",
        |_| Ok(()),
        |prototype| {
            prototype.define_getter("encoding", |_| Ok("utf-8"));
            prototype.clone().method("encode", encode).method("encodeInto", encode_into);
        },
    );
    let decoder = Value::class("TextDecoder", TextDecoder::new, |prototype| {
        prototype.define_getter("encoding", |args| Ok(args.instance::<TextDecoder>()?.encoding.name().to_lowercase()));
        prototype.define_getter("fatal", |args| Ok(args.instance::<TextDecoder>()?.is_fatal));
        prototype.define_getter("ignoreBOM", |args| Ok(args.instance::<TextDecoder>()?.keeps_bom));
        prototype.clone().method("decode", |args| args.instance::<TextDecoder>()?.decode(&args[0], &args[1]));
    });
    Ok(Value::object().with("TextEncoder", encoder).with("TextDecoder", decoder))
}

fn encode(args: &Args) -> JsResult<Value> {
    if args[0].is_undefined() { Ok(Value::bytes(&[])) } else { args[0].with_str(|text| Value::bytes(text.as_bytes())) }
}

fn encode_into(args: &Args) -> JsResult<Value> {
    let copy = |source: &str| {
        args[1].with_bytes_mut(|destination| {
            let fitting = &source[..source.floor_char_boundary(destination.len())];
            destination[..fitting.len()].copy_from_slice(fitting.as_bytes());
            (text::utf16_len(fitting), fitting.len())
        })
    };
    let (read, written) =
        args[0].with_str(copy)?.ok_or_else(|| Throw::type_error("encodeInto writes to a Uint8Array"))?;
    Ok(Value::object().with("read", read).with("written", written))
}

impl TextDecoder {
    fn new(args: &Args) -> JsResult<Self> {
        let label = if args[0].is_undefined() { "utf-8".into() } else { args[0].coerce_string()? };
        let unknown = || {
            let message = format!("there is no encoding called {:?}", text::cut(&label, 80));
            HostError::new("RangeError", message).with("code", "ERR_ENCODING_NOT_SUPPORTED")
        };
        Ok(Self {
            encoding: Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)?,
            is_fatal: args[1].get("fatal")?.is_truthy(),
            keeps_bom: args[1].get("ignoreBOM")?.is_truthy(),
            stream: None.into(),
        })
    }

    fn decode(&self, input: &Value, options: &Value) -> JsResult<Value> {
        let is_last = !options.get("stream")?.is_truthy();
        let mut decoder = self.stream.take().unwrap_or_else(|| match self.keeps_bom {
            true => self.encoding.new_decoder_without_bom_handling(),
            false => self.encoding.new_decoder_with_bom_removal(),
        });
        let input = if input.is_undefined() { Value::bytes(&[]) } else { input.clone() };
        let is_fatal = self.is_fatal;
        let text = input.with_bytes(|bytes| decode_pieces(&mut decoder, bytes, is_fatal, is_last));
        let text = text.ok_or_else(|| {
            HostError::new("TypeError", "decode takes a typed array or an ArrayBuffer")
                .with("code", "ERR_INVALID_ARG_TYPE")
        })??;
        if !is_last {
            self.stream.replace(Some(decoder));
        }
        Ok(text.into())
    }
}

fn decode_pieces(decoder: &mut Decoder, bytes: &[u8], is_fatal: bool, is_last: bool) -> JsResult<String> {
    let mut text = String::new();
    let pieces = bytes.chunks(PIECE_BYTES).map(|piece| (piece, false));
    for (piece, is_last) in pieces.chain([(&[][..], is_last)]) {
        Realm::check_running()?;
        text.reserve(decoder.max_utf8_buffer_length(piece.len()).unwrap_or_default());
        if !is_fatal {
            _ = decoder.decode_to_string(piece, &mut text, is_last);
        } else if decoder.decode_to_string_without_replacement(piece, &mut text, is_last).0 != DecoderResult::InputEmpty
        {
            let message = format!("the bytes are not valid {}", decoder.encoding().name());
            return Err(HostError::new("TypeError", message).with("code", "ERR_ENCODING_INVALID_ENCODED_DATA").into());
        }
    }
    Ok(text)
}
