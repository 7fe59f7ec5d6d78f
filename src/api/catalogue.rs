//! The plugin API as the model reads it: first the names, then one item with every type that it mentions.

use std::time::Instant;

use serde_json::json;

use crate::{
    base::text,
    cordis::{
        HostService, Owned, Provided,
        app::{self, Checkpoint},
        declaration::{Api, Item, Kind, Member},
    },
    json::Json,
    runner::Runner,
};

/// These have a catalogue of their own, so their members' types are not pulled in.
const LISTED_ELSEWHERE: [&str; 2] = ["Events", "Checkpoints"];

pub fn services(runner: &Runner, deadline: Instant) -> Json {
    let table = &runner.cordis.services;
    let brief = |service: Service| {
        let methods = Vec::from_iter(service.methods.iter().map(|method| json!({ "signature": method["signature"] })));
        json!({ "key": service.key, "description": service.description, "methods": methods })
    };
    let mounted = table.mounted().into_iter().map(|service| Service::mounted(runner.api(), service));
    let provided = table.all_visible().into_iter().map(|service| Service::provided(runner, deadline, &service));
    json!({ "mode": "catalog", "services": Vec::from_iter(mounted.chain(provided).map(brief)) })
}

pub fn service(runner: &Runner, deadline: Instant, key: &str) -> Result<Json, String> {
    let table = &runner.cordis.services;
    let api = runner.api();
    let service = match (table.host_service(key), table.visible(key), table.grant_for(key)) {
        (Some(service), ..) => Service::mounted(api, service),
        (_, Some(service), _) => Service::provided(runner, deadline, &service),
        (.., Some(grant)) => return Err(format!("the service {key} needs the operator's --allow {}", grant.name())),
        _ => return Err(format!("there is no service {:?}; leave out input to list them", text::cut(key, 130))),
    };
    let quoted = json!(key);
    let property = if text::is_name(key, "_$", 128) { format!("ctx.{key}") } else { format!("ctx[{quoted}]") };
    let access = json!({
        "optional": { "expression": format!("ctx.get({quoted})"), "requiresUndefinedCheck": true },
        "hardDependency": { "inject": [key], "expression": property },
    });
    Ok(json!({
        "mode": "service",
        "service": { "key": key, "description": service.description, "access": access, "methods": service.methods },
        "referencedTypes": types(api, service.declared),
    }))
}

pub fn events(runner: &Runner) -> Json {
    let api = runner.api();
    let events = api.members("Events");
    let checkpoints = api.members("Checkpoints");
    let only_checkpoints = checkpoints.iter().filter(|checkpoint| find(events, &checkpoint.name).is_none());
    let briefs = events.iter().chain(only_checkpoints).map(|entry| {
        let mut brief = event_heading(api, entry);
        if let Some(checkpoint) = find(checkpoints, &entry.name) {
            brief["checkpoint"] = json!({ "use": format!("harness.handle('{}', …)", entry.name) });
            if !std::ptr::eq(checkpoint, entry) {
                brief["checkpoint"]["description"] = checkpoint.description().into();
            }
        }
        brief
    });
    json!({ "mode": "catalog", "events": Vec::from_iter(briefs) })
}

pub fn event(runner: &Runner, name: &str) -> Result<Json, String> {
    let api = runner.api();
    let heard = find(api.members("Events"), name);
    let handled = find(api.members("Checkpoints"), name);
    let unknown = || format!("there is no event {:?}; leave out input to list them", text::cut(name, 130));
    let entry = heard.or(handled).ok_or_else(unknown)?;
    let mut event = event_heading(api, entry);
    event["parameters"] = parameters(entry);
    if let Some(checkpoint) = handled.and_then(|_| app::checkpoint(name)) {
        event["checkpoint"] = about_checkpoint(name, checkpoint);
    }
    Ok(json!({ "mode": "event", "event": event, "referencedTypes": types(api, heard.into_iter().chain(handled)) }))
}

