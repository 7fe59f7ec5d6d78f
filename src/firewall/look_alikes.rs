//! Innocent text that the app would take for a credential, such as `risk-assessment-2026.md`.
//!
//! On its way into a conversation a look-alike takes the place of the hyphen or space, so that the app can send it
//! back. When the model passes such text to a tool, the real character returns.

use super::{NO_BREAK_SPACE, app_hits, find_prefix, host_hits, is_plain_words, redact, refuses_text, secrets};
use crate::json::{self, Json, RawValue};

const NO_BREAK_HYPHEN: char = '\u{2011}';

/// Makes a diagnostic safe to enter a conversation, whatever it holds.
pub fn defuse(text: &str) -> String {
    let mut text = redact(text).into_owned();
    disguise(&mut text);
    text
}

/// A stored credential is blanked first, since it could not be told once it had a look-alike in it. Text that holds
/// any other real credential is left as it is, for the host's rule to stop.
pub fn disguise(text: &mut String) {
    if app_hits(text).next().is_none() {
        return;
    }
    secrets::hide_in_place(text);
    let separators = Vec::from_iter(app_hits(text));
    if separators.is_empty() || host_hits(text).any(|hit| !is_plain_words(hit.as_str(), ' ')) {
        return;
    }
    let swap = |(at, character)| match separators.binary_search(&at) {
        Ok(_) if character == '-' => NO_BREAK_HYPHEN,
        Ok(_) => NO_BREAK_SPACE,
        Err(_) => character,
    };
    *text = text.char_indices().map(swap).collect();
}

/// Keys too, since the app writes a value into the conversation as text.
pub fn disguise_all(value: &mut Json) {
    change_texts(value, disguise);
}

/// The same for a text that the host has written, and which therefore spells no letter as an escape.
pub fn disguise_all_in(text: &mut Box<RawValue>) {
    if find_prefix(text.get(), 0).is_some() {
        let mut value = json::tree(text.get());
        disguise_all(&mut value);
        *text = json::to_raw(&value);
    }
}

pub fn restore_all(value: &mut Json) {
    change_texts(value, restore);
}

/// A quick look at a JSON text. If it gives `false`, there is nothing to restore.
pub fn may_be_disguised(json: &str) -> bool {
    let spellings = ["\u{2011}", "\u{a0}", r"\u2011", r"\u00a0", r"\u00A0"];
    let mut first_bytes = memchr::memchr3_iter(0xe2, 0xc2, b'\\', json.as_bytes());
    first_bytes.any(|at| spellings.iter().any(|spelling| json.as_bytes()[at..].starts_with(spelling.as_bytes())))
}

/// Undoes [`disguise`]. A look-alike stays where that would not have put it, and where the host's rule would match.
fn restore(text: &mut String) {
    if !text.contains([NO_BREAK_HYPHEN, NO_BREAK_SPACE]) {
        return;
    }
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        let is_after = |word: &str| {
            let start = plain.len().saturating_sub(word.len());
            plain.as_bytes()[start..].eq_ignore_ascii_case(word.as_bytes())
        };
        plain.push(match character {
            NO_BREAK_HYPHEN if plain.ends_with("sk") => '-',
            NO_BREAK_SPACE if is_after("bearer") => ' ',
            other => other,
        });
    }
    let refused = Vec::from_iter(host_hits(&plain).map(|hit| hit.range()));
    let is_refused =
        |at: &usize| refused.get(refused.partition_point(|hit| hit.end <= *at)).is_some_and(|hit| hit.contains(at));
    let separators = Vec::from_iter(app_hits(&plain).filter(|at| !is_refused(at)));
    let choose = |((at, real), given)| if separators.binary_search(&at).is_ok() { real } else { given };
    let restored = String::from_iter(plain.char_indices().zip(text.chars()).map(choose));
    if !refuses_text(&restored) {
        *text = restored;
    }
}

fn change_texts(value: &mut Json, change: fn(&mut String)) {
    match value {
        Json::String(text) => change(text),
        Json::Array(items) => items.iter_mut().for_each(|item| change_texts(item, change)),
        Json::Object(members) => {
            members.values_mut().for_each(|member| change_texts(member, change));
            if !members.keys().any(|key| !key.is_ascii() || app_hits(key).next().is_some()) {
                return;
            }
            let given = std::mem::take(members);
            let keys = Vec::from_iter(given.keys().map(|key| {
                let mut changed = key.clone();
                change(&mut changed);
                // Two members must not become one.
                if given.contains_key(&changed) { key.clone() } else { changed }
            }));
            members.extend(keys.into_iter().zip(given.into_values()));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{firewall::Rules, json::tests::seeded};

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn innocent_text_passes_both_rules_and_comes_back_whole(given in "(sk-|[bB]earer |aaaaaa|[ .é-]|x){0,9}") {
            let mut text = given.clone();
            disguise(&mut text);
            if refuses_text(&given) {
                prop_assert_eq!(text, given);
            } else {
                prop_assert_eq!(Rules { app: true }.check_text(&text), Ok(()));
                restore(&mut text);
                prop_assert_eq!(text, given);
            }
        }
    }
}
