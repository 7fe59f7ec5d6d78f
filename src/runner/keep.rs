//! Keeping a plugin as a standing one, and forgetting one. A file is written only once its source has started.

mod history;

use std::{fs, io, path::Path, rc::Rc, time::Instant};

use tempfile::NamedTempFile;

use super::{
    DefineError, Definition, Home, Package, Plugin, Receipt, Runner, StartError, Started, Subject,
    define::{self, Draft},
    plugin::{Origin, Outcome},
    standing::{self, File, folder},
};
use crate::{
    base::{
        tasks::{self, Latch},
        text,
    },
    os::files,
};

#[derive(Debug, thiserror::Error)]
pub enum KeepError {
    #[error("nothing can be kept, since this host has no folder for plugins; its operator can name one with --plugins")]
    NoFolder,
    #[error("keep must be a name of 1 to 64 lower-case letters, digits and -")]
    BadName,
    #[error("the name {name:?} is that of plugin {id}; choose another, or change that one with kind \"existing\"")]
    Taken { name: String, id: String },
    #[error("plugin {0} is kept under another name; give that one")]
    OtherName(Rc<str>),
    #[error("the plugin's file cannot be changed: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    Define(#[from] DefineError),
    #[error(transparent)]
    Start(#[from] StartError),
}

impl Runner {
    /// Starts the definition as the standing plugin `name`, and then saves it.
    /// A failure leaves its file and its run as they were.
    pub async fn keep(
        &'static self,
        definition: Definition<'_>,
        name: &str,
        deadline: Instant,
    ) -> Result<(Receipt, Started), KeepError> {
        let folder = self.cordis.config.plugins.as_deref().ok_or(KeepError::NoFolder)?;
        if !text::is_name(name, "-", 64) || name.contains(|c: char| c.is_ascii_uppercase()) {
            return Err(KeepError::BadName);
        }
        tasks::before(deadline, self.load_standing().wait()).await;
        let tried = self.predecessor(&definition, folder, name)?;
        let (file, draft) = self.draft_to_keep(definition, folder, name)?;
        // Before the start, so that a full disk is found while nothing has changed.
        fs::create_dir_all(folder)?;
        let staged = files::stage(&file.path, ".keep-", file.source.as_deref().unwrap_or_default().as_bytes())?;

        let is_update = self.standing_plugin(name).is_some();
        let (plugin, package) =
            self.define_standing(&standing::id_of(name), &file.path, draft).map_err(DefineError::from)?;
        let tried_run = tried.as_ref().and_then(|tried| tried.active());
        if let Some(active) = &tried_run {
            tasks::before(deadline, active.run.unload().wait()).await;
        }
        self.supersede_start(&plugin).await;
        let outcome = match self.start_newest(plugin.clone(), package.clone(), deadline).await {
            Ok(started) => self.save(name, file, staged).map(|()| started).map_err(KeepError::from),
            Err(error) => Err(error.into()),
        };

        if outcome.is_ok() {
            if let Some(tried) = &tried {
                _ = plugin.former_id.set(tried.id.clone());
                self.forget(tried).await;
            }
        } else if is_update {
            self.restore(name, &plugin, &package);
        } else {
            self.forget(&plugin).await;
            if let Some((tried, active)) = tried.zip(tried_run).filter(|(tried, active)| tried.is_active(active)) {
                self.roll_back(&tried, &active, &Latch::default()).await;
            }
        }
        Ok((Receipt { plugin_id: plugin.id.clone(), package: package.entry() }, outcome?))
    }

    /// Stops a standing plugin and moves its file to the history. Gives whether it was running.
    pub async fn forget_kept(&'static self, plugin: &Rc<Plugin>) -> Result<bool, KeepError> {
        if let Some(folder) = &self.cordis.config.plugins
            && let Some(name) = plugin.id.strip_prefix("file-").filter(|_| plugin.file().is_some())
        {
            // The one that wins goes last, so that no other takes over if this fails.
            folder::places_of(folder, name).iter().rev().try_for_each(|place| history::move_to(place, name))?;
            self.known_files.borrow_mut().remove(name);
        }
        Ok(self.forget(plugin).await)
    }

