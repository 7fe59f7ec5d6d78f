//! The operating system, used in ways that also work in the phone's emulator.

pub mod files;
pub mod process;
pub mod stderr;
pub mod workspace;
