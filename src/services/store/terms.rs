//! From text to the terms of the index. SQLite's own tokenisers do not find a Chinese word of one or two characters.
//!
//! A term is a word in lower case. In a script that is written without spaces, it is each character and each pair of
//! neighbours. It begins with the number of its store, so that no search reads the entries of another.

use std::ops::Range;

use icu_normalizer::ComposingNormalizerBorrowed;
use indexmap::IndexSet;

use crate::{
    engine::{JsResult, Realm, Throw},
    json::{self, Cursor, Escapes},
};

/// Only so much of a word counts.
const MAX_WORD_BYTES: usize = 128;
/// Only so many different terms of a query count.
const MAX_QUERY_TERMS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Index,
    /// A character stands for itself only if it has no neighbour, or 上海 would find 上午.
    Query,
}

/// The terms of every string in a JSON text, with spaces between them.
pub fn of_value(store: i64, value: &str) -> JsResult<String> {
    let mut indexer = Indexer { value, prefix: prefix(store), terms: String::new() };
    json::scan(value, &mut indexer).map_err(Throw::error)?;
    Ok(indexer.terms)
}

/// An FTS5 expression for any term of `query`; empty if it has none. No term holds a quote, so none is syntax.
pub fn of_query(store: i64, query: &str) -> JsResult<String> {
    let prefix = prefix(store);
    let mut terms = IndexSet::new();
    split(query, Purpose::Query, |term| {
        if terms.len() < MAX_QUERY_TERMS {
            terms.insert(format!("\"{prefix}{term}\""));
        }
    });
    Realm::check_running()?;
    Ok(Vec::from_iter(terms).join(" OR "))
}

fn prefix(store: i64) -> String {
    format!("{store}x")
}

struct Indexer<'a> {
    value: &'a str,
    prefix: String,
    terms: String,
}

impl json::Strings for Indexer<'_> {
    fn key(&mut self, _: Range<usize>, _: Escapes) {}

    fn value(&mut self, span: Range<usize>, _: Escapes) {
        let text = Cursor::new(self.value, span.start).string();
        split(&text, Purpose::Index, |term| self.terms.extend([&self.prefix, term, " "]));
    }
}

fn split(text: &str, purpose: Purpose, mut emit: impl FnMut(&str)) {
    let text = fold(text);
    let mut rest = text.as_str();
    while let Some((start, first)) = rest.char_indices().find(|(_, character)| character.is_alphanumeric()) {
        rest = &rest[start..];
        let ends_run = |character: char| !character.is_alphanumeric() || is_unspaced(character) != is_unspaced(first);
        let (run, after) = rest.split_at(rest.find(ends_run).unwrap_or(rest.len()));
        rest = after;
        if !is_unspaced(first) {
            emit(&run[..run.floor_char_boundary(MAX_WORD_BYTES)]);
            continue;
        }
        let mut previous = None;
        for (at, character) in run.char_indices() {
            let end = at + character.len_utf8();
            if purpose == Purpose::Index || run.len() == character.len_utf8() {
                emit(&run[at..end]);
            }
            if let Some(previous) = previous.replace(at) {
                emit(&run[previous..end]);
            }
        }
    }
}

/// One spelling for every case, for full-width letters, and for accents that are typed apart.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let composed = ComposingNormalizerBorrowed::new_nfkc().normalize(text);
    // By way of upper case, which is where ß meets ss and ς meets σ.
    composed.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// Korean has spaces, but joins its particles to the word.
fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{e00}'..='\u{eff}' // Thai and Lao
        | '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30ff}' // ideographic marks and kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
    )
}
