//! Some clients send every optional field, with `null` in those that do not apply.

use super::walk::{references, resolve, subschemas};
use crate::json::{Json, Members};

/// The schemas that bear on one value.
#[derive(Default)]
struct Rules<'a> {
    certain: Vec<&'a Members>,
    /// Those that hold only under some alternative or condition.
    possible: Vec<&'a Members>,
    /// Alternatives that the value's tag rules out. The model is shown their fields too, and may send them as `null`.
    ruled_out: Vec<&'a Members>,
}

/// Removes each member that is `null` where it is optional and its schema refuses `null`. The cost of validating
/// `value` must be known to be bounded, as this walks the same way.
pub fn leave_out(root: &Json, value: &mut Json) {
    visit(root, &[root], &[], value);
}

fn visit<'a>(root: &'a Json, certain: &[&'a Json], possible: &[&'a Json], value: &mut Json) {
    if !value.is_object() && !value.is_array() {
        return;
    }
    let mut rules = Rules::default();
    certain.iter().for_each(|schema| rules.add(root, schema, value, true));
    possible.iter().for_each(|schema| rules.add(root, schema, value, false));
    match value {
        Json::Object(members) => members.retain(|key, member| {
            let certain = Vec::from_iter(rules.certain.iter().filter_map(|rule| for_member(rule, key)));
            let mut possible = Vec::from_iter(rules.possible.iter().filter_map(|rule| for_member(rule, key)));
            if !member.is_null() {
                visit(root, &certain, &possible, member);
                return true;
            }
            if certain.is_empty() && possible.is_empty() {
                possible.extend(rules.ruled_out.iter().filter_map(|rule| for_member(rule, key)));
            }
            let is_required = |rule: &&Members| subschemas(rule, "required").any(|name| name == key);
            let is_refused = certain.iter().any(|schema| !takes_null(root, schema))
                || (!possible.is_empty() && !possible.iter().any(|schema| takes_null(root, schema)));
            !is_refused || rules.certain.iter().any(is_required)
        }),
        Json::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let certain = Vec::from_iter(rules.certain.iter().filter_map(|rule| for_item(rule, index)));
                let possible = Vec::from_iter(rules.possible.iter().filter_map(|rule| for_item(rule, index)));
                visit(root, &certain, &possible, item);
            }
        }
        _ => {}
    }
}

impl<'a> Rules<'a> {
    fn add(&mut self, root: &'a Json, schema: &'a Json, value: &Json, is_certain: bool) {
        let Some(keywords) = schema.as_object() else { return };
        if is_certain {
            self.certain.push(keywords);
        } else if is_for_another_kind(keywords, value) {
            return self.ruled_out.push(keywords);
        } else {
            self.possible.push(keywords);
        }
        let referred = references(keywords).filter_map(|reference| resolve(root, reference));
        for inner in referred.chain(subschemas(keywords, "allOf")) {
            self.add(root, inner, value, is_certain);
        }
        for keyword in ["anyOf", "oneOf", "then", "else", "dependentSchemas", "dependencies"] {
            subschemas(keywords, keyword).for_each(|inner| self.add(root, inner, value, false));
        }
    }
}

/// Whether a tag such as `kind: {const: 'circle'}` rules an alternative out.
fn is_for_another_kind(keywords: &Members, value: &Json) -> bool {
    let mut properties = keywords.get("properties").and_then(Json::as_object).into_iter().flatten();
    properties.any(|(key, schema)| value.get(key).is_some_and(|tag| !tag.is_null() && !is_listed(schema, tag)))
}

fn for_member<'a>(keywords: &'a Members, key: &str) -> Option<&'a Json> {
    match keywords.get("properties").and_then(|properties| properties.get(key)) {
        None if !keywords.contains_key("patternProperties") => keywords.get("additionalProperties"),
        declared => declared,
    }
}

fn for_item(keywords: &Members, index: usize) -> Option<&Json> {
    match keywords.get("items") {
        Some(Json::Array(tuple)) => tuple.get(index).or(keywords.get("additionalItems")),
        rest => keywords.get("prefixItems").and_then(|tuple| tuple.get(index)).or(rest),
    }
}

/// No other keyword applies to `null`.
fn takes_null(root: &Json, schema: &Json) -> bool {
    let Some(keywords) = schema.as_object() else { return schema != false };
    let takes = |inner: &Json| takes_null(root, inner);
    is_listed(schema, &Json::Null)
        && references(keywords).filter_map(|reference| resolve(root, reference)).all(takes)
        && keywords.iter().all(|(keyword, rule)| match keyword.as_str() {
            "type" => subschemas(keywords, keyword).any(|name| name == "null"),
            "allOf" => subschemas(keywords, keyword).all(takes),
            "anyOf" => subschemas(keywords, keyword).any(takes),
            "oneOf" => subschemas(keywords, keyword).filter(|inner| takes(inner)).count() == 1,
            "not" => !takes(rule),
            "if" => keywords.get(if takes(rule) { "then" } else { "else" }).is_none_or(takes),
            _ => true,
        })
}

/// Whether `const` and `enum` allow the value.
fn is_listed(schema: &Json, value: &Json) -> bool {
    schema.get("const").is_none_or(|only| only == value)
        && schema["enum"].as_array().is_none_or(|list| list.contains(value))
}
