//! The ways in: the app's protocol, MCP, the model's tools and the command line.

mod app;
pub mod cli;
mod mcp;
mod model;
