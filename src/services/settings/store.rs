//! What the file has, and following its hand edits.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use super::{
    Settings,
    file::{FileError, SettingsFile, Text},
};
use crate::{
    base::tasks,
    cordis::journal::Journal,
    json::{Json, Members},
    os::{
        following::{self, Stamps},
        stderr,
    },
    yaml,
};

pub(super) struct Store {
    pub file: SettingsFile,
    /// What was last read, valid or not.
    seen: RefCell<Text>,
    /// Why that is invalid.
    defect: RefCell<Option<FileError>>,
    /// Those of the last valid text.
    sections: RefCell<Members>,
    watching: Cell<bool>,
    interests: RefCell<Vec<Interest>>,
}

/// A namespace that a plugin has asked for, whether or not it got it.
struct Interest {
    plugin: Weak<Journal>,
    name: Rc<str>,
    /// By hand, since the plugin last saw it.
    is_edited: bool,
}

impl Store {
    pub fn new(file: SettingsFile) -> Self {
        Self {
            file,
            seen: Ok(String::new()).into(),
            defect: None.into(),
            sections: RefCell::default(),
            watching: false.into(),
            interests: RefCell::default(),
        }
    }

    /// A bare `name:` is an empty section.
    pub fn section(&self, name: &str) -> Option<Json> {
        match self.sections.borrow().get(name)? {
            Json::Null => Some(Members::new().into()),
            section => Some(section.clone()),
        }
    }

    /// What was last read, if that can be written to.
    pub fn valid_text(&self) -> Text {
        match &*self.defect.borrow() {
            Some(defect) => Err(defect.clone()),
            None => self.seen.borrow().clone(),
        }
    }

    /// Takes in a write of the host's own, so that it is not mistaken for an edit.
    pub fn record(&self, text: String, name: &str, section: Json) {
        *self.seen.borrow_mut() = Ok(text);
        self.sections.borrow_mut().insert(name.into(), section);
    }

    /// Notes that `plugin` has seen the section `name` as it is now.
    pub fn note_interest(&self, plugin: &Rc<Journal>, name: &Rc<str>) {
        /// A plugin that makes up names as it goes is remembered only by its latest.
        const MAX_OF_ONE_PLUGIN: usize = super::MAX_OF_ONE_RUN;
        let plugin = Rc::downgrade(plugin);
        let mut interests = self.interests.borrow_mut();
        let mut own = 0;
        interests.retain(|known| {
            if !known.plugin.ptr_eq(&plugin) {
                return known.plugin.strong_count() > 0;
            }
            own += 1;
            known.name != *name && own < MAX_OF_ONE_PLUGIN
        });
        interests.insert(0, Interest { plugin, name: name.clone(), is_edited: false });
    }
}

impl Settings {
    /// Whether a section that `plugin` has asked for was edited since it last saw that. Each edit is told once.
    pub async fn were_edited_for(&self, plugin: &Rc<Journal>) -> bool {
        let plugin = Rc::downgrade(plugin);
        if !self.store.interests.borrow().iter().any(|interest| interest.plugin.ptr_eq(&plugin)) {
            return false;
        }
        _ = self.catch_up().await;
        let mut is_edited = false;
        for interest in self.store.interests.borrow_mut().iter_mut().filter(|interest| interest.plugin.ptr_eq(&plugin))
        {
            is_edited |= std::mem::take(&mut interest.is_edited);
        }
        is_edited
    }

    /// Takes in any edit, once its editor has finished.
    pub(super) async fn catch_up(&self) -> Result<(), FileError> {
        let text = self.store.file.read_settled(|text| *text == *self.store.seen.borrow()).await?;
        self.take_in(text);
        Ok(())
    }

    /// Like [`catch_up`](Self::catch_up), for a caller that cannot wait.
    pub(super) fn refresh(&self) {
        if !self.store.file.is_being_saved() {
            self.take_in(self.store.file.read());
        }
    }

    /// Follows the file for as long as any namespace depends on it.
    pub(super) fn watch(&'static self) {
        if self.store.watching.replace(true) {
            return;
        }
        tasks::spawn(async {
            let mut stamps = Stamps::default();
            while !self.namespaces.borrow().is_empty() {
                following::next_look().await;
                if stamps.may_have_changed([self.store.file.path.clone()]) && self.catch_up().await.is_err() {
                    stamps = Stamps::default();
                }
            }
            self.store.watching.set(false);
        });
    }

    fn take_in(&self, text: Text) {
        let store = &self.store;
        if text == *store.seen.borrow() {
            return;
        }
        let sections = match &text {
            Ok(text) => yaml::read(text).map_err(FileError::from),
            Err(error) => Err(error.clone()),
        };
        *store.seen.borrow_mut() = text;
        store.defect.replace(sections.as_ref().err().cloned());
        match sections {
            Ok(sections) => {
                for interest in store.interests.borrow_mut().iter_mut() {
                    interest.is_edited |= sections.get(&*interest.name) != store.sections.borrow().get(&*interest.name);
                }
                store.sections.replace(sections);
            }
            Err(why) => {
                stderr::notice(format_args!("{} is left as it is and not used: {why}", store.file.path.display()))
            }
        }
        self.all().iter().for_each(|namespace| namespace.follow(store.section(&namespace.name)));
    }
}
