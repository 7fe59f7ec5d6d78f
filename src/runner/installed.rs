//! The marketplace's packages as plugins. They start, update, fail and stop as all others do, and no session sees them.

use std::{rc::Rc, time::Instant};

use super::{
    Home, Plugin, Runner, StartError,
    define::Draft,
    plugin::{Origin, Outcome},
};
use crate::{cordis::Kind, packages::Tree};

pub enum Condition {
    /// With the services for which some of its plugins wait.
    Running(Vec<String>),
    /// The host has stopped it, or its start has failed.
    Failed(String),
    Idle,
}

impl Runner {
    pub fn add_installed(&self, id: &str) -> Result<Rc<Plugin>, String> {
        // No id of a dynamic plugin begins like this.
        let plugin = self.new_plugin(format!("market:{id}").into(), Home::Installed, self.room.for_plugin("")?);
        self.installed.borrow_mut().push(plugin.clone());
        Ok(plugin)
    }

    /// Runs `tree` in place of what the plugin is running, which goes on if this fails.
    pub async fn start_installed(
        &'static self,
        plugin: &Rc<Plugin>,
        generation: u64,
        tree: Tree,
        deadline: Instant,
    ) -> Result<(), String> {
        let draft = Draft {
            name: String::new(),
            purpose: String::new(),
            host: None,
            client: None,
            origin: Origin::Installed(tree.into()),
            kind: Ok(Kind::Installed),
        };
        let room = self.room.for_package(&draft)?;
        let package = draft.into_package(format!("load-{generation}").into(), room);
        self.supersede_start(plugin).await;
        match self.start(plugin.clone(), package, None, deadline).await {
            Ok(_) => Ok(()),
            Err(StartError::Failed { fault, .. }) => Err(fault.to_string()),
            Err(other) => Err(other.to_string()),
        }
    }
}

impl Plugin {
    pub fn condition(&self) -> Condition {
        if let Some(active) = self.active() {
            return Condition::Running(active.run.waiting_for());
        }
        match &self.state().latest {
            Some((_, Outcome::Failed(fault))) => Condition::Failed(fault.message.clone()),
            _ => Condition::Idle,
        }
    }
}
