//! `harness.defineTool`: checks a definition, and refuses what would break the client.

use std::{rc::Rc, time::Duration};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use super::property_map;
use crate::{
    base::{config::Config, text},
    cordis::{Owned, app},
    engine::{Charge, JsResult, Realm, Throw, Value},
    firewall,
    json::{Json, Members},
    schema::{self, Faults, Portable, Schema},
};

/// A schema takes about this many times its text in memory, once it is parsed and compiled.
const MEMORY_PER_BYTE: usize = 32;

/// What the model is told of a tool.
#[derive(Serialize, JsonSchema)]
pub struct ToolSchema {
    pub name: Rc<str>,
    pub description: String,
    /// Kept as text, because every `contributions` repeats it.
    pub parameters: Box<RawValue>,
    /// What only an MCP client is told: `title`, `annotations` and `outputSchema`.
    #[serde(flatten)]
    #[schemars(skip)]
    pub extras: Members,
}

/// The tool through which an MCP client calls one that it has not listed.
pub const CALL_BY_NAME: &str = "cordis_call";

const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

pub(super) struct Definition {
    pub schema: Rc<ToolSchema>,
    pub parameters: Schema,
    pub output: Option<Schema>,
    pub timeout: Option<Duration>,
    /// Whether a parameter that is left out gets its `default`.
    pub fills_defaults: bool,
    charge: Option<Charge>,
}

/// Where a tool object holds each of the definition's JavaScript values.
#[derive(Clone, Copy)]
pub(super) enum Hook {
    This,
    Execute,
    Render,
    PresentationMeta,
    FinalizeContent,
}

impl Definition {
    pub fn new(schema: ToolSchema, parameters: Schema, extras: Members) -> Self {
        let schema = ToolSchema { extras, ..schema }.into();
        Self { schema, parameters, output: None, timeout: None, fills_defaults: false, charge: None }
    }
}

impl PartialEq for ToolSchema {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (&self.name, &self.description, self.parameters.get(), &self.extras)
                == (&other.name, &other.description, other.parameters.get(), &other.extras)
    }
}

impl Eq for ToolSchema {}

impl ToolSchema {
    fn new(name: &str, description: &str, Portable { schema, notes }: Portable) -> Self {
        let mut description = description.to_owned();
        for note in notes {
            description.push('\n');
            description += &firewall::defuse(&note);
        }
        Self::as_written(name, description, &schema)
    }

    /// For `parameters` that are in a form which every provider takes.
    pub(super) fn as_written(name: &str, description: String, parameters: &Json) -> Self {
        let parameters = crate::json::to_raw(parameters);
        Self { name: name.into(), description, parameters, extras: Members::new() }
    }

    /// The names of its parameters that some providers refuse.
    pub(super) fn unportable_names(&self) -> Vec<String> {
        let parameters = crate::json::Document::trusted(self.parameters.get().into());
        let Some(properties) = parameters.get("properties") else { return Vec::new() };
        properties.members().map(|(name, _)| name.into_owned()).filter(|name| !text::is_name(name, "_.-", 64)).collect()
    }
}

pub(super) fn define(config: &Config, given: &Value) -> JsResult<Value> {
    let mut faults = Vec::new();
    let name = given.get("name")?.as_string().unwrap_or_default();
    let description = given.get("description")?.as_string().unwrap_or_default();
    let output = given.get("output")?;
    if !output.is_nullish() && !output.is_object() {
        faults.push("output must be an object".into());
    }

    let (key, parameters) = given_parameters(given)?;
    let parameters = read_schema(config, &parameters, key, property_map::parameters, &mut faults)?;
    let output_schema = match output.get("schema")?.defined() {
        Some(schema) => read_schema(config, &schema, "output.schema", property_map::output, &mut faults)?,
        None => None,
    };
    let source = parameters.as_ref().map_or(&Json::Null, |schema| &schema.source);
    let shown = admit(config, &name, &description, source).map_err(|found| faults.extend(found)).ok();

    let mut hooks = vec![given.clone()];
    for (holder, key) in
        [(given, "execute"), (&output, "render"), (&output, "presentationMeta"), (given, "finalizeContent")]
    {
        let hook = holder.get(key)?;
        if !hook.is_function() && (key == "execute" || !hook.is_undefined()) {
            faults.push(format!("{key} must be a function"));
        }
        hooks.push(hook);
    }
    let timeout = given.get("timeoutMs")?.defined().map(|ms| ms.as_f64().filter(|ms| ms.is_finite() && *ms > 0.0));
    if timeout == Some(None) {
        faults.push("timeoutMs must be a positive number".into());
    }

    let Some((parameters, shown)) = parameters.zip(shown).filter(|_| faults.is_empty()) else {
        return Err(Throw::type_error(format!(
            "the tool {:?} is refused: {}",
            text::cut(&name, 80),
            faults.join("; ")
        )));
    };
    let extras = if config.serves_app() { Members::new() } else { read_extras(given, output_schema.as_ref())? };
    let mut definition = Definition::new(shown, parameters, extras);
    let text_bytes = definition.schema.parameters.get().len()
        + output_schema.as_ref().map_or(0, |schema| crate::json::encoded_len(&schema.source));
    let owner = Realm::current().owner();
    definition.fills_defaults = owner.kind.is_module() && definition.schema.parameters.get().contains("\"default\"");
    definition.charge = Some(owner.charge(description.len() + text_bytes * MEMORY_PER_BYTE)?);
    definition.output = output_schema;
    definition.timeout = timeout.flatten().map(|ms| Duration::from_secs_f64((ms / 1000.0).min(1e9)));
    let parameters = Value::from_text(definition.schema.parameters.get(), true);
    let tool = Value::carrying(Rc::new(definition), hooks);
    Ok(tool.with("name", name).with("description", description).with("parameters", parameters))
}

