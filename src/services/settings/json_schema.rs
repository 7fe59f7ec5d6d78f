//! Settings declared in plain JSON Schema: their defaults, and the envelope that clients know.

use serde_json::json;

use crate::json::{self, Json, Members};

/// Keywords that can bring in further fields, and so secrets that the envelope would not show.
const OPAQUE: [&str; 11] = [
    "$ref",
    "$dynamicRef",
    "allOf",
    "anyOf",
    "oneOf",
    "if",
    "dependentSchemas",
    "patternProperties",
    "prefixItems",
    "unevaluatedProperties",
    "unevaluatedItems",
];

/// Each keyword that the envelope has a word for.
const META: [(&str, &str); 11] = [
    ("default", "default"),
    ("title", "description"),
    ("description", "description"),
    ("readOnly", "disabled"),
    ("minimum", "min"),
    ("maximum", "max"),
    ("multipleOf", "step"),
    ("minLength", "min"),
    ("maxLength", "max"),
    ("minItems", "min"),
    ("maxItems", "max"),
];

/// `value` with the schema's defaults wherever it has nothing. A missing object appears if a field of it has one.
pub fn with_defaults(schema: &Json, value: Option<Json>) -> Option<Json> {
    let fill = |mut members: Members| {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            if let Some(member) = with_defaults(field, members.get_mut(name).map(Json::take)) {
                members.insert(name.clone(), member);
            }
        }
        members
    };
    match value.or_else(|| schema.get("default").cloned()) {
        Some(Json::Object(members)) => Some(fill(members).into()),
        Some(Json::Array(items)) => {
            Some(items.into_iter().filter_map(|item| with_defaults(&schema["items"], Some(item))).collect())
        }
        None => {
            let members = fill(Members::new());
            if members.is_empty() { None } else { Some(members.into()) }
        }
        other => other,
    }
}

pub fn envelope(schema: &Json) -> Json {
    let mut nodes = Vec::new();
    let root = add(schema, false, &mut nodes);
    json!({ "uid": root, "refs": Json::from_iter(nodes.into_iter().enumerate().map(|(id, node)| (id.to_string(), node))) })
}

/// Adds the node for `schema`, and gives its id.
fn add(schema: &Json, required: bool, nodes: &mut Vec<Json>) -> usize {
    let id = nodes.len();
    nodes.push(Json::Null);
    // The app's form takes a constant only as an option of a union.
    let options = schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice));
    let fields = schema["properties"].as_object();
    let others = &schema["additionalProperties"];
    let kind = schema["type"].as_str().or(fields.map(|_| "object"));
    let mut node = match (options, kind) {
        _ if OPAQUE.iter().any(|keyword| schema.get(keyword).is_some()) => json!({ "type": "any" }),
        (Some(options), _) => {
            nodes.extend(options.iter().map(|option| json!({ "type": "const", "value": option })));
            json!({ "type": "union", "list": Vec::from_iter(id + 1..nodes.len()) })
        }
        (None, Some("object")) if !others.is_object() => {
            let is_required =
                |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
            let ids = fields.into_iter().flatten().map(|(name, field)| (name, add(field, is_required(name), nodes)));
            json!({ "type": "object", "dict": Json::from_iter(ids) })
        }
        (None, Some("object")) if fields.is_none() => json!({ "type": "dict", "inner": add(others, false, nodes) }),
        (None, Some("array")) => json!({ "type": "array", "inner": add(&schema["items"], false, nodes) }),
        (None, Some("integer")) => json!({ "type": "number" }),
        (None, Some(kind @ ("boolean" | "number" | "string"))) => json!({ "type": kind }),
        _ => json!({ "type": "any" }),
    };
    node["meta"] = meta(schema, required);
    nodes[id] = node;
    id
}

fn meta(schema: &Json, required: bool) -> Json {
    let mut meta = Json::from_iter(META.iter().filter_map(|(keyword, key)| Some((*key, schema.get(keyword)?.clone()))));
    if let Some(step) = schema["multipleOf"].as_f64().or((schema["type"] == "integer").then_some(1.0)) {
        // A form counts its steps from `min`, and JSON Schema from 0.
        let steps = |keyword: &str| schema[keyword].as_f64().map(|bound| bound / step);
        let lowest = steps("exclusiveMinimum")
            .map(|steps| steps.floor() + 1.0)
            .or(steps("minimum").filter(is_between).map(f64::ceil));
        let highest = steps("exclusiveMaximum").map(|steps| steps.ceil() - 1.0);
        for (key, steps) in [("step", Some(1.0)), ("min", lowest), ("max", highest)] {
            steps.into_iter().for_each(|steps| meta[key] = json::number(steps * step));
        }
    }
    if let Some(source) = schema.get("pattern") {
        meta["pattern"] = json!({ "source": source, "flags": "" });
    }
    if schema["writeOnly"] == true {
        meta["role"] = "secret".into();
    }
    if required {
        meta["required"] = true.into();
    }
    meta
}

fn is_between(steps: &f64) -> bool {
    (steps - steps.round()).abs() > 1e-8
}
