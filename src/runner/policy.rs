//! What stands in for a safety policy that the host has had to stop, so that tools do not run unguarded.

use std::rc::Rc;

use super::{Plugin, Runner, plugin::Active};
use crate::{base::tasks, cordis::Provided};

const HANDLER: &str = "sandbox/pre-execute";
pub(super) const SERVICE: &str = "sandbox";
const METHODS: [&str; 2] = ["preExecute", "pre-execute"];

/// Its answer to everything: the user approves each tool, and the agent can still mend the plugin.
pub(super) const ANSWER: &str = "ask";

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
        let seen = service_of(active).map(|service| service.last_seen_methods()).unwrap_or_default();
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

impl Plugin {
    /// What answers in place of its policy at this moment.
    pub(super) fn stand_in(&self) -> Option<Rc<StandIn>> {
        let stand_in = self.state().stand_in.clone()?;
        self.active().is_none_or(|active| service_of(&active).is_none()).then_some(stand_in)
    }
}

impl Runner {
    /// To be called before the host takes `faulty` down. A policy that needs one of its services goes with it, and is
    /// stood in for while it waits. Its handlers answer even then.
    pub(super) fn cover_dependent_policies(&self, faulty: &Active) {
        if faulty.run.provides().is_empty() {
            return;
        }
        let is_other = |active: &Rc<Active>| !Rc::ptr_eq(&active.run, &faulty.run);
        for plugin in self.plugins(None) {
            let policy = plugin.active().filter(is_other).and_then(|active| StandIn::of(&active));
            let Some(policy) = policy.filter(|policy| !policy.methods.is_empty()) else { continue };
            let service = StandIn { run_id: policy.run_id.clone(), handler: None, methods: policy.methods.clone() };
            plugin.state.borrow_mut().stand_in = Some(service.into());
            // Whether it does need one, perhaps by way of a third plugin, shows once they are gone.
            let ending = faulty.run.ending();
            tasks::spawn(async move {
                ending.await;
                if plugin.stand_in().is_none() {
                    plugin.state.borrow_mut().stand_in = None;
                }
            });
        }
    }
}

fn service_of(active: &Active) -> Option<Rc<Provided>> {
    active.run.provides().into_iter().find(|service| &*service.name == SERVICE)
}
