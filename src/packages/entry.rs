//! The source with which a plugin begins: a function body or a module, in JavaScript or TypeScript.

use std::{path::Path, rc::Rc};

use super::{
    cache,
    code::{self, Code, Shape, SyntaxError},
    typescript,
};
use crate::{base::text, cordis::Kind};

/// Those of a plugin's file. Of one name, the first wins.
pub const EXTENSIONS: [&str; 4] = ["js", "mjs", "ts", "mts"];

const IMPORT_WITHOUT_EXPORT: &str = "a source with import is a module, which exports its plugin: write \
    `export default { apply(ctx) { … } }` in place of `return …`";

#[derive(Clone)]
pub struct Entry {
    pub plugin_id: Rc<str>,
    pub source: Rc<str>,
    /// The real path of its file, unless it was sent as text.
    pub path: Option<Rc<Path>>,
}

impl Entry {
    /// Compiles it, and runs none of it.
    pub fn check(&self) -> Result<Kind, SyntaxError> {
        Ok(if self.code()?.shape == Shape::Module { Kind::Module } else { Kind::FunctionBody })
    }

    pub fn is_typescript(&self) -> bool {
        self.code().is_ok_and(|code| code.is_typescript)
    }

    /// `error` in words, with its line. The source is called `file` there.
    pub fn explain(&self, error: &SyntaxError, file: &str) -> String {
        let excerpt = self.source.lines().nth(error.line - 1).unwrap_or_default().trim();
        format!("a syntax error at {file}:{}: {}\n    {}", error.line, error.message, text::cut(excerpt, 200))
    }

    /// What to call it while its form is not known.
    pub fn file_name(&self) -> String {
        self.name(Shape::FunctionBody)
    }

    /// What stacks call it. A function body in JavaScript goes by its plugin's id, even if it has a file.
    pub(super) fn name(&self, shape: Shape) -> String {
        match &self.path {
            Some(path) if shape == Shape::Module || code::is_typescript(path) => path.to_string_lossy().into(),
            _ => format!("{}.js", self.plugin_id),
        }
    }

    pub(super) fn code(&self) -> Result<Code, SyntaxError> {
        let names = [Shape::FunctionBody, Shape::Module].map(|shape| self.name(shape));
        cache::in_memory(cache::fingerprint(&[&names[0], &names[1], &self.source]), || self.compile())
    }

    fn compile(&self) -> Result<Code, SyntaxError> {
        if self.path.as_deref().is_some_and(code::is_typescript) {
            return self.compile_typescript();
        }
        let mut error = match self.compile_as(&self.source, Shape::FunctionBody) {
            Ok(code) => return Ok(code),
            Err(error) => error,
        };
        // With the word only in a comment it is taken for a module too, and its start then says what is missing.
        if self.source.contains("export") {
            match self.compile_as(&self.source, Shape::Module) {
                Ok(code) => return Ok(code),
                Err(other) if other.line == error.line && self.has_module_syntax_in(other.line) => error = other,
                Err(other) => error = error.or_later(other),
            }
        }
        match self.compile_typescript() {
            Err(other) if other.message == IMPORT_WITHOUT_EXPORT => Err(other),
            Ok(_) if self.path.is_some() => Err(SyntaxError {
                message: format!("{}; if this is TypeScript, the file's name must end in .ts", error.message),
                ..error
            }),
            outcome => outcome.map_err(|other| error.or_later(other)),
        }
    }

    fn compile_typescript(&self) -> Result<Code, SyntaxError> {
        let stripped = typescript::strip(&self.source)?;
        if let Some(line) = stripped.first_import.filter(|_| !stripped.has_export) {
            return Err(SyntaxError { message: IMPORT_WITHOUT_EXPORT.into(), line });
        }
        let shape = if stripped.has_export { Shape::Module } else { Shape::FunctionBody };
        Ok(Code { is_typescript: true, ..self.compile_as(&stripped.javascript, shape)? })
    }

    fn compile_as(&self, javascript: &str, shape: Shape) -> Result<Code, SyntaxError> {
        Code::compile(javascript, &self.name(shape), shape)
    }

    fn has_module_syntax_in(&self, line: usize) -> bool {
        self.source.lines().nth(line - 1).is_some_and(|line| line.contains("import") || line.contains("export"))
    }
}
