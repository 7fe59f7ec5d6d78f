//! The protocol as one JSON Schema, made from the types of the methods.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::json;

use crate::{
    json::{Json, Members},
    wire::RpcError,
};

/// Accepts any request or reply. `$defs` has `METHOD.params`, `METHOD.result` and `error`.
pub fn schema() -> Json {
    let reference = |name: &str| json!({ "$ref": format!("#/$defs/{}", name.replace('/', "~1")) });
    let mut definitions = Members::new();
    let mut frames = Vec::new();
    let mut results = Vec::new();
    for method in super::methods() {
        let names = ["params", "result"].map(|part| format!("{}.{part}", method.name));
        let properties = json!({ "method": { "const": method.name }, "params": reference(&names[0]) });
        frames.push(json!({ "required": ["method"], "properties": properties }));
        results.push(reference(&names[1]));
        definitions.extend(names.into_iter().zip((method.schemas)()));
    }
    definitions.insert("error".into(), of_output::<RpcError>());
    frames.push(json!({ "required": ["id", "result"], "properties": { "result": { "anyOf": results } } }));
    frames.push(json!({ "required": ["id", "error"], "properties": { "error": reference("error") } }));
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A frame of the cordis-host protocol",
        "type": "object",
        "required": ["jsonrpc"],
        "properties": { "jsonrpc": { "const": "2.0" }, "id": { "type": ["string", "number", "null"] } },
        "oneOf": frames,
        "$defs": definitions,
    })
}

pub(super) fn of_input<T: JsonSchema>() -> Json {
    generate::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

pub(super) fn of_output<T: JsonSchema>() -> Json {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Json {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    settings.with_transform(RecursiveTransform(forbid_null_fields)).into_generator().into_root_schema_for::<T>().into()
}

/// An optional field is left out, and never `null`.
fn forbid_null_fields(schema: &mut Schema) {
    let fields = schema.get_mut("properties").and_then(Json::as_object_mut);
    for field in fields.into_iter().flat_map(Members::values_mut) {
        if let Some(Json::Array(types)) = field.get_mut("type") {
            types.retain(|kind| kind != "null");
        }
    }
}
