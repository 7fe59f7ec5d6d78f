//! Compiles the few lines of C that Rust cannot express, and tells the linker how to keep the resident part small.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/engine/jump.c");
    cc::Build::new().file("src/engine/jump.c").compile("jump");

    // The engine's searches go through `src/engine/search`. Zig knows the option only in this spelling.
    println!("cargo::rustc-link-arg=-Wl,-wrap,lre_compile");
    println!("cargo::rustc-link-arg=-Wl,-wrap,lre_exec");

    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        gather_hot_code()?;
        fix_address();
    }
    Ok(())
}

/// The kernel maps a program in runs of pages around each one that is touched. The code that always runs is a twentieth
/// of it all, and strewn among the rest it would make half of that resident. `scripts/hot_code.sh` makes the list.
fn gather_hot_code() -> io::Result<()> {
    println!("cargo::rerun-if-changed=hot-code.txt");
    let names = fs::read_to_string("hot-code.txt")?;
    let patterns = |name| [".text", ".text.unlikely"].map(|prefix| format!("{prefix}.{name} {prefix}.{name}.*\n"));
    let sections = String::from_iter(names.lines().flat_map(patterns));
    let script = Path::new(&env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?).join("hot-code.ld");
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{ *({sections}) }} }} INSERT BEFORE .text;"))?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}

/// Moving the program to a random address takes a sixth of its start, and half a megabyte that no two processes share.
/// The phone's static binary has a fixed address in any case. The heap, the stack and the C library still move.
fn fix_address() {
    let setting = |name| env::var(name).unwrap_or_default();
    if setting("CARGO_CFG_TARGET_ENV") == "gnu" && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
