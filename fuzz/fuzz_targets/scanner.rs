//! `cargo fuzz run scanner fuzz/corpus fuzz/seeds`

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| cordis_host::fuzzing::scanner(text));
