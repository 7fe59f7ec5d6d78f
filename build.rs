//! Has the linker keep the code of rarely used libraries apart from the rest.
//!
//! The kernel maps a program in runs of pages around each one that is touched. With such code strewn among the
//! host's own, most of it would be resident though it never runs.

use std::{env, fs, io, path::Path};

/// Parts of symbol names: the libraries behind grants, `check`, `schema`, settings and unusual schemas.
const RARELY_RUN: &str = "addr2line aho_corasick boon encoding_rs fluent_uri gimli granit_parser 4http httparse hyper \
    icu_ idna miniz_oxide notify regex 4ring ring_core rustc_demangle rustls schemars tracing_subscriber 3url webpki \
    services3web services2fs services7process session_query settings4yaml cli5check";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        let script = Path::new(&env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?).join("rarely-run.ld");
        let patterns = String::from_iter(RARELY_RUN.split(' ').map(|name| format!(" .text.*{name}*")));
        fs::write(&script, format!("SECTIONS {{ .text.rarely : {{ *({patterns} ) }} }} INSERT AFTER .text;"))?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}
