//! The web's globals.

mod base64;
mod base64_text;
mod bytes;
mod clone;
mod console;
mod crypto;
mod encoding;
mod errors;
mod fetch;
mod http;
mod intl;
mod multipart;
mod performance;
mod scope;
mod streams;
mod subtle;
mod table;
mod url;

use super::row::{Builtin, natives, script};
use crate::base::config::Grant;

pub const ROWS: &[Builtin] = &[
    natives("web/console.rs", console::exports).globals(&["console"]).declared(include_str!("console.api.d.ts")),
    natives("web/errors.rs", errors::exports).globals(&["DOMException"]).declared(include_str!("errors.api.d.ts")),
    natives("web/clone.rs", clone::exports).globals(&["structuredClone"]).declared(include_str!("clone.api.d.ts")),
    natives("web/base64.rs", base64::exports)
        .module_globals(&["btoa", "atob"])
        .declared(include_str!("base64.api.d.ts")),
    natives("web/base64_text.rs", base64_text::exports).globals(&["btoa", "atob"]),
    natives("web/scope.rs", scope::exports)
        .globals(&["self", "navigator", "reportError"])
        .declared(include_str!("scope.api.d.ts")),
    natives("web/performance.rs", performance::exports)
        .globals(&["performance"])
        .declared(include_str!("engine.api.d.ts")),
    natives("web/encoding.rs", encoding::exports)
        .globals(&["TextEncoder", "TextDecoder"])
        .declared(include_str!("encoding.api.d.ts")),
    natives("web/url.rs", url::exports),
    script!("web/url.js").globals(&["URL", "URLSearchParams"]).declared(include_str!("url.api.d.ts")),
    script!("web/support.js"),
    natives("web/bytes.rs", bytes::exports),
    // Events.
    script!("web/events.js").globals(&["Event", "EventTarget"]).declared(include_str!("events.api.d.ts")),
    script!("web/event-kinds.js")
        .globals(&["CustomEvent", "MessageEvent", "ErrorEvent"])
        .declared(include_str!("event-kinds.api.d.ts")),
    script!("web/channel.js").globals(&["MessageChannel", "MessagePort"]).declared(include_str!("channel.api.d.ts")),
    script!("web/abort.js").globals(&["AbortController", "AbortSignal"]).declared(include_str!("abort.api.d.ts")),
    // Cryptography.
    natives("web/crypto.rs", crypto::exports).globals(&["crypto", "Crypto"]).declared(include_str!("crypto.api.d.ts")),
    script!("web/crypto-key.js").globals(&["CryptoKey"]).declared(include_str!("crypto-key.api.d.ts")),
    natives("web/subtle.rs", subtle::exports),
    script!("web/subtle.js").globals(&["SubtleCrypto"]).declared(include_str!("subtle.api.d.ts")),
    // Streams.
    script!("web/streams/waiting.js"),
    script!("web/streams/strategy.js")
        .globals(&["CountQueuingStrategy", "ByteLengthQueuingStrategy"])
        .declared(include_str!("streams/strategy.api.d.ts")),
    script!("web/streams/source.js")
        .globals(&["ReadableStreamDefaultController", "ReadableByteStreamController", "ReadableStreamBYOBRequest"])
        .declared(include_str!("streams/source.api.d.ts")),
    script!("web/streams/pipe.js"),
    script!("web/streams/readable.js")
        .globals(&["ReadableStream", "ReadableStreamDefaultReader", "ReadableStreamBYOBReader"])
        .declared(include_str!("streams/readable.api.d.ts")),
    script!("web/streams/writable.js")
        .globals(&["WritableStream", "WritableStreamDefaultWriter", "WritableStreamDefaultController"])
        .declared(include_str!("streams/writable.api.d.ts")),
    script!("web/streams/transform.js")
        .globals(&["TransformStream", "TransformStreamDefaultController"])
        .declared(include_str!("streams/transform.api.d.ts")),
    script!("web/streams/text.js")
        .globals(&["TextEncoderStream", "TextDecoderStream"])
        .declared(include_str!("streams/text.api.d.ts")),
    natives("web/streams/compression.rs", streams::compression::exports),
    script!("web/streams/compression.js")
        .globals(&["CompressionStream", "DecompressionStream"])
        .declared(include_str!("streams/compression.api.d.ts")),
    // HTTP.
    natives("web/http.rs", http::exports),
    script!("web/blob.js").globals(&["Blob", "File"]).declared(include_str!("blob.api.d.ts")),
    natives("web/multipart.rs", multipart::exports),
    script!("web/form-data.js").globals(&["FormData"]).declared(include_str!("form-data.api.d.ts")),
    script!("web/headers.js").globals(&["Headers"]).declared(include_str!("headers.api.d.ts")),
    script!("web/body.js").declared(include_str!("body.api.d.ts")),
    script!("web/request.js").globals(&["Request"]).declared(include_str!("request.api.d.ts")),
    script!("web/response.js").globals(&["Response"]).declared(include_str!("response.api.d.ts")),
    natives("web/fetch.rs", fetch::exports),
    Builtin {
        grant: Some(Grant::Web),
        ..script!("web/fetch.js").globals(&["fetch"]).declared(include_str!("fetch.api.d.ts"))
    },
    // Locales.
    natives("web/intl/mod.rs", intl::exports),
    script!("web/intl/intl.js").globals(&["Intl"]).installing(intl::install),
];
