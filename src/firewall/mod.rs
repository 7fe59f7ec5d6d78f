//! The credential rules: what may not cross the wire, and how it is blanked out of diagnostics.
//!
//! There are two. The host's rule guards every frame. The app applies a stricter one to whatever it sends, and since
//! the host's output comes back in `context/sync`, text that only the app's rule stops would wedge a conversation.

pub mod blank;
mod hints;
mod look_alikes;
pub mod secrets;

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use hints::find_prefix;
pub use look_alikes::{defuse, disguise, disguise_all, disguise_all_in, may_be_disguised, restore_all};
use regex::{Captures, Regex};

use crate::{
    base::config::Config,
    json::{self, Cursor, Escapes, Json, Outline, Raw, SyntaxError},
};

const KEY_FRAGMENTS: [&str; 7] =
    ["apikey", "authorization", "accesstoken", "refreshtoken", "secretkey", "clientsecret", "password"];

const REDACTED: &str = "<redacted>";

const NO_BREAK_SPACE: char = '\u{a0}';

/// JavaScript's `\b` and `\s`, spelt out. Compiled only once a text holds `sk-` or `bearer`.
static HOST_RULE: LazyLock<Regex> = LazyLock::new(|| {
    let space = r"[\t-\r \u{a0}\u{1680}\u{2000}-\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{feff}]";
    let pattern = format!(r"(?-u:\b)(?:sk-[A-Za-z0-9_-]{{12,}}|(?i-u:bearer){space}+[A-Za-z0-9._~-]{{12,}})(?-u:\b)");
    Regex::new(&pattern).expect("a fixed pattern")
});

/// Validates a JSON text and finds the offsets of the keys and strings that the host's rule stops.
pub fn scan(text: &str) -> Result<(Outline, Vec<usize>), SyntaxError> {
    let mut guard = Guard { text, next_prefix: find_prefix(text, 0), last_judged: "", hits: Vec::new() };
    Ok((json::scan(text, &mut guard)?, guard.hits))
}

/// The path of the first of `hits` that lies within `value`, safe to repeat.
pub fn locate(value: &Raw, name: &str, hits: &[usize]) -> Option<String> {
    let hit = hits.iter().find(|&&offset| value.contains(offset))?;
    Some(redact(&value.path_to(name, *hit)).into_owned())
}

pub fn refuses_key(key: &str) -> bool {
    if !hints::may_hold_fragment(key) {
        return false;
    }
    let letters: String = key.chars().flat_map(char::to_lowercase).filter(char::is_ascii_lowercase).collect();
    KEY_FRAGMENTS.iter().any(|fragment| letters.contains(fragment))
}

pub fn refuses_text(text: &str) -> bool {
    host_hits(text).next().is_some()
}

/// Replaces the stored credentials, and then what the host's rule would stop.
pub fn redact(text: &str) -> Cow<'_, str> {
    match secrets::hide(text) {
        Cow::Borrowed(text) => redact_shapes(text),
        Cow::Owned(text) => redact_shapes(&text).into_owned().into(),
    }
}

/// Plain words stay readable, in the form that the host's rule passes.
fn redact_shapes(text: &str) -> Cow<'_, str> {
    if find_prefix(text, 0).is_none() {
        return text.into();
    }
    HOST_RULE.replace_all(text, |found: &Captures| match &found[0] {
        words if is_plain_words(words, ' ') || is_plain_words(words, NO_BREAK_SPACE) => words.replace(' ', "\u{a0}"),
        _ => REDACTED.into(),
    })
}

impl Config {
    pub fn rules(&self) -> Rules {
        Rules { app: self.serves_app() }
    }
}

/// Which rules apply to what plugins contribute.
#[derive(Clone, Copy)]
pub struct Rules {
    pub app: bool,
}

impl Rules {
    pub const HOST: Self = Self { app: false };

