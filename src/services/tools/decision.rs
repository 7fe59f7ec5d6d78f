//! What listeners answer, and what follows from it.

use super::{ToolError, ToolResult, call::Execution, result::blocks};
use crate::{
    firewall,
    json::{self, Json, RawValue},
};

/// An answer of the wrong shape. The text follows "a listener of EVENT".
#[derive(thiserror::Error, Debug)]
#[error("gave a malformed answer: {0}")]
pub struct Malformed(String);

/// The answer of `tools/post-execute`.
pub enum Review {
    Accept,
    Content(Box<RawValue>),
    Value(Box<RawValue>),
    Block(Box<RawValue>),
}

/// The answer of `tools/pre-execute`, as the reason for a denial if it is one.
pub fn denial(tool: &str, decision: &Json) -> Result<Option<String>, Malformed> {
    let reason = decision["reason"].as_str().filter(|reason| !reason.is_empty());
    Ok(Some(match (decision["kind"].as_str(), reason) {
        (Some("allow"), _) => return Ok(None),
        (Some("deny" | "ask"), Some(reason)) => reason.into(),
        (Some("ask"), None) => format!("{tool} needs an approval, and this host has nobody to ask"),
        (Some("deny"), None) => format!("a plugin denied the call of {tool}"),
        _ => return Err(Malformed(format!("its kind must be allow, deny or ask, so {tool} is denied"))),
    }))
}

/// The answer of `tools/execute`, as its error if it is a failure.
pub fn own_error(answer: &Json) -> Result<Option<ToolError>, Malformed> {
    match answer["isError"].as_bool() {
        Some(false) => Ok(None),
        Some(true) => serde_json::from_value(answer["error"].clone())
            .map_err(|why| Malformed(format!("its error: {why}")))
            .map(Some),
        None => Err(Malformed("it must return a result with a boolean isError".into())),
    }
}

/// What an execute listener answered in place of the tool.
pub fn own_result(execution: &Execution, mut answer: Json) -> Result<ToolResult, Malformed> {
    let additional_contexts = contexts(&mut answer);
    let result = match own_error(&answer)? {
        None => execution.render(json::to_raw(&answer["value"])),
        Some(error) => {
            let failure = ToolResult::from(error);
            let content =
                blocks(json::to_raw(&answer["content"]), "content").unwrap_or_else(|_| failure.content.clone());
            ToolResult { content: json::to_raw(&defused(&content)), meta: answer.get("meta").cloned(), ..failure }
        }
    };
    Ok(ToolResult { additional_contexts, ..result })
}

pub fn review(result: &ToolResult, decision: &Json) -> Result<Review, Malformed> {
    let read = |content: &Json, name| blocks(json::to_raw(content), name).map_err(Malformed);
    match (decision["kind"].as_str(), decision.get("content"), decision.get("value")) {
        (Some("block"), ..) => read(&decision["feedback"], "the feedback of a block").map(Review::Block),
        (Some("accept"), None, None) => Ok(Review::Accept),
        (Some("accept"), Some(content), None) => read(content, "the content of an accept").map(Review::Content),
        (Some("accept"), None, Some(value)) if !result.is_error => Ok(Review::Value(json::to_raw(value))),
        (Some("accept"), ..) => {
            Err(Malformed("it may replace the content, or the value of a success, but not both".into()))
        }
        _ => Err(Malformed("its kind must be accept or block".into())),
    }
}

pub fn after_review(execution: &Execution, result: ToolResult, mut decision: Json) -> Result<ToolResult, Malformed> {
    let review = review(&result, &decision)?;
    let added = contexts(&mut decision);
    let additional_contexts = [&result.additional_contexts[..], &added].concat();
    let accepted = match review {
        Review::Accept => result,
        Review::Content(content) => ToolResult { content, ..result },
        Review::Value(value) => {
            let rendered = execution.render(value);
            ToolResult { concludes_turn: result.concludes_turn && !rendered.is_error, ..rendered }
        }
        Review::Block(feedback) => {
            let blocks = defused(&feedback);
            let message = Vec::from_iter(blocks.iter().filter_map(|block| block["text"].as_str())).join("\n");
            let content = json::to_raw(&blocks);
            return Ok(ToolResult { content, additional_contexts: added, ..ToolResult::failure(message) });
        }
    };
    Ok(ToolResult { additional_contexts, ..accepted })
}

fn contexts(answer: &mut Json) -> Vec<Json> {
    answer.get_mut("additionalContexts").and_then(Json::as_array_mut).map(std::mem::take).unwrap_or_default()
}

/// A failure keeps its own code even if its text holds a credential.
fn defused(content: &RawValue) -> Vec<Json> {
    let mut content = json::items(content.get());
    for block in &mut content {
        if let Some(Json::String(text)) = block.get_mut("text") {
            *text = firewall::defuse(text);
        }
    }
    content
}
