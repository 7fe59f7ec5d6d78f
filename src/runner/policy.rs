//! What stands in for a safety policy that the host has had to stop, so that tools do not run unguarded.

use std::rc::Rc;

use super::plugin::Active;

const HANDLER: &str = "sandbox/pre-execute";
pub(super) const SERVICE: &str = "sandbox";
const METHODS: [&str; 2] = ["preExecute", "pre-execute"];

/// Its answer to everything: the user approves each tool, and the agent can still mend the plugin.
pub(super) const ASK: &str = r#"{"kind":"ask"}"#;

pub(super) struct StandIn {
    pub run_id: Rc<str>,
    pub handler: Option<&'static str>,
    /// Those of [`SERVICE`].
    pub methods: Vec<&'static str>,
}

impl StandIn {
    /// `None` if the run has no policy. Its realm may be gone, so its methods are those that were last seen.
    pub fn of(active: &Active) -> Option<Rc<Self>> {
        let handler = active.run.handlers.get(HANDLER).map(|_| HANDLER);
        let service = active.run.provides().into_iter().find(|service| &*service.name == SERVICE);
        let seen = service.map(|service| service.last_seen_methods()).unwrap_or_default();
        let methods = Vec::from_iter(METHODS.into_iter().filter(|method| seen.iter().any(|name| name == method)));
        let is_policy = handler.is_some() || !methods.is_empty();
        is_policy.then(|| Rc::new(Self { run_id: active.attempt.run_id.clone(), handler, methods }))
    }

    pub fn answers(&self, service: Option<&str>, method: &str) -> bool {
        match service {
            None => self.handler == Some(method),
            Some(service) => service == SERVICE && self.methods.contains(&method),
        }
    }
}
