//! What can be done with an installed package: listing, enabling, disabling and removing it.

use std::{collections::HashSet, fs, io, path::PathBuf, time::Instant};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    CATALOG_CACHE, DOWNLOADS, Market, NPM_CACHE, PLUGINS, SHARED_TREE, STAGING, TARBALLS,
    error::MarketError,
    loaded::{LoadError, tidy_error},
    registry::Record,
    source::{self, Source},
    words,
};
use crate::{
    base::{collation, tasks},
    os::staging,
    runner::Condition,
};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PluginView {
    id: String,
    name: String,
    version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    license: Option<String>,
    source: Source,
    enabled: bool,
    state: State,
    installed_at: String,
    updated_at: String,
    entry_count: usize,
    /// Why it failed or was stopped, or for which services it waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_error: Option<String>,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Enabled,
    Failed,
    Disabled,
}

impl Market {
    /// By name.
    pub async fn list(&'static self, deadline: Instant) -> Result<Vec<PluginView>, MarketError> {
        tasks::before(deadline, self.start()?.wait()).await;
        self.runner.restarted(None, deadline).await;
        let mut views = Vec::from_iter(self.registry.records().iter().map(|record| self.view(record)));
        views.sort_by(|left, right| collation::compare(&left.name, &right.name));
        // The Node host could install two from one place, and the app crashes at that.
        let mut keys = HashSet::new();
        for view in &mut views {
            view.source.repository_key.take_if(|key| !keys.insert(key.clone()));
        }
        Ok(views)
    }

    pub async fn set_enabled(
        &'static self,
        id: &str,
        enabled: bool,
        deadline: Instant,
    ) -> Result<PluginView, MarketError> {
        let _turn = self.take_turn(deadline).await?;
        let old = self.registry.find(id)?;
        let view = self.view(&old);
        if old.enabled == enabled && view.last_error.is_none() {
            return Ok(view);
        }
        let new = Record { enabled, last_error: None, updated_at: words::now(), ..old.clone() };
        if !enabled {
            self.registry.replace(id, Some(&new)).await?;
            self.unload(id).await;
            return Ok(self.view(&new));
        }
        if let Err(error) = self.load(&new, deadline).await {
            self.unload(id).await;
            if let LoadError::Failed(why) = &error {
                self.registry.replace(id, Some(&new.failed(why))).await?;
            }
            return Err(error.of(&old));
        }
        let saved = self.registry.replace(id, Some(&new)).await;
        if saved.is_err() && !old.enabled {
            self.unload(id).await;
        }
        saved.map(|()| self.view(&new))
    }

    /// Its settings and its data stay.
    pub async fn uninstall(&'static self, id: &str, deadline: Instant) -> Result<(), MarketError> {
        let _turn = self.take_turn(deadline).await?;
        let record = self.registry.find(id)?;
        self.registry.replace(id, None).await?;
        self.unload(id).await;
        self.delete_files(&record).await;
        Ok(())
    }

    /// Gives how many of the caches there were.
    pub async fn clear_caches(&'static self, includes_npm: bool, deadline: Instant) -> Result<usize, MarketError> {
        let _turn = self.take_turn(deadline).await?;
        self.prepared.clear();
        let caches = [CATALOG_CACHE, DOWNLOADS, STAGING].into_iter().chain(includes_npm.then_some(NPM_CACHE));
        Ok(remove_all(caches.map(|cache| self.folder.join(cache)).collect()).await?)
    }

    pub(super) fn view(&self, record: &Record) -> PluginView {
        let (state, trouble) = match (self.loaded.condition(&record.id), &record.last_error) {
            (Condition::Running(missing), _) if missing.is_empty() => (State::Enabled, None),
            (Condition::Running(missing), _) => {
                (State::Enabled, Some(format!("it waits for services that this host lacks: {}", missing.join(", "))))
            }
            (_, Some(why)) => (State::Failed, Some(why.clone())),
            (Condition::Failed(why), None) => (State::Failed, Some(why)),
            (Condition::Idle, None) => (State::Disabled, None),
        };
        let Record { id, name, version, description, license, source, installed_at, updated_at, .. } = record.clone();
        PluginView {
            id,
            name,
            version,
            description,
            license,
            source,
            enabled: record.enabled,
            state,
            installed_at,
            updated_at,
            entry_count: record.entries.len(),
            last_error: trouble.as_deref().map(tidy_error),
        }
    }

    /// Those of a record that is not in the registry. What stays behind is swept at a later start.
    pub(super) async fn delete_files(&self, record: &Record) {
        let named = self.named_files();
        let mut paths = self.files_of(record);
        paths.retain(|path| !named.contains(path));
        // Any of the Node host's packages may import any other, so their tree goes with the last of them.
        if !record.self_contained && self.registry.records().iter().all(|other| other.self_contained) {
            paths.push(self.folder.join(SHARED_TREE));
        }
        _ = remove_all(paths).await;
    }

    /// Deletes what an install or a removal that was cut short has left.
    pub(super) async fn sweep(&self) {
        let named = self.named_files();
        let folders = [PLUGINS, TARBALLS].into_iter().flat_map(|folder| fs::read_dir(self.folder.join(folder)));
        let found = folders.flatten().flatten().map(|entry| entry.path());
        _ = remove_all(found.filter(|path| !named.iter().any(|kept| kept.starts_with(path))).collect()).await;
    }

    fn named_files(&self) -> Vec<PathBuf> {
        self.registry.records().iter().flat_map(|record| self.files_of(record)).collect()
    }

    /// A record that was edited cannot have anything else deleted.
    fn files_of(&self, record: &Record) -> Vec<PathBuf> {
        let within = |(path, folder): (&String, &str)| {
            let path = source::safe_path(path).ok()?;
            path.starts_with(&format!("{folder}/")).then(|| self.folder.join(path))
        };
        [(&record.directory, PLUGINS), (&record.tarball, TARBALLS)].into_iter().filter_map(within).collect()
    }
}

/// Gives how many there were.
async fn remove_all(paths: Vec<PathBuf>) -> io::Result<usize> {
    if paths.is_empty() {
        return Ok(0);
    }
    tasks::on_thread(move || paths.iter().map(|path| staging::remove_tree(path).map(usize::from)).sum()).await?
}
