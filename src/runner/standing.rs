//! Standing plugins: the files of one folder, which run from start-up on and follow their edits.

pub(super) mod folder;
mod retry;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    rc::Rc,
    time::{Duration, Instant},
};

pub(super) use folder::{File, Files};
use retry::Retries;

use super::{DefineError, Package, Plugin, Runner, StartError, Started, define::Draft, plugin::Origin};
use crate::{
    base::{
        tasks::{self, Latch},
        text,
    },
    engine::{Cause, Fault},
    firewall,
    os::{
        following::{self, Stamps},
        stderr,
        workspace::{self, Boundary},
    },
    packages::Contents,
};

/// One that is stuck in its start holds up calls only this long after the host's own. Codex waits 10 s for a server.
const PATIENCE: Duration = Duration::from_secs(6);

/// The outcome of a file's start.
pub type Loading = Latch<Result<Started, StartError>>;

/// Keeps the plugins in step with their folder.
struct Follower {
    runner: &'static Runner,
    folder: &'static Path,
    /// Why the folder could not be read, if it could not the last time.
    complaint: Option<String>,
    retries: Rc<Retries>,
}

/// What the disk holds at one moment.
struct Look {
    files: Files,
    /// For each plugin that has imported a file which has since changed: what those files hold now.
    changed_imports: BTreeMap<String, Contents>,
}

pub(super) fn id_of(name: &str) -> String {
    format!("file-{name}")
}

impl Runner {
    /// Starts the standing plugins, unless that has been done. The latch is set when each has started or failed.
    pub fn load_standing(&'static self) -> &'static Latch {
        self.standing.get_or_init(|| {
            let Some(folder) = &self.cordis.config.plugins else { return tasks::start_shared(async {}) };
            let retries = Rc::new(Retries::new(self));
            let mut follower = Follower { runner: self, folder, complaint: None, retries: retries.clone() };
            let starts = follower.look().map(|look| follower.take_in(look)).unwrap_or_default();
            tasks::spawn(follower.follow());
            tasks::spawn(async move { retries.keep_trying().await });
            tasks::start_shared(async move {
                for start in starts {
                    _ = start.wait().await;
                }
            })
        })
    }

    /// Resolves when the standing plugins have had their first start, or are late.
    pub async fn standing_or_late(&'static self) {
        tasks::before(self.made_at + PATIENCE, self.load_standing().wait()).await;
    }

    /// Runs a file as the plugin `file-NAME`. An `index` file goes by the name of its folder.
    pub fn load_file(&'static self, path: &Path) -> Result<(Rc<Plugin>, Loading), String> {
        let own_folder = path.parent().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
        let name = match (folder::name_of(path), own_folder) {
            (name, Some(own_folder)) if name == "index" => own_folder,
            (name, _) => name,
        };
        if self.standing_plugin(&name).is_some_and(|other| other.file().as_deref() != Some(path)) {
            return Err(format!("another plugin has the id {}", id_of(&name)));
        }
        self.load(&name, &File::read(path.into()))
    }

    pub(super) fn standing_plugin(&self, name: &str) -> Option<Rc<Plugin>> {
        self.plugins.borrow().get(&*id_of(name)).filter(|plugin| plugin.file().is_some()).cloned()
    }

    /// Runs `file` in place of an earlier version.
    fn load(&'static self, name: &str, file: &File) -> Result<(Rc<Plugin>, Loading), String> {
        let (plugin, package) = self.define_standing(&id_of(name), &file.path, self.draft_of(name, file)?)?;
        let deadline = || Instant::now() + self.cordis.config.call_timeout;
        let updated = plugin.clone();
        let loading = tasks::start_shared(async move {
            self.supersede_start(&updated).await;
            self.start_newest(updated, package, deadline()).await
        });
        Ok((plugin, loading))
    }

    pub(super) async fn start_newest(
        &'static self,
        plugin: Rc<Plugin>,
        package: Rc<Package>,
        deadline: Instant,
    ) -> Result<Started, StartError> {
        if !self.is_known(&plugin) || plugin.newest_package().is_none_or(|newest| newest.id != package.id) {
            return Err(StartError::Cancelled(plugin.id.clone()));
        }
        // The file is the record of its history, so only the version to roll back to is kept.
        let current = plugin.state().current.as_ref().map(|current| current.id.clone());
        plugin.state.borrow_mut().packages.retain(|id, _| *id == package.id || Some(id) == current.as_ref());
        self.start(plugin, package, None, deadline).await
    }

    /// An error is about its name. What is wrong with its source fails its start instead.
    pub(super) fn draft_of(&self, name: &str, file: &File) -> Result<Draft, String> {
        let id: Rc<str> = id_of(name).into();
        let folder = self.cordis.config.plugins.as_deref().or(file.path.parent());
        let shown = folder.and_then(|folder| file.path.strip_prefix(folder).ok()).unwrap_or(&file.path);
        let purpose = format!("The standing plugin in {}.", shown.display());
        if text::utf16_len(&id) > 128 || name.contains(char::is_control) {
            return Err("its name is too long for a plugin id, or has a control character".into());
        }
        for text in [&*id, &purpose] {
            self.cordis.config.rules().check_text(text).map_err(|why| format!("its name is refused: {why}"))?;
        }
        let (source, origin, kind) = match self.admit(file) {
            Ok((source, origin)) => {
                let entry = origin.entry(&id, source);
                let kind = entry.check().map_err(|error| entry.explain(&error, &entry.file_name()));
                (source, origin, kind)
            }
            Err(why) => ("", Origin::Text, Err(why)),
        };
        let kind = kind.map_err(|why| Fault::new(Cause::Threw, &why));
        Ok(Draft { name: name.into(), purpose, host: Some(source.into()), client: None, origin, kind })
    }

    fn admit<'a>(&self, file: &'a File) -> Result<(&'a str, Origin), String> {
        let config = &self.cordis.config;
        let unreadable = |why: &dyn std::fmt::Display| format!("{} cannot be read: {why}", file.path.display());
        let source = file.source.as_ref().map_err(|why| unreadable(why))?;
        let real_path = |path: &Path| workspace::real_path(&std::path::absolute(path)?);
        let real = real_path(&file.path).map_err(|why| unreadable(&why))?;
        let is_hosts = Boundary::of(&config.workspace).is_ok_and(|boundary| boundary.is_hosts(&real));
        let folder = config.plugins.as_deref().and_then(|folder| real_path(folder).ok());
        if is_hosts && !folder.is_some_and(|folder| real.starts_with(folder)) {
            return Err(unreadable(&"it lies in the host's own folder"));
        }
        if firewall::refuses_text(source) {
            return Err(DefineError::Credential.to_string());
        }
        Ok((source, Origin::File(real.into())))
    }

