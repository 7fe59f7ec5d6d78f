//! Has the linker keep the code of rarely used libraries apart from the rest.
//!
//! The kernel maps a program in runs of pages around each one that is touched. With such code strewn among the
//! host's own, most of it would be resident though it never runs.

use std::{env, fs, io, path::Path};

/// What only grants, settings, unusual schemas, errors and the other front ends use.
const RARELY_RUN: &str = "addr2line aho_corasick appendlist backtrace base64 boon clap_builder::error \
    clap_builder::output encoding_rs fluent_uri gimli granit_parser http httparse hyper icu_collator icu_locale_core \
    icu_normalizer idna inotify miniz_oxide notify regex regex_automata regex_syntax ring rustc_demangle rustls \
    schemars strsim sys::process tempfile tokio::net tokio::process tracing_subscriber url walkdir webpki \
    cli::check cordis_host::mcp declaration model::catalogue model::reference services::fs services::process \
    services::web session_query settings::yaml";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        let script = Path::new(&env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?).join("rarely-run.ld");
        let patterns = String::from_iter(RARELY_RUN.split(' ').map(section_patterns));
        fs::write(&script, format!("SECTIONS {{ .text.rarely : {{ *({patterns} ) }} }} INSERT AFTER .text;"))?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}

/// A symbol spells the path `a::bc` as `1a2bc`, or within the name of a type as `a..bc..`.
fn section_patterns(path: &str) -> String {
    let counted = String::from_iter(path.split("::").map(|name| format!("{}{name}", name.len())));
    format!(" .text.*{counted}* .text.*[!a-z]{}..*", path.replace("::", ".."))
}
