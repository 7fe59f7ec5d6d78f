//! The library needs these of whatever links it; see its own build script.

fn main() {
    println!("cargo::rustc-link-arg=-Wl,-wrap,lre_compile");
    println!("cargo::rustc-link-arg=-Wl,-wrap,lre_exec");
}
