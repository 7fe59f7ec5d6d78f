//! The bytes of the files and bodies that a scenario describes.

use std::io::Write;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Map, Value};

use crate::support::{self, Matcher};

/// Text, `{$base64}`, `{$gzip}` or `{$zip}`, and anything else as JSON.
pub fn bytes(given: &Value) -> Vec<u8> {
    let given = Matcher::expand(given);
    if let Some(text) = given.as_str() {
        text.into()
    } else if let Some(encoded) = given["$base64"].as_str() {
        BASE64_STANDARD.decode(String::from_iter(encoded.split_whitespace())).unwrap()
    } else if let Some(inner) = given.get("$gzip") {
        gzip(&bytes(inner))
    } else if let Some(files) = given["$zip"].as_object() {
        support::zip(files.iter().map(|(name, given)| (name, bytes(given))))
    } else {
        given.to_string().into()
    }
}

pub fn text(given: &Value) -> String {
    String::from_utf8(bytes(given)).unwrap()
}

/// An npm package.
pub fn tarball(files: &Map<String, Value>) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, given) in files {
        let data = bytes(given);
        let mut header = tar::Header::new_gnu();
        header.set_size(data.len() as u64);
        header.set_mode(0o644);
        // `set_path` would refuse the `..` of a scenario about a bad archive.
        let path = format!("package/{name}");
        match header.as_old_mut().name.get_mut(..path.len()) {
            Some(field) => {
                field.copy_from_slice(path.as_bytes());
                header.set_cksum();
                archive.append(&header, &data[..]).unwrap();
            }
            None => archive.append_data(&mut header, path, &data[..]).unwrap(),
        }
    }
    gzip(&archive.into_inner().unwrap())
}

/// `value` with `text` for `name` in each of its strings.
pub fn substitute(value: &Value, name: &str, text: &str) -> Value {
    match value {
        Value::String(given) => given.replace(name, text).into(),
        Value::Array(items) => items.iter().map(|item| substitute(item, name, text)).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key, substitute(member, name, text))).collect(),
        other => other.clone(),
    }
}

fn gzip(data: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}
