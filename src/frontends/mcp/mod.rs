//! The Model Context Protocol: the same tools and prompt, for any agent.

mod translate;

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::json;
use tokio::sync::Notify;

use crate::{
    base::tasks::{self, Latch},
    json::{Document, Json, Raw},
    os::stdio::Output,
    runner::Runner,
    services::{prompt::Asker, tools::ToolCall},
    wire::{self, Body, Endpoint, Request, RpcError},
};

/// The newest first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// A server on stdio has one client, and so one session.
const SESSION: &str = "mcp";
/// Standing plugins that take longer than this to start announce their tools later.
const STANDING_PATIENCE: Duration = Duration::from_secs(2);
const LIST_CHANGED: &str = "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n";

pub struct Mcp {
    runner: &'static Runner,
    output: Rc<Output>,
    is_announcing: Cell<bool>,
    /// The way to cancel each call in progress, by the id of its request.
    calls: RefCell<HashMap<Json, Latch>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InitializeParams {
    protocol_version: String,
}

#[derive(Deserialize)]
struct CallParams {
    name: Rc<str>,
    arguments: Option<Raw>,
}

impl Endpoint for Mcp {
    async fn answer(&self, request: &Request) -> Option<Result<Body, RpcError>> {
        let outcome = match &*request.method {
            "initialize" => self.initialize(request).await,
            "ping" => Ok(json!({})),
            "tools/list" => Ok(self.list_tools()),
            "tools/call" => self.call_tool(request).await.transpose()?,
            "notifications/initialized" => Ok(self.announce_changes()),
            "notifications/cancelled" => Ok(self.cancel(&request.params)),
            other => Err(RpcError::method_not_found(other)),
        };
        Some(outcome.and_then(|result| wire::body(&result)))
    }

    fn is_urgent(&self, method: &str) -> bool {
        method != "tools/call"
    }

    fn answers_without_id(&self) -> bool {
        false
    }
}

impl Mcp {
    pub fn new(runner: &'static Runner, output: Rc<Output>) -> Self {
        runner.load_standing();
        Self { runner, output, is_announcing: false.into(), calls: RefCell::default() }
    }

    async fn initialize(&self, request: &Request) -> Result<Json, RpcError> {
        let InitializeParams { protocol_version } = request.params.parse()?;
        tasks::before(Instant::now() + STANDING_PATIENCE, self.runner.load_standing().wait()).await;
        let services = &self.runner.services;
        let prompt =
            services.prompt.assemble(Asker::Client(Some(services.sessions.open(SESSION))), request.deadline).await;
        Ok(json!({
            "protocolVersion": VERSIONS.into_iter().find(|known| *known == protocol_version).unwrap_or(VERSIONS[0]),
            "capabilities": { "tools": { "listChanged": true } },
            "serverInfo": { "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") },
            "instructions": translate::instructions(&prompt),
        }))
    }

    fn list_tools(&self) -> Json {
        json!({ "tools": Vec::from_iter(self.runner.services.tools.schemas().iter().map(|tool| translate::tool(tool))) })
    }

    /// `None` if the client cancels the call.
    async fn call_tool(&self, request: &Request) -> Result<Option<Json>, RpcError> {
        let CallParams { name, arguments } = request.params.parse()?;
        let services = &self.runner.services;
        let id = request.id.clone().unwrap_or_default();
        let cancelled = Latch::default();
        if !services.tools.has(&name) {
            return Err(RpcError::invalid_params(format!("there is no tool {name:?}")));
        }
        let call = ToolCall {
            session: services.sessions.open(SESSION),
            name,
            call_id: Some(format!("mcp-{}", crate::json::as_text(&id))),
            arguments: arguments
                .filter(|given| given.text() != "null")
                .unwrap_or_else(|| Document::trusted("{}".into())),
            deadline: request.deadline,
            cancelled: Some(cancelled.clone()),
        };
        self.calls.borrow_mut().insert(id.clone(), cancelled.clone());
        let result = services.tools.call(call).await;
        self.calls.borrow_mut().remove(&id);
        (!cancelled.is_set()).then(|| translate::result(result)).transpose()
    }

    fn cancel(&self, params: &Raw) -> Json {
        let id = params.get("requestId").unwrap_or_default().to_json();
        self.calls.borrow().get(&id).inspect(|cancelled| cancelled.set(()));
        json!({})
    }

    /// Changes that come together, or faster than the client reads, are announced as one.
    fn announce_changes(&self) -> Json {
        if !self.is_announcing.replace(true) {
            let changed = Rc::new(Notify::new());
            let output = self.output.clone();
            let tap = changed.clone();
            self.runner.cordis.events.set_tap(move |event| {
                if event == "tools/change" {
                    tap.notify_one();
                }
            });
            tasks::spawn(async move {
                loop {
                    changed.notified().await;
                    output.send(LIST_CHANGED.into());
                    output.flush().await;
                }
            });
        }
        json!({})
    }
}