/// The tool as the model is shown it, or the reasons why the client could not take it.
pub fn admit(config: &Config, name: &str, description: &str, parameters: &Json) -> Result<ToolSchema, Vec<String>> {
    let mut faults = Vec::new();
    if !text::is_name(name, "_-", 64) {
        faults.push("its name must be 1 to 64 letters, digits, _ or -".into());
    }
    if config.serves_app() && app::has_tool(name) {
        faults.push("the app has a tool of that name; choose another".into());
    }
    if !config.serves_app() && name == CALL_BY_NAME {
        faults.push("the host has a tool of that name; choose another".into());
    }
    if description.trim().is_empty() {
        faults.push("it needs a description".into());
    }
    let rules = config.rules();
    // What is shown declares every required name, and so may have keys that the author's own has not.
    let shown = schema::portable(parameters);
    let verdicts = [
        ("name", rules.check_text(name)),
        ("description", rules.check_text(description)),
        ("parameters", rules.check(parameters).and_then(|()| rules.check(&shown.schema))),
    ];
    faults.extend(verdicts.into_iter().filter_map(|(field, verdict)| Some(format!("{field}: {}", verdict.err()?))));
    if faults.is_empty() { Ok(ToolSchema::new(name, description, shown)) } else { Err(faults) }
}

/// What has the wrong type is left out, since a client would drop the whole list of tools for it.
fn read_extras(definition: &Value, output: Option<&Schema>) -> JsResult<Members> {
    let title_of = |holder: &Value| {
        let title = holder.get("title")?.as_string();
        JsResult::Ok(Members::from_iter(title.map(|title| ("title".into(), text::cut(&title, 200).into()))))
    };
    let mut extras = title_of(definition)?;
    let given = definition.get("annotations")?;
    let mut annotations = title_of(&given)?;
    for hint in HINTS {
        annotations.extend(given.get(hint)?.as_bool().map(|holds| (hint.into(), holds.into())));
    }
    if !annotations.is_empty() {
        extras.insert("annotations".into(), annotations.into());
    }
    if let Some(output) = output.filter(|output| output.source["type"] == "object") {
        extras.insert("outputSchema".into(), output.source.clone());
    }
    Ok(extras)
}

/// MCP and Anthropic's API have other names for `parameters`.
fn given_parameters(definition: &Value) -> JsResult<(&'static str, Value)> {
    for key in ["parameters", "inputSchema", "input_schema"] {
        let schema = definition.get(key)?;
        if !schema.is_nullish() {
            return Ok((key, schema));
        }
    }
    Ok(("parameters", Value::UNDEFINED))
}

fn read_schema(
    config: &Config,
    given: &Value,
    name: &str,
    compile: fn(Json) -> Result<Json, Faults>,
    faults: &mut Vec<String>,
) -> JsResult<Option<Schema>> {
    let source = match given.to_json(name) {
        Ok(source) => compile(source),
        Err(Throw::Host(error)) => Err(Faults::one(error.message)),
        Err(thrown) => return Err(thrown),
    };
    let schema = source.and_then(|source| Schema::new(source, name, config.vm_timeout));
    Ok(schema.map_err(|found| faults.extend(found.0)).ok())
}
