//! Standing plugins: the `.js` files of one folder, which run from start-up on and follow their edits.

mod retry;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    rc::Rc,
    time::Instant,
};

use retry::Retries;

use super::{
    DefineError, Plugin, Runner, StartError, Started,
    define::{self, Draft},
};
use crate::{
    base::{
        tasks::{self, Latch},
        text,
    },
    engine::{Cause, Fault},
    os::{files, stderr},
};

/// Every file is read four times a second.
const MAX_FILES: usize = 256;

/// Each file's source, or why it has none.
type Files = BTreeMap<PathBuf, Result<String, String>>;

/// An error is about the folder as a whole.
type Folder = Result<Files, String>;

/// The outcome of a file's start.
pub type Loading = Latch<Result<Started, StartError>>;

/// Keeps the plugins in step with their folder.
struct Follower {
    runner: &'static Runner,
    known: Files,
    /// Why the folder could not be read, if it could not the last time.
    complaint: Option<String>,
    retries: Rc<Retries>,
}

impl Runner {
    /// Starts the standing plugins, unless that has been done. The latch is set when each has started or failed.
    pub fn load_standing(&'static self) -> &'static Latch {
        self.standing.get_or_init(|| {
            let Some(path) = &self.cordis.config.plugins else { return tasks::start_shared(async {}) };
            let retries = Rc::new(Retries::new(self));
            let mut follower =
                Follower { runner: self, known: Files::new(), complaint: None, retries: retries.clone() };
            let starts = follower.read(path).map(|files| follower.take_in(files)).unwrap_or_default();
            tasks::spawn(follower.follow(path));
            tasks::spawn(async move { retries.keep_trying().await });
            tasks::start_shared(async move {
                for start in starts {
                    _ = start.wait().await;
                }
            })
        })
    }

    /// Runs a file as the plugin `file-NAME`, in place of an earlier version.
    pub fn load_file(&'static self, path: &Path) -> Result<(Rc<Plugin>, Loading), String> {
        self.load_source(path, define::read_source(path))
    }

    fn load_source(
        &'static self,
        path: &Path,
        source: Result<String, String>,
    ) -> Result<(Rc<Plugin>, Loading), String> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let id = format!("file-{name}");
        let purpose = format!("The standing plugin in {name}.js.");
        if text::utf16_len(&id) > 128 || name.contains(char::is_control) {
            return Err("its name is too long for a plugin id, or has a control character".into());
        }
        [&id, &purpose]
            .iter()
            .try_for_each(|text| self.cordis.config.rules().check_text(text))
            .map_err(|why| format!("its name is refused: {why}"))?;
        let source = source.map_err(|why| format!("{} cannot be read: {why}", path.display())).and_then(|source| {
            if crate::firewall::refuses_text(&source) { Err(DefineError::Credential.to_string()) } else { Ok(source) }
        });
        let defect = source
            .as_ref()
            .map_or_else(|why| Some(why.clone()), |source| define::check_syntax(source, &format!("{id}.js")).err());
        let defect = defect.map(|why| Fault::new(Cause::Threw, &why));
        let draft = Draft {
            name: name.into(),
            purpose,
            host: Some(source.unwrap_or_default()),
            client: None,
            is_from_file: true,
            defect,
        };
        let (plugin, package) = self.define_standing(&id, path, draft)?;
        let updated = plugin.clone();
        let loading = tasks::start_shared(async move {
            self.supersede_start(&updated).await;
            let is_newest = updated.state().packages.last().is_some_and(|(newest, _)| *newest == package.id);
            let is_known = self.plugins.borrow().get(&updated.id).is_some_and(|known| Rc::ptr_eq(known, &updated));
            if !is_newest || !is_known {
                return Err(StartError::Cancelled(updated.id.clone()));
            }
            // The file is the record of its history, so only the version to roll back to is kept.
            let current = updated.state().current.as_ref().map(|current| current.id.clone());
            updated.state.borrow_mut().packages.retain(|id, _| *id == package.id || Some(id) == current.as_ref());
            self.start(updated, package, None, Instant::now() + self.cordis.config.call_timeout).await
        });
        Ok((plugin, loading))
    }

    /// An edit need not wait for a version that is stuck in its start. The run that was serving before it goes on.
    async fn supersede_start(&self, plugin: &Plugin) {
        while let Some(transition) = { plugin.state().transition.clone() } {
            transition.abandoned.set(());
            transition.done.wait().await;
        }
    }
}

impl Follower {
    async fn follow(mut self, folder: &Path) {
        loop {
            tokio::time::sleep(files::POLL).await;
            let Some(first) = self.read(folder).filter(|files| *files != self.known) else { continue };
            tokio::time::sleep(files::STILL).await;
            let Some(mut files) = self.read(folder) else { continue };
            // A file that is still moving stays as it was known until a later round, and holds up no other.
            let paths = BTreeSet::from_iter(first.keys().chain(files.keys()).cloned());
            for path in paths {
                if first.get(&path) != files.get(&path) {
                    match self.known.get(&path) {
                        Some(known) => files.insert(path, known.clone()),
                        None => files.remove(&path),
                    };
                }
            }
            self.take_in(files);
        }
    }

    /// While the folder cannot be read, the plugins stay as they are.
    fn read(&mut self, folder: &Path) -> Option<Files> {
        let outcome = read_folder(folder);
        let complaint = outcome.as_ref().err().cloned();
        if complaint != self.complaint {
            complaint.iter().for_each(stderr::notice);
            self.complaint = complaint;
        }
        outcome.ok()
    }

    /// Makes the plugins match `files`.
    fn take_in(&mut self, files: Files) -> Vec<Loading> {
        self.retries.note_names();
        for plugin in self.runner.plugins(None) {
            if plugin.file().is_some_and(|path| !files.contains_key(path)) {
                drop(self.runner.forget(&plugin));
            }
        }
        let mut starts = Vec::new();
        for (path, source) in files.iter().filter(|(path, source)| self.known.get(*path) != Some(source)) {
            match self.runner.load_source(path, source.clone()) {
                Ok((_, loading)) => starts.push(loading),
                Err(why) => stderr::notice(format_args!("{} is not run: {why}", path.display())),
            }
        }
        self.known = files;
        starts
    }
}

/// A folder that does not exist has no files. Those that begin with a dot are editors' scratch files.
fn read_folder(folder: &Path) -> Folder {
    let unreadable =
        |why: &dyn std::fmt::Display| format!("the plugins in {} are not followed: {why}", folder.display());
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeMap::new()),
        entries => entries.map_err(|why| unreadable(&why))?,
    };
    let is_plugin = |name: &[u8]| name.ends_with(b".js") && !name.starts_with(b".");
    let paths =
        entries.flatten().filter(|entry| is_plugin(entry.file_name().as_encoded_bytes())).map(|entry| entry.path());
    match Vec::from_iter(paths.filter(|path| !path.is_dir()).take(MAX_FILES + 1)) {
        paths if paths.len() > MAX_FILES => Err(unreadable(&format_args!("there are more than {MAX_FILES}"))),
        paths => Ok(paths.into_iter().map(|path| (path.clone(), define::read_source(&path))).collect()),
    }
}
