//! Takes the credentials out of a value and leaves the rest, for a client that can use a result with gaps.

use std::borrow::Cow;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{REDACTED, host_hits, redact_shapes, refuses_key, secrets};
use crate::json::{Json, each_string};

/// A shorter string is found in any text by chance.
const SHORTEST_SOUGHT: usize = 4;

/// Blanks a whole reply. Its names and keys keep a stored credential that they have by chance.
pub fn reply(reply: &mut Json) {
    secrets::hide_in_reply(reply);
    shapes(reply);
}

/// Blanks a value that a plugin has made, and gives the credentials that it held.
pub fn payload(value: &mut Json) -> Vec<String> {
    let mut taken = under_keys(value);
    each_string(value, &mut |text| {
        secrets::hide_in_place(text);
        taken.extend(host_hits(text).map(|found| found.as_str().to_owned()));
    });
    shapes(value);
    taken
}

/// Blanks the parts of strings and keys that look like a credential.
fn shapes(value: &mut Json) {
    match value {
        Json::String(text) => {
            if let Cow::Owned(blanked) = redact_shapes(text) {
                *text = blanked;
            }
        }
        Json::Array(items) => items.iter_mut().for_each(shapes),
        Json::Object(members) => {
            members.values_mut().for_each(shapes);
            if members.keys().any(|key| redact_shapes(key) != *key) {
                let entries = std::mem::take(members).into_iter();
                *members = entries.map(|(key, member)| (redact_shapes(&key).into_owned(), member)).collect();
            }
        }
        _ => {}
    }
}

/// Blanks each string that lies under a credential's key, and gives what they were.
fn under_keys(value: &mut Json) -> Vec<String> {
    fn search(value: &mut Json, taken: &mut Vec<String>) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(|item| search(item, taken)),
            Json::Object(members) => {
                for (key, member) in members {
                    if refuses_key(key) {
                        each_string(member, &mut |text| taken.push(std::mem::replace(text, REDACTED.into())));
                    } else {
                        search(member, taken);
                    }
                }
            }
            _ => {}
        }
    }
    let mut taken = Vec::new();
    search(value, &mut taken);
    taken
}

/// Blanks what [`payload`] took in the text that was made from it, where it stands as it is or as JSON.
pub fn copies(taken: &[String], made: &mut [Json]) {
    let sought = taken.iter().filter(|secret| secret.len() >= SHORTEST_SOUGHT).flat_map(|secret| {
        let quoted = Json::from(secret.as_str()).to_string();
        [secret.clone(), quoted[1..quoted.len() - 1].to_owned()]
    });
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(sought);
    let blanks = vec![REDACTED; 2 * taken.len()];
    let mut blank = |text: &mut String| {
        *text = match &finder {
            Ok(finder) => finder.replace_all(text, &blanks[..finder.patterns_len()]),
            Err(_) => REDACTED.into(),
        }
    };
    made.iter_mut().for_each(|value| each_string(value, &mut blank));
}
