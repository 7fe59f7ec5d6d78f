//! Handing installed packages to the runner, and taking them back.

use std::{cell::RefCell, collections::HashMap, rc::Rc, time::Instant};

use futures_util::future::join_all;

use super::{Market, SHARED_TREE, error::MarketError, registry::Record, source, words};
use crate::{
    base::tasks,
    os::workspace,
    packages::{self, Tree, TreeEntry},
    runner::{Condition, Plugin, StartError},
};

const MAX_ERROR: usize = 1000;

/// By the ids of their records.
#[derive(Default)]
pub struct Loaded {
    plugins: RefCell<HashMap<String, Rc<Plugin>>>,
    /// How often each has been loaded in this process, so that the app cannot mistake one load for another.
    generations: RefCell<HashMap<String, u64>>,
    /// The generations that the app was last told of, and how often those have changed.
    pub(super) announced: RefCell<(Vec<(String, u64)>, u64)>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{0}")]
    Failed(String),
    /// Through no fault of the package.
    #[error("the host is shutting down")]
    Interrupted,
}

impl Loaded {
    pub fn plugin(&self, id: &str) -> Option<Rc<Plugin>> {
        self.plugins.borrow().get(id).cloned()
    }

    pub fn condition(&self, id: &str) -> Condition {
        self.plugin(id).map_or(Condition::Idle, |plugin| plugin.condition())
    }

    pub fn generation(&self, id: &str) -> u64 {
        self.generations.borrow().get(id).copied().unwrap_or(0)
    }
}

impl Market {
    /// All at once, so that one which waits holds up no other.
    pub(super) async fn load_enabled(&'static self) {
        let mut loads = Vec::new();
        for record in self.registry.records().iter().filter(|record| record.enabled).cloned() {
            let deadline = Instant::now() + self.runner.cordis.config.call_timeout;
            loads.push(tasks::start_shared(async move {
                let Err(LoadError::Failed(why)) = self.load(&record, deadline).await else { return None };
                Some(record.failed(&why))
            }));
            tasks::yield_to_io().await;
        }
        for failed in join_all(loads.iter().map(|load| load.wait())).await.into_iter().flatten() {
            if let Err(error) = self.registry.replace(&failed.id, Some(&failed)).await {
                tracing::warn!(plugin = failed.id, %error, "its failure could not be saved");
            }
        }
    }

    /// Runs `record` in place of an earlier version, which goes on if this fails.
    pub(super) async fn load(&'static self, record: &Record, deadline: Instant) -> Result<(), LoadError> {
        let tree = self.tree_of(record).map_err(|error| LoadError::Failed(error.message))?;
        let plugin = match self.loaded.plugin(&record.id) {
            Some(plugin) => plugin,
            None => self.runner.add_installed(&record.id).map_err(LoadError::Failed)?,
        };
        self.loaded.plugins.borrow_mut().insert(record.id.clone(), plugin.clone());
        let generation = self.loaded.generation(&record.id) + 1;
        self.loaded.generations.borrow_mut().insert(record.id.clone(), generation);

        let deadline = deadline.min(Instant::now() + self.runner.cordis.config.call_timeout);
        self.runner.start_installed(&plugin, generation, tree, deadline).await.map_err(|error| match error {
            StartError::Cancelled(_) => LoadError::Interrupted,
            StartError::Failed { fault, .. } => LoadError::Failed(fault.to_string()),
            other => LoadError::Failed(other.to_string()),
        })
    }

    pub(super) async fn unload(&'static self, id: &str) {
        let plugin = self.loaded.plugins.borrow_mut().remove(id);
        if let Some(plugin) = plugin {
            self.runner.forget(&plugin).await;
        }
    }

    fn tree_of(&self, record: &Record) -> Result<Tree, MarketError> {
        let folder = if record.self_contained { source::safe_path(&record.directory)? } else { SHARED_TREE.into() };
        let root = workspace::real_path(&self.folder.join(folder))?;
        let mut entries = Vec::new();
        for entry in &record.entries {
            entry.check()?;
            let file = packages::find_entry(&root, &record.name, &entry.name);
            let file = file.map_err(|why| format!("{} cannot be found: {why}", entry.name));
            entries.push(TreeEntry { file, options: entry.options.clone().into() });
        }
        Ok(Tree { root, entries })
    }
}

impl Record {
    pub(super) fn failed(self, why: &str) -> Self {
        Self { enabled: false, last_error: Some(tidy_error(why)), updated_at: words::now(), ..self }
    }
}

pub(super) fn tidy_error(why: &str) -> String {
    words::tidy(why, MAX_ERROR)
}

impl LoadError {
    pub(super) fn of(&self, record: &Record) -> MarketError {
        MarketError::plain(format!("{} cannot start: {self}", record.name))
    }
}