    /// Says why `text` may not be contributed, without repeating a real credential. A stored one is no reason, since
    /// it is blanked on the way out.
    pub fn check_text(self, text: &str) -> Result<(), String> {
        if find_prefix(text, 0).is_none() {
            return Ok(());
        }
        let text = &*secrets::hide(text);
        if refuses_text(text) {
            return Err("it holds text shaped like a credential".into());
        }
        match self.app.then(|| app_hits(text).next()).flatten() {
            Some(at) => Err(format!(
                "the app would take {:?} for a credential, as it does \"sk-\" or \"bearer \" before 12 word \
                 characters, even inside a word; reword it",
                String::from_iter(text[text.floor_char_boundary(at.saturating_sub(8))..].chars().take(24))
            )),
            None => Ok(()),
        }
    }

    pub fn check_key(self, key: &str) -> Result<(), String> {
        if refuses_key(key) {
            return Err(format!("the name {key:?} looks like a credential's, which the firewall stops; rename it"));
        }
        Ok(())
    }

    pub fn check(self, value: &Json) -> Result<(), String> {
        match value {
            Json::String(text) => self.check_text(text),
            Json::Array(items) => items.iter().try_for_each(|item| self.check(item)),
            Json::Object(members) => {
                members.iter().try_for_each(|(key, member)| self.check_key(key).and_then(|()| self.check(member)))
            }
            _ => Ok(()),
        }
    }
}

/// What the host's rule stops.
fn host_hits(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    let found = find_prefix(text, 0).into_iter().flat_map(|_| HOST_RULE.find_iter(text));
    found.filter(|found| !is_plain_words(found.as_str(), NO_BREAK_SPACE))
}

/// Whether a match of the host's rule is only the name of the scheme, with `space` between its two words.
fn is_plain_words(found: &str, space: char) -> bool {
    found.split_once(space).is_some_and(|(first, second)| {
        first.eq_ignore_ascii_case("bearer")
            && (second.eq_ignore_ascii_case("authentication") || second.eq_ignore_ascii_case("authorization"))
    })
}

/// The offset of the hyphen or space of each match of the app's rule, which needs no word boundary and takes the
/// letters of any script.
fn app_hits(text: &str) -> impl Iterator<Item = usize> {
    let prefixes = std::iter::successors(find_prefix(text, 0), |at| find_prefix(text, at + 1));
    prefixes.filter_map(|at| {
        let separator = if text[at..].starts_with("sk-") { at + 2 } else { at + 6 };
        let joined = separator == at + 2 || text[separator..].starts_with(' ');
        let word = text[separator..].chars().skip(1).take(12).filter(|&c| c.is_alphanumeric() || c == '_' || c == '-');
        (joined && word.count() == 12).then_some(separator)
    })
}

struct Guard<'a> {
    text: &'a str,
    /// Only a string that holds a prefix, or could hide one in an escape, is decoded and judged.
    next_prefix: Option<usize>,
    /// The last key that needed the whole rule and passed it. The items of a list repeat their keys.
    last_judged: &'a str,
    hits: Vec<usize>,
}

impl Guard<'_> {
    fn refuses_plain_key(&mut self, span: Range<usize>) -> bool {
        let key = &self.text[span];
        let is_refused = key != self.last_judged && refuses_key(key);
        if !is_refused {
            self.last_judged = key;
        }
        is_refused
    }
}

