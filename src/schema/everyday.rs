//! A short cut past the library, which compiles a meta-schema before its first use. That is slow on the
//! phone, and most hosts would need it only to accept a few strings and numbers.
//!
//! Both functions say `true` only when the library would. On `false` it has the last word, and words the error.

use super::TYPES;
use crate::json::Json;

/// Whether the schema keeps to everyday keywords and uses them rightly.
pub fn is_valid(schema: &Json) -> bool {
    let distinct_names =
        |list: &Vec<Json>| list.iter().enumerate().all(|(at, name)| name.is_string() && !list[..at].contains(name));
    schema.as_object().is_some_and(|keywords| {
        keywords.iter().all(|(keyword, rule)| match keyword.as_str() {
            "type" => rule.as_str().is_some_and(|name| TYPES.contains(&name)),
            "title" | "description" => rule.is_string(),
            "default" | "const" => true,
            "writeOnly" => rule.is_boolean(),
            "enum" | "examples" => rule.as_array().is_some_and(|list| !list.is_empty()),
            "minimum" | "maximum" => rule.is_number(),
            "minLength" | "maxLength" | "minItems" | "maxItems" => rule.is_u64(),
            "required" => rule.as_array().is_some_and(|list| list.len() <= 64 && distinct_names(list)),
            "additionalProperties" => rule.is_boolean(),
            "items" => is_valid(rule),
            "properties" => rule.as_object().is_some_and(|properties| properties.values().all(is_valid)),
            _ => false,
        })
    })
}

/// Whether a schema of everyday keywords accepts `value`.
pub fn accepts(schema: &Json, value: &Json) -> bool {
    let Some(keywords) = schema.as_object() else { return false };
    keywords.iter().all(|(keyword, rule)| match (keyword.as_str(), value) {
        ("title" | "description" | "default" | "examples" | "writeOnly", _) => true,
        ("type", _) => rule == type_of(value) || (rule == "integer" && value.is_i64()),
        ("const", _) => rule == value,
        ("enum", _) => rule.as_array().is_some_and(|list| list.contains(value)),
        ("minimum", Json::Number(number)) => number.as_f64() >= rule.as_f64(),
        ("maximum", Json::Number(number)) => number.as_f64() <= rule.as_f64(),
        ("minLength", Json::String(text)) => Some(text.chars().count() as u64) >= rule.as_u64(),
        ("maxLength", Json::String(text)) => Some(text.chars().count() as u64) <= rule.as_u64(),
        ("minItems", Json::Array(items)) => Some(items.len() as u64) >= rule.as_u64(),
        ("maxItems", Json::Array(items)) => Some(items.len() as u64) <= rule.as_u64(),
        ("items", Json::Array(items)) => items.iter().all(|item| accepts(rule, item)),
        ("required", Json::Object(_)) => {
            rule.as_array().into_iter().flatten().filter_map(Json::as_str).all(|name| value.get(name).is_some())
        }
        ("properties", Json::Object(members)) => {
            members.iter().all(|(key, member)| rule.get(key).is_none_or(|schema| accepts(schema, member)))
        }
        ("additionalProperties", Json::Object(members)) => {
            rule == true || members.keys().all(|key| schema["properties"].get(key).is_some())
        }
        _ => false,
    })
}

fn type_of(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(_) => "number",
        Json::String(_) => "string",
        Json::Array(_) => "array",
        Json::Object(_) => "object",
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        collection::{btree_map, vec},
        prelude::*,
        sample::select,
    };
    use serde_json::json;

    use super::*;
    use crate::schema::library::Validator;

    /// Few and small, so that they often meet a schema's bounds and names.
    fn values() -> impl Strategy<Value = Json> + Clone {
        let leaves = select(vec![
            json!(null),
            json!(true),
            json!(0),
            json!(2),
            json!(1.5),
            json!(-1),
            json!(""),
            json!("a"),
            json!("é🙂"),
        ]);
        leaves.prop_recursive(2, 6, 3, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..3).prop_map(Json::from),
                btree_map("[ab]", inner, 0..3).prop_map(Json::from_iter)
            ]
        })
    }

    fn schemas() -> impl Strategy<Value = Json> {
        let keywords =
            "const enum required minimum maximum minLength maxLength minItems maxItems additionalProperties title";
        let rule = prop_oneof![
            (Just("type"), select(&TYPES[..]).prop_map(Json::from)),
            (select(Vec::from_iter(keywords.split(' '))), values()),
        ];
        vec(rule.clone(), 0..3).prop_map(Json::from_iter).prop_recursive(2, 6, 2, move |inner| {
            let properties = btree_map("[ab]", inner.clone(), 0..3).prop_map(Json::from_iter);
            let nested = prop_oneof![(Just("items"), inner), (Just("properties"), properties)];
            vec(prop_oneof![rule.clone(), nested], 1..3).prop_map(Json::from_iter)
        })
    }

    proptest! {
        #![proptest_config(crate::json::tests::seeded(2000))]

        #[test]
        fn it_never_says_yes_where_the_library_says_no(schema in schemas(), values in vec(values(), 12)) {
            if is_valid(&schema) {
                let library = Validator::new(&schema, "schema").unwrap();
                for value in values.iter().filter(|value| accepts(&schema, value)) {
                    prop_assert_eq!(library.accepts(value, std::time::Duration::MAX), Ok(true));
                }
            }
        }
    }
}
