//! Compiles the few lines of C that Rust cannot express.

fn main() {
    println!("cargo::rerun-if-changed=src/engine/jump.c");
    cc::Build::new().file("src/engine/jump.c").compile("jump");
}
