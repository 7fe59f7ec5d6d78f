//! Using oxc, the parser for what the engine cannot read or tell.
//!
//! It has no bound on its recursion or its backtracking, and nothing can interrupt it. So it runs in a copy of the
//! process, and only for TypeScript and for errors: plain JavaScript never comes here.

use std::{io::ErrorKind, time::Duration};

use oxc::{
    allocator::Allocator,
    parser::{ParseOptions, Parser, ParserReturn},
    span::SourceType,
};
use serde::{Serialize, de::DeserializeOwned};

use super::SyntaxError;
use crate::os::fork;

/// A real source takes milliseconds, and the phone is some dozens of times slower.
const TIME: Duration = Duration::from_secs(3);

pub fn contained<T: Serialize + DeserializeOwned>(job: impl FnOnce(&Allocator) -> T) -> Result<T, SyntaxError> {
    fork::run(TIME, || job(&Allocator::new())).map_err(|error| {
        let message = match error.kind() {
            ErrorKind::TimedOut | ErrorKind::UnexpectedEof => "it is too large or too intricate to compile".into(),
            _ => format!("it cannot be compiled: {error}"),
        };
        SyntaxError { message, line: 1 }
    })
}

pub fn parse<'a>(allocator: &'a Allocator, source: &'a str, language: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    Parser::new(allocator, source, language).with_options(options).parse()
}

/// The line, counted from 1, that has the byte at `offset`.
pub fn line_at(source: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &source.as_bytes()[..offset.min(source.len())]).count() + 1
}
