//! What every other module may use: the event loop, text, quotas and the operator's options.

pub mod collation;
pub mod compression;
pub mod config;
pub mod digest;
pub mod gcm;
pub mod quota;
pub mod tasks;
pub mod text;
pub mod watched;
