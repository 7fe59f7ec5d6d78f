//! Compiles the few lines of C that Rust cannot express, and tells the linker how to keep the resident part small.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/engine/jump.c");
    cc::Build::new().file("src/engine/jump.c").compile("jump");

    // The engine's searches go through `src/engine/search`. Zig knows the option only in this spelling.
    println!("cargo::rustc-link-arg=-Wl,-wrap,lre_compile");
    println!("cargo::rustc-link-arg=-Wl,-wrap,lre_exec");

    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        gather_hot_code()?;
        pack_relocations()?;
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
    let script = scratch_file("hot-code.ld")?;
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{ *({sections}) }} }} INSERT BEFORE .text;"))?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}

/// The loader reads all of them at each start, and unpacked they take most of a megabyte. A loader that does not know the
/// packed form would skip them, so the C library is asked.
fn pack_relocations() -> io::Result<()> {
    let probe = scratch_file("probe.c")?;
    fs::write(&probe, "#include <stdlib.h>\n#if __GLIBC__ == 2 && __GLIBC_MINOR__ >= 36\nreads_packed\n#endif\n")?;
    if String::from_utf8_lossy(&cc::Build::new().file(probe).expand()).contains("reads_packed") {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}

fn scratch_file(name: &str) -> io::Result<PathBuf> {
    Ok(PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?).join(name))
}
