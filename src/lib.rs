//! `cordis-host` runs an AI agent's JavaScript plugins in QuickJS. `docs/architecture.md` is the map of this code.

#![deny(unsafe_code)]

mod api;
mod base;
mod builtins;
mod cordis;
mod engine;
mod firewall;
mod frontends;
#[doc(hidden)]
pub mod fuzzing;
mod json;
mod market;
mod os;
mod packages;
mod runner;
mod schema;
mod services;
mod wire;
mod yaml;

use std::process::ExitCode;

pub use os::allocator;

/// The whole program: reads the command line and does what it says.
pub fn main() -> ExitCode {
    engine::with_stack(frontends::cli::main)
}
