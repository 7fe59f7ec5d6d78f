//! Compiles the few lines of C that Rust cannot express, and has the linker send the engine's searches to
//! `src/engine/search`.

fn main() {
    println!("cargo::rerun-if-changed=src/engine/jump.c");
    cc::Build::new().file("src/engine/jump.c").compile("jump");
    println!("cargo::rustc-link-arg=-Wl,--wrap=lre_compile");
    println!("cargo::rustc-link-arg=-Wl,--wrap=lre_exec");
}
