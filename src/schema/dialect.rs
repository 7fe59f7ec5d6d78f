//! An ECMAScript pattern in the spelling of Rust's engines, whose classes are Unicode's and whose escapes are stricter.

const SPACES: &str = r"\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";
const ANYTHING: &str = r"[\x{0}-\x{10ffff}]";
const NOTHING: &str = r"[^\x{0}-\x{10ffff}]";
const NOT_A_LINE_END: &str = r"[^\n\r\x{2028}\x{2029}]";

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Linear,
    Backtracking,
}

pub fn translate(pattern: &str, engine: Engine) -> String {
    let mut translated = String::new();
    let mut rest = pattern;
    let mut in_class = false;
    let mut previous = "";
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let (taken, replacement) = match first {
            '\\' => escape(rest, in_class, engine),
            '[' | '&' | '~' if in_class => (1, format!(r"\{first}")),
            '-' if in_class && (previous == "-" || is_class_escape(previous) || is_class_escape(after)) => {
                (1, r"\-".into())
            }
            '[' if after.starts_with("^]") => (3, ANYTHING.into()),
            '[' if after.starts_with(']') => (2, NOTHING.into()),
            '[' | ']' => {
                in_class = first == '[';
                (1, first.into())
            }
            '.' if !in_class && !pattern.contains("(?s") => (1, NOT_A_LINE_END.into()),
            '{' if !in_class && !begins_count(after) => (1, r"\{".into()),
            _ => (first.len_utf8(), first.into()),
        };
        translated += &replacement;
        (previous, rest) = rest.split_at(taken);
    }
    translated
}

/// The length of the escape that `text` begins with, and its translation.
fn escape(text: &str, in_class: bool, engine: Engine) -> (usize, String) {
    let Some(letter) = text[1..].chars().next() else { return (1, text.into()) };
    let after = &text[1 + letter.len_utf8()..];
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    let code = |code: u32| format!(r"\x{{{code:x}}}");
    match letter {
        'd' | 'D' => (2, format!("[{negation}0-9]")),
        'w' | 'W' => (2, format!("[{negation}0-9A-Z_a-z]")),
        's' | 'S' => (2, format!("[{negation}{SPACES}]")),
        'b' if in_class => (2, code(8)),
        'b' | 'B' if engine == Engine::Linear => (2, format!(r"(?-u:\{letter})")),
        '0' => (2, code(0)),
        'c' if after.starts_with(|next: char| next.is_ascii_alphabetic()) => {
            (3, code(u32::from(after.as_bytes()[0] % 32)))
        }
        'p' | 'P' | 'u' | 'x' if after.starts_with('{') => {
            let length = text.find('}').map_or(text.len(), |brace| brace + 1);
            (length, text[..length].into())
        }
        'u' => match (unit(text), text.get(6..).and_then(unit)) {
            (Some(high @ 0xd800..0xdc00), Some(low @ 0xdc00..0xe000)) => {
                (12, code(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00)))
            }
            (Some(unit), _) => (6, code(unit)),
            (None, _) => (2, "u".into()),
        },
        '1'..='9' | 'b' | 'B' | 'f' | 'k' | 'n' | 'p' | 'P' | 'r' | 't' | 'v' | 'x' | 'A' | 'z' => {
            (2, text[..2].into())
        }
        other => (1 + other.len_utf8(), code(other.into())),
    }
}

/// The value of a `\uXXXX` at the start of `text`.
fn unit(text: &str) -> Option<u32> {
    u32::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok()
}

fn is_class_escape(text: &str) -> bool {
    [r"\d", r"\D", r"\w", r"\W", r"\s", r"\S", r"\p", r"\P"].iter().any(|class| text.starts_with(class))
}

/// Whether the brace before `text` opens a count such as `{2,5}`. Any other is a plain character.
fn begins_count(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && text.trim_start_matches(|next: char| next.is_ascii_digit() || next == ',').starts_with('}')
}
