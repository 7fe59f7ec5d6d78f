//! The way out: every reply is a line that the app can read and that holds no credential.

use std::io;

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
#[derive(Debug)]
pub struct Body {
    text: String,
    is_screened: bool,
}

pub fn body(result: &impl Serialize) -> Result<Body, RpcError> {
    let mut buffer = Buffer(Vec::with_capacity(1024));
    serde_json::to_writer(&mut buffer, result).map_err(|error| RpcError::new(Code::Unsendable, error))?;
    let text = String::from_utf8(buffer.0).map_err(|error| RpcError::new(Code::Unsendable, error))?;
    Ok(Body { text, is_screened: false })
}

/// A result in which text that is a credential is blanked, where [`body`] would have the whole reply refused.
pub fn blanked_body(mut result: Json) -> Body {
    firewall::blank::texts(&mut result);
    Body { text: result.to_string(), is_screened: true }
}

/// A notification's line, blanked likewise.
pub fn notification(method: &str, mut params: Json) -> String {
    firewall::blank::texts(&mut params);
    format!("{}\n", serde_json::json!({ "jsonrpc": "2.0", "method": method, "params": params }))
}

/// Most of a serialiser's writes are one mark of punctuation, which is not worth a call of `memcpy`.
struct Buffer(Vec<u8>);

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match bytes {
            [mark] => self.0.push(*mark),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The reply's line, with its newline.
pub fn encode(id: &Json, outcome: Result<Body, RpcError>) -> String {
    let id = id.to_string();
    let frame = |member: &str, value: &str| [r#"{"jsonrpc":"2.0","id":"#, &id, member, value, "}\n"].concat();
    let framed = outcome.map(without_secrets).and_then(|result| {
        let line = frame(r#","result":"#, &result.text);
        if line.len() - 1 > MAX_REPLY_BYTES { Err(RpcError::reply_too_large()) } else { screen(result).map(|()| line) }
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
        frame(r#","error":"#, &crate::json::to_json(error).to_string())
    })
}

/// A result that cannot be taken apart stays as it is, for [`screen`] to refuse.
fn without_secrets(result: Body) -> Body {
    if result.is_screened || !secrets::occur_in(&result.text) {
        return result;
    }
    match Document::parse(result.text.clone(), firewall::scan) {
        Ok((parsed, _)) if parsed.document_depth() < MAX_DEPTH => {
            let mut value = parsed.to_json();
            secrets::hide_in_reply(&mut value);
            Body { text: value.to_string(), is_screened: false }
        }
        _ => result,
    }
}

fn screen(result: Body) -> Result<(), RpcError> {
    if result.is_screened {
        return Ok(());
    }
    let (result, hits) =
        Document::parse(result.text, firewall::scan).map_err(|error| RpcError::new(Code::Unsendable, error))?;
    if result.document_depth() >= MAX_DEPTH {
        return Err(RpcError::new(Code::Unsendable, "the reply would nest too deep").because("reply-too-deep"));
    }
    firewall::locate(&result, "result", &hits).map_or(Ok(()), |path| Err(RpcError::credential(&path)))
}
