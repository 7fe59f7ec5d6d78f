//! The way out: every reply is a line that the app can read and that holds no credential.

use std::rc::Rc;

use serde::Serialize;

use super::{Code, RpcError};
use crate::{
    base::text,
    firewall::{self, secrets},
    json::{Document, Json, MAX_DEPTH},
};

/// The app ends the process at a longer line.
const MAX_REPLY_BYTES: usize = 4 << 20;

const MAX_MESSAGE_CHARACTERS: usize = 4000;

/// A result, as JSON text.
#[derive(Clone, Debug)]
pub struct Body {
    text: Rc<String>,
    screening: Screening,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Screening {
    Due,
    /// The firewall's rules pass it. The stored credentials are still looked for, since those change.
    Passed,
    Blanked,
}

/// A reply, in the parts in which it is written.
pub struct Line {
    head: String,
    member: Rc<String>,
}

pub fn body(result: &impl Serialize) -> Result<Body, RpcError> {
    let text = serde_json::to_string(result).map_err(|error| RpcError::new(Code::Unsendable, error))?;
    Ok(Body { text: text.into(), screening: Screening::Due })
}

/// A result in which text that is a credential is blanked, where [`body`] would have the whole reply refused.
pub fn blanked_body(mut result: Json) -> Body {
    firewall::blank::reply(&mut result);
    Body { text: result.to_string().into(), screening: Screening::Blanked }
}

impl Body {
    /// For one that will be sent again and again.
    pub fn screened_once(self) -> Self {
        if screen(&self).is_ok() { Self { screening: Screening::Passed, ..self } } else { self }
    }
}

impl Line {
    pub fn parts(&self) -> [&str; 3] {
        [&self.head, &self.member, "}\n"]
    }
}

/// A notification's line, blanked likewise.
pub fn notification(method: &str, mut params: Json) -> String {
    firewall::blank::reply(&mut params);
    format!("{}\n", serde_json::json!({ "jsonrpc": "2.0", "method": method, "params": params }))
}

pub fn encode(id: &Json, outcome: Result<Body, RpcError>) -> Line {
    let id = serde_json::to_string(id).unwrap_or_default();
    let line = |key: &str, member| Line { head: [r#"{"jsonrpc":"2.0","id":"#, &id, key].concat(), member };
    let framed = outcome.map(without_secrets).and_then(|result| {
        let line = line(r#","result":"#, result.text.clone());
        let is_too_large = line.head.len() + line.member.len() >= MAX_REPLY_BYTES;
        if is_too_large { Err(RpcError::reply_too_large()) } else { screen(&result).map(|()| line) }
    });
    framed.unwrap_or_else(|mut error| {
        error.message = text::cut(&firewall::redact(&error.message), MAX_MESSAGE_CHARACTERS).into();
        if let Some(Json::Object(data)) = error.data.as_deref_mut() {
            for member in data.values_mut() {
                if let Json::String(text) = member {
                    *text = firewall::redact(text).into_owned();
                }
            }
        }
        line(r#","error":"#, crate::json::to_json(error).to_string().into())
    })
}

/// A result that cannot be taken apart stays as it is, for [`screen`] to refuse.
fn without_secrets(result: Body) -> Body {
    if result.screening == Screening::Blanked || !secrets::occur_in(&result.text) {
        return result;
    }
    match Document::parse(result.text.to_string(), firewall::scan) {
        Ok((parsed, _)) if parsed.document_depth() < MAX_DEPTH => {
            let mut value = parsed.to_json();
            secrets::hide_in_reply(&mut value);
            Body { text: value.to_string().into(), screening: Screening::Due }
        }
        _ => result,
    }
}

fn screen(result: &Body) -> Result<(), RpcError> {
    if result.screening != Screening::Due {
        return Ok(());
    }
    let (outline, hits) = firewall::scan(&result.text).map_err(|error| RpcError::new(Code::Unsendable, error))?;
    if outline.depth >= MAX_DEPTH {
        return Err(RpcError::new(Code::Unsendable, "the reply would nest too deep").because("reply-too-deep"));
    }
    if hits.is_empty() {
        return Ok(());
    }
    let path = firewall::locate(&Document::trusted(result.text.to_string()), "result", &hits);
    Err(RpcError::credential(path.as_deref().unwrap_or("result")))
}
