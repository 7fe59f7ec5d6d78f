//! The files that a plugin has imported besides libraries, so that it can be started again when one changes.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use xxhash_rust::xxh3::xxh3_128;

use super::loader;

/// Each is looked at a few times a second. Further ones are not followed.
const MAX_FILES: usize = 256;

/// A hash of each file's text. `None` is one that is missing or cannot be read.
pub type Contents = BTreeMap<PathBuf, Option<u128>>;

#[derive(Default)]
pub struct OwnFiles(RefCell<Contents>);

impl OwnFiles {
    pub(super) fn note(&self, path: &Path, text: Option<&str>) {
        let mut files = self.0.borrow_mut();
        if files.len() < MAX_FILES && !path.iter().any(|part| part == "node_modules") {
            files.insert(path.into(), text.map(hash));
        }
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.borrow().keys().cloned().collect()
    }

    /// What the files hold now, if that is not what was imported.
    pub fn changed(&self) -> Option<Contents> {
        let imported = self.0.borrow();
        let read = |path: &PathBuf| (path.clone(), loader::read(path).ok().as_deref().map(hash));
        let present = Contents::from_iter(imported.keys().map(read));
        (present != *imported).then_some(present)
    }
}

fn hash(text: &str) -> u128 {
    xxh3_128(text.as_bytes())
}
