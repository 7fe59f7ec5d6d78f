//! The natives of the streams, which are otherwise JavaScript.

pub mod compression;
