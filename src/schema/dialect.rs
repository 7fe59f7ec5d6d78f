//! An ECMAScript pattern in the spelling of Rust's engines, whose classes are Unicode's and whose escapes are stricter.

const SPACES: &str = r"\t-\r \u{a0}\u{1680}\u{2000}-\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{feff}";
/// Spelt out, because the validator library takes no class within a class.
const NOT_DIGITS: &str = r"\u{0}-/:-\u{10ffff}";
const NOT_WORD: &str = r"\u{0}-/:-@\u{5b}-\u{5e}`\u{7b}-\u{10ffff}";
const NOT_SPACES: &str = concat!(
    r"\u{0}-\u{8}\u{e}-\u{1f}!-\u{9f}\u{a1}-\u{167f}\u{1681}-\u{1fff}\u{200b}-\u{2027}\u{202a}-\u{202e}",
    r"\u{2030}-\u{205e}\u{2060}-\u{2fff}\u{3001}-\u{fefe}\u{ff00}-\u{10ffff}",
);
const ANYTHING: &str = r"[\u{0}-\u{10ffff}]";
const NOTHING: &str = r"[^\u{0}-\u{10ffff}]";
const NOT_A_LINE_END: &str = r"[^\n\r\u{2028}\u{2029}]";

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
        previous = &rest[..taken];
        rest = &rest[taken..];
    }
    translated
}

/// The length of the escape that `text` begins with, and its translation.
fn escape(text: &str, in_class: bool, engine: Engine) -> (usize, String) {
    let Some(letter) = text[1..].chars().next() else { return (1, text.into()) };
    let after = &text[1 + letter.len_utf8()..];
    let class = |ranges: &str| (2, if in_class { ranges.into() } else { format!("[{ranges}]") });
    let code = |code: u32| format!(r"\u{{{code:x}}}");
    match letter {
        'd' => class("0-9"),
        'D' => class(NOT_DIGITS),
        'w' => class("0-9A-Z_a-z"),
        'W' => class(NOT_WORD),
        's' => class(SPACES),
        'S' => class(NOT_SPACES),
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
