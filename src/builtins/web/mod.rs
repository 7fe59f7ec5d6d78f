//! The web's globals.

mod base64;
mod clone;
mod console;
mod crypto;
mod encoding;
mod errors;
mod intl;
mod url;

use super::row::{Builtin, natives, script};

pub const ROWS: &[Builtin] = &[
    natives("web/console.rs", console::exports).globals(&["console"]).declared(include_str!("console.api.d.ts")),
    natives("web/errors.rs", errors::exports).globals(&["DOMException"]).declared(include_str!("errors.api.d.ts")),
    natives("web/clone.rs", clone::exports).globals(&["structuredClone"]).declared(include_str!("clone.api.d.ts")),
    natives("web/base64.rs", base64::exports).globals(&["btoa", "atob"]).declared(include_str!("base64.api.d.ts")),
    natives("web/crypto.rs", crypto::exports).globals(&["crypto"]).declared(include_str!("crypto.api.d.ts")),
    natives("web/encoding.rs", encoding::exports)
        .globals(&["TextEncoder", "TextDecoder"])
        .declared(include_str!("encoding.api.d.ts")),
    natives("web/url.rs", url::exports),
    script!("web/url.js").globals(&["URL", "URLSearchParams"]).declared(include_str!("url.api.d.ts")),
    script!("web/abort.js").globals(&["AbortController", "AbortSignal"]).declared(include_str!("abort.api.d.ts")),
    natives("web/intl/mod.rs", intl::exports),
    script!("web/intl/intl.js")
        .globals(&["Intl"])
        .installing(intl::install)
        .declared(include_str!("engine.api.d.ts")),
];
