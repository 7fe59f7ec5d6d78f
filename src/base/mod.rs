//! What every other module may use: the event loop, text, quotas and the operator's options.

pub mod collation;
pub mod config;
pub mod quota;
pub mod tasks;
pub mod text;
