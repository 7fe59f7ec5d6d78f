//! Values as YAML text. Lines end in `\n` here; the editor gives them the file's own ending.

use std::{collections::HashMap, fmt::Write};

use crate::json::Json;

/// Words that some version of YAML reads as another type. Quoting them keeps the file right for any reader.
const TYPED_WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

/// It spells a long number as the file did, wherever that has moved to. A chat's id would lose digits as a double.
#[derive(Clone, Copy)]
pub struct Renderer<'a> {
    pub long_numbers: &'a HashMap<u64, String>,
}

impl Renderer<'_> {
    /// `key: value` in block style, as whole lines.
    pub fn entry(self, key: &str, value: &Json, indent: usize) -> String {
        let (head, lines) = self.block(value, indent + 2);
        format!("{:indent$}{}:{head}\n{lines}", "", string(key))
    }

    /// `- value`, as whole lines.
    pub fn item(self, value: &Json, indent: usize) -> String {
        match self.block(value, indent + 2) {
            (head, lines) if lines.is_empty() => format!("{:indent$}-{head}\n", ""),
            (_, lines) => format!("{:indent$}- {}", "", &lines[indent + 2..]),
        }
    }

    /// What follows a key's colon on its own line, and the lines below it.
    pub fn block(self, value: &Json, indent: usize) -> (String, String) {
        let lines = match value {
            Json::Object(members) => members.iter().map(|(key, member)| self.entry(key, member, indent)).collect(),
            Json::Array(items) => items.iter().map(|item| self.item(item, indent)).collect(),
            _ => String::new(),
        };
        (if lines.is_empty() { format!(" {}", self.flow(value)) } else { String::new() }, lines)
    }

    pub fn flow(self, value: &Json) -> String {
        match value {
            Json::String(text) => string(text),
            Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(|item| self.flow(item))).join(", ")),
            Json::Object(members) => {
                format!("{{{}}}", Vec::from_iter(members.iter().map(|member| self.flow_entry(member))).join(", "))
            }
            other => match other.as_f64().and_then(|number| self.long_numbers.get(&number.to_bits())) {
                Some(typed) => typed.clone(),
                None => other.to_string(),
            },
        }
    }

    pub fn flow_entry(self, (key, value): (&String, &Json)) -> String {
        format!("{}: {}", string(key), self.flow(value))
    }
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
