//! What the targets in `fuzz/` assert. It is here so that `cargo test` keeps it compiling, and runs it on the seeds.

use serde::de::IgnoredAny;

use crate::{
    firewall,
    json::{Document, Json, MAX_DEPTH},
};

/// The scanner takes what `serde_json` takes, reads the same values, and misses no credential.
pub fn scanner(text: &str) {
    let scanned = Document::parse(text.to_owned(), firewall::scan);
    assert_eq!(scanned.is_ok(), serde_json::from_str::<IgnoredAny>(text).is_ok());
    let Some((raw, hits)) = scanned.ok().filter(|(raw, _)| raw.document_depth() <= MAX_DEPTH) else { return };
    let ours = raw.to_json();
    // It refuses lone surrogates, deep nesting and numbers beyond a double's range, which the protocol takes.
    if let Ok(theirs) = serde_json::from_str::<Json>(text) {
        assert!(is_same(&ours, &theirs), "{ours} is not {theirs}");
    }
    if has_credential(&ours) {
        assert!(firewall::locate(&raw, "params", &hits).is_some());
    }
}

/// As JavaScript sees it, where every number is a double.
fn is_same(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Number(left), Json::Number(right)) => left.as_f64() == right.as_f64(),
        (Json::Array(left), Json::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_same(left, right))
        }
        (Json::Object(left), Json::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| is_same(left, right)))
        }
        _ => left == right,
    }
}

fn has_credential(value: &Json) -> bool {
    match value {
        Json::String(text) => firewall::refuses_text(text),
        Json::Array(items) => items.iter().any(has_credential),
        Json::Object(members) => {
            members.iter().any(|(key, member)| firewall::refuses_key(key) || has_credential(member))
        }
        _ => false,
    }
}

#[test]
fn the_seeds_pass() {
    for seed in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/seeds")).unwrap() {
        scanner(&std::fs::read_to_string(seed.unwrap().path()).unwrap());
    }
}
