//! The services that the host mounts. Each is one module: its state, its methods and its part of the plugin API.

mod agents;
pub mod bytes;
pub mod commands;
pub mod fs;
mod policy;
pub mod process;
pub mod prompt;
mod session_query;
pub mod sessions;
pub mod settings;
pub mod skills;
pub mod timer;
pub mod tools;
pub mod web;

use crate::{
    base::config::Grant,
    cordis::{Cordis, HostService},
};

/// The services that the layers above call into.
pub struct Services {
    pub tools: &'static tools::Tools,
    pub sessions: &'static sessions::Sessions,
    pub skills: &'static skills::Skills,
    pub prompt: &'static prompt::Prompt,
    pub commands: &'static commands::Commands,
    pub settings: &'static settings::Settings,
}

pub fn mount(cordis: &'static Cordis) -> Services {
    let table = &cordis.services;
    table.mount(timer::Timers::default());
    let tools = table.mount(tools::Tools::new(cordis));
    let sessions = table.mount(sessions::Sessions::new(cordis));
    table.mount(agents::Agents(sessions));
    table.mount(session_query::SessionQuery(sessions));
    let services = Services {
        tools,
        sessions,
        skills: table.mount(skills::Skills::new(cordis)),
        prompt: table.mount(prompt::Prompt::new(cordis, tools)),
        commands: table.mount(commands::Commands::new(cordis)),
        settings: table.mount(settings::Settings::new(cordis)),
    };
    mount_granted(cordis, &[Grant::Fs, Grant::Shell], policy::SandboxPolicy);
    mount_granted(cordis, &[Grant::Fs], fs::Files::new(cordis));
    mount_granted(cordis, &[Grant::Shell], process::Shell);
    mount_granted(cordis, &[Grant::Shell], process::Subprocess);
    mount_granted(cordis, &[Grant::Web], web::Web::default());
    services
}

/// Mounts `service` if the operator gave any of `grants`, and otherwise notes which would.
fn mount_granted(cordis: &Cordis, grants: &[Grant], service: impl HostService + 'static) {
    if grants.iter().any(|grant| cordis.config.grants.contains(grant)) {
        cordis.services.mount(service);
    } else {
        cordis.services.withhold(service, grants[0]);
    }
}
