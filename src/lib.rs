//! `cordis-host` runs an AI agent's JavaScript plugins in QuickJS. `docs/architecture.md` is the map of this code.

mod api;
mod base;
mod cordis;
mod engine;
mod firewall;
mod frontends;
mod json;
mod os;
mod runner;
mod schema;
mod services;
mod wire;

use std::process::ExitCode;

/// The whole program: reads the command line and does what it says.
pub fn main() -> ExitCode {
    // A stack of known size, without a second thread to leave idle.
    stacker::grow(engine::THREAD_STACK_BYTES, frontends::cli::main)
}
