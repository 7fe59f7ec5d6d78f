//! The short spelling of a schema, a map from names to nodes with `required: true`, compiled to JSON Schema.
//!
//! Whatever is malformed is passed through, for the schema check to name.

use serde_json::json;

use crate::{
    json::{Json, Members},
    schema::Faults,
};

/// Keywords that give away a JSON Schema whose author has left out `type`.
const SCHEMA_SIGNS: [&str; 6] = ["$schema", "$ref", "required", "anyOf", "oneOf", "allOf"];

/// JSON Schema is passed on as written; anything else is a property map.
pub fn parameters(given: Json) -> Result<Json, Faults> {
    match given {
        Json::Null => parameters(json!({})),
        Json::Object(_) if given["type"] == "object" => Ok(compile(given, false)),
        Json::Object(mut keywords) if is_schema_without_type(&keywords) => {
            keywords.entry("type").or_insert("object".into());
            let schema = compile(keywords.into(), false);
            if schema["type"] != "object" {
                return Err(Faults::one("parameters.type must be 'object'"));
            }
            Ok(schema)
        }
        Json::Object(_) => Ok(compile(json!({ "type": "object", "properties": given }), true)),
        _ => Err(Faults::one("parameters must be an object: a JSON Schema, or a map from names to schemas")),
    }
}

/// The two spellings of an output differ only in what `compile` rewrites, which is not valid JSON Schema.
pub fn output(mut given: Json) -> Result<Json, Faults> {
    take_required_flag(&mut given);
    Ok(compile(given, false))
}

/// In a property map every member is an object, and a parameter called `properties` has keywords such as
/// `type: 'string'` or `required: true`, whose values are not schemas.
fn is_schema_without_type(keywords: &Members) -> bool {
    let is_schema = |(name, value): (&String, &Json)| value.is_object() || (value.is_boolean() && name != "required");
    SCHEMA_SIGNS.iter().any(|sign| keywords.get(*sign).is_some_and(|rule| !rule.is_object()))
        || keywords
            .get("properties")
            .and_then(Json::as_object)
            .is_some_and(|properties| properties.iter().all(is_schema))
}

/// Rewrites `type: 'json'` and `required: true`. `is_map` says that this is known to be the short spelling.
fn compile(node: Json, is_map: bool) -> Json {
    let Json::Object(mut keywords) = node else { return node };
    if keywords.get("type").is_some_and(|kind| kind == "json") {
        keywords.shift_remove("type");
    }
    let mut required = Vec::new();
    if let Some(Json::Object(properties)) = keywords.get_mut("properties") {
        for (name, property) in properties {
            if take_required_flag(property) {
                required.push(Json::from(name.as_str()));
            }
            *property = nested(property.take(), is_map);
        }
    }
    add_required(&mut keywords, required);
    for (keyword, rule) in &mut keywords {
        match (keyword.as_str(), rule) {
            ("items" | "additionalProperties", rule) => *rule = nested(rule.take(), is_map),
            ("oneOf" | "anyOf" | "allOf", Json::Array(branches)) => {
                branches.iter_mut().for_each(|branch| *branch = nested(branch.take(), is_map));
            }
            _ => {}
        }
    }
    keywords.into()
}

/// In the short spelling, an object says whether it is open.
fn nested(mut node: Json, is_map: bool) -> Json {
    take_required_flag(&mut node);
    if let Some(keywords) =
        node.as_object_mut().filter(|keywords| is_map && keywords.get("type").is_some_and(|kind| kind == "object"))
    {
        keywords.entry("additionalProperties").or_insert(true.into());
    }
    compile(node, is_map)
}

fn take_required_flag(node: &mut Json) -> bool {
    let flag = node.get("required").and_then(Json::as_bool);
    if let Some(keywords) = node.as_object_mut().filter(|_| flag.is_some()) {
        keywords.shift_remove("required");
    }
    flag == Some(true)
}

fn add_required(keywords: &mut Members, mut names: Vec<Json>) {
    if !names.is_empty()
        && let Json::Array(listed) = keywords.entry("required").or_insert(json!([]))
    {
        names.retain(|name| !listed.contains(name));
        listed.extend(names);
    }
}
