//! `prompts/list` and `prompts/get`: a command is a prompt.

use serde::Deserialize;
use serde_json::json;

use super::{Mcp, content, revision::Revision};
use crate::{
    json::{Json, Kind, Raw},
    services::commands::{CommandError, Verdict},
    wire::{Request, RpcError},
};

#[derive(Deserialize)]
struct Wanted {
    name: String,
    arguments: Option<Raw>,
}

impl Mcp {
    pub(super) fn list_prompts(&self) -> Json {
        let prompts = self.runner.services.commands.entries().into_iter().map(|command| {
            let hint = command.input.map_or_else(|| "Text for the command.".into(), |input| input.hint);
            let input = json!({ "name": "input", "description": hint, "required": false });
            json!({ "name": command.name, "description": command.description, "arguments": [input] })
        });
        json!({ "prompts": Vec::from_iter(prompts) })
    }

    pub(super) async fn get_prompt(&self, request: &Request, revision: Revision) -> Result<Json, RpcError> {
        let Wanted { name, arguments } = request.params.parse()?;
        let arguments = arguments.unwrap_or_default();
        if let Some(path) = request.credential_in(&arguments, "arguments") {
            return Err(RpcError::credential(&path));
        }
        let raw_input = raw_input(&arguments)?;
        let commands = self.runner.services.commands;
        let outcome =
            commands.execute(self.session(), &name, &super::call_id(request), &raw_input, request.deadline).await;
        let result = outcome.map_err(|error| match error {
            CommandError::NotFound => RpcError::invalid_params(format!("there is no prompt {name:?}")),
            CommandError::InvalidResult => RpcError::failed("the command must return a string or {kind, text}"),
            CommandError::Failed(fault) => RpcError::failed(fault),
        })?;
        if result.kind == Verdict::Error {
            return Err(RpcError::failed(result.text.as_deref().unwrap_or("the command failed")));
        }
        let blocks = result.text.map(content::text).into_iter().chain(result.content);
        let messages = blocks.map(|block| json!({ "role": "user", "content": content::block(block, revision) }));
        Ok(json!({ "messages": Vec::from_iter(messages) }))
    }
}

/// As if the user had typed each argument after the command's name.
fn raw_input(arguments: &Raw) -> Result<String, RpcError> {
    if !matches!(arguments.kind(), Kind::Object | Kind::Null) {
        return Err(RpcError::invalid_params("arguments must be an object"));
    }
    let mut typed = String::new();
    for (name, argument) in arguments.members() {
        match argument.as_str().as_deref() {
            Some("") => {}
            Some(text) => typed.extend([" ", text]),
            None => return Err(RpcError::invalid_params(format!("the argument {name:?} must be a string"))),
        }
    }
    Ok(typed)
}
