#![allow(dead_code, unused_imports)]
mod app;
mod config;
mod cordis;
mod files;
mod firewall;
mod journal;
mod json;
mod sandbox;
mod schema;
mod services;
mod stderr;
mod tasks;
mod text;
mod wire;
mod workspace;
fn main() {}
