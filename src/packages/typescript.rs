//! TypeScript to JavaScript in which everything stands on the line that its author gave it.

use std::{ops::Range, path::Path};

use oxc::{
    allocator::Allocator,
    ast::ast::{Statement, TemplateLiteral},
    ast_visit::Visit,
    codegen::{Codegen, CodegenOptions, CommentOptions},
    diagnostics::Diagnostics,
    semantic::SemanticBuilder,
    span::{GetSpan, SourceType},
    transformer::{TransformOptions, Transformer},
};
use serde::{Deserialize, Serialize};

use super::{SyntaxError, syntax};

/// A line break after one of these would end the statement.
const BOUND_TO_NEXT: [&str; 7] = ["return", "throw", "yield", "break", "continue", "async", "using"];
/// And so would one before these.
const BOUND_TO_PREVIOUS: [&str; 3] = ["++", "--", "=>"];

#[derive(Serialize, Deserialize)]
pub struct Stripped {
    pub javascript: String,
    pub has_export: bool,
    /// The line of the first import of anything but types.
    pub first_import: Option<usize>,
}

/// A place in the generated code, and the author's line for it.
struct Mark {
    offset: usize,
    line: usize,
}

pub fn strip(source: &str) -> Result<Stripped, SyntaxError> {
    syntax::contained(|allocator| transform(allocator, source))?
}

fn transform(allocator: &Allocator, source: &str) -> Result<Stripped, SyntaxError> {
    let parsed = syntax::parse(allocator, source, SourceType::ts().with_module(true));
    first_error(source, &parsed.diagnostics)?;
    let mut program = parsed.program;
    let is_import = |statement: &Statement| matches!(statement, Statement::ImportDeclaration(_));
    let has_export = program.body.iter().any(|statement| statement.is_module_declaration() && !is_import(statement));
    let first_import = program.body.iter().find_map(|statement| match statement {
        Statement::ImportDeclaration(import) if import.import_kind.is_value() => {
            Some(syntax::line_at(source, import.span.start as usize))
        }
        _ => None,
    });

    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let name = Path::new("source.ts");
    let transformer = Transformer::new(allocator, name, &TransformOptions::default());
    first_error(source, &transformer.build_with_scoping(scoping, &mut program).diagnostics)?;
    if !has_export {
        // The transformer leaves an `export {}` where it has dropped the last import.
        program.body.retain(|statement| is_import(statement) || !statement.is_module_declaration());
    }

    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(name.into()),
        indent_width: 0,
        ..CodegenOptions::default()
    };
    let generated = Codegen::new().with_options(options).build(&program);
    let places = generated.map.iter().flat_map(|map| map.get_tokens());
    let places = places.map(|token| (token.get_dst_line(), token.get_dst_col(), token.get_src_line()));
    let marks = marks(&generated.code, places);
    let javascript = lay_out(&generated.code, &marks, &templates(allocator, &generated.code));
    Ok(Stripped { javascript, has_export, first_import })
}

fn first_error(source: &str, diagnostics: &Diagnostics) -> Result<(), SyntaxError> {
    let Some(error) = diagnostics.errors().next() else { return Ok(()) };
    let offset = error.labels.iter().map(|label| label.offset() as usize).max().unwrap_or(0);
    let line = syntax::line_at(source, offset).min(source.lines().count().max(1));
    Err(SyntaxError { message: error.message.to_string(), line })
}

/// A source map counts lines and UTF-16 units from 0, and is in the order of the generated code.
fn marks(code: &str, places: impl Iterator<Item = (u32, u32, u32)>) -> Vec<Mark> {
    let mut places = places.peekable();
    let mut marks = Vec::new();
    let mut here = (0, 0);
    for (offset, character) in code.char_indices() {
        while let Some((_, _, source_line)) = places.next_if(|&(line, column, _)| (line, column) <= here) {
            marks.push(Mark { offset, line: source_line as usize + 1 });
        }
        here = if character == '\n' { (here.0 + 1, 0) } else { (here.0, here.1 + character.len_utf16() as u32) };
    }
    marks
}

/// Where the template literals are, whose line breaks are text.
fn templates(allocator: &Allocator, code: &str) -> Vec<Range<usize>> {
    struct Finder(Vec<Range<usize>>);
    impl Visit<'_> for Finder {
        fn visit_template_literal(&mut self, literal: &TemplateLiteral) {
            let quasis = literal.quasis.iter().map(|quasi| quasi.span());
            self.0.extend(quasis.map(|span| span.start as usize..span.end as usize + 1));
            self.visit_expressions(&literal.expressions);
        }
    }
    let mut finder = Finder(Vec::new());
    finder.visit_program(&syntax::parse(allocator, code, SourceType::mjs()).program);
    finder.0.sort_by_key(|range| range.start);
    finder.0
}

/// The generator ends every statement with a semicolon, so its own line breaks can all go.
fn lay_out(code: &str, marks: &[Mark], templates: &[Range<usize>]) -> String {
    let mut laid_out = String::with_capacity(code.len());
    let mut marks = marks.iter().peekable();
    let mut templates = templates.iter().peekable();
    let mut line = 1;
    for (offset, character) in code.char_indices() {
        while templates.next_if(|text| text.end <= offset).is_some() {}
        let is_text = templates.peek().is_some_and(|text| text.contains(&offset));
        while let Some(mark) = marks.next_if(|mark| mark.offset <= offset) {
            if mark.line > line && !is_text && may_break(&code[..offset], &code[offset..]) {
                laid_out += &"\n".repeat(mark.line - line);
                line = mark.line;
            }
        }
        // The first line of a script is the only one that is a comment.
        let is_kept = is_text || (line == 1 && code.starts_with("#!"));
        laid_out.push(if character == '\n' && !is_kept { ' ' } else { character });
        line += usize::from(character == '\n' && is_kept);
    }
    laid_out
}

fn may_break(before: &str, after: &str) -> bool {
    !BOUND_TO_NEXT.iter().any(|word| before.trim_end().ends_with(word))
        && !BOUND_TO_PREVIOUS.iter().any(|sign| after.trim_start().starts_with(sign))
}
