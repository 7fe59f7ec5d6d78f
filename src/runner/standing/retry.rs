//! Trying a failed standing plugin again when what stood in its way may have gone: its settings have been edited, or a
//! name that it wanted has come free. Its file has not changed then, and nobody else would start it.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    rc::Rc,
    time::Instant,
};

use crate::{
    base::tasks,
    os::following,
    runner::{
        Plugin, Runner,
        plugin::{Attempt, Outcome},
    },
};

/// A name that a plugin can hold, with its kind: a tool and a command may be called the same.
type Name = (&'static str, String);

pub struct Retries {
    runner: &'static Runner,
    /// The names that were held before the latest starts. One may come free before a failure is looked at.
    held_before: RefCell<HashSet<Name>>,
}

/// What a failed start waits for.
struct Obstacles {
    names: Vec<Name>,
    /// The host's revision when they were last all held.
    revision: Option<u64>,
}

impl Retries {
    pub fn new(runner: &'static Runner) -> Self {
        Self { runner, held_before: RefCell::default() }
    }

    /// To be called before files are started or removed.
    pub fn note_names(&self) {
        self.held_before.borrow_mut().extend(self.held_names());
    }

    pub async fn keep_trying(&self) {
        let mut waiting: HashMap<Rc<str>, Obstacles> = HashMap::new();
        loop {
            following::next_look().await;
            let standing =
                Vec::from_iter(self.runner.plugins(None).into_iter().filter(|plugin| plugin.file().is_some()));
            let failed = Vec::from_iter(standing.iter().filter_map(|plugin| Some((plugin, failure(plugin)?))));
            let mut known = std::mem::take(&mut waiting);
            for (_, (attempt, message)) in &failed {
                let obstacles = known.remove(&attempt.run_id).unwrap_or_else(|| self.obstacles(message));
                waiting.insert(attempt.run_id.clone(), obstacles);
            }
            if standing.iter().all(|plugin| plugin.state().transition.is_none()) {
                self.held_before.take();
            }
            for (plugin, (attempt, _)) in failed {
                let is_free = waiting.get_mut(&attempt.run_id).is_some_and(|obstacles| self.has_come_free(obstacles));
                if is_free || self.runner.services.settings.were_edited_for(&plugin.journal).await {
                    self.start_again(plugin, attempt);
                }
            }
        }
    }

    /// Every registry quotes the name that it refuses, so the fault tells which was wanted.
    fn obstacles(&self, message: &str) -> Obstacles {
        let mut held = self.held_names();
        held.extend(self.held_before.borrow().iter().cloned());
        let names = held.into_iter().filter(|(_, name)| message.contains(&format!("{name:?}"))).collect();
        Obstacles { names, revision: None }
    }

    fn has_come_free(&self, obstacles: &mut Obstacles) -> bool {
        let revision = Some(self.runner.cordis.revision());
        if obstacles.names.is_empty() || std::mem::replace(&mut obstacles.revision, revision) == revision {
            return false;
        }
        let held = self.held_names();
        obstacles.names.iter().any(|name| !held.contains(name))
    }

    fn start_again(&self, plugin: &Rc<Plugin>, failed: Attempt) {
        let runner = self.runner;
        if !runner.is_known(plugin) || failure(plugin).is_none_or(|(latest, _)| latest.run_id != failed.run_id) {
            return;
        }
        let deadline = Instant::now() + runner.cordis.config.call_timeout;
        let plugin = plugin.clone();
        // The outcome is in the plugin's state and its log.
        tasks::start(async move { _ = runner.start(plugin, failed.package, None, deadline).await });
    }

    fn held_names(&self) -> HashSet<Name> {
        let services = self.runner.cordis.services.mounted();
        let mut names = HashSet::new();
        for active in self.runner.plugins(None).iter().filter_map(|plugin| plugin.active()) {
            names.extend(services.iter().flat_map(|service| service.registered_by(&active.run)));
            names.extend(active.service_names().iter().map(|name| ("service", name.to_string())));
        }
        names
    }
}

/// The latest start and its fault's message, if it has failed and its file as such can run.
fn failure(plugin: &Plugin) -> Option<(Attempt, String)> {
    match &plugin.state().latest {
        Some((attempt, Outcome::Failed(fault))) if attempt.package.kind.is_ok() => {
            Some((attempt.clone(), fault.message.clone()))
        }
        _ => None,
    }
}
