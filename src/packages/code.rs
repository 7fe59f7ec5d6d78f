//! Compiling a source in the shapes that it may have, until one fits.

use std::{borrow::Cow, path::Path, rc::Rc};

use serde::{Deserialize, Serialize};

use super::typescript;
use crate::engine::{self, CompileError, Compiled, Goal};

#[derive(Clone)]
pub struct Code {
    pub shape: Shape,
    pub is_typescript: bool,
    pub compiled: Rc<Compiled>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    FunctionBody,
    Module,
    CommonJs,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SyntaxError {
    pub message: String,
    /// It counts from 1.
    pub line: usize,
}

impl Shape {
    /// What the engine is given. A wrapper shares the first line, so that line numbers are the source's own. It is no
    /// pair of brackets: the engine would read all between them twice, and a source with a stray `})` could close them.
    pub fn wrap(self, source: &str) -> Cow<'_, str> {
        match self {
            Self::FunctionBody => format!("1?async function (){{{source}\n}}:0").into(),
            Self::Module => source.into(),
            Self::CommonJs => {
                let source = source.strip_prefix("#!").map_or(source.into(), |rest| Cow::from(format!("//{rest}")));
                format!("1?function (exports, require, module, __filename, __dirname){{{source}\n}}:0").into()
            }
        }
    }
}

impl Code {
    /// `name` is what stacks will call it.
    pub fn compile(javascript: &str, name: &str, shape: Shape) -> Result<Self, SyntaxError> {
        let goal = if shape == Shape::Module { Goal::Module } else { Goal::Script };
        let compiled = engine::compile(&shape.wrap(javascript), name, goal);
        let compiled = compiled.map_err(|error| SyntaxError::new(error, javascript))?;
        Ok(Self { shape, is_typescript: false, compiled: compiled.into() })
    }

    /// An imported file. Unless it is known to be a module, its syntax decides, as in Node.
    pub fn of_file(source: &str, path: &Path, is_module: bool) -> Result<Self, SyntaxError> {
        let is_typescript = is_typescript(path);
        let javascript = if is_typescript { typescript::strip(source)?.javascript.into() } else { Cow::from(source) };
        let compile = |shape| Self::compile(&javascript, &path.to_string_lossy(), shape);
        let code = if is_module {
            compile(Shape::Module)
        } else {
            compile(Shape::CommonJs).or_else(|first| compile(Shape::Module).map_err(|second| first.or_later(second)))
        };
        Ok(Self { is_typescript, ..code? })
    }

    /// The text that the engine compiled, given the author's.
    pub fn javascript(&self, source: &str) -> Option<String> {
        let stripped = if self.is_typescript { Some(typescript::strip(source).ok()?.javascript) } else { None };
        Some(self.shape.wrap(stripped.as_deref().unwrap_or(source)).into())
    }
}

impl SyntaxError {
    fn new(CompileError { message, line, .. }: CompileError, source: &str) -> Self {
        // An unclosed bracket is noticed only in the wrapper, past the last line.
        let last = source.lines().count().max(1);
        if line > last {
            return Self {
                message: "the source ends while a bracket, string or comment is still open".into(),
                line: last,
            };
        }
        Self { message, line: line.max(1) }
    }

    /// Of two ways to read a source, the one that gets further is the one that its author meant.
    pub fn or_later(self, other: Self) -> Self {
        if other.line > self.line { other } else { self }
    }
}

pub fn is_typescript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["ts", "mts", "cts"].iter().any(|known| extension == *known))
}
