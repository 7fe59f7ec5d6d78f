//! Node's modules. Each is a script whose default export is the module, over natives that enforce every rule.

pub mod catalog;
mod crypto;
mod encodings;
mod errno;
mod fs;
mod system;
mod values;
mod zlib;

use super::row::{Builtin, natives, script};
use crate::{
    base::config::Grant,
    services::{process, timer},
};

/// The row of a module that plugins import, declared in `FILE.api.d.ts`.
macro_rules! module {
    ($file:literal, $path:literal, $($name:literal),+) => {
        script!($path).named(&[$($name),+]).declared(include_str!(concat!($file, ".api.d.ts")))
    };
}

pub const ROWS: &[Builtin] = &[
    natives("node/catalog.rs", catalog::exports),
    natives("node/errno.rs", errno::exports),
    natives("node/system.rs", system::exports).module_globals(&["global"]),
    natives("node/values.rs", values::exports),
    script!("node/errors.js"),
    script!("node/missing.js"),
    script!("node/steps.js"),
    // Streams.
    script!("node/stream/base.js"),
    script!("node/stream/readable.js"),
    script!("node/stream/writable.js"),
    script!("node/stream/duplex.js"),
    script!("node/stream/pipeline.js"),
    module!("stream/stream", "node/stream/stream.js", "node:stream"),
    module!("stream/promises", "node/stream/promises.js", "node:stream/promises"),
    module!("readline", "node/readline.js", "node:readline"),
    // Bytes and text.
    natives("node/encodings.rs", encodings::exports).module_globals(&["btoa", "atob"]),
    script!("node/buffer-numbers.js"),
    script!("node/buffer-text.js"),
    module!("buffer", "node/buffer.js", "node:buffer").module_globals(&["Buffer"]),
    module!("string-decoder", "node/string-decoder.js", "node:string_decoder"),
    natives("node/crypto.rs", crypto::exports),
    module!("crypto", "node/crypto.js", "node:crypto"),
    natives("node/zlib.rs", zlib::exports),
    module!("zlib", "node/zlib.js", "node:zlib"),
    // Paths and addresses.
    module!("path", "node/path.js", "node:path", "node:path/posix"),
    module!("querystring", "node/querystring.js", "node:querystring"),
    script!("node/file-url.js"),
    script!("node/legacy-url.js"),
    module!("url", "node/url.js", "node:url"),
    // The process and its machine.
    module!("events", "node/events.js", "node:events"),
    script!("node/environment.js"),
    module!("process", "node/process.js", "node:process").module_globals(&["process"]),
    module!("os", "node/os.js", "node:os"),
    module!("tty", "node/tty.js", "node:tty"),
    module!("module", "node/module.js", "node:module"),
    natives("node/timers.rs", timer::numbered),
    module!("timers", "node/timers.js", "node:timers").module_globals(&[
        "setTimeout",
        "setInterval",
        "setImmediate",
        "clearTimeout",
        "clearInterval",
        "clearImmediate",
    ]),
    module!("timers-promises", "node/timers-promises.js", "node:timers/promises"),
    // Values.
    module!("types", "node/types.js", "node:util/types"),
    script!("node/equality.js"),
    script!("node/inspect.js"),
    script!("node/inspect-layout.js"),
    script!("node/format.js"),
    script!("node/parse-args.js"),
    module!("util", "node/util.js", "node:util"),
    module!("assert", "node/assert.js", "node:assert"),
    script!("node/assert-strict.js").named(&["node:assert/strict"]),
    // By grant.
    natives("node/fs/mod.rs", fs::exports),
    script!("node/fs/calls.js"),
    script!("node/fs/entries.js"),
    script!("node/fs/files.js"),
    script!("node/fs/trees.js"),
    script!("node/fs/handles.js"),
    script!("node/fs/streams.js"),
    module!("fs/fs", "node/fs/fs.js", "node:fs").needing(Grant::Fs),
    module!("fs/promises", "node/fs/promises.js", "node:fs/promises").needing(Grant::Fs),
    natives("node/child.rs", process::node::exports),
    script!("node/child-request.js"),
    script!("node/child.js"),
    module!("child-process", "node/child-process.js", "node:child_process").needing(Grant::Shell),
];
