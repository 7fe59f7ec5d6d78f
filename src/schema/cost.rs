//! An upper bound on the work of one validation, found by walking the schema and the value together.
//!
//! A few `$ref`s can make a small schema apply exponentially many times, and the validator cannot be interrupted.

use super::patterns::match_cost;
use crate::json::{Json, Members};

/// Applications of a subschema to a value: under a second of validation on a desktop.
const FUEL: usize = 1_000_000;
const MAX_NESTING: usize = 1000;

/// Keywords whose subschemas apply to the value itself, and to its parts.
const IN_PLACE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];
const ON_ITEMS: [&str; 3] = ["items", "contains", "unevaluatedItems"];
const ON_MEMBERS: [&str; 3] = ["additionalProperties", "unevaluatedProperties", "patternProperties"];
const ELSEWHERE: [&str; 5] = ["properties", "prefixItems", "propertyNames", "$defs", "definitions"];
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// The faults that would make a schema unsafe to compile or to apply.
pub fn check_schema(root: &Json, name: &str) -> Vec<String> {
    let mut faults = Vec::new();
    for (index, schema) in descendants(root).into_iter().enumerate() {
        let Some(keywords) = schema.as_object() else { continue };

        if index > 0 && keywords.contains_key("$id") {
            faults.push(format!("{name}: $id is supported only at the top of a schema"));
        }
        for reference in references(keywords).filter(|reference| resolve(root, reference).is_none()) {
            faults.push(format!(
                "{name}: $ref {reference:?} names nothing inside this schema; remote ones are not fetched"
            ));
        }
        if faults.is_empty() && !Walk::new(root, FUEL / 50).visit(schema, &Json::Null, 0) {
            return vec![format!("{name}: its $refs form a loop or expand too far")];
        }
    }

    faults
}

pub fn is_affordable(schema: &Json, value: &Json) -> bool {
    Walk::new(schema, FUEL).visit(schema, value, 0)
}

struct Walk<'a> {
    root: &'a Json,
    fuel: usize,
}

impl<'a> Walk<'a> {
    fn new(root: &'a Json, fuel: usize) -> Self {
        Self { root, fuel }
    }

    /// Gives `false` when the fuel runs out.
    fn visit(&mut self, schema: &'a Json, value: &Json, depth: usize) -> bool {
        let Some(keywords) = schema.as_object() else { return self.spend(1) };
        // Finding what is "unevaluated" applies the neighbouring keywords again.
        let passes = 1 + keywords.keys().filter(|keyword| keyword.starts_with("unevaluated")).count();
        depth < MAX_NESTING
            && self.spend(1 + keywords.len() / 8)
            && (0..passes)
                .all(|_| keywords.iter().all(|(keyword, rule)| self.apply(keywords, keyword, rule, value, depth + 1)))
    }

    fn apply(&mut self, keywords: &'a Members, keyword: &str, rule: &'a Json, value: &Json, depth: usize) -> bool {
        match (keyword, value) {
            ("properties", Json::Object(members)) => {
                let declared = rule.as_object().into_iter().flatten();
                self.spend(declared.clone().count() / 8)
                    && declared
                        .into_iter()
                        .all(|(key, schema)| members.get(key).is_none_or(|member| self.visit(schema, member, depth)))
            }
            ("prefixItems", Json::Array(items)) => {
                subschemas(keywords, keyword).zip(items).all(|(schema, item)| self.visit(schema, item, depth))
            }
            ("propertyNames", Json::Object(members)) => {
                members.keys().all(|key| self.visit(rule, &key.as_str().into(), depth))
            }
            ("pattern", Json::String(text)) => self.spend(match_cost(rule.as_str().unwrap_or(""), text)),
            ("enum" | "required", _) => self.spend(rule.as_array().map_or(0, Vec::len) / 8),
            ("uniqueItems", Json::Array(items)) => self.spend(items.len()),
            (_, Json::Array(items)) if ON_ITEMS.contains(&keyword) => {
                items.iter().all(|item| self.visit(rule, item, depth))
            }
            (_, Json::Object(members)) if ON_MEMBERS.contains(&keyword) => members.iter().all(|(key, member)| {
                let patterns =
                    rule.as_object().filter(|_| keyword == "patternProperties").into_iter().flat_map(Members::keys);
                self.spend(patterns.map(|pattern| match_cost(pattern, key)).sum())
                    && subschemas(keywords, keyword).all(|schema| self.visit(schema, member, depth))
            }),
            _ if IN_PLACE.contains(&keyword) => {
                subschemas(keywords, keyword).all(|schema| self.visit(schema, value, depth))
            }
            _ if REFERENCES.contains(&keyword) => {
                let reference = rule.as_str().unwrap_or("");
                // Finding an anchor means searching the schema.
                self.spend(if reference.starts_with("#/") || reference == "#" { 1 } else { 200 })
                    && resolve(self.root, reference).is_some_and(|schema| self.visit(schema, value, depth))
            }
            _ => true,
        }
    }

    fn spend(&mut self, fuel: usize) -> bool {
        self.fuel.checked_sub(fuel).map(|left| self.fuel = left).is_some()
    }
}

fn subschemas<'a>(keywords: &'a Members, keyword: &str) -> Box<dyn Iterator<Item = &'a Json> + 'a> {
    match (keyword, keywords.get(keyword)) {
        (_, Some(Json::Array(list))) => Box::new(list.iter()),
        (
            "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs" | "definitions",
            Some(Json::Object(map)),
        ) => Box::new(map.values()),
        (_, single) => Box::new(single.into_iter()),
    }
}

/// The schema and all the schemas within it, the root first.
fn descendants(root: &Json) -> Vec<&Json> {
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&schema) = found.get(next) {
        for keywords in schema.as_object().iter() {
            let nesting = [&IN_PLACE[..], &ON_ITEMS, &ON_MEMBERS, &ELSEWHERE].concat();
            found.extend(nesting.into_iter().flat_map(|keyword| subschemas(keywords, keyword)));
        }
        next += 1;
    }
    found
}

fn references(keywords: &Members) -> impl Iterator<Item = &str> {
    REFERENCES.iter().filter_map(|keyword| keywords.get(*keyword)?.as_str())
}

fn resolve<'a>(root: &'a Json, reference: &str) -> Option<&'a Json> {
    let own_id = root.get("$id").and_then(Json::as_str).unwrap_or("");
    let fragment = reference.strip_prefix(own_id).unwrap_or(reference).strip_prefix('#')?;
    if fragment.is_empty() || fragment.starts_with('/') {
        return root.pointer(&percent_encoding::percent_decode_str(fragment).decode_utf8().ok()?);
    }
    let is_anchor = |schema: &&Json| {
        ["$anchor", "$dynamicAnchor"].iter().any(|key| schema.get(key).is_some_and(|name| name == fragment))
    };
    descendants(root).into_iter().find(is_anchor)
}
