//! `cordis_define`, `cordis_run`, `cordis_stop` and `cordis_undefine`.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;

use super::{Attempt, Caller, Effect, Offer, defused, failure};
use crate::{
    base::{config::Config, tasks},
    json::{self, Json},
    runner::{
        Definition, HalfStatus, KeepError, Mode, Plugin, Receipt, Runner, Source, StartError, Started, Status, Subject,
    },
    services::tools::{CALL_BY_NAME, ToolError, ToolResult},
};

const NOT_SAVED: &str = "The plugin's file has another version, which a restart of the host brings back. To make this \
                         one last, give its source to cordis_define with keep.";

#[derive(Deserialize)]
pub struct DefineArguments {
    plugin: PluginChoice,
    name: String,
    purpose: String,
    code: Halves,
    #[serde(default)]
    run: bool,
    keep: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase", deny_unknown_fields)]
enum PluginChoice {
    New { id_prefix: String },
    Existing { plugin_id: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Halves {
    host: Option<String>,
    host_file: Option<String>,
    client: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunArguments {
    plugin_id: String,
    package_id: String,
    mode: Option<Mode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginArguments {
    plugin_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UndefineArguments {
    plugin_id: String,
    #[serde(default)]
    forget: bool,
}

/// `plugin` is one flat object, since several providers refuse `oneOf`.
pub fn define_offer(config: &Config) -> Offer {
    let text = |description| json!({ "type": "string", "description": description });
    let mut offer = Offer {
        name: "cordis_define",
        title: "Write a plugin",
        effect: Effect::RunsPlugin,
        description: if config.serves_app() {
            "Record a new plugin, or a new version of one. With run: true, also start it."
        } else {
            include_str!("prompt/mcp-define.md").trim_end()
        },
        parameters: json!({ "type": "object", "required": ["plugin", "name", "purpose", "code"], "properties": {
            "plugin": { "type": "object", "required": ["kind"], "properties": {
                "kind": { "type": "string", "enum": ["new", "existing"] },
                "idPrefix": text("Only with new: 3 to 6 letters a-z."),
                "pluginId": text("Only with existing."),
            } },
            "name": text("A short title."),
            "purpose": text("One sentence for the user."),
            "code": { "type": "object", "properties": {
                "host": text("The source: a module whose default export is the plugin."),
                "hostFile": text("Instead of host: the path of a .js or .ts file in the workspace."),
            } },
            "run": { "type": "boolean" },
        } }),
    };
    if config.plugins.is_some() {
        offer.parameters["properties"]["keep"] =
            text("A NAME in a-z, 0-9 and -. Starts it and saves it for good, as file-NAME.");
    }
    offer
}

pub fn run_offer() -> Offer {
    Offer {
        name: "cordis_run",
        title: "Start a plugin",
        effect: Effect::RunsPlugin,
        description: "Start or restart a package, or switch to it. If a switch fails, the old version keeps running.",
        parameters: json!({ "type": "object", "required": ["pluginId", "packageId"], "properties": {
            "pluginId": { "type": "string" },
            "packageId": { "type": "string" },
            "mode": { "type": "string", "enum": ["run", "update"], "description": "Best left out." },
        } }),
    }
}

pub fn stop_offer() -> Offer {
    of_one_plugin(
        "cordis_stop",
        "Stop a plugin",
        "Stop a plugin and undo all that it registered. Its packages are kept.",
    )
}

pub fn undefine_offer(config: &Config) -> Offer {
    let mut offer =
        of_one_plugin("cordis_undefine", "Delete a plugin", "Stop a plugin and delete it with all its packages.");
    if config.plugins.is_some() {
        offer.parameters["properties"]["forget"] =
            json!({ "type": "boolean", "description": "Needed for a kept one." });
    }
    offer
}

fn of_one_plugin(name: &'static str, title: &'static str, description: &'static str) -> Offer {
    let parameters =
        json!({ "type": "object", "required": ["pluginId"], "properties": { "pluginId": { "type": "string" } } });
    Offer { name, title, effect: Effect::EndsPlugin, description, parameters }
}

pub async fn define(caller: Caller, arguments: DefineArguments) -> Attempt {
    if arguments.keep.is_none() {
        return define_now(caller, arguments).await;
    }
    // In a task of its own, so that a client which cancels cannot leave a plugin half kept.
    tasks::start_shared(define_now(caller, arguments)).wait().await
}

async fn define_now(caller: Caller, arguments: DefineArguments) -> Attempt {
    let DefineArguments { plugin, name, purpose, code, run, keep } = &arguments;
    if code.client.is_some() {
        return Err(failure("code.client cannot be used, as this host has no browser; give code.host only"));
    }
    let host = Some(Source::either(code.host.as_deref(), code.host_file.as_deref()).map_err(failure)?);
    let plugin = match plugin {
        PluginChoice::New { id_prefix } => Subject::New { id_prefix },
        PluginChoice::Existing { plugin_id } => Subject::Existing { plugin_id },
    };
    let definition = Definition { session: &caller.session, plugin, name, purpose, host, client: None };
    let (receipt, mut started) = match keep {
        Some(name) => keep_definition(&caller, definition, name).await.map(|(receipt, run)| (receipt, Some(run)))?,
        None => (caller.runner.define(definition).map_err(failure)?, None),
    };

    let plugin_id = &*receipt.plugin_id;
    let package_id = &*receipt.package.package_id;
    if *run && started.is_none() {
        let preface = format!("Defined {package_id} of plugin {plugin_id}, but it did not start: ");
        started = Some(start(&caller, plugin_id, package_id, None, &preface).await?);
    }
    let mut value = json::to_json(&receipt);
    let meta = Some(json!({ "pluginId": plugin_id, "packageId": package_id }));
    let mut text = format!("Defined {package_id} of plugin {plugin_id}. Start it with cordis_run.");
    if let Some(started) = started {
        (text, value["run"]) = describe(caller.runner, started);
    }
    if keep.is_some() {
        text = format!("Kept: it will run in every session, also after a restart. {text}");
    }
    Ok(ToolResult { meta, ..ToolResult::saying(text, value) })
}

pub async fn run(caller: Caller, RunArguments { plugin_id, package_id, mode }: RunArguments) -> Attempt {
    let mut started = start(&caller, &plugin_id, &package_id, mode, "").await?;
    if caller.runner.differs_from_its_file(&plugin_id, &started.active.attempt.package) {
        started.warnings.push(NOT_SAVED.into());
    }
    let (text, value) = describe(caller.runner, started);
    let meta = Some(json!({ "pluginId": plugin_id, "packageId": package_id, "pluginRunId": value["pluginRunId"] }));
    Ok(ToolResult { meta, ..ToolResult::saying(text, value) })
}

pub async fn stop(caller: Caller, PluginArguments { plugin_id }: PluginArguments) -> Attempt {
    let plugin = caller.plugin(&plugin_id)?;
    caller.runner.stop(&plugin).await;
    let mut text = format!("Plugin {plugin_id} is stopped. Its packages are kept.");
    if plugin.file().is_some() {
        text += " It starts again with the host, unless you use cordis_undefine with forget.";
    }
    Ok(ToolResult::saying(text, json!({ "pluginId": plugin_id })))
}

pub async fn undefine(caller: Caller, UndefineArguments { plugin_id, forget }: UndefineArguments) -> Attempt {
    let was_running = if forget {
        tasks::before(caller.deadline, caller.runner.load_standing().wait()).await;
        caller.runner.forget_kept(&caller.plugin(&plugin_id)?).await.map_err(failure)?
    } else {
        caller.runner.undefine(&caller.plugin(&plugin_id)?).await.map_err(failure)?
    };
    let value = json!({ "pluginId": plugin_id, "wasRunning": was_running });
    Ok(ToolResult::saying(format!("Plugin {plugin_id} is deleted."), value))
}

async fn keep_definition(caller: &Caller, definition: Definition<'_>, name: &str) -> Attempt<(Receipt, Started)> {
    caller.runner.keep(definition, name, caller.deadline).await.map_err(|error| match error {
        KeepError::Start(error) => explain(error, "It is not kept, since it did not start: "),
        other => failure(other),
    })
}

async fn start(
    caller: &Caller,
    plugin_id: &str,
    package_id: &str,
    mode: Option<Mode>,
    preface: &str,
) -> Attempt<Started> {
    let plugin = caller.plugin(plugin_id)?;
    let package = plugin.package(package_id).map_err(failure)?;
    caller.runner.start(plugin, package, mode, caller.deadline).await.map_err(|error| explain(error, preface))
}

/// The text and the value of a start. Some clients show the model only the one, and some only the other.
fn describe(runner: &Runner, Started { active, warnings }: Started) -> (String, Json) {
    let plugin_id = &active.run.owner().journal.plugin_id;
    let package_id = &active.attempt.package.id;
    let run_id = &active.attempt.run_id;
    let waiting_for = active.run.waiting_for();
    let mut host = json::to_json(HalfStatus::started(waiting_for));
    host["provides"] = json!(active.service_names());
    let mut value = json!({
        "status": "running",
        "pluginId": plugin_id,
        "packageId": package_id,
        "pluginRunId": run_id,
        "currentPackageId": package_id,
        "host": defused(host),
        "client": HalfStatus::from(Status::Absent),
    });
    let mut text = format!("Plugin {plugin_id} is running {package_id} as {run_id}.");
    // Some MCP clients never list the tools again, so this is all that their model learns of the new ones.
    let tools = if runner.cordis.config.serves_app() { Vec::new() } else { runner.services.tools.of_run(&active.run) };
    if !tools.is_empty() {
        text += &format!(" Call its tools by name, or with {CALL_BY_NAME} if you do not see them:");
        text.extend(tools.iter().map(|tool| format!("\n- {}, with the parameters {}", tool.name, tool.parameters)));
    }
    if !warnings.is_empty() {
        text.extend(warnings.iter().flat_map(|warning| ["\nWarning: ", warning]));
        value["warnings"] = warnings.into();
    }
    (text, value)
}

fn explain(error: StartError, preface: &str) -> Box<ToolResult> {
    let (stack, aftermath) = match &error {
        StartError::Failed { fault, rolled_back: Some(true) } => {
            (fault.stack.clone(), "\nThe previous version is still running.")
        }
        StartError::Failed { fault, .. } => (fault.stack.clone(), ""),
        _ => (None, ""),
    };
    Box::new(ToolError { message: format!("{preface}{error}{aftermath}"), stack, info: None }.into())
}

impl Caller {
    pub(super) fn plugin(&self, plugin_id: &str) -> Attempt<Rc<Plugin>> {
        self.runner.find(&self.session, plugin_id).map_err(failure)
    }
}
