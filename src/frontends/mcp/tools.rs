//! `tools/list` and `tools/call`.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;

use super::{Mcp, content, notices::Reporter, revision::Revision};
use crate::{
    base::tasks::Latch,
    firewall::{self, blank},
    json::{self, Document, Json, Kind, Raw},
    services::tools::{CALL_BY_NAME, Progress, ToolCall, ToolResult, ToolSchema},
    wire::{Request, RpcError},
};

const MAX_NAMED_TOOLS: usize = 50;

#[derive(Deserialize)]
struct Wanted {
    name: Rc<str>,
    arguments: Option<Raw>,
}

impl Mcp {
    pub(super) fn list_tools(&self, revision: Revision) -> Json {
        let registered = self.runner.services.tools.schemas();
        let tools = registered.iter().map(|tool| listing(tool)).chain([call_by_name()]);
        json!({ "tools": Vec::from_iter(tools.map(|tool| within(revision, tool))) })
    }

    pub(super) async fn call_tool(
        &self,
        request: &Request,
        revision: Revision,
        cancelled: Latch,
    ) -> Result<Json, RpcError> {
        let tools = self.runner.services.tools;
        let Wanted { name, arguments } = request.params.parse()?;
        if !tools.has(&name) && &*name != CALL_BY_NAME {
            return Err(RpcError::invalid_params(format!("there is no tool {name:?}")));
        }
        let (name, arguments) = match self.unwrap_call(request, name, or_none_given(arguments)) {
            Ok(wanted) => wanted,
            Err(why) => return result(ToolResult::failure(why), false, revision),
        };
        let is_structured = tools.schema(&name).is_some_and(|tool| tool.extras.contains_key("outputSchema"));

        // A plugin can keep `exec`, but the client hears of it only while this function holds the reporter.
        let token = request.params.get("_meta").and_then(|meta| meta.get("progressToken"));
        let token = token.filter(|token| matches!(token.kind(), Kind::String | Kind::Number));
        let reporter = token.map(|token| Rc::new(Reporter::new(self.output.clone(), token.to_json())));
        let on_progress = reporter.as_ref().map(Rc::downgrade).map(|reporter| {
            let cancelled = cancelled.clone();
            Rc::new(move |progress| {
                if let Some(reporter) = reporter.upgrade().filter(|_| !cancelled.is_set()) {
                    reporter.report(progress);
                }
            }) as Rc<dyn Fn(Progress)>
        });
        let call = ToolCall {
            session: self.session(),
            name,
            call_id: Some(super::call_id(request)),
            arguments,
            deadline: request.deadline,
            cancelled: Some(cancelled),
            on_progress,
        };
        result(tools.call(call).await, is_structured, revision)
    }

    /// The tool that is meant and its screened arguments, or what to tell the model instead.
    fn unwrap_call(&self, request: &Request, name: Rc<str>, arguments: Raw) -> Result<(Rc<str>, Raw), String> {
        let refusal = |path: String| RpcError::credential(&path).message;
        request.credential_in(&arguments, "arguments").map(refusal).map_or(Ok(()), Err)?;
        if &*name != CALL_BY_NAME {
            return Ok((name, arguments));
        }
        let Wanted { name, arguments } =
            arguments.parse().map_err(|why| format!("invalid arguments for {CALL_BY_NAME}: {why}"))?;
        // The host's own tools stay out of reach, so that what the user allows for each of them holds.
        let known = self.runner.services.tools.plugin_tool_names();
        if !known.contains(&name) {
            let named = known[..known.len().min(MAX_NAMED_TOOLS)].join(", ");
            return Err(format!("no plugin has a tool {name:?}; the plugins' tools are [{named}]"));
        }
        let arguments = or_none_given(arguments);
        let Some(quoted) = arguments.as_str() else { return Ok((name, arguments)) };
        let (arguments, hits) = Document::parse(quoted.into_owned(), firewall::scan)
            .map_err(|why| format!("arguments is a string that is not JSON: {why}"))?;
        if arguments.document_depth() > json::MAX_DEPTH {
            return Err(format!("arguments may nest at most {} deep", json::MAX_DEPTH));
        }
        firewall::locate(&arguments, "arguments", &hits).map(refusal).map_or(Ok((name, arguments)), Err)
    }
}

fn or_none_given(arguments: Option<Raw>) -> Raw {
    arguments.filter(|given| !matches!(given.text(), "null" | "\"\"")).unwrap_or_else(|| Document::trusted("{}".into()))
}

/// For clients that never take in a changed list.
fn call_by_name() -> Json {
    json!({
        "name": CALL_BY_NAME,
        "title": "Call a plugin's tool",
        "description": "Call a plugin's tool that is not in your list of tools, such as one that you have just defined.",
        "inputSchema": { "type": "object", "required": ["name"], "properties": {
            "name": { "type": "string", "description": "The tool's name." },
            "arguments": {
                "type": "object",
                "additionalProperties": true,
                "description": "The tool's arguments. They may also be given as JSON in a string.",
            },
        } },
        "annotations": { "readOnlyHint": false, "destructiveHint": true, "idempotentHint": false, "openWorldHint": true },
    })
}

fn listing(tool: &ToolSchema) -> Json {
    let parameters = json::tree(tool.parameters.get());
    let mut listing = json!({ "name": tool.name, "description": tool.description, "inputSchema": parameters });
    for (key, extra) in &tool.extras {
        listing[key] = extra.clone();
    }
    for key in ["inputSchema", "outputSchema"] {
        listing.get_mut(key).into_iter().for_each(make_object_schema);
    }
    listing
}

/// The protocol wants `type: "object"` at the root, and an object for each property.
fn make_object_schema(schema: &mut Json) {
    schema["type"] = "object".into();
    let properties = schema.get_mut("properties").and_then(Json::as_object_mut);
    for property in properties.into_iter().flat_map(|all| all.values_mut()) {
        if let Json::Bool(accepts) = *property {
            *property = if accepts { json!({}) } else { json!({ "not": {} }) };
        }
    }
}

/// Without what the revision does not know.
fn within(revision: Revision, mut listing: Json) -> Json {
    if let Json::Object(members) = &mut listing {
        members.retain(|key, _| match key.as_str() {
            "annotations" => revision >= Revision::March2025,
            "title" | "outputSchema" => revision >= Revision::June2025,
            _ => true,
        });
    }
    listing
}

fn result(result: ToolResult, is_structured: bool, revision: Revision) -> Result<Json, RpcError> {
    let ToolResult { is_error, value, error, content, too_large, .. } = result;
    if too_large {
        return Err(RpcError::reply_too_large());
    }
    let mut value = value.map(|text| json::tree(text.get()));
    let mut blocks = json::items(content.get());
    if let Some(value) = &mut value {
        // The firewall knows a key only as a key, so the value goes first, and then the text that was made of it.
        let is_plain = blocks.is_empty() || blocks == [content::text(json::as_text(value))];
        let taken = blank::payload(value);
        if is_plain {
            blocks = vec![content::text(json::as_text(value))];
        } else if !taken.is_empty() {
            blank::copies(&taken, &mut blocks);
        }
    }
    let mut content = Vec::from_iter(blocks.into_iter().map(|block| content::block(block, revision)));
    content.extend(error.and_then(|error| error.stack).map(content::text));
    let mut result = json!({ "content": content, "isError": is_error });
    if let Some(value) = value.filter(|_| is_structured && revision >= Revision::June2025) {
        result["structuredContent"] = value;
    }
    Ok(result)
}
