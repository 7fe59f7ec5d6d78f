//! How a tool call ends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    engine::{Cause, Fault},
    firewall,
    json::{self, Cursor, Json, Kind, RawValue},
};

// The value and the content stay text, since mostly they only pass through.
/// A failed call is a result too, not a protocol error.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub is_error: bool,
    /// Absent from a failure, where the app would show it in place of the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Json>")]
    pub value: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<ToolError>>,
    #[schemars(with = "Vec<Json>")]
    pub content: Box<RawValue>,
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

    /// The same for a value that is text already.
    pub(super) fn of_text(value: Box<RawValue>) -> Self {
        let content = one_text_block(&json::as_text(&json::tree(value.get())));
        Self { value: Some(value), content, ..Self::default() }
    }

    pub fn saying(text: String, value: Json) -> Self {
        Self { value: Some(json::to_raw(&value)), content: one_text_block(&text), ..Self::default() }
    }

    pub fn failure(message: impl AsRef<str>) -> Self {
        ToolError { message: message.as_ref().into(), stack: None, info: None }.into()
    }

    pub fn invalid_arguments(tool: &str, violations: &str) -> Self {
        Self::coded("ToolArgsError", "INVALID_ARGS", format!("invalid arguments for {tool}: {violations}"))
    }

    /// The result as it can enter the app's conversation, and come back from there.
    pub(super) fn disguised(mut self) -> Self {
        self.value.iter_mut().chain([&mut self.content]).for_each(firewall::disguise_all_in);
        self.meta.iter_mut().chain(&mut self.additional_contexts).for_each(firewall::disguise_all);
        self
    }

    /// As listeners get it.
    pub(super) fn to_json(&self) -> Json {
        json::tree(json::to_raw(self).get())
    }

    pub(super) fn coded(name: &str, code: &str, message: String) -> Self {
        ToolError { message, stack: None, info: Some(ErrorInfo { name: name.into(), code: code.into() }) }.into()
    }
}

impl From<ToolError> for ToolResult {
    /// An error enters the conversation, so it must pass the app's firewall as well as the host's.
    fn from(error: ToolError) -> Self {
        let message = firewall::defuse(&error.message);
        let content = one_text_block(&format!("Error: {message}"));
        let error = ToolError { message, stack: error.stack.as_deref().map(firewall::defuse), info: error.info };
        Self { is_error: true, error: Some(error.into()), content, ..Self::default() }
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

fn one_text_block(text: &str) -> Box<RawValue> {
    json::to_raw(&json!([{ "type": "text", "text": text }]))
}

/// Checks that `content` is a list of objects that each have a string `type`.
pub fn blocks(content: Box<RawValue>, name: &str) -> Result<Box<RawValue>, String> {
    let mut cursor = Cursor::new(content.get(), 0);
    let mut is_sound = cursor.kind() == Kind::Array;
    cursor.enter();
    while is_sound && cursor.next_entry() {
        is_sound = cursor.kind() == Kind::Object && has_type(&mut cursor);
    }
    if is_sound {
        Ok(content)
    } else {
        Err(format!("{name} must be an array of blocks such as {{type: 'text', text}}"))
    }
}

/// Moves past the object here.
fn has_type(cursor: &mut Cursor) -> bool {
    let mut has_type = false;
    cursor.enter();
    while cursor.next_entry() {
        has_type |= cursor.key() == "type" && cursor.kind() == Kind::String;
        cursor.skip();
    }
    has_type
}
