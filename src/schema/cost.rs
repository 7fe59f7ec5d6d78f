//! An upper bound on the work of one validation, found by walking the schema and the value together.
//!
//! A few `$ref`s can make a small schema apply exponentially many times, and the validator cannot be interrupted.

use super::{
    patterns::{match_cost, name_cost},
    walk::{IN_PLACE, ON_ITEMS, ON_MEMBERS, REFERENCES, descendants, references, resolve, subschemas},
};
use crate::json::{self, Json, Members};

/// Applications of a subschema to a value: under a second of validation on a desktop.
const FUEL: usize = 1_000_000;
const MAX_NESTING: usize = 1000;
/// Comparing, counting or hashing this many bytes costs about one application.
const BYTES_PER_APPLICATION: usize = 256;
const OPTIONS_PER_APPLICATION: usize = 32;
/// What the library may hold for a value's violations, all of which it collects before it gives any.
const MAX_VIOLATION_BYTES: usize = 32 << 20;
/// One of them, without its paths and copies.
const VIOLATION_BYTES: usize = 500;

/// How much can be said of a value at a bounded cost.
#[derive(Clone, Copy, PartialEq)]
pub enum Affordable {
    AllViolations,
    FirstViolation,
    Verdict,
    Nothing,
}

/// The faults that would make a schema unsafe to compile or to apply.
pub fn check_schema(root: &Json, name: &str) -> Vec<String> {
    let mut faults = Vec::new();
    let schemas = descendants(root);
    for (index, schema) in schemas.iter().enumerate() {
        let Some(keywords) = schema.as_object() else { continue };
        if index > 0 && schema["$id"].as_str().is_some_and(|id| !id.starts_with('#')) {
            faults.push(format!("{name}: $id is supported only at the top of a schema"));
        }
        for reference in references(keywords).filter(|reference| resolve(root, reference).is_none()) {
            faults.push(format!(
                "{name}: $ref {reference:?} names nothing inside this schema; remote ones are not fetched"
            ));
        }
    }
    // To the walk, a reference that leads nowhere looks like one without end.
    let has_end = |schema| Walk::new(root, FUEL / 50).visit(schema, &Json::Null, 0);
    if faults.is_empty() && !schemas.into_iter().all(has_end) {
        faults.push(format!("{name}: its $refs form a loop or expand too far"));
    }
    faults
}

pub fn of(schema: &Json, value: &Json) -> Affordable {
    let mut walk = Walk::new(schema, FUEL);
    if !walk.visit(schema, value, 0) {
        Affordable::Nothing
    } else if walk.held_by_alternatives > MAX_VIOLATION_BYTES {
        Affordable::Verdict
    } else if walk.held > MAX_VIOLATION_BYTES {
        Affordable::FirstViolation
    } else {
        Affordable::AllViolations
    }
}

struct Walk<'a> {
    root: &'a Json,
    fuel: usize,
    /// How many `anyOf` and `oneOf` lie around the present schema.
    alternatives: usize,
    /// The length of the keys that lead to the present value, and of those that lead to its schema.
    path_bytes: usize,
    /// The bytes that violations could take.
    held: usize,
    /// The part of those that even a first violation can hold, since an alternative's are kept within it.
    held_by_alternatives: usize,
}

impl<'a> Walk<'a> {
    fn new(root: &'a Json, fuel: usize) -> Self {
        Self { root, fuel, alternatives: 0, path_bytes: 0, held: 0, held_by_alternatives: 0 }
    }

