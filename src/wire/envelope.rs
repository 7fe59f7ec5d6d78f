//! From a frame to a request, through the firewall.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use super::{Code, Dialect, RpcError, frames::Frame};
use crate::{
    firewall,
    json::{Document, Json, Kind, MAX_DEPTH, Raw},
};

pub struct Request {
    pub id: Option<Json>,
    pub method: String,
    /// An object.
    pub params: Raw,
    pub arrived_at: Instant,
    pub deadline: Instant,
    /// The offsets in the frame of what the firewall stops.
    hits: Rc<Vec<usize>>,
}

/// A frame that is JSON.
pub struct Parsed {
    pub root: Raw,
    hits: Rc<Vec<usize>>,
}

pub struct Refusal {
    pub id: Json,
    /// A well-formed request that has no id.
    pub is_notification: bool,
    pub error: RpcError,
}

impl Request {
    /// The path of the first credential within `part` of the parameters, for a dialect that leaves it to the endpoint.
    pub fn credential_in(&self, part: &Raw, name: &str) -> Option<String> {
        firewall::locate(part, name, &self.hits)
    }
}

impl Parsed {
    /// Those of a batch.
    pub fn items(&self) -> impl Iterator<Item = Self> {
        self.root.items().map(|root| Self { root, hits: self.hits.clone() })
    }
}

pub fn parse(frame: Frame, dialect: Dialect) -> Result<Parsed, Refusal> {
    let line = match frame {
        Frame::Line(line) => line,
        Frame::TooLarge(id) => {
            let error = invalid(&format!("a frame may have at most {} bytes", dialect.max_frame_bytes));
            return Err(Refusal { id: id.unwrap_or_default(), is_notification: false, error });
        }
    };
    let (root, hits) = Document::parse(line, firewall::scan)
        .map_err(|error| anonymous(RpcError::new(Code::Parse, format!("the frame is not JSON: {error}"))))?;
    Ok(Parsed { root, hits: hits.into() })
}

pub fn open(parsed: Parsed, dialect: Dialect, arrived_at: Instant, timeout: Duration) -> Result<Request, Refusal> {
    let Parsed { root, hits } = parsed;
    if root.kind() != Kind::Object {
        return Err(anonymous(invalid("a request is one JSON object")));
    }

    let mut version = None;
    let mut id = None;
    let mut method = None;
    let mut params = None;
    for (key, value) in root.members() {
        match &*key {
            "jsonrpc" => version = Some(value),
            "id" => id = Some(read_id(&value)),
            "method" => method = value.as_str().map(String::from),
            "params" => params = Some(value),
            _ => {}
        }
    }
    let id = id.map(|id| id.ok_or_else(|| anonymous(invalid("id must be a string or a number")))).transpose()?;
    let refuse = |error, well_formed| Refusal {
        id: id.clone().unwrap_or_default(),
        is_notification: well_formed && id.is_none(),
        error,
    };

    if version.as_ref().and_then(Raw::as_str).as_deref() != Some("2.0") {
        return Err(refuse(invalid("jsonrpc must be \"2.0\""), false));
    }
    let method = method.ok_or_else(|| refuse(invalid("method must be a string"), false))?;
    if root.document_depth() > MAX_DEPTH {
        return Err(refuse(invalid(&format!("a request may nest at most {MAX_DEPTH} deep")), true));
    }
    let screened = params.as_ref().filter(|_| dialect.refuses_credentials);
    if let Some(path) = screened.and_then(|params| firewall::locate(params, "params", &hits)) {
        return Err(refuse(RpcError::credential(&path), true));
    }
    let params = params.unwrap_or_else(|| Document::trusted("{}".into()));
    if params.kind() != Kind::Object {
        return Err(refuse(RpcError::invalid_params("params must be an object"), true));
    }
    Ok(Request { id, method, params, arrived_at, deadline: arrived_at + timeout, hits })
}

pub fn invalid(message: &str) -> RpcError {
    RpcError::new(Code::InvalidRequest, message)
}

fn anonymous(error: RpcError) -> Refusal {
    Refusal { id: Json::Null, is_notification: false, error }
}

fn read_id(id: &Raw) -> Option<Json> {
    match id.kind() {
        Kind::String => Some(id.to_json()),
        // Not through a double, so that a 64-bit id comes back as it was sent.
        Kind::Number => id.text().parse().ok().map(Json::Number),
        _ => None,
    }
}
