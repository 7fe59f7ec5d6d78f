//! A child's environment: the host's own without what may be a credential, and then what the plugin adds.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use crate::engine::{JsResult, Value};

const SCRUBBED: [&str; 5] = ["KEY", "PASSWORD", "SECRET", "TOKEN", "AUTHORIZATION"];

pub struct Environment(pub BTreeMap<OsString, OsString>);

impl Environment {
    pub fn scrubbed() -> Self {
        let is_harmless = |(name, _): &(OsString, OsString)| {
            let name = name.to_string_lossy().to_ascii_uppercase();
            !name.starts_with("DSH_") && !SCRUBBED.iter().any(|part| name.contains(part))
        };
        Self(std::env::vars_os().filter(is_harmless).collect())
    }

    /// An `undefined` value removes its name.
    pub fn with(mut self, variables: &Value) -> JsResult<Self> {
        for name in variables.keys()? {
            match variables.get(&name)?.defined() {
                Some(value) => self.0.insert(name.into(), value.coerce_string()?.into()),
                None => self.0.remove(&OsString::from(name)),
            };
        }
        Ok(self)
    }

    /// The executable called `name` on this environment's `PATH`.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.0.get(&OsString::from("PATH"))?).filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(name)).find(|path| is_executable(path))
    }
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
