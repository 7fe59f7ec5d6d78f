//! Installing a package. It is made whole in a scratch folder, moved to a place of its own, and only then entered in
//! the registry, so a failure or a kill at any moment leaves one whole version.

use std::{fs, path::Path, sync::Arc, time::Instant};

use super::{
    Market, PLUGINS, PluginView, SourceRequest, TARBALLS,
    archive::Unpacked,
    bundle::Bundle,
    error::{MarketError, Reason},
    registry::Record,
    snapshot,
    source::Source,
    words,
};
use crate::{
    base::{tasks, text},
    json::{self, Members},
    os::staging,
    packages::npm::{self, NpmError, Peers},
};

pub enum Origin {
    Source(SourceRequest),
    Prepared(String),
}

impl Market {
    pub async fn install(
        &'static self,
        origin: Origin,
        may_replace: bool,
        deadline: Instant,
    ) -> Result<PluginView, MarketError> {
        let _turn = self.take_turn(deadline).await?;
        let expired =
            || Reason::PreparedSourceExpired.with("that preparedToken has expired or been used; prepare again");
        let archive = match origin {
            Origin::Source(request) => self.fetch(&request, deadline).await?,
            Origin::Prepared(token) => self.prepared.take(&token)?.ok_or_else(expired)?,
        };
        let tree = self.unpack(&archive).await?;
        let mut outcome = self.install_tree(&tree, &archive.source, may_replace, deadline).await;
        if let Err(error) = &mut outcome
            && let Some(reason) = error.reason.filter(|reason| reason.leaves_a_candidate())
        {
            let source = archive.source.clone();
            let reason = json::as_text(&json::to_json(reason));
            let candidate = tree.examine(|tree| snapshot::take(tree, source, reason)).await;
            error.native_candidate = candidate.flatten().ok().flatten().map(Box::new);
        }
        tree.remove().await;
        outcome.map(|record| self.view(&record))
    }

    async fn install_tree(
        &'static self,
        tree: &Unpacked,
        source: &Source,
        may_replace: bool,
        deadline: Instant,
    ) -> Result<Record, MarketError> {
        let bundle = Arc::new(tree.examine(Bundle::find).await??);
        let old = self.predecessor(&bundle, source, may_replace)?;
        self.add_dependencies(tree, &bundle, deadline).await?;

        let record = Record::new(&bundle, source, old.as_ref());
        staging::create_private_folder(&self.folder.join(PLUGINS))?;
        fs::rename(&bundle.root, self.folder.join(&record.directory))?;
        let outcome = self.switch(old.as_ref(), &record, deadline).await;
        match (&outcome, &old) {
            (Ok(()), Some(old)) => self.delete_files(old).await,
            (Ok(()), None) => {}
            (Err(_), _) => self.delete_files(&record).await,
        }
        outcome.map(|()| record)
    }

    /// The installed package whose place this one takes. The app cannot bear two from one place.
    fn predecessor(&self, bundle: &Bundle, source: &Source, may_replace: bool) -> Result<Option<Record>, MarketError> {
        let key = source.repository_key.as_ref();
        let is_same = |record: &&Record| {
            record.id == bundle.id || record.name == bundle.name || (key.is_some() && record.repository_key() == key)
        };
        let records = self.registry.records();
        let message = match Vec::from_iter(records.iter().filter(is_same))[..] {
            [] => return Ok(None),
            [old] if may_replace => return Ok(Some(old.clone())),
            [old] => format!("{} is installed already; install with replace to update it", old.name),
            [one, other, ..] => format!("it would replace both {} and {}; uninstall one first", one.name, other.name),
        };
        Err(Reason::AlreadyInstalled.with(message))
    }

    async fn add_dependencies(
        &self,
        tree: &Unpacked,
        bundle: &Arc<Bundle>,
        deadline: Instant,
    ) -> Result<(), MarketError> {
        // What a repository has of its own is not what its manifest asks for, and npm would leave it out too.
        let modules = bundle.root.join("node_modules");
        tasks::on_thread(move || staging::remove_tree(&modules)).await??;

        let required = bundle.dependencies.clone();
        let optional = bundle.optional_dependencies.clone();
        let config = &self.runner.cordis.config;
        let installing = npm::install(config, &tree.staging, &bundle.root, required, optional, Peers::LeftOut);
        let fail = |reason: Reason, why: &dyn ToString| {
            reason.with(format!("the dependencies of {} cannot be installed: {}", bundle.name, why.to_string()))
        };
        match tasks::before(deadline, installing).await {
            Some(Ok(_)) => {}
            Some(Err(error @ NpmError::TooMuch(_))) => return Err(fail(Reason::DependencyLimit, &error)),
            Some(Err(error)) => return Err(fail(Reason::NpmInstallFailed, &error)),
            None => return Err(fail(Reason::NpmInstallFailed, &"it takes too long")),
        }

        let bundle = bundle.clone();
        let check = move |_: &Unpacked| {
            refuse_addons(&bundle.root)?;
            bundle.check_entries(|entry| entry.package() != bundle.name, Reason::MissingPackage)
        };
        tree.examine(check).await?
    }

    /// Makes `new` the installed version, or leaves `old` installed and running.
    async fn switch(&'static self, old: Option<&Record>, new: &Record, deadline: Instant) -> Result<(), MarketError> {
        let old_id = old.map_or(&new.id, |old| &old.id);
        // A package that has been renamed is another plugin to the runner, but wants the same names for its tools.
        let is_renamed = *old_id != new.id;
        if is_renamed {
            self.unload(old_id).await;
        }
        let loading = if new.enabled { self.load(new, deadline).await } else { Ok(()) };
        let outcome = match &loading {
            Ok(()) => self.registry.replace(old_id, Some(new)).await,
            Err(error) => Err(error.of(new)),
        };
        // The runner has itself gone back to the old version if that was all that failed.
        if outcome.is_err() && (is_renamed || loading.is_ok()) {
            self.unload(&new.id).await;
            if let Some(old) = old.filter(|old| old.enabled) {
                _ = self.load(old, deadline).await;
            }
        }
        outcome
    }
}

impl Record {
    fn new(bundle: &Bundle, source: &Source, old: Option<&Self>) -> Self {
        let place = format!("{}-{}", bundle.id, text::hex(&uuid::Uuid::new_v4().as_bytes()[8..]));
        let now = words::now();
        Self {
            id: bundle.id.clone(),
            name: bundle.name.clone(),
            version: bundle.version.clone(),
            description: bundle.description.clone(),
            license: bundle.license.clone(),
            source: source.clone(),
            enabled: old.is_some_and(|old| old.enabled),
            installed_at: old.map_or(&now, |old| &old.installed_at).clone(),
            updated_at: now,
            directory: format!("{PLUGINS}/{place}"),
            tarball: format!("{TARBALLS}/{place}.tgz"),
            self_contained: true,
            entries: bundle.entries.clone(),
            last_error: None,
            native_client: bundle.native_client.clone(),
            unknown: Members::new(),
        }
    }
}

/// Machine code cannot run here.
fn refuse_addons(root: &Path) -> Result<(), MarketError> {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let path = entry.path();
            let inside = path.strip_prefix(root).unwrap_or(&path);
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else if inside.extension().is_some_and(|extension| extension == "node")
                || inside.ends_with("binding.gyp")
                || inside.iter().any(|name| name == "prebuilds")
            {
                return Err(Reason::NativeAddon.with(format!("{} is part of a native addon", inside.display())));
            }
        }
    }
    Ok(())
}
