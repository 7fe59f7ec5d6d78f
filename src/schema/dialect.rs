//! The spellings that JavaScript takes as plain characters in a pattern, and that the validator's engine would not.

use crate::json::Json;

pub fn translate_all(schema: &mut Json) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(translate_all),
        Json::Object(members) => members.iter_mut().for_each(|(key, member)| match (key.as_str(), member) {
            ("pattern", Json::String(pattern)) => *pattern = translate(pattern),
            ("const" | "enum", _) => {}
            (_, member) => translate_all(member),
        }),
        _ => {}
    }
}

pub fn translate(pattern: &str) -> String {
    let mut translated = String::new();
    let mut rest = pattern;
    let mut in_class = false;
    while let Some(first) = rest.chars().next() {
        let (taken, replacement) = match first {
            '\\' => (escape_length(rest), None),
            '[' if in_class => (1, Some(r"\[")),
            '[' if rest.starts_with("[^]") => (3, Some("(?s:.)")),
            '&' if in_class => (1, Some(r"\&")),
            '~' if in_class => (1, Some(r"\~")),
            '-' if in_class && [r"\w", r"\d", r"\s"].iter().any(|class| translated.ends_with(class)) => {
                (1, Some(r"\-"))
            }
            '{' if !in_class && !rest[1..].starts_with(|next: char| next.is_ascii_digit()) => (1, Some(r"\{")),
            '[' | ']' => {
                in_class = first == '[';
                (1, None)
            }
            _ => (first.len_utf8(), None),
        };
        translated += replacement.unwrap_or(&rest[..taken]);
        rest = &rest[taken..];
    }
    translated
}

/// With its braces, as in `\p{L}`.
fn escape_length(escape: &str) -> usize {
    let is_braced = [r"\p{", r"\P{", r"\u{"].iter().any(|start| escape.starts_with(start));
    let end = escape.find('}').filter(|_| is_braced).map(|brace| brace + 1);
    end.unwrap_or_else(|| escape.chars().take(2).map(char::len_utf8).sum())
}
