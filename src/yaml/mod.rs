//! YAML as text: reading it, and changing one section of a file without disturbing the rest.

mod edit;
mod lines;
mod list;
mod render;
#[cfg(test)]
mod tests;
mod tree;

use tree::Tree;

use crate::{
    base::text,
    json::{Json, Members},
};

/// It never quotes the text, which may hold secrets.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("line {line}, column {column}: {problem}")]
    Invalid { line: usize, column: usize, problem: String },
    #[error("the file ends too early")]
    Truncated,
    #[error("the section cannot be written in this file's layout, or has a key or a nesting too long for YAML")]
    Unwritable,
}

/// The sections of a file.
pub fn read(file: &str) -> Result<Members, Error> {
    Ok(Tree::parse(text::without_bom(file))?.sections())
}

/// A document of any shape. It has only JSON's types, and what `code` makes of each text that is tagged `!!js`.
pub fn read_with_code(file: &str, code: fn(&str) -> Json) -> Result<Json, Error> {
    Ok(Tree::parse_as(text::without_bom(file), Some(code))?.root.map_or(Json::Null, |root| root.to_json()))
}

/// The file with `section` in place of what `name` had. The result has been read back and compared.
pub fn write(file: &str, name: &str, section: &Json) -> Result<String, Error> {
    let body = text::without_bom(file);
    let bom = &file[..file.len() - body.len()];
    let newline = lines::newline_of(body);
    let body = [body, if body.is_empty() || body.ends_with(lines::BREAKS) { "" } else { newline }].concat();
    let tree = Tree::parse(&body)?;
    let mut wanted = tree.sections();
    wanted.insert(name.into(), section.clone());

    // A layout too exotic to be edited leaf by leaf still gets its section written afresh.
    for depth in [usize::MAX, 1] {
        if let Ok(edited) = edit::edit(&body, &tree, &wanted, newline, depth)
            && read(&edited).is_ok_and(|sections| sections == wanted)
        {
            return Ok([bom, &edited].concat());
        }
    }
    Err(Error::Unwritable)
}
