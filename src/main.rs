//! `cordis-host` runs an AI agent's JavaScript plugins in QuickJS. `docs/architecture.md` is the map of this code.

mod app;
mod cli;
mod collation;
mod config;
mod cordis;
mod declaration;
mod files;
mod firewall;
mod journal;
mod json;
mod mcp;
mod model;
mod quota;
mod rpc;
mod runner;
mod sandbox;
mod schema;
mod services;
mod stderr;
mod tasks;
mod text;
mod wire;
mod workspace;

use std::process::ExitCode;

/// musl's own maps and unmaps memory in nearly every request, and system calls are dear on the phone.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> ExitCode {
    // A stack of known size, without a second thread to leave idle.
    stacker::grow(sandbox::THREAD_STACK_BYTES, cli::main)
}
