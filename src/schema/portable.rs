//! A tool's schema as the model is shown it. A provider refuses a whole request for one schema that it dislikes, so this
//! keeps to what all of them take. It may allow more than the author's own, which is the one enforced.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use super::walk::{change_all, descendants, resolve, subschemas};
use crate::json::{Json, Members};

/// What providers refuse at the root, and how it is put in words.
const NOT_AT_ROOT: [(&str, &str); 5] = [
    ("allOf", "must also fit all of"),
    ("anyOf", "must fit at least one of"),
    ("oneOf", "must fit exactly one of"),
    ("enum", "must be one of"),
    ("not", "must not fit"),
];

pub struct Portable {
    pub schema: Json,
    /// Sentences for the tool's description, with what the root no longer says.
    pub notes: Vec<String>,
}

/// What the alternatives and parts of a root declare.
#[derive(Default)]
struct Hoisted<'a> {
    /// Each name with its different schemas.
    properties: IndexMap<&'a String, IndexSet<&'a Json>>,
    required: IndexSet<&'a Json>,
    visited: HashSet<*const Members>,
}

pub fn portable(source: &Json) -> Portable {
    let mut notes = Vec::new();
    let mut schema = Json::from(flat_root(source, &mut notes));
    let mut has_old_tuple = false;
    change_all(&mut schema, &mut |keywords| {
        has_old_tuple |= respell_tuple(keywords);
        give_enum_a_type(keywords);
        give_array_items(keywords);
        declare_required(keywords);
    });
    if has_old_tuple && let Some(keywords) = schema.as_object_mut() {
        keywords.shift_remove("$schema");
    }
    drop_dangling_references(&mut schema);
    Portable { schema, notes }
}

fn flat_root(source: &Json, notes: &mut Vec<String>) -> Members {
    let mut root = source.as_object().cloned().unwrap_or_default();
    let mut hoisted = Hoisted::default();
    hoisted.add(source, source, true, 0);
    for (keyword, wording) in NOT_AT_ROOT {
        if let Some(rule) = root.shift_remove(keyword) {
            notes.push(format!("The arguments {wording}: {rule}"));
        }
    }
    if let Some(reference) = root.shift_remove("$ref") {
        notes.push(format!("The arguments must fit the schema at {reference}."));
    }
    if root.get("type").is_none_or(|kind| kind != "object") {
        root.insert("type".into(), "object".into());
    }
    let properties = hoisted.properties.into_iter().map(|(name, schemas)| match source["properties"].get(name) {
        Some(own) => (name, own.clone()),
        None => (name, any_of(&Vec::from_iter(schemas))),
    });
    root.insert("properties".into(), properties.collect());
    if !hoisted.required.is_empty() {
        root.insert("required".into(), hoisted.required.into_iter().cloned().collect());
    }
    root
}

impl<'a> Hoisted<'a> {
    fn add(&mut self, root: &'a Json, schema: &'a Json, is_certain: bool, depth: usize) {
        let Some(keywords) = schema.as_object() else { return };
        if depth > super::MAX_DEPTH || !self.visited.insert(keywords) {
            return;
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            self.properties.entry(name).or_default().insert(property);
        }
        if is_certain {
            self.required.extend(subschemas(keywords, "required").filter(|name| name.is_string()));
        }
        let referred = pointer(schema).and_then(|reference| resolve(root, reference));
        for part in referred.into_iter().chain(subschemas(keywords, "allOf")) {
            self.add(root, part, is_certain, depth + 1);
        }
        for alternative in subschemas(keywords, "anyOf").chain(subschemas(keywords, "oneOf")) {
            self.add(root, alternative, false, depth + 1);
        }
    }
}

/// The tag of a union, a `const` in each alternative, becomes one `enum`.
fn any_of(schemas: &[&Json]) -> Json {
    if let [only] = schemas {
        return (*only).clone();
    }
    match schemas.iter().map(|schema| schema.get("const")).collect::<Option<Vec<_>>>() {
        Some(tags) => json!({ "enum": tags }),
        None => json!({ "anyOf": schemas }),
    }
}

/// Draft-07's list under `items`, in the words of 2020-12. Gives whether there was one.
fn respell_tuple(keywords: &mut Members) -> bool {
    if !keywords.get("items").is_some_and(Json::is_array) {
        return false;
    }
    let rest = keywords.shift_remove("additionalItems").unwrap_or_else(|| json!({}));
    let tuple = keywords.insert("items".into(), rest);
    keywords.insert("prefixItems".into(), tuple.unwrap_or_default());
    true
}

fn give_enum_a_type(keywords: &mut Members) {
    let Some(Json::Array(values)) = keywords.get("enum") else { return };
    type Test = fn(&Json) -> bool;
    let tests: [(&str, Test); 7] = [
        ("string", Json::is_string),
        ("integer", Json::is_i64),
        ("number", Json::is_number),
        ("boolean", Json::is_boolean),
        ("null", Json::is_null),
        ("array", Json::is_array),
        ("object", Json::is_object),
    ];
    if let Some((name, _)) = tests.into_iter().find(|(_, test)| values.iter().all(test)) {
        keywords.entry("type").or_insert(name.into());
    }
}

fn give_array_items(keywords: &mut Members) {
    if subschemas(keywords, "type").any(|name| name == "array")
        && keywords.get("items").is_none_or(|items| items == true)
    {
        keywords.insert("items".into(), json!({}));
    }
}

fn declare_required(keywords: &mut Members) {
    let required = Vec::from_iter(subschemas(keywords, "required").filter_map(Json::as_str).map(String::from));
    if required.is_empty() {
        return;
    }
    if let Json::Object(properties) = keywords.entry("properties").or_insert(json!({})) {
        for name in required {
            properties.entry(name).or_insert(json!({}));
        }
    }
}

/// A reference into a part that has been moved would make the whole schema invalid.
fn drop_dangling_references(schema: &mut Json) {
    let references = HashSet::<&str>::from_iter(descendants(schema).into_iter().filter_map(pointer));
    let dangling = HashSet::<String>::from_iter(
        references.into_iter().filter(|reference| resolve(schema, reference).is_none()).map(String::from),
    );
    change_all(schema, &mut |keywords| {
        if keywords.get("$ref").and_then(Json::as_str).is_some_and(|reference| dangling.contains(reference)) {
            keywords.shift_remove("$ref");
        }
    });
}

/// Its `$ref`, if that is a path. Finding an anchor means a search, and a listener's schema may be of any size.
fn pointer(schema: &Json) -> Option<&str> {
    schema["$ref"].as_str().filter(|reference| reference.contains("#/"))
}
