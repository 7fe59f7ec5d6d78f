//! Text and bytes: `btoa`, `atob`, `TextEncoder` and `TextDecoder`.

use std::cell::RefCell;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    prelude::BASE64_STANDARD,
};
use encoding_rs::{DecoderResult, Encoding};

use super::export;
use crate::engine::{Args, Glue, JsResult, Realm, Throw, Value};

const GLUE: Glue = Glue { name: "encoding.js", source: include_str!("encoding.js") };

pub(super) fn install() {
    Realm::lazy_global("btoa", || {
        Ok(Value::function("btoa", |args| args[0].with_str(|text| BASE64_STANDARD.encode(text))))
    });
    Realm::lazy_global("atob", || Ok(Value::function("atob", |args| args[0].with_str(decode_base64))));
    export(&["TextEncoder", "TextDecoder"], || {
        GLUE.load(|| {
            Value::object()
                .method("encode", |args| args[0].with_str(|text| Value::bytes(text.as_bytes())))
                .method("decoder", decoder)
        })
    });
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

/// `decoder(label, fatal, ignoreBOM)` gives `{encoding, decode(bytes, last)}`.
fn decoder(args: &Args) -> JsResult<Value> {
    let label = args[0].coerce_string()?;
    let encoding = Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| Throw::range_error(format!("there is no encoding called {label:?}")))?;
    let fatal = args[1].is_truthy();
    let keep_bom = args[2].is_truthy();
    let stream = RefCell::new(None);
    Ok(Value::object().with("encoding", encoding.name().to_lowercase()).method("decode", move |args| {
        let bytes = args[0].as_bytes().unwrap_or_default();
        let last = args[1].is_truthy();
        let mut decoder = stream.take().unwrap_or_else(|| match keep_bom {
            true => encoding.new_decoder_without_bom_handling(),
            false => encoding.new_decoder_with_bom_removal(),
        });
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        if !fatal {
            _ = decoder.decode_to_string(&bytes, &mut text, last);
        } else if decoder.decode_to_string_without_replacement(&bytes, &mut text, last).0 != DecoderResult::InputEmpty {
            return Err(Throw::type_error(format!("the bytes are not valid {}", encoding.name())));
        }
        stream.replace((!last).then_some(decoder));
        Ok(text)
    }))
}
