//! The protocol's revisions, and how a request names its own.

use serde_json::json;

use crate::{
    json::Raw,
    wire::{Code, RpcError},
};

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Revision {
    November2024,
    /// Adds audio and annotations, and is the only one with batches.
    March2025,
    /// Adds titles, structured results and links to resources.
    June2025,
    November2025,
    /// Has no handshake: each request names it.
    July2026,
}

use Revision::*;

impl Revision {
    const ALL: [Self; 5] = [July2026, November2025, June2025, March2025, November2024];

    pub fn name(self) -> &'static str {
        match self {
            November2024 => "2024-11-05",
            March2025 => "2025-03-26",
            June2025 => "2025-06-18",
            November2025 => "2025-11-25",
            July2026 => "2026-07-28",
        }
    }

    /// The newest first.
    pub fn names() -> [&'static str; 5] {
        Self::ALL.map(Self::name)
    }

    pub fn has_handshake(self) -> bool {
        self < July2026
    }

    /// What `initialize` agrees to.
    pub fn agreed_for(asked: &str) -> Self {
        Self::named(asked).filter(|revision| revision.has_handshake()).unwrap_or(November2025)
    }

    /// The revision in a request's `_meta`, or `None` for a request that counts on a handshake.
    pub fn named_in(params: &Raw) -> Result<Option<Self>, RpcError> {
        let meta = params.get("_meta").unwrap_or_default();
        let (version, capabilities) = (meta.get(VERSION_KEY), meta.get(CAPABILITIES_KEY));
        if version.is_none() && capabilities.is_none() {
            return Ok(None);
        }
        let asked = version.as_ref().and_then(Raw::as_str).ok_or_else(missing_meta)?;
        let revision = Self::named(&asked).ok_or_else(|| {
            RpcError::new(Code::UnsupportedRevision, "this server does not serve that revision of the protocol")
                .with(json!({ "supported": Self::names(), "requested": asked }))
        })?;
        if !revision.has_handshake() && !capabilities.is_some_and(|capabilities| capabilities.is_object()) {
            return Err(missing_meta());
        }
        Ok(Some(revision))
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.name() == name)
    }
}

pub fn missing_meta() -> RpcError {
    RpcError::invalid_params(format!("params._meta needs the string {VERSION_KEY} and the object {CAPABILITIES_KEY}"))
}
