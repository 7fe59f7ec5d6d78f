//! JSON that stays text until somebody reads it.
//!
//! A frame is validated once by [`Document::parse`]. After that a [`Raw`] names any value inside it without a copy,
//! and can be walked, deserialised or handed to a plugin. Unlike `serde_json`, all of this takes lone surrogates
//! (as U+FFFD) and numbers as JavaScript does.

pub mod block;
mod cursor;
mod de;
mod escape;
mod raw;
mod scan;
#[cfg(test)]
pub mod tests;
mod widen;

pub use cursor::{Cursor, Kind};
pub use de::ShapeError;
pub use raw::{Document, Raw, items, tree};
pub use scan::{Escapes, Outline, Strings, SyntaxError, scan};
pub use serde_json::{Value as Json, value::RawValue};

/// The members of a JSON object, in order.
pub type Members = serde_json::Map<String, Json>;

/// How deep a frame may nest, its envelope included.
pub const MAX_DEPTH: usize = 256;

/// The largest whole number that a double, and so JavaScript and the app, holds exactly.
pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A double as JSON. Whole numbers become integers, so that `1.0` equals, validates and prints as `1`.
pub fn number(value: f64) -> Json {
    if value.fract() == 0.0 && value.abs() <= MAX_SAFE_INTEGER as f64 { (value as i64).into() } else { value.into() }
}

/// The length of `value` on the wire.
pub fn encoded_len(value: &(impl serde::Serialize + ?Sized)) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// One of the host's own types as JSON.
pub fn to_json(value: impl serde::Serialize) -> Json {
    serde_json::to_value(value).expect("the host's types have string keys")
}

/// One of the host's own types as text, to be a part of a reply.
pub fn to_raw(value: &impl serde::Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("the host's types have string keys")
}

/// A string as itself, and any other value as indented JSON.
pub fn as_text(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        other => format!("{other:#}"),
    }
}

/// What a path of keys leads to.
pub fn at<'a>(value: &'a Json, path: &[String]) -> Option<&'a Json> {
    path.iter().try_fold(value, Json::get)
}

/// Puts `value` where a path of keys leads, making objects on the way. `None` removes what is there.
pub fn set_at(root: &mut Json, path: &[String], value: Option<Json>) {
    match (value, path.split_last()) {
        (Some(value), _) => {
            *path.iter().fold(root, |parent, key| {
                if !parent.is_object() {
                    *parent = Members::new().into();
                }
                &mut parent[key]
            }) = value;
        }
        (None, Some((key, parents))) => {
            let parent = parents.iter().try_fold(root, |parent, key| parent.get_mut(key));
            parent.and_then(Json::as_object_mut).map(|parent| parent.shift_remove(key));
        }
        (None, None) => *root = Members::new().into(),
    }
}

/// Visits each string that is a value, at any depth.
pub fn each_string(value: &mut Json, visit: &mut impl FnMut(&mut String)) {
    match value {
        Json::String(text) => visit(text),
        Json::Array(items) => items.iter_mut().for_each(|item| each_string(item, visit)),
        Json::Object(members) => members.values_mut().for_each(|member| each_string(member, visit)),
        _ => {}
    }
}

/// How many arrays and objects lie within one another.
pub fn depth(value: &Json) -> usize {
    match value {
        Json::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Json::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
