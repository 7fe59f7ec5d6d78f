//! The protocol's errors.

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::json::{Json, ShapeError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Failed = -32000,
    Credential = -32001,
    ClientHalf = -32002,
    Unsendable = -32004,
    Marketplace = -32010,
    SettingsRejected = -32011,
    SettingsConflict = -32012,
    SettingsReadOnly = -32013,
    SyncSequence = -32020,
    UnsupportedRevision = -32022,
}

/// The `error` member of a reply.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct RpcError {
    #[schemars(with = "i32")]
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<Json>>,
}

impl RpcError {
    pub fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), data: None }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(Code::Failed, message)
    }

    pub fn invalid_params(message: impl ToString) -> Self {
        Self::new(Code::InvalidParams, message)
    }

    pub fn method_not_found(method: &str) -> Self {
        Self::new(Code::MethodNotFound, format!("there is no method {method:?}"))
    }

    pub fn credential(path: &str) -> Self {
        let message = format!("{path} looks like a credential, and none may pass through the plugin host");
        Self::new(Code::Credential, message).with(json!({ "path": path }))
    }

    pub fn reply_too_large() -> Self {
        Self::new(Code::Unsendable, "the reply would be larger than 4 MiB").because("reply-too-large")
    }

    pub fn with(self, data: Json) -> Self {
        Self { data: Some(data.into()), ..self }
    }

    pub fn because(self, reason: &str) -> Self {
        self.with(json!({ "reason": reason }))
    }
}

impl From<ShapeError> for RpcError {
    fn from(error: ShapeError) -> Self {
        Self::invalid_params(error)
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i32(*self as i32)
    }
}
