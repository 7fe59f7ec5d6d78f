//! Compiles the few lines of C that Rust cannot express, and tells the linker two things.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/engine/jump.c");
    cc::Build::new().file("src/engine/jump.c").compile("jump");

    // The engine's searches go through `src/engine/search`. Zig knows the option only in this spelling.
    println!("cargo::rustc-link-arg=-Wl,-wrap,lre_compile");
    println!("cargo::rustc-link-arg=-Wl,-wrap,lre_exec");

    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        gather_hot_code()?;
    }
    Ok(())
}

/// The kernel maps a program in runs of pages around each one that is touched. The code that always runs is a twentieth
/// of it all, and strewn among the rest it would make half of that resident. `scripts/hot_code.sh` makes the list.
fn gather_hot_code() -> io::Result<()> {
    println!("cargo::rerun-if-changed=hot-code.txt");
    let names = fs::read_to_string("hot-code.txt")?;
    let sections = String::from_iter(names.lines().map(|name| format!(".text.{name}17h* .text.unlikely.{name}17h*\n")));
    let script = Path::new(&env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?).join("hot-code.ld");
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{ *({sections}) }} }} INSERT BEFORE .text;"))?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}
