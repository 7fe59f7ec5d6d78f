//! `cordis_inspect_self`: the session's plugins, their sources, and what they have logged.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Attempt, Caller, Effect, Offer, defused, failure};
use crate::{
    json::{self, Json},
    runner::{HalfStatus, Package, Plugin, PluginEntry, RunIds, Status},
    services::tools::ToolResult,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    plugin_id: Option<String>,
    package_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    plugin_id: Rc<str>,
    name: String,
    package_count: usize,
    state: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    current_package_id: Option<Rc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_package_id: Option<Rc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    active_run: Option<RunIds>,
    /// After a rollback `state` is `failed`, which alone would mislead.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// The services without which it is not applied.
    #[serde(skip_serializing_if = "Json::is_null")]
    waiting_for: Json,
}

pub fn offer() -> Offer {
    Offer {
        name: "cordis_inspect_self",
        title: "Look at plugins",
        effect: Effect::Reads,
        description: "List your plugins. With pluginId: its packages, console log, faults and stats. With packageId too: that source.",
        parameters: json!({ "type": "object", "properties": { "pluginId": { "type": "string" }, "packageId": { "type": "string" } } }),
    }
}

pub async fn inspect(caller: Caller, arguments: Arguments) -> Attempt {
    let value = match (&arguments.plugin_id, &arguments.package_id) {
        (None, Some(_)) => return Err(failure("packageId needs a pluginId")),
        (None, None) => {
            let plugins = caller.runner.plugins(Some(&caller.session));
            json!({ "mode": "plugins", "plugins": Vec::from_iter(plugins.iter().map(|plugin| summary(plugin))) })
        }
        (Some(plugin_id), package_id) => {
            let plugin = caller.plugin(plugin_id)?;
            let detail = match package_id {
                Some(package_id) => about_package(&plugin, &*plugin.package(package_id).map_err(failure)?),
                None => about_plugin(&plugin),
            };
            joined(detail, json!({ "log": defused(json!(plugin.journal.lines())), "stats": stats(&plugin) }))
        }
    };
    Ok(ToolResult::of(value))
}

fn summary(plugin: &Plugin) -> Summary {
    let PluginEntry { packages, current_package_id, next_package_id, active_run, latest_run, .. } = plugin.entry();
    let state = plugin.state();
    let named = state.next.as_ref().or(state.current.as_ref()).or(state.packages.values().last());
    let failed = latest_run.as_ref().filter(|latest| latest.status == Status::Failed).zip(active_run.as_ref());
    let missing = plugin.active().map(|active| active.run.waiting_for()).unwrap_or_default();
    Summary {
        waiting_for: if missing.is_empty() { Json::Null } else { defused(json!(missing)) },
        note: failed.map(|(failed, active)| {
            format!("{} failed to start, and {} is still running.", failed.ids.package_id, active.package_id)
        }),
        plugin_id: plugin.id.clone(),
        name: named.map(|package| package.name.clone()).unwrap_or_default(),
        package_count: packages.len(),
        state: match latest_run.map(|latest| latest.status) {
            None => json!("defined"),
            Some(Status::StartingHost) => json!("client-pending"),
            Some(status) => json!(status),
        },
        current_package_id,
        next_package_id,
        active_run,
    }
}

fn about_plugin(plugin: &Plugin) -> Json {
    let summary = summary(plugin);
    let packages = Vec::from_iter(plugin.entry().packages.iter().map(|package| {
        let is = |other: &Option<Rc<str>>| other.as_ref() == Some(&package.package_id);
        joined(
            json!(package),
            json!({ "isCurrent": is(&summary.current_package_id), "isNext": is(&summary.next_package_id) }),
        )
    }));
    joined(joined(json!({ "mode": "plugin" }), json!(summary)), json!({ "packages": packages }))
}

fn about_package(plugin: &Plugin, package: &Package) -> Json {
    let idle = |half: &Option<_>| HalfStatus::from(if half.is_some() { Status::Stopped } else { Status::Absent });
    let latest = plugin.entry().latest_run.filter(|latest| latest.ids.package_id == package.id);
    let active = plugin.active().filter(|active| active.attempt.package.id == package.id);
    let live = active.map(|active| (active.service_names(), active.run.waiting_for(), active.run.handlers.names()));
    let (provides, waiting_for, handlers) = live.unwrap_or_default();
    let host = joined(
        json!(latest.map_or_else(|| idle(&package.host), |latest| latest.host)),
        json!({ "provides": provides, "waitingFor": waiting_for, "handlers": handlers }),
    );

    let halves = [("host", &package.host), ("client", &package.client)].into_iter();
    let code = Json::from_iter(halves.filter_map(|(half, source)| Some((half, source.as_deref()?))));
    let summary = summary(plugin);
    json!({
        "mode": "package",
        "plugin": summary,
        "packageId": package.id,
        "name": package.name,
        "purpose": package.purpose,
        "code": if package.is_from_file { defused(code) } else { code },
        "runtime": { "state": summary.state, "host": defused(host), "client": idle(&package.client) },
    })
}

fn stats(plugin: &Plugin) -> Json {
    json!({
        "calls": plugin.journal.calls.get(),
        "errors": plugin.journal.errors.get(),
        "cpuMs": json::number(plugin.journal.cpu.get().as_micros() as f64 / 1000.0),
        "memoryBytes": plugin.active().map_or(0, |active| active.run.owner().memory_bytes()),
    })
}

/// The members of two objects.
fn joined(mut first: Json, second: Json) -> Json {
    if let (Json::Object(members), Json::Object(more)) = (&mut first, second) {
        members.extend(more);
    }
    first
}
