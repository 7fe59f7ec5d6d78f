//! `ping`, `inventory` and `contributions`: what the host is and holds. No plugin can make them fail.

use std::{cell::OnceCell, collections::BTreeMap, rc::Rc};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Answer, Call, Method};
use crate::{
    base::{tasks, text::Text},
    engine,
    market::{Market, NativeClients},
    runner::{Directory, PluginEntry},
    services::{
        commands::CommandEntry,
        prompt::{Asker, Assembly, Part},
        tools::ToolSchema,
    },
};

const PROTOCOL_VERSION: u32 = 1;
const HOST_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The versions of the host's components.
type Packages = BTreeMap<&'static str, &'static str>;

#[derive(Deserialize, JsonSchema)]
pub struct NoParams {}

/// Without a session, the whole process is meant.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    session_id: Option<Text<0, 128>>,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pong {
    protocol_version: u32,
    host_version: &'static str,
    runtime: &'static str,
    dynamic_definition_lifetime: &'static str,
    credential_boundary: &'static str,
    packages: Packages,
    /// The methods that are served.
    capabilities: Rc<[&'static str]>,
}

#[derive(PartialEq, Serialize, JsonSchema)]
pub struct Inventory {
    revision: u64,
    entries: Rc<Vec<PluginEntry>>,
    packages: Packages,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Contributions {
    revision: u64,
    /// `session` or `process`.
    scope: &'static str,
    tools: Rc<Vec<Rc<ToolSchema>>>,
    commands: Vec<CommandEntry>,
    prompt: Prompt,
    #[serde(flatten)]
    directory: Rc<Directory>,
    native_client: NativeClients,
}

#[derive(PartialEq, Serialize, JsonSchema)]
struct Prompt {
    sections: Vec<Part>,
    contexts: Vec<Part>,
    variables: IndexMap<Rc<str>, Option<Rc<str>>>,
}

pub async fn ping(call: Call, _: NoParams) -> Answer<Pong> {
    thread_local! {
        static SERVED: OnceCell<Rc<[&'static str]>> = const { OnceCell::new() };
    }
    let is_served = |method: &Method| call.market.is_some() || method.own_time.is_none();
    let list = || super::methods().into_iter().filter(is_served).map(|method| method.name).collect();
    Ok(Pong {
        protocol_version: PROTOCOL_VERSION,
        host_version: HOST_VERSION,
        runtime: "quickjs-ng",
        dynamic_definition_lifetime: "process-memory-only",
        credential_boundary: "no provider credential enters or leaves this process",
        packages: packages(),
        capabilities: SERVED.with(|served| served.get_or_init(list).clone()),
    })
}

pub async fn inventory(call: Call, scope: Scope) -> Answer<Inventory> {
    let Call { runner, .. } = call.after_standing().await;
    Ok(Inventory {
        entries: runner.inventory(scope.session()),
        revision: runner.cordis.revision(),
        packages: packages(),
    })
}

pub async fn contributions(call: Call, scope: Scope) -> Answer<Contributions> {
    let Call { runner, market, deadline } = call.after_standing().await.after_packages().await;
    let services = &runner.services;
    let session = scope.session();
    let asker = Asker::Client(session.map(|id| services.sessions.open(id)));
    let Assembly { sections, contexts, tools, variables } = services.prompt.assemble(asker, deadline).await;
    let directory = runner.directory(session, deadline);
    Ok(Contributions {
        revision: runner.cordis.revision(),
        scope: if session.is_some() { "session" } else { "process" },
        tools,
        commands: session.map(|_| services.commands.entries()).unwrap_or_default(),
        prompt: Prompt { sections, contexts, variables },
        directory,
        native_client: market.map(Market::native_clients).unwrap_or_default(),
    })
}

fn packages() -> Packages {
    [("cordis-host", HOST_VERSION), ("quickjs-ng", engine::engine_version())].into()
}

impl Scope {
    fn session(&self) -> Option<&str> {
        self.session_id.as_deref().filter(|id| !id.is_empty())
    }
}

impl Call {
    /// Waits for the standing plugins, and for runs that are starting afresh.
    pub(super) async fn after_standing(self) -> Self {
        tasks::before(self.halfway(), self.runner.load_standing().wait()).await;
        self.runner.restarted(None, self.halfway()).await;
        self
    }

    pub(super) async fn after_packages(self) -> Self {
        if let Some(market) = self.market {
            tasks::before(self.halfway(), market.settled()).await;
        }
        self
    }

    /// A plugin that is stuck in its start leaves half of the time for the request itself.
    pub(super) fn halfway(self) -> std::time::Instant {
        self.deadline - self.runner.cordis.config.call_timeout / 2
    }
}