    /// Whether it is a standing plugin that runs something other than its file holds.
    pub fn differs_from_its_file(&self, plugin_id: &str, running: &Package) -> bool {
        let files = self.known_files.borrow();
        let file = plugin_id.strip_prefix("file-").and_then(|name| files.get(name));
        let is_standing = self.plugins.borrow().get(plugin_id).is_some_and(|plugin| plugin.file().is_some());
        is_standing && file.is_some_and(|file| file.source.as_deref().ok() != running.host.as_deref())
    }

    /// The session's plugin whose place the kept one takes, if there is one.
    fn predecessor(&self, definition: &Definition, folder: &Path, name: &str) -> Result<Option<Rc<Plugin>>, KeepError> {
        let id = standing::id_of(name);
        let tried = match definition.plugin {
            Subject::New { .. } => None,
            Subject::Existing { plugin_id } => {
                let missing = |why: super::Missing| DefineError::Refused(why.to_string());
                let plugin = self.find(definition.session, plugin_id).map_err(missing)?;
                match plugin.file() {
                    Some(_) if *plugin.id == id => return Ok(None),
                    Some(_) => return Err(KeepError::OtherName(plugin.id.clone())),
                    None => Some(plugin),
                }
            }
        };
        if self.plugins.borrow().contains_key(&*id) || !folder::places_of(folder, name).is_empty() {
            return Err(KeepError::Taken { name: name.into(), id });
        }
        Ok(tried)
    }

    fn draft_to_keep(&self, definition: Definition, folder: &Path, name: &str) -> Result<(File, Draft), DefineError> {
        let title = define::filled("name", definition.name)?;
        let purpose = define::filled("purpose", definition.purpose)?;
        let (source, _) = self.read_host(definition.host.ok_or_else(|| String::from("code.host is missing"))?)?;
        if text::utf16_len(&source) > define::MAX_SOURCE_UNITS {
            return Err(format!("code.host has more than {} characters", define::MAX_SOURCE_UNITS).into());
        }
        let entry = Origin::Text.entry(&standing::id_of(name).into(), text::without_bom(&source));
        entry.check().map_err(|error| format!("code.host has {}", entry.explain(&error, &entry.file_name())))?;
        let path = folder.join(format!("{name}.{}", if entry.is_typescript() { "ts" } else { "js" }));
        let file = File { path, source: Ok(entry.source.to_string()) };
        let draft = Draft { name: title, purpose, ..self.draft_of(name, &file)? };
        Ok((file, draft))
    }

    /// At every moment the folder has the old version or the new one.
    fn save(&self, name: &str, file: File, staged: NamedTempFile) -> io::Result<()> {
        let folder = file.path.parent().unwrap_or(&file.path);
        let (same, others): (Vec<_>, _) =
            folder::places_of(folder, name).into_iter().partition(|old| *old == file.path);
        same.iter().try_for_each(|old| history::copy_to(old, name))?;
        staged.persist(&file.path)?;
        others.iter().try_for_each(|old| history::move_to(old, name))?;
        self.known_files.borrow_mut().insert(name.into(), file);
        Ok(())
    }

    /// Leaves no trace of a version that has not been saved, so that nothing tries it again.
    fn restore(&self, name: &str, plugin: &Plugin, unsaved: &Package) {
        if let (Home::File(path), Some(saved)) = (&plugin.home, self.known_files.borrow().get(name)) {
            path.replace(saved.path.clone());
        }
        let state = &mut *plugin.state.borrow_mut();
        if state.transition.is_some() {
            return;
        }
        match state.active.as_ref().filter(|active| active.attempt.package.id != unsaved.id) {
            Some(active) => {
                state.latest = Some((active.attempt.clone(), Outcome::Started));
                state.next = None;
                state.packages.shift_remove(&unsaved.id);
            }
            // The follower then finds the file new, and starts it.
            None => _ = self.known_files.borrow_mut().remove(name),
        }
    }
}
