//! A source that is the body of an async function.

use super::{CompileError, Goal, JsResult, Realm, Value, compile};
use crate::base::text;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub line: usize,
    pub excerpt: String,
}

/// Compiles the source and runs none of it.
pub fn check_syntax(source: &str) -> Result<(), SyntaxError> {
    let Err(CompileError { message, line, .. }) = compile(&wrapped(source), "source.js", Goal::Script) else {
        return Ok(());
    };
    // An unclosed bracket is noticed only in the wrapper, past the last line.
    let last = source.lines().count().max(1);
    let message =
        if line > last { "the source ends while a bracket, string or comment is still open".into() } else { message };
    let line = line.clamp(1, last);
    let excerpt = text::cut(source.lines().nth(line - 1).unwrap_or("").trim(), 200).into();
    Err(SyntaxError { message, line, excerpt })
}

impl Realm {
    /// Starts the source in the current realm, and gives the promise of what it returns.
    pub fn evaluate(source: &str, file: &str) -> JsResult<Value> {
        compile(&wrapped(source), file, Goal::Script)?.run()?.get("0")?.apply(&[])
    }
}

/// The wrapper shares the first line, so that line numbers are the source's own. It is an array, because a source with
/// a stray `})` would close the usual parentheses and might then parse.
pub fn wrapped(source: &str) -> String {
    format!("[async function () {{{source}\n}}]")
}
