//! Filling a `node_modules`: each package lies as high as it can, as npm would place it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::{
    NpmError,
    archive::{self, Room},
    registry::{self, Registry, Release},
};
use crate::{
    base::{config::Config, tasks},
    os::staging::Staging,
};

const MAX_PACKAGES: usize = 1000;
/// Only dependencies that conflict in a circle lie deeper.
const MAX_NESTING: usize = 16;
const PARALLEL_DOWNLOADS: usize = 4;

/// Ranges by name.
type Dependencies = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq)]
pub enum Peers {
    Installed,
    LeftOut,
}

#[derive(Serialize, Deserialize)]
pub struct Installed {
    name: String,
    version: String,
    integrity: Option<String>,
}

/// A dependency of the package in the folder `of`.
struct Need {
    of: PathBuf,
    /// What it is imported as, which is not its name if it has an alias.
    alias: String,
    name: String,
    range: String,
    is_optional: bool,
}

/// Installs the dependencies of the package in the folder `root` of `staging`. Gives them by their folders.
pub async fn install(
    config: &Config,
    staging: &Arc<Staging>,
    root: &Path,
    required: Dependencies,
    optional: Dependencies,
    peers: Peers,
) -> Result<BTreeMap<String, Installed>, NpmError> {
    let needs = needs_of(Path::new(""), required, optional)?;
    let Some(url) = &config.npm_registry else {
        return if needs.iter().all(|need| need.is_optional) { Ok(BTreeMap::new()) } else { Err(NpmError::NoRegistry) };
    };
    let registry = Registry::new(url);
    let plan = plan(&registry, needs, peers).await?;

    let room = Arc::new(Room::default());
    let fetch = async |(folder, release): (&PathBuf, &Release)| {
        let bytes = registry.archive(release).await?;
        let name = release.name.clone();
        let dist = release.dist.clone();
        let target = root.join(folder);
        // The thread keeps the folder from being removed under it.
        let staging = staging.clone();
        let room = room.clone();
        let unpack = move || {
            if !dist.vouches_for(&bytes) {
                return Err(NpmError::Integrity(name));
            }
            archive::unpack(&name, &bytes, &staging.path().join(target), &room)
        };
        tasks::on_thread(unpack).await?
    };
    stream::iter(&plan).map(fetch).buffer_unordered(PARALLEL_DOWNLOADS).try_collect::<()>().await?;

    let installed = |(folder, release): (PathBuf, Release)| {
        let Release { name, version, dist, .. } = release;
        (folder.to_string_lossy().into_owned(), Installed { name, version, integrity: dist.integrity })
    };
    Ok(plan.into_iter().map(installed).collect())
}

/// One level at a time, so that all of a package's dependencies have their places before any of theirs.
async fn plan(
    registry: &Registry<'_>,
    mut needs: Vec<Need>,
    peers: Peers,
) -> Result<BTreeMap<PathBuf, Release>, NpmError> {
    let mut plan = BTreeMap::new();
    while !needs.is_empty() {
        needs.retain(|need| need.place_in(&plan).is_some());
        let choices = stream::iter(&needs).map(|need| registry.choose(&need.name, &need.range));
        let choices: Vec<_> = choices.buffered(PARALLEL_DOWNLOADS).collect().await;
        for (need, choice) in std::mem::take(&mut needs).into_iter().zip(choices) {
            let Some(folder) = need.place_in(&plan) else { continue };
            let release = match choice {
                Ok(Release { os: Some(_), .. }) | Err(_) if need.is_optional => continue,
                choice => choice?,
            };
            if plan.len() == MAX_PACKAGES || folder.iter().filter(|part| *part == "node_modules").count() > MAX_NESTING
            {
                return Err(NpmError::TooMuch("1,000 packages, or 16 within one another"));
            }
            let mut required = release.dependencies.clone();
            if peers == Peers::Installed {
                let is_needed = |(name, _): &(String, String)| release.peer_dependencies_meta[name]["optional"] != true;
                required.extend(release.peer_dependencies.clone().into_iter().filter(is_needed));
            }
            needs.extend(needs_of(&folder, required, release.optional_dependencies.clone())?);
            plan.insert(folder, release);
        }
    }
    Ok(plan)
}

fn needs_of(folder: &Path, mut required: Dependencies, optional: Dependencies) -> Result<Vec<Need>, NpmError> {
    required.retain(|name, _| !optional.contains_key(name));
    let required = required.into_iter().map(|(name, range)| Need::new(folder, name, &range, false));
    let optional = optional.into_iter().filter_map(|(name, range)| Need::new(folder, name, &range, true).ok());
    let mut needs: Vec<_> = required.chain(optional.map(Ok)).collect::<Result<_, _>>()?;
    needs.retain(|need| !super::is_provided(&need.alias));
    Ok(needs)
}

impl Need {
    fn new(of: &Path, alias: String, wanted: &str, is_optional: bool) -> Result<Self, NpmError> {
        let (name, range) = wanted.strip_prefix("npm:").map_or((&*alias, wanted), super::split_name);
        let is_range = super::is_provided(&alias) || !range.contains([':', '/']);
        if !super::is_package_name(&alias) || !super::is_package_name(name) || !is_range {
            return Err(NpmError::BadDependency(format!("{alias}@{wanted}")));
        }
        let range = range.trim_start_matches('@').into();
        Ok(Self { of: of.into(), name: name.into(), range, alias, is_optional })
    }

    /// Where it has to be put. `None` if its dependent already finds one that will do.
    fn place_in(&self, plan: &BTreeMap<PathBuf, Release>) -> Option<PathBuf> {
        let place = |holder: &Path| holder.join("node_modules").join(&self.alias);
        match self.of.ancestors().find_map(|holder| plan.get(&place(holder))) {
            None => Some(place(Path::new(""))),
            Some(found) if found.name == self.name && self.is_met_by(&found.version) => None,
            Some(_) => Some(place(&self.of)),
        }
    }

    /// A tag says nothing that could be checked here.
    fn is_met_by(&self, version: &str) -> bool {
        self.range == "latest" || registry::satisfies(version, &self.range)
    }
}
