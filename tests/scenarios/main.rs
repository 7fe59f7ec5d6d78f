//! Plays every scenario of `fixtures/` against the real binary, each as a test of its own.

#![allow(clippy::disallowed_methods, reason = "tests do not run in iSH")]

mod content;
mod play;
mod server;
#[path = "../support/mod.rs"]
mod support;

use std::{fs, process::ExitCode};

use libtest_mimic::{Arguments, Trial};
use play::Scenario;

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for folder in ["parity", "beyond"] {
        for file in fs::read_dir(support::repository("fixtures").join(folder)).unwrap() {
            let path = file.unwrap().path();
            let scenarios = Scenario::read_all(&fs::read_to_string(&path).unwrap());
            for scenario in scenarios.unwrap_or_else(|why| panic!("{}: {why}", path.display())) {
                let name = format!("{folder}/{}: {}", path.file_stem().unwrap().display(), scenario.name);
                trials.push(Trial::test(name, move || Ok(scenario.play()?)));
            }
        }
    }
    trials.sort_by(|left, right| left.name().cmp(right.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
