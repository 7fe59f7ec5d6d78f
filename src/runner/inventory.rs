//! Plugins as clients are told of them.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Home, Mode, Package, Plugin, Runner,
    plugin::{Attempt, Outcome},
};
use crate::{base::text, json};

/// What the errors and missing services of all plugins may take of one reply. Past it they are left to the logs.
const MAX_DETAIL_BYTES: usize = 1 << 20;
const MAX_MESSAGE_CHARACTERS: usize = 2000;

#[derive(PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PluginEntry {
    plugin_id: Rc<str>,
    /// The owner's session, or `""` for a standing plugin.
    agent_id: Rc<str>,
    pub packages: Vec<PackageEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_package_id: Option<Rc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_package_id: Option<Rc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_run: Option<RunIds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_run: Option<LatestRun>,
}

#[derive(PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackageEntry {
    pub package_id: Rc<str>,
    name: String,
    purpose: String,
    has_host_half: bool,
    has_client_half: bool,
}

#[derive(Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunIds {
    pub plugin_run_id: Rc<str>,
    pub package_id: Rc<str>,
}

/// The last attempt to start.
#[derive(PartialEq, Eq, Serialize, JsonSchema)]
pub struct LatestRun {
    #[serde(flatten)]
    pub ids: RunIds,
    mode: Mode,
    pub status: Status,
    pub host: HalfStatus,
    client: HalfStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<LoadError>,
}

#[derive(PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HalfStatus {
    pub status: Status,
    waiting_for: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Absent,
    Pending,
    StartingHost,
    Running,
    Waiting,
    Failed,
    Stopped,
}

#[derive(PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LoadError {
    phase: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    stack: Option<String>,
    plugin_id: Rc<str>,
    #[serde(flatten)]
    ids: RunIds,
}

impl Runner {
    pub fn inventory(&self, session: Option<&str>) -> Rc<Vec<PluginEntry>> {
        self.last_inventory.get(session, || self.entries(session))
    }

    fn entries(&self, session: Option<&str>) -> Vec<PluginEntry> {
        let mut room = MAX_DETAIL_BYTES;
        let fitted = |plugin: &Rc<Plugin>| {
            let mut entry = plugin.entry();
            if let Some(latest) = entry.latest_run.as_mut().filter(|latest| latest.status != Status::Running) {
                room.checked_sub(json::encoded_len(latest)).map_or_else(|| latest.abridge(), |left| room = left);
            }
            entry
        };
        self.plugins(session).iter().map(fitted).collect()
    }
}

impl Plugin {
    pub fn entry(&self) -> PluginEntry {
        let state = self.state();
        PluginEntry {
            plugin_id: self.id.clone(),
            agent_id: if let Home::Session(session) = &self.home { session.clone() } else { Rc::default() },
            packages: state.packages.values().map(|package| package.entry()).collect(),
            current_package_id: state.current.as_ref().map(|package| package.id.clone()),
            next_package_id: state.next.as_ref().map(|package| package.id.clone()),
            active_run: state.active.as_ref().map(|active| active.attempt.ids()),
            latest_run: state.latest.as_ref().map(|(attempt, outcome)| self.latest_run(attempt, outcome)),
        }
    }

    fn latest_run(&self, attempt: &Attempt, outcome: &Outcome) -> LatestRun {
        let (host, error) = match outcome {
            Outcome::Starting => (Status::Pending.into(), None),
            Outcome::Started => {
                (HalfStatus::started(self.active().map(|active| active.run.waiting_for()).unwrap_or_default()), None)
            }
            Outcome::Stopped => (Status::Stopped.into(), None),
            Outcome::Failed(fault) => {
                let message = text::cut(&fault.message, MAX_MESSAGE_CHARACTERS).into_owned();
                let stack = fault.stack.clone();
                let host = HalfStatus { error: Some(message.clone()), ..Status::Failed.into() };
                (
                    host,
                    Some(LoadError {
                        phase: "host-load",
                        message,
                        stack,
                        plugin_id: self.id.clone(),
                        ids: attempt.ids(),
                    }),
                )
            }
        };
        let status = if host.status == Status::Pending { Status::StartingHost } else { host.status };
        LatestRun { ids: attempt.ids(), mode: attempt.mode, status, host, client: Status::Absent.into(), error }
    }
}

impl Package {
    pub(super) fn entry(&self) -> PackageEntry {
        PackageEntry {
            package_id: self.id.clone(),
            name: self.name.clone(),
            purpose: self.purpose.clone(),
            has_host_half: self.host.is_some(),
            has_client_half: self.client.is_some(),
        }
    }
}

impl Attempt {
    pub fn ids(&self) -> RunIds {
        RunIds { plugin_run_id: self.run_id.clone(), package_id: self.package.id.clone() }
    }
}

impl LatestRun {
    fn abridge(&mut self) {
        const BRIEF: &str = "see the plugin's log";
        self.host = HalfStatus { error: self.error.as_ref().map(|_| BRIEF.into()), ..self.host.status.into() };
        self.error.iter_mut().for_each(|error| (error.message, error.stack) = (BRIEF.into(), None));
    }
}

impl HalfStatus {
    pub fn started(waiting_for: Vec<String>) -> Self {
        Self {
            status: if waiting_for.is_empty() { Status::Running } else { Status::Waiting },
            waiting_for,
            error: None,
        }
    }
}

impl From<Status> for HalfStatus {
    fn from(status: Status) -> Self {
        Self { status, waiting_for: Vec::new(), error: None }
    }
}
