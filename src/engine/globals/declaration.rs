//! The globals' part of the plugin API.

pub const DECLARATION: &str = include_str!("globals.d.ts");
