//! Lengths, order and shapes of text, as JavaScript and the protocol see them.

use std::{borrow::Cow, cmp::Ordering, ops::Deref};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

pub fn utf16_len(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// At most `limit` characters, of which the last is an ellipsis if any were left out.
pub fn cut(text: &str, limit: usize) -> Cow<'_, str> {
    let mut tail = text.char_indices().skip(limit.saturating_sub(1));
    match (tail.next(), tail.next()) {
        (Some((end, _)), Some(_)) => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}

/// The order of JavaScript's `sort()`.
pub fn by_code_unit(left: &str, right: &str) -> Ordering {
    left.encode_utf16().cmp(right.encode_utf16())
}

/// Whether `name` has 1 to `longest` characters, each an ASCII letter, a digit or one of `others`.
pub fn is_name(name: &str, others: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

/// Like [`is_name`], in lower case and starting with a letter.
pub fn is_lower_name(name: &str, others: &str, longest: usize) -> bool {
    is_name(name, others, longest)
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.contains(|c: char| c.is_ascii_uppercase())
}

/// Two lower-case digits for each byte.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A file's text without the byte order mark that some editors put first.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// A parameter of `MIN` to `MAX` UTF-16 units.
#[derive(Clone)]
pub struct Text<const MIN: usize, const MAX: usize>(pub String);

impl<const MIN: usize, const MAX: usize> Deref for Text<MIN, MAX> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de, const MIN: usize, const MAX: usize> Deserialize<'de> for Text<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        match utf16_len(&text) {
            length if (MIN..=MAX).contains(&length) => Ok(Self(text)),
            length => Err(de::Error::custom(format_args!("expected {MIN} to {MAX} characters, not {length}"))),
        }
    }
}

impl<const MIN: usize, const MAX: usize> JsonSchema for Text<MIN, MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Text{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "minLength": MIN, "maxLength": MAX })
    }
}
