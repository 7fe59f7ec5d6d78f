//! The schemas within a schema, and where a reference leads.

use crate::json::{Json, Members};

/// Keywords whose subschemas apply to the value itself.
pub const IN_PLACE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];
pub const ON_ITEMS: [&str; 4] = ["items", "additionalItems", "contains", "unevaluatedItems"];
pub const ON_MEMBERS: [&str; 3] = ["additionalProperties", "unevaluatedProperties", "patternProperties"];
pub const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
const ELSEWHERE: [&str; 5] = ["properties", "prefixItems", "propertyNames", "$defs", "definitions"];
/// Those of all these that map names to schemas.
const MAPS: [&str; 6] = ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

pub fn subschemas<'a>(keywords: &'a Members, keyword: &str) -> Box<dyn Iterator<Item = &'a Json> + 'a> {
    match keywords.get(keyword) {
        Some(Json::Array(list)) => Box::new(list.iter()),
        Some(Json::Object(map)) if MAPS.contains(&keyword) => Box::new(map.values()),
        single => Box::new(single.into_iter()),
    }
}

/// The schema and all the schemas within it, the root first.
pub fn descendants(root: &Json) -> Vec<&Json> {
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&schema) = found.get(next) {
        if let Some(keywords) = schema.as_object() {
            found.extend(
                keywords.keys().filter(|keyword| nests(keyword)).flat_map(|keyword| subschemas(keywords, keyword)),
            );
        }
        next += 1;
    }
    found
}

/// Calls `change` on the schema, and then on each schema within what it has made of that.
pub fn change_all(schema: &mut Json, change: &mut impl FnMut(&mut Members)) {
    let Json::Object(keywords) = schema else { return };
    change(keywords);
    for (keyword, rule) in keywords.iter_mut().filter(|(keyword, _)| nests(keyword)) {
        match rule {
            Json::Array(list) => list.iter_mut().for_each(|inner| change_all(inner, change)),
            Json::Object(map) if MAPS.contains(&keyword.as_str()) => {
                map.values_mut().for_each(|inner| change_all(inner, change));
            }
            inner => change_all(inner, change),
        }
    }
}

pub fn references(keywords: &Members) -> impl Iterator<Item = &str> {
    REFERENCES.iter().filter_map(|keyword| keywords.get(*keyword)?.as_str())
}

pub fn resolve<'a>(root: &'a Json, reference: &str) -> Option<&'a Json> {
    let own_id = root["$id"].as_str().unwrap_or("").trim_end_matches('#');
    if !own_id.is_empty() && reference == own_id {
        return Some(root);
    }
    let fragment = reference.strip_prefix(own_id).unwrap_or(reference).strip_prefix('#')?;
    if fragment.is_empty() || fragment.starts_with('/') {
        return root.pointer(&percent_encoding::percent_decode_str(fragment).decode_utf8().ok()?);
    }
    descendants(root).into_iter().find(|schema| anchors(schema).any(|anchor| anchor == fragment))
}

/// Draft-07 spells an anchor as an `$id` that is only a fragment.
fn anchors(schema: &Json) -> impl Iterator<Item = &str> {
    let as_id = schema["$id"].as_str().and_then(|id| id.strip_prefix('#'));
    [schema["$anchor"].as_str(), schema["$dynamicAnchor"].as_str(), as_id].into_iter().flatten()
}

fn nests(keyword: &str) -> bool {
    [&IN_PLACE[..], &ON_ITEMS, &ON_MEMBERS, &ELSEWHERE].iter().any(|keywords| keywords.contains(&keyword))
}
