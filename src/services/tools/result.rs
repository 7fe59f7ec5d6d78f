//! How a tool call ends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    engine::{Cause, Fault},
    firewall,
    json::{self, Json},
};

/// A failed call is a result too, not a protocol error.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub is_error: bool,
    /// Absent from a failure, where the app would show it in place of the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ToolError>,
    pub content: Vec<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<Json>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub additional_contexts: Vec<Json>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub concludes_turn: bool,
    /// The value could not be sent, which is a protocol error after all.
    #[serde(skip)]
    pub too_large: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ToolError {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub info: Option<ErrorInfo>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ErrorInfo {
    pub name: String,
    pub code: String,
}

impl ToolResult {
    /// A success with the default rendering.
    pub fn of(value: Json) -> Self {
        Self::saying(json::as_text(&value), value)
    }

    pub fn saying(text: String, value: Json) -> Self {
        Self { value: Some(value), content: vec![text_block(text)], ..Self::default() }
    }

    pub fn failure(message: impl AsRef<str>) -> Self {
        ToolError { message: message.as_ref().into(), stack: None, info: None }.into()
    }

    pub fn invalid_arguments(tool: &str, violations: &str) -> Self {
        Self::coded("ToolArgsError", "INVALID_ARGS", format!("invalid arguments for {tool}: {violations}"))
    }

    /// The result as it can enter the app's conversation, and come back from there.
    pub(super) fn disguised(mut self) -> Self {
        let parts = self.value.iter_mut().chain(&mut self.meta).chain(&mut self.content);
        parts.chain(&mut self.additional_contexts).for_each(firewall::disguise_all);
        self
    }

    pub(super) fn coded(name: &str, code: &str, message: String) -> Self {
        ToolError { message, stack: None, info: Some(ErrorInfo { name: name.into(), code: code.into() }) }.into()
    }
}

impl From<ToolError> for ToolResult {
    /// An error enters the conversation, so it must pass the app's firewall as well as the host's.
    fn from(error: ToolError) -> Self {
        let message = firewall::defuse(&error.message);
        let content = vec![text_block(format!("Error: {message}"))];
        let error = ToolError { message, stack: error.stack.as_deref().map(firewall::defuse), info: error.info };
        Self { is_error: true, error: Some(error), content, ..Self::default() }
    }
}

impl From<Fault> for ToolResult {
    fn from(fault: Fault) -> Self {
        let info = match fault.cause {
            Cause::Timeout => Some(("ToolTimeoutError", "TOOL_TIMEOUT")),
            Cause::OutOfMemory => Some(("ToolMemoryError", "OUT_OF_MEMORY")),
            _ => None,
        };
        let info = info.map(|(name, code)| ErrorInfo { name: name.into(), code: code.into() });
        let error = ToolError { message: fault.message, stack: fault.stack, info };
        Self { too_large: fault.cause == Cause::TooLarge, ..error.into() }
    }
}

fn text_block(text: String) -> Json {
    json!({ "type": "text", "text": text })
}

/// Checks that `content` is a list of objects that each have a string `type`.
pub fn blocks(content: Json, name: &str) -> Result<Vec<Json>, String> {
    match content {
        Json::Array(blocks) if blocks.iter().all(|block| block["type"].is_string()) => Ok(blocks),
        _ => Err(format!("{name} must be an array of blocks such as {{type: 'text', text}}")),
    }
}
