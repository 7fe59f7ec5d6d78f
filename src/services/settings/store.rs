//! Keeping the namespaces and the file in step: hand edits one way, and writes the other.

use std::cell::{Cell, RefCell};

use tokio::sync::Mutex;

use super::{
    Change, Namespace, Settings,
    file::{MAX_BYTES, SettingsFile},
    yaml,
};
use crate::{
    base::tasks,
    json::{Json, Members},
    os::{files, stderr},
};

pub(super) struct Store {
    pub file: SettingsFile,
    /// What was last read, valid or not.
    seen: RefCell<Result<String, String>>,
    /// Why that is invalid.
    defect: RefCell<Option<String>>,
    /// Those of the last valid text.
    sections: RefCell<Members>,
    watching: Cell<bool>,
    /// Writes take their turns in the order of their calls.
    turn: Mutex<()>,
}

pub enum WriteError {
    /// The revision is this one instead.
    Conflict(u64),
    /// A client's write would touch the secret at this path.
    Secret(String),
    Rejected(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    Client,
    Plugin,
}

impl Store {
    pub fn new(file: SettingsFile) -> Self {
        let (defect, sections, watching, turn) = Default::default();
        Self { file, seen: Ok(String::new()).into(), defect, sections, watching, turn }
    }

    /// A bare `name:` is an empty section.
    pub fn section(&self, name: &str) -> Option<Json> {
        self.sections
            .borrow()
            .get(name)
            .map(|section| if section.is_null() { Members::new().into() } else { section.clone() })
    }
}

impl Settings {
    /// Changes nothing unless it succeeds, and then the file is on disk.
    pub async fn write(
        &self,
        namespace: &Namespace,
        change: &Change,
        expected: Option<u64>,
        writer: Writer,
    ) -> Result<(), WriteError> {
        let _turn = self.store.turn.lock().await;
        if writer == Writer::Plugin {
            // Each write blocks on the disk, so a plugin that writes in a loop must let requests in between.
            tasks::yield_to_io().await;
        }
        let rejected =
            |why: &dyn std::fmt::Display| WriteError::Rejected(format!("{}: {why}", self.store.file.path.display()));
        let mut held = None;
        loop {
            self.refresh();
            namespace.follow(self.store.section(&namespace.name));
            if writer == Writer::Client
                && let Some(secret) = change.touched(&namespace.secrets())
            {
                return Err(WriteError::Secret(secret.join(".")));
            }
            let (stored, revision) = { (namespace.state.borrow().stored.clone(), namespace.state.borrow().revision) };
            if expected.is_some_and(|expected| expected != revision) {
                return Err(WriteError::Conflict(revision));
            }
            self.store.defect.borrow().as_ref().map_or(Ok(()), |why| Err(rejected(why)))?;
            let text = self.store.seen.borrow().clone().map_err(|why| rejected(&why))?;
            let stored = stored.unwrap_or_else(|| Members::new().into());
            let section = if stored.is_object() { change.apply(stored.clone()) } else { stored.clone() };
            let resolved = namespace.resolve(Some(&section)).map_err(|fault| WriteError::Rejected(fault.message))?;
            if section == stored {
                return Ok(());
            }
            let edited = yaml::write(&text, &namespace.name, &section).map_err(|why| rejected(&why))?;
            if edited.len() > MAX_BYTES {
                return Err(rejected(&"it would be larger than 4 MiB"));
            }

            let (is_retry, lock) = match held.take() {
                Some(lock) => (true, lock),
                None => (false, self.store.file.lock().await.map_err(|why| rejected(&why))?),
            };
            match self.store.file.read() == Ok(text) {
                false if is_retry => return Err(rejected(&"it keeps changing")),
                false => held = Some(lock),
                true => {
                    lock.replace(&edited).map_err(|why| rejected(&why))?;
                    drop(lock);
                    _ = self.store.seen.replace(Ok(edited));
                    self.store.sections.borrow_mut().insert(namespace.name.to_string(), section.clone());
                    namespace.commit(Some(section), resolved, "update");
                    // The writer may be a plugin that has since been replaced.
                    self.find(&namespace.name).iter().for_each(|heir| heir.follow(self.store.section(&heir.name)));
                    return Ok(());
                }
            }
        }
    }

    /// Waits for the writes that have been asked for so far.
    pub async fn flush(&self) {
        drop(self.store.turn.lock().await);
    }

    pub(super) fn refresh(&self) {
        self.take_in(self.store.file.read());
    }

    /// Follows the file for as long as any namespace depends on it.
    pub(super) fn watch(&'static self) {
        if self.store.watching.replace(true) {
            return;
        }
        tasks::spawn(async {
            while !self.namespaces.borrow().is_empty() {
                let change =
                    files::poll_change(|| self.store.file.read(), |text| *text != *self.store.seen.borrow()).await;
                change.into_iter().for_each(|text| self.take_in(text));
            }
            self.store.watching.set(false);
        });
    }

    fn take_in(&self, text: Result<String, String>) {
        if text == *self.store.seen.borrow() {
            return;
        }
        let sections = text.as_deref().map_err(String::clone).and_then(yaml::read);
        _ = self.store.seen.replace(text);
        self.store.defect.replace(sections.as_ref().err().cloned());
        match sections {
            Ok(sections) => drop(self.store.sections.replace(sections)),
            Err(why) => {
                stderr::notice(format_args!("{} is left as it is and not used: {why}", self.store.file.path.display()))
            }
        }
        self.all().iter().for_each(|namespace| namespace.follow(self.store.section(&namespace.name)));
    }
}
