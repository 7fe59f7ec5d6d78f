//! What scenarios cannot say: signals, files, servers, the other front ends, and the docs.
//!
//! Tests that need a program besides Rust are ignored by default. `.ci/run` installs those and runs them.

#![allow(clippy::disallowed_methods, reason = "tests do not run in iSH")]

mod abandoning;
mod api;
mod app_conversation;
mod check;
mod credentials;
mod examples;
mod installer;
mod keeping;
mod laziness;
mod libraries;
mod lifecycle_property;
mod market;
mod mcp;
mod neighbours;
mod phone;
mod process;
mod runaways;
mod search;
mod server;
mod settings_file;
mod store;
#[path = "../support/mod.rs"]
mod support;
mod web;