impl json::Strings for Guard<'_> {
    #[inline(always)]
    fn key(&mut self, span: Range<usize>, escapes: Escapes) {
        let is_refused = match escapes {
            Escapes::None => {
                hints::may_be_refused_key(&self.text.as_bytes()[span.start + 1..], span.len() - 2)
                    && self.refuses_plain_key(span.clone())
            }
            _ => refuses_key(&Cursor::new(self.text, span.start).string()),
        };
        if is_refused {
            self.hits.push(span.start);
        }
    }

    #[inline(always)]
    fn value(&mut self, span: Range<usize>, escapes: Escapes) {
        let suspect = self.next_prefix.is_some_and(|at| at < span.end);
        if suspect {
            self.next_prefix = find_prefix(self.text, span.end);
        }
        if (suspect || escapes == Escapes::Disguising) && refuses_text(&Cursor::new(self.text, span.start).string()) {
            self.hits.push(span.start);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::json::tests::{any_json, seeded};

    const NEAR_MISSES: &str = "(sk-|[bB]earer ?|aaaaaa|[ .\n\u{a0}é-]|pass|_?Word|x{60}){0,6}";

    /// The host's rule with no shortcut.
    fn refused(value: &Json) -> bool {
        let bad_key = |key: &str| {
            let letters = key.to_lowercase().replace(|c: char| !c.is_ascii_lowercase(), "");
            KEY_FRAGMENTS.iter().any(|fragment| letters.contains(fragment))
        };
        match value {
            Json::String(text) => HOST_RULE.is_match(text),
            Json::Array(items) => items.iter().any(refused),
            Json::Object(members) => members.iter().any(|(key, member)| bad_key(key) || refused(member)),
            _ => false,
        }
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn the_scan_agrees_with_the_plain_rule_however_letters_are_spelt(
            value in any_json(NEAR_MISSES),
            escaped in "[kpBbWd ]",
        ) {
            let text = value.to_string();
            let disguised = text.replace(&escaped, &format!("\\u{:04x}", escaped.as_bytes()[0]));
            for spelling in [text, disguised] {
                prop_assert_eq!(!scan(&spelling).unwrap().1.is_empty(), refused(&value), "{}", spelling);
            }
        }

        #[test]
        fn a_defused_text_passes_both_rules(text in NEAR_MISSES) {
            prop_assert_eq!(Rules { app: true }.check_text(&defuse(&text)), Ok(()));
        }
    }

    #[test]
    fn the_scan_finds_every_fragment_as_a_key_and_every_prefix_at_every_offset() {
        for key in KEY_FRAGMENTS.into_iter().chain(["API_KEY", "api\u{212a}ey", "p_a_s_s_word"]) {
            for key in
                (0..20).flat_map(|padding| [key.to_owned(), key.to_uppercase()].map(|key| "x".repeat(padding) + &key))
            {
                assert_eq!(scan(&format!(r#"{{"{key}":1}}"#)).unwrap().1, [1], "{key}");
            }
        }
        for (prefix, offset) in ["sk-", "bEAReR"].into_iter().flat_map(|prefix| (0..200).map(move |at| (prefix, at))) {
            for tail in [0, 100] {
                let text = format!("{}{prefix}{}", &"k-bunker".repeat(25)[..offset], " ".repeat(tail));
                assert_eq!(find_prefix(&text, 0), Some(offset), "{text}");
            }
        }
    }

    #[test]
    fn the_two_rules_differ_as_the_app_and_the_protocol_say() {
        let vectors = [
            ("sk-abcdefghijkl", true, true),
            ("bearer authorization", true, true),
            ("BEARER\u{a0}Authorization.", false, false),
            ("Bearer\u{a0}authentication.abc", false, true),
            ("Bearer\u{a0}\u{a0}authentication", false, true),
            ("sk-abcdefghijk", false, false),
            ("SK-abcdefghijkl", false, false),
            ("disk-usage-report", true, false),
            ("sk-abcdefghijk-", true, false),
            ("sk-一二三四五六七八九十百千", true, false),
            ("cupbearer abcdefghijkl", true, false),
            ("Bearer  abcdefghijkl", false, true),
            ("Bearer abc.def.ghi.jkl", false, true),
        ];
        for (text, app, host) in vectors {
            assert_eq!((app_hits(text).next().is_some(), refuses_text(text)), (app, host), "{text}");
        }
        assert!(refuses_key("api密key") && refuses_key("api\u{212a}ey") && !refuses_key("secret"));
    }
}
