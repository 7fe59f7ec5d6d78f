//! From the host's shapes to MCP's. A client may drop a whole reply over one part that it does not expect.

use serde_json::json;

use crate::{
    firewall::Rules,
    json::{self, Json},
    services::{
        prompt::Assembly,
        tools::{ToolResult, ToolSchema},
    },
    wire::{Code, RpcError},
};

/// The prompt as one text. The app fills in variables itself, but an MCP client does not.
pub fn instructions(prompt: &Assembly) -> String {
    let parts = prompt.sections.iter().chain(&prompt.contexts).filter(|part| !part.text.is_empty());
    Vec::from_iter(parts.map(|part| prompt.fill_in(&part.text))).join("\n\n")
}

pub fn tool(tool: &ToolSchema) -> Json {
    let mut schema = json::Document::trusted(tool.parameters.get().into()).to_json();
    schema["type"] = "object".into();
    for property in
        schema.get_mut("properties").and_then(Json::as_object_mut).into_iter().flat_map(|all| all.values_mut())
    {
        if let Json::Bool(accepts) = *property {
            *property = if accepts { json!({}) } else { json!({ "not": {} }) };
        }
    }
    json!({ "name": tool.name, "description": tool.description, "inputSchema": schema })
}

pub fn result(result: ToolResult) -> Result<Json, RpcError> {
    let ToolResult { is_error, value, error, content, too_large, .. } = result;
    if too_large {
        return Err(RpcError::reply_too_large());
    }
    // The firewall knows a key only as a key, and not in the text made of it.
    value.iter().try_for_each(|value| Rules::HOST.check(value)).map_err(|why| RpcError::new(Code::Credential, why))?;
    let mut content = Vec::from_iter(content.into_iter().map(block));
    if content.is_empty() {
        content.extend(value.as_ref().map(json::as_text).map(text));
    }
    content.extend(error.and_then(|error| error.stack).map(text));
    Ok(json!({ "content": content, "isError": is_error }))
}

fn block(given: Json) -> Json {
    let is_base64 = |data: &Json| {
        data.as_str().is_some_and(|data| base64::Engine::decode(&base64::prelude::BASE64_STANDARD, data).is_ok())
    };
    match (given["type"].as_str(), given["text"].as_str()) {
        (Some("text"), Some(words)) => text(words.into()),
        (Some("image"), _) if given["mimeType"].is_string() && is_base64(&given["data"]) => {
            json!({ "type": "image", "data": given["data"], "mimeType": given["mimeType"] })
        }
        _ => text(given.to_string()),
    }
}

fn text(text: String) -> Json {
    json!({ "type": "text", "text": text })
}