pub fn builtins(runner: &Runner) -> Json {
    let api = runner.api();
    let object = |name: &str, interface: &Item| {
        let signatures = Vec::from_iter(interface.members.iter().map(|member| format!("{name}.{}", member.signature)));
        json!({ "name": name, "description": interface.head.description(), "signatures": signatures })
    };
    let global = |item: &Item| {
        let Member { name, signature, .. } = &item.head;
        json!({ "name": name, "description": item.head.description(), "signatures": [signature.trim_start_matches("declare ")] })
    };
    let objects = [("ctx", "Context"), ("harness", "Harness")].into_iter();
    let objects = objects.filter_map(|(name, interface)| Some(object(name, api.item(interface)?)));
    let globals = || api.items().filter(|item| item.kind == Kind::Global);
    let builtins = Vec::from_iter(objects.chain(globals().filter(|item| item.head.name != "harness").map(global)));
    let roots = api.item("CordisPlugin").into_iter().chain(globals()).map(|item| &item.head);
    let modules = api.modules().iter().map(|module| json!({ "name": module.name, "description": module.description }));
    json!({ "builtins": builtins, "modules": Vec::from_iter(modules), "referencedTypes": types(api, roots) })
}

struct Service<'a> {
    key: String,
    description: String,
    methods: Vec<Json>,
    declared: &'a [Member],
}

impl<'a> Service<'a> {
    fn mounted(api: &'a Api, service: &dyn HostService) -> Self {
        let interface = api.interface_of(service.declaration());
        let method = |entry: &Member| json!({ "signature": entry.signature, "description": entry.description(), "parameters": parameters(entry) });
        Self {
            key: service.key().into(),
            description: interface.head.description().into(),
            methods: interface.members.iter().map(method).collect(),
            declared: &interface.members,
        }
    }

    fn provided(runner: &Runner, deadline: Instant, service: &Provided) -> Self {
        let names = runner.method_names(service, deadline).unwrap_or_default();
        let method =
            |name| json!({ "signature": format!("{name}(...args: any[]): any"), "description": "", "parameters": [] });
        Self {
            key: service.name.to_string(),
            description: format!("Provided by the plugin {}.", service.realm.owner().journal.plugin_id),
            methods: names.iter().map(method).collect(),
            declared: &[],
        }
    }
}

fn find<'a>(entries: &'a [Member], name: &str) -> Option<&'a Member> {
    entries.iter().find(|entry| entry.name == name)
}

fn event_heading(api: &Api, entry: &Member) -> Json {
    let decides = find(api.members("Events"), &entry.name).is_none() && app::is_deciding_handler(&entry.name);
    let mode = entry.tag("mode").unwrap_or(if decides { "waterfall" } else { "emit" });
    json!({ "name": entry.name, "description": entry.description(), "mode": mode, "signature": entry.signature })
}

fn about_checkpoint(name: &str, checkpoint: &Checkpoint) -> Json {
    json!({
        "use": format!("harness.handle('{name}', …), since ctx.on does not hear the app"),
        "description": checkpoint.description,
        "argument": checkpoint.argument,
        "replies": checkpoint.replies(),
        "onFailure": checkpoint.on_failure(),
        "example": format!("harness.handle('{name}', {})\nreturn () => {{}}", checkpoint.example),
    })
}

/// A parameter without a comment of its own is described by its type.
fn parameters(entry: &Member) -> Json {
    let describe =
        |(name, kind)| json!({ "name": name, "description": entry.tag(&format!("param {name}")).unwrap_or(kind) });
    entry.parameters().into_iter().map(describe).collect()
}

fn types<'a>(api: &'a Api, entries: impl IntoIterator<Item = &'a Member>) -> Json {
    let declare = |item: &Item| match LISTED_ELSEWHERE.contains(&&*item.head.name) {
        true => format!("{} /* Event listEvents has the members. */ }}", item.head.signature),
        false => item.to_string(),
    };
    let items = api.referenced(entries.into_iter().map(|entry| &*entry.signature), &LISTED_ELSEWHERE);
    items.into_iter().map(|item| json!({ "name": item.head.name, "declaration": declare(item) })).collect()
}
