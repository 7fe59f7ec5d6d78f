//! The Model Context Protocol: the same tools, commands and prompt, for any agent.

mod content;
mod notices;
mod prompts;
mod revision;
mod tools;

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use notices::{Changes, Lists};
use revision::Revision;
use serde::Deserialize;
use serde_json::json;

use crate::{
    base::tasks::Latch,
    firewall,
    json::{self, Json},
    os::stdio::Output,
    runner::Runner,
    services::{prompt::Asker, sessions::Session},
    wire::{self, Body, Dialect, Endpoint, Request, RpcError},
};

/// Plugins are the server's state and not a connection's, so there is one session.
const SESSION: &str = "mcp";

pub struct Mcp {
    runner: &'static Runner,
    output: Rc<Output>,
    changes: Rc<Changes>,
    /// That of requests which name none.
    agreed: Cell<Revision>,
    /// The way to cancel each call in progress, by the id of its request.
    calls: RefCell<HashMap<Json, Latch>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InitializeParams {
    protocol_version: String,
}

#[derive(Deserialize)]
struct ListenParams {
    notifications: Lists,
}

impl Endpoint for Mcp {
    const DIALECT: Dialect = Dialect {
        max_frame_bytes: 4 << 20,
        names_oversized_requests: true,
        answers_without_id: false,
        refuses_credentials: false,
    };

    async fn answer(&self, request: &Request) -> Option<Result<Body, RpcError>> {
        let Some(id) = &request.id else {
            self.hear(request);
            return None;
        };
        let cancelled = Latch::default();
        self.calls.borrow_mut().insert(id.clone(), cancelled.clone());
        let outcome = self.serve(request, id, &cancelled).await;
        self.calls.borrow_mut().remove(id);
        // A client then has a new tool by the time its model reads that it runs.
        self.changes.announce();
        outcome.transpose().filter(|_| !cancelled.is_set()).map(|outcome| outcome.map(wire::blanked_body))
    }

    fn is_urgent(&self, method: &str) -> bool {
        !matches!(method, "tools/call" | "prompts/get")
    }

    fn takes_batches(&self) -> bool {
        self.agreed.get() == Revision::March2025
    }
}

impl Mcp {
    pub fn new(runner: &'static Runner, output: Rc<Output>) -> Self {
        runner.load_standing();
        Self {
            runner,
            changes: Changes::follow(runner.cordis, output.clone()),
            output,
            agreed: Revision::November2025.into(),
            calls: RefCell::default(),
        }
    }

    fn hear(&self, notification: &Request) {
        match &*notification.method {
            "notifications/initialized" => self.changes.finish_handshake(),
            "notifications/cancelled" => {
                let id = notification.params.get("requestId").unwrap_or_default().to_json();
                self.calls.borrow().get(&id).inspect(|cancelled| cancelled.set(()));
                self.changes.unsubscribe(&id);
            }
            _ => {}
        }
    }

    /// `None` for a subscription, which is answered by notifications, and for what was cancelled before it began.
    async fn serve(&self, request: &Request, id: &Json, cancelled: &Latch) -> Result<Option<Json>, RpcError> {
        let named = Revision::named_in(&request.params)?;
        let revision = named.unwrap_or(self.agreed.get());
        let method = &*request.method;
        // A standing plugin may be what is asked for, or a policy that is to judge it.
        if method.starts_with("tools/") || method.starts_with("prompts/") {
            self.runner.standing_or_late().await;
        }
        let mut result = match method {
            _ if cancelled.is_set() => return Ok(None),
            "initialize" if revision.has_handshake() => return self.initialize(request).await.map(Some),
            "ping" if revision.has_handshake() => json!({}),
            "server/discover" | "subscriptions/listen" if named.is_none() => return Err(revision::missing_meta()),
            "server/discover" => json!({
                "supportedVersions": Revision::names(),
                "capabilities": capabilities(),
                "instructions": self.instructions(request).await,
            }),
            "subscriptions/listen" => {
                let ListenParams { notifications } = request.params.parse()?;
                return self.changes.subscribe(id.clone(), notifications).map(|()| None);
            }
            "tools/list" => self.list_tools(revision),
            "prompts/list" => self.list_prompts(),
            "tools/call" => self.call_tool(request, revision, cancelled.clone()).await?,
            "prompts/get" => self.get_prompt(request, revision).await?,
            _ => return Err(RpcError::method_not_found(method)),
        };
        if !revision.has_handshake() {
            result["resultType"] = "complete".into();
            result["_meta"] = json!({ "io.modelcontextprotocol/serverInfo": server_info() });
            if matches!(method, "server/discover" | "tools/list" | "prompts/list") {
                // The next call can change any of them.
                (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
            }
        }
        Ok(Some(result))
    }

    async fn initialize(&self, request: &Request) -> Result<Json, RpcError> {
        let InitializeParams { protocol_version } = request.params.parse()?;
        self.agreed.set(Revision::agreed_for(&protocol_version));
        Ok(json!({
            "protocolVersion": self.agreed.get().name(),
            "capabilities": capabilities(),
            "serverInfo": server_info(),
            "instructions": self.instructions(request).await,
        }))
    }

    /// The prompt as one text. The app fills in variables itself, but an MCP client does not.
    async fn instructions(&self, request: &Request) -> String {
        self.runner.standing_or_late().await;
        let prompt = self.runner.services.prompt.assemble(Asker::Client(Some(self.session())), request.deadline).await;
        let parts = prompt.sections.iter().chain(&prompt.contexts).filter(|part| !part.text.is_empty());
        Vec::from_iter(parts.map(|part| prompt.fill_in(&part.text))).join("\n\n")
    }

    fn session(&self) -> Rc<Session> {
        self.runner.services.sessions.open(SESSION)
    }
}

fn capabilities() -> Json {
    json!({ "tools": { "listChanged": true }, "prompts": { "listChanged": true } })
}

fn server_info() -> Json {
    json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") })
}

/// What a plugin is told of a request's id.
fn call_id(request: &Request) -> String {
    format!("mcp-{}", firewall::redact(&request.id.as_ref().map(json::as_text).unwrap_or_default()))
}
