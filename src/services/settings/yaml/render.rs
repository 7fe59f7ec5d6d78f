//! Values as YAML text. Lines end in `\n` here; the editor gives them the file's own ending.

use std::fmt::Write;

use crate::json::Json;

/// Words that some version of YAML reads as another type. Quoting them keeps the file right for any reader.
const TYPED_WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

/// `key: value` in block style, as whole lines.
pub fn entry(key: &str, value: &Json, indent: usize) -> String {
    let (head, lines) = block(value, indent + 2);
    format!("{:indent$}{}:{head}\n{lines}", "", string(key))
}

/// What follows a key's colon on its own line, and the lines below it.
pub fn block(value: &Json, indent: usize) -> (String, String) {
    let item = |item| match block(item, indent + 2) {
        (head, lines) if lines.is_empty() => format!("{:indent$}-{head}\n", ""),
        (_, lines) => format!("{:indent$}- {}", "", &lines[indent + 2..]),
    };
    let lines = match value {
        Json::Object(members) => members.iter().map(|(key, member)| entry(key, member, indent)).collect(),
        Json::Array(items) => items.iter().map(item).collect(),
        _ => String::new(),
    };
    (if lines.is_empty() { format!(" {}", flow(value)) } else { String::new() }, lines)
}

pub fn flow(value: &Json) -> String {
    match value {
        Json::String(text) => string(text),
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(flow)).join(", ")),
        Json::Object(members) => format!("{{{}}}", Vec::from_iter(members.iter().map(flow_entry)).join(", ")),
        other => other.to_string(),
    }
}

pub fn flow_entry((key, value): (&String, &Json)) -> String {
    format!("{}: {}", string(key), flow(value))
}

fn string(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || "/_".contains(c))
        && text.chars().all(|c| c.is_alphanumeric() || " _-./".contains(c))
        && !text.ends_with(' ')
        && !TYPED_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_plain { text.into() } else { double_quoted(text) }
}

pub fn single_quoted(text: &str) -> String {
    if text.contains(needs_escape) { double_quoted(text) } else { format!("'{}'", text.replace('\'', "''")) }
}

/// A JSON string is a YAML string, except that YAML allows fewer characters to stand for themselves.
pub fn double_quoted(text: &str) -> String {
    Json::from(text).to_string().chars().fold(String::new(), |mut quoted, c| {
        _ = if needs_escape(c) { write!(quoted, "\\u{:04x}", u32::from(c)) } else { quoted.write_char(c) };
        quoted
    })
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
