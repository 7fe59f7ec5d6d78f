//! `settings.yaml` as text: reading its sections, and changing one of them without disturbing the rest.

mod edit;
mod render;
#[cfg(test)]
mod tests;
mod tree;

use tree::Tree;

use crate::{
    base::text,
    json::{Json, Members},
};

/// The sections of a file. An error gives a line and column but never quotes the text, which may hold secrets.
pub fn read(file: &str) -> Result<Members, String> {
    Ok(Tree::parse(text::without_bom(file))?.sections())
}

/// The file with `section` in place of what `name` had. The result has been read back and compared.
pub fn write(file: &str, name: &str, section: &Json) -> Result<String, String> {
    let body = text::without_bom(file);
    let bom = &file[..file.len() - body.len()];
    let newline = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let body = [body, if body.is_empty() || body.ends_with('\n') { "" } else { newline }].concat();
    let mut wanted = read(&body)?;
    wanted.insert(name.into(), section.clone());

    // A layout too exotic to be edited leaf by leaf still gets its section written afresh.
    for depth in [usize::MAX, 1] {
        if let Ok(edited) = edit::edit(&body, &wanted, newline, depth)
            && read(&edited).is_ok_and(|sections| sections == wanted)
        {
            return Ok([bom, &edited].concat());
        }
    }
    Err("the section cannot be written in this file's layout, or has a key or a nesting too long for YAML".into())
}
