//! The operating system, used in ways that also work in the phone's emulator.

#![allow(unsafe_code, reason = "the standard library lacks these system calls")]

pub mod allocator;
pub mod clock;
pub mod files;
pub mod following;
pub mod fork;
pub mod heartbeat;
pub mod http;
pub mod process;
pub mod signals;
pub mod staging;
pub mod stderr;
pub mod stdio;
pub mod workspace;
pub mod zone;
