//! `define`, `run`, `stop` and `undefine`.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Answer, Call, Name};
use crate::{
    base::text::Text,
    runner::{
        DefineError, Definition, MAX_SOURCE_UNITS, Missing, Mode, Plugin, Receipt, RunIds, Source, StartError, Started,
        Subject,
    },
    wire::{Code, RpcError},
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DefineParams {
    session_id: Name,
    plugin: PluginChoice,
    name: Name,
    purpose: Text<1, 2048>,
    code: Halves,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PluginChoice {
    kind: ChoiceKind,
    /// For a new plugin: 3 to 6 lower-case letters.
    id_prefix: Option<Text<1, 6>>,
    /// For an existing plugin.
    plugin_id: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ChoiceKind {
    New,
    Existing,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Halves {
    host: Option<Text<0, MAX_SOURCE_UNITS>>,
    /// A `.js` file in the workspace, in place of `host`.
    host_file: Option<Text<1, 4096>>,
    /// It is recorded, but a package that has one cannot run.
    client: Option<Text<0, MAX_SOURCE_UNITS>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunParams {
    session_id: Name,
    plugin_id: Name,
    package_id: Name,
    mode: Mode,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PluginParams {
    session_id: Name,
    plugin_id: Name,
}

#[derive(Serialize, JsonSchema)]
pub struct Verdict<Success> {
    ok: bool,
    #[serde(flatten)]
    detail: Detail<Success>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Detail<Success> {
    Done(Success),
    Refused(Refusal),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Refusal {
    reason: Reason,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    stack: Option<String>,
    /// After a failed update: whether the old run is active again.
    #[serde(skip_serializing_if = "Option::is_none")]
    rolled_back: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Reason {
    InvalidMode,
    TransitionInFlight,
    Cancelled,
    HostHalfFailed,
    NotRunning,
    PluginMissing,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    /// `running`, also while it waits.
    status: &'static str,
    plugin_id: Rc<str>,
    #[serde(flatten)]
    ids: RunIds,
    waiting_for: Vec<String>,
    current_package_id: Rc<str>,
    mode: Mode,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Stopped {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Undefined {
    was_running: bool,
}

pub async fn define(call: Call, params: DefineParams) -> Answer<Receipt> {
    let DefineParams { session_id, plugin, name, purpose, code } = &params;
    let missing = |field| RpcError::invalid_params(format!("plugin: missing field `{field}`"));
    let plugin = match plugin.kind {
        ChoiceKind::New => Subject::New { id_prefix: plugin.id_prefix.as_deref().ok_or_else(|| missing("idPrefix"))? },
        ChoiceKind::Existing => {
            Subject::Existing { plugin_id: plugin.plugin_id.as_deref().ok_or_else(|| missing("pluginId"))? }
        }
    };
    let client = code.client.as_deref();
    let host = Source::either(code.host.as_deref(), code.host_file.as_deref());
    let host = match client {
        Some(_) if code.host.is_none() && code.host_file.is_none() => None,
        _ => Some(host.map_err(RpcError::invalid_params)?),
    };
    call.runner.define(Definition { session: session_id, plugin, name, purpose, host, client }).map_err(|error| {
        match error {
            DefineError::Refused(why) => RpcError::failed(why),
            DefineError::Credential => RpcError::credential("params.code.hostFile"),
        }
    })
}

pub async fn run(call: Call, params: RunParams) -> Answer<Verdict<Running>> {
    let plugin = call.plugin(&params.session_id, &params.plugin_id).map_err(RpcError::failed)?;
    let package = plugin.package(&params.package_id).map_err(RpcError::failed)?;
    let plugin_id = plugin.id.clone();
    let current_package_id = package.id.clone();
    let mode = params.mode;
    Ok(match call.runner.start(plugin, package, Some(mode), call.deadline).await {
        Ok(Started { active, warnings }) => {
            let ids = active.attempt.ids();
            let waiting_for = active.run.waiting_for();
            Verdict::done(Running {
                status: "running",
                plugin_id,
                ids,
                waiting_for,
                current_package_id,
                mode,
                warnings,
            })
        }
        Err(why @ StartError::ClientHalf(_)) => return Err(RpcError::new(Code::ClientHalf, why)),
        Err(why @ StartError::InvalidMode(_)) => Verdict::refused(Reason::InvalidMode, why),
        Err(why @ StartError::InFlight(_)) => Verdict::refused(Reason::TransitionInFlight, why),
        Err(why @ StartError::Cancelled(_)) => Verdict::refused(Reason::Cancelled, why),
        Err(StartError::Failed { fault, rolled_back }) => {
            Refusal { reason: Reason::HostHalfFailed, message: fault.message, stack: fault.stack, rolled_back }.into()
        }
    })
}

pub async fn stop(call: Call, params: PluginParams) -> Answer<Verdict<Stopped>> {
    Ok(match call.plugin(&params.session_id, &params.plugin_id) {
        Ok(plugin) if call.runner.stop(&plugin).await => Verdict::done(Stopped {}),
        Ok(plugin) => Verdict::refused(Reason::NotRunning, format_args!("plugin {} is not running", plugin.id)),
        Err(missing) => Verdict::refused(Reason::PluginMissing, missing),
    })
}

pub async fn undefine(call: Call, params: PluginParams) -> Answer<Verdict<Undefined>> {
    Ok(match call.plugin(&params.session_id, &params.plugin_id) {
        Ok(plugin) => {
            Verdict::done(Undefined { was_running: call.runner.undefine(&plugin).await.map_err(RpcError::failed)? })
        }
        Err(missing) => Verdict::refused(Reason::PluginMissing, missing),
    })
}

impl Call {
    /// Acting on a plugin is a use of the session, so that is opened.
    fn plugin(self, session: &str, plugin_id: &str) -> Result<Rc<Plugin>, Missing> {
        self.runner.services.sessions.open(session);
        self.runner.find(session, plugin_id)
    }
}

impl<Success> Verdict<Success> {
    fn done(success: Success) -> Self {
        Self { ok: true, detail: Detail::Done(success) }
    }

    fn refused(reason: Reason, message: impl ToString) -> Self {
        Refusal { reason, message: message.to_string(), stack: None, rolled_back: None }.into()
    }
}

impl<Success> From<Refusal> for Verdict<Success> {
    fn from(refusal: Refusal) -> Self {
        Self { ok: false, detail: Detail::Refused(refusal) }
    }
}
