//! Signs that a run, though it has started, is unlikely to do what its author meant.

use std::rc::Rc;

use super::{
    Home, Runner,
    plugin::{Active, Plugin},
};
use crate::{
    base::text,
    cordis::{HostService, app},
    firewall,
};

const MAX_WARNINGS: usize = 20;
const MAX_NAMED_SERVICES: usize = 40;
/// An MCP client puts the server's name before a tool's, and providers take 64 characters.
const LONGEST_SAFE_NAME: usize = 48;

impl Runner {
    pub fn warnings(&self, plugin: &Plugin, active: &Active) -> Vec<String> {
        let run = &active.run;
        let source = active.attempt.package.host.as_deref().unwrap_or_default();
        let missing = run.waiting_for();
        let handlers = run.handlers.names();
        if missing.is_empty() && handlers.is_empty() && !run.has_effects() {
            return vec![
                "The plugin has registered nothing. A tool needs ctx.tools.register({…}) inside apply.".into(),
            ];
        }
        let events = self.cordis.events.heard_by(run.owner());
        let waits = missing.iter().map(|service| self.about_waiting(service));
        let deaf = events.iter().filter_map(|event| self.about_listener(event, source));
        let unreached = handlers.iter().filter_map(|handler| self.about_handler(handler));
        let unportable = self.services.tools.unportable_parameters(run);
        let misnamed = unportable.iter().map(|(tool, name)| about_parameter(tool, name));
        waits
            .chain(deaf)
            .chain(unreached)
            .chain(misnamed)
            .chain(self.about_mcp(plugin, active, &events))
            .take(MAX_WARNINGS)
            .map(|warning| firewall::defuse(&warning))
            .collect()
    }

    fn about_mcp(&self, plugin: &Plugin, active: &Active, events: &[Rc<str>]) -> Vec<String> {
        let run = &active.run;
        if self.cordis.config.serves_app() || !run.waiting_for().is_empty() {
            return Vec::new();
        }
        let tools = self.services.tools.of_run(run);
        let has_way_out = !tools.is_empty()
            || !self.services.commands.registered_by(run).is_empty()
            || !active.service_names().is_empty()
            || events.iter().any(|event| event.starts_with("tools/"))
            || self.services.tools.is_guarded_by(run)
            || !matches!(plugin.home, Home::Session(_));
        if !has_way_out {
            return vec![
                "Nothing of this plugin can reach this client, which sees only tools and commands. It reads prompt \
                 text once, when it connects, so that needs a kept plugin."
                    .into(),
            ];
        }
        let too_long = tools.iter().filter(|tool| tool.name.len() > LONGEST_SAFE_NAME);
        too_long
            .map(|tool| {
                format!(
                    "With this client's prefix the name {} may pass the 64 characters that providers take. Keep it to \
                     {LONGEST_SAFE_NAME}.",
                    tool.name
                )
            })
            .collect()
    }

    fn about_waiting(&self, service: &str) -> String {
        let table = &self.cordis.services;
        let remedy = match table.grant_for(service) {
            Some(grant) => format!("Only the host's operator can grant it, with --allow {}.", grant.name()),
            None => {
                let mounted = table.mounted();
                let provided = table.all_visible();
                let names =
                    mounted.iter().map(|service| service.key()).chain(provided.iter().map(|service| &*service.name));
                format!("The services that exist are {}.", Vec::from_iter(names.take(MAX_NAMED_SERVICES)).join(", "))
            }
        };
        format!("apply has not run, because it waits for the service {service:?}. {remedy}")
    }

    fn about_listener(&self, event: &str, source: &str) -> Option<String> {
        let fires = self.api().members("Events").iter().any(|known| known.name == event);
        let is_checkpoint = self.cordis.config.serves_app() && app::checkpoint(event).is_some();
        let quoted =
            |name: &&str| ['\'', '"', '`'].iter().any(|quote| source.contains(&format!("{quote}{name}{quote}")));
        let remedy = format!("use harness.handle('{event}', …)");
        match (fires, is_checkpoint) {
            (false, false) => Some(format!(
                "The event {:?} never fires here. Event.listEvents has those that do.",
                text::cut(event, 80)
            )),
            (false, true) => Some(format!("ctx.on never hears {event}, which is a checkpoint of the app; {remedy}.")),
            (true, true) if app::is_deciding_handler(event) => app::TOOL_NAMES.split(' ').find(quoted).map(|tool| {
                format!("ctx.on('{event}') hears only this host's tools, never the app's {tool}; for those, {remedy}.")
            }),
            (true, _) => None,
        }
    }

    fn about_handler(&self, handler: &str) -> Option<String> {
        if !self.cordis.config.serves_app() {
            return Some(format!("Nothing invokes the handler {handler:?}: this client has only tools and prompts."));
        }
        let folded = app::checkpoint(handler).is_none().then(|| handler.to_lowercase())?;
        let is_near = |name: &&str| name.len().abs_diff(folded.len()) <= 1 && strsim::osa_distance(name, &folded) <= 1;
        let meant = app::checkpoint_names().find(is_near)?;
        Some(format!("The app never invokes the handler {handler:?}. Its checkpoint is spelt {meant:?}."))
    }
}

fn about_parameter(tool: &str, name: &str) -> String {
    format!(
        "Some providers refuse every request that offers the tool {tool}, because of its parameter {:?}. Give that a \
         name of 1 to 64 ASCII letters, digits, _, . or -.",
        text::cut(name, 80)
    )
}