    /// Gives `false` when the fuel runs out.
    fn visit(&mut self, schema: &'a Json, value: &Json, depth: usize) -> bool {
        self.reckon_violations(schema, value);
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
                    && declared.into_iter().all(|(key, schema)| {
                        members.get(key).is_none_or(|member| self.visit_under(key, schema, member, depth))
                    })
            }
            ("prefixItems" | "items", Json::Array(items)) if rule.is_array() => {
                subschemas(keywords, keyword).zip(items).all(|(schema, item)| self.visit(schema, item, depth))
            }
            ("propertyNames", Json::Object(members)) => {
                members.keys().all(|key| self.visit_under(key, rule, &key.as_str().into(), depth))
            }
            ("pattern", Json::String(text)) => self.spend(match_cost(rule.as_str().unwrap_or(""), text)),
            ("required", _) => self.spend(rule.as_array().map_or(0, Vec::len) / 8),
            ("enum" | "const", _) => {
                let options = rule.as_array().map_or(0, Vec::len);
                self.spend(options / OPTIONS_PER_APPLICATION + json::encoded_len(rule) / BYTES_PER_APPLICATION)
            }
            ("minLength" | "maxLength", Json::String(text)) => self.spend(text.len() / BYTES_PER_APPLICATION / 16),
            ("uniqueItems", Json::Array(items)) => {
                self.spend(items.len() + json::encoded_len(items) / BYTES_PER_APPLICATION)
            }
            ("anyOf" | "oneOf", _) => {
                self.alternatives += 1;
                let is_affordable = subschemas(keywords, keyword).all(|schema| self.visit(schema, value, depth));
                self.alternatives -= 1;
                is_affordable
            }
            (_, Json::Array(items)) if ON_ITEMS.contains(&keyword) => {
                items.iter().all(|item| self.visit(rule, item, depth))
            }
            (_, Json::Object(members)) if ON_MEMBERS.contains(&keyword) => members.iter().all(|(key, member)| {
                let patterns =
                    rule.as_object().filter(|_| keyword == "patternProperties").into_iter().flat_map(Members::keys);
                self.spend(patterns.map(|pattern| name_cost(pattern, key)).fold(0, usize::saturating_add))
                    && subschemas(keywords, keyword).all(|schema| self.visit_under(key, schema, member, depth))
            }),
            _ if IN_PLACE.contains(&keyword) => {
                subschemas(keywords, keyword).all(|schema| self.visit(schema, value, depth))
            }
            _ if REFERENCES.contains(&keyword) => {
                let reference = rule.as_str().unwrap_or("");
                // Finding an anchor means searching the schema.
                self.spend(if reference.starts_with("#/") || reference == "#" { 1 } else { 200 })
                    && resolve(self.root, reference)
                        .is_some_and(|schema| self.visit_under(reference, schema, value, depth))
            }
            _ => true,
        }
    }

    /// Visits what `key` leads to.
    fn visit_under(&mut self, key: &str, schema: &'a Json, value: &Json, depth: usize) -> bool {
        self.path_bytes += key.len();
        let is_affordable = self.spend(key.len() / BYTES_PER_APPLICATION) && self.visit(schema, value, depth);
        self.path_bytes -= key.len();
        is_affordable
    }

    /// A violation holds its paths, a copy of a `not`, and sometimes one of its value.
    fn reckon_violations(&mut self, schema: &Json, value: &Json) {
        let is_alternative = self.alternatives > 0;
        if self.held_by_alternatives > MAX_VIOLATION_BYTES || (self.held > MAX_VIOLATION_BYTES && !is_alternative) {
            return;
        }
        let names = |rule: &Json| rule.as_array().map_or(0, Vec::len);
        let mut count = 1;
        let mut negated = 0;
        let mut is_copied = is_alternative;
        for (keyword, rule) in schema.as_object().into_iter().flatten() {
            match (keyword.as_str(), rule) {
                ("required", _) => count += names(rule),
                ("dependentRequired" | "dependencies", Json::Object(lists)) => {
                    count += lists.values().map(names).sum::<usize>();
                }
                ("pattern", _) => is_copied |= value.is_string(),
                ("not", _) => negated = json::encoded_len(rule),
                _ => {}
            }
        }
        let copy = if is_copied { json::encoded_len(value) } else { 0 };
        let bytes = count * (VIOLATION_BYTES + self.path_bytes + copy) + negated;
        self.held += bytes;
        if is_alternative {
            self.held_by_alternatives += bytes;
        }
    }

    fn spend(&mut self, fuel: usize) -> bool {
        self.fuel.checked_sub(fuel).map(|left| self.fuel = left).is_some()
    }
}