    /// An edit need not wait for a version that is stuck in its start. The run that was serving before it goes on.
    pub(super) async fn supersede_start(&self, plugin: &Plugin) {
        while let Some(transition) = { plugin.state().transition.clone() } {
            transition.abandoned.set(());
            transition.done.wait().await;
        }
    }
}

impl Follower {
    async fn follow(mut self) {
        let known = &self.runner.known_files;
        let mut stamps = Stamps::default();
        loop {
            following::next_look().await;
            if !stamps.may_have_changed(self.followed_paths()) {
                continue;
            }
            let has_news = |look: &Look| look.files != *known.borrow() || !look.changed_imports.is_empty();
            let Some(first) = self.look().filter(has_news) else { continue };
            tokio::time::sleep(following::STILL).await;
            let Some(mut look) = self.look() else { continue };
            // A file that is still moving stays as it was known until a later round, and holds up no other.
            for name in BTreeSet::from_iter(first.files.keys().chain(look.files.keys()).cloned()) {
                if first.files.get(&name) != look.files.get(&name) {
                    match known.borrow().get(&name) {
                        Some(known) => look.files.insert(name, known.clone()),
                        None => look.files.remove(&name),
                    };
                }
            }
            look.changed_imports.retain(|name, contents| first.changed_imports.get(name) == Some(contents));
            self.take_in(look);
        }
    }

    /// The plugins' files and what they import. Without a list of those, the folder itself is followed.
    fn followed_paths(&self) -> Vec<PathBuf> {
        let Ok(found) = folder::list(self.folder) else { return vec![self.folder.into()] };
        let with_imports = |(name, path): (String, PathBuf)| {
            let package = self.runner.standing_plugin(&name).and_then(|plugin| plugin.newest_package());
            package.map(|package| package.own_files.paths()).unwrap_or_default().into_iter().chain([path])
        };
        found.into_iter().flat_map(with_imports).collect()
    }

    /// While the folder cannot be read, the plugins stay as they are.
    fn look(&mut self) -> Option<Look> {
        let outcome = folder::read(self.folder);
        let complaint = outcome.as_ref().err().cloned();
        if complaint != self.complaint {
            complaint.iter().for_each(stderr::notice);
            self.complaint = complaint;
        }
        let files = outcome.ok()?;
        let changed = |name: &String| {
            let package = self.runner.standing_plugin(name)?.newest_package()?;
            Some((name.clone(), package.own_files.changed()?))
        };
        Some(Look { changed_imports: files.keys().filter_map(changed).collect(), files })
    }

    /// Makes the plugins match the disk.
    fn take_in(&mut self, Look { files, changed_imports }: Look) -> Vec<Loading> {
        let runner = self.runner;
        self.retries.note_names();
        let before = runner.known_files.replace(files.clone());
        for plugin in
            before.keys().filter(|name| !files.contains_key(*name)).filter_map(|name| runner.standing_plugin(name))
        {
            drop(runner.forget(&plugin));
        }
        let mut starts = Vec::new();
        for (name, file) in &files {
            if before.get(name) == Some(file) && !changed_imports.contains_key(name) {
                continue;
            }
            match runner.load(name, file) {
                Ok((_, loading)) => starts.push(loading),
                Err(why) => stderr::notice(format_args!("{} is not run: {why}", file.path.display())),
            }
        }
        starts
    }
}
