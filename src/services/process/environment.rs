//! A child's environment: the host's own without what may be a credential, and then what the plugin adds.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use crate::engine::{JsResult, Value};

const SCRUBBED: [&str; 5] = ["KEY", "PASSWORD", "SECRET", "TOKEN", "AUTHORIZATION"];

/// Variables that work only together, by the beginnings of their names. If one is hidden, so are the others: git, for
/// one, refuses to run with a `GIT_CONFIG_COUNT` whose keys are missing.
const SETS: [&[&str]; 4] = [
    &["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_"],
    &["GIT_SSL_CERT", "GIT_SSL_KEY"],
    &["PGSSLCERT", "PGSSLKEY"],
    &["AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME", "AWS_WEB_IDENTITY_TOKEN_FILE"],
];

pub struct Environment(pub BTreeMap<OsString, OsString>);

impl Environment {
    pub fn scrubbed() -> Self {
        let mut variables = BTreeMap::from_iter(std::env::vars_os());
        for set in SETS {
            let is_member =
                |name: &OsStr| set.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()));
            if variables.keys().any(|name| is_member(name) && is_hidden(name)) {
                variables.retain(|name, _| !is_member(name));
            }
        }
        variables.retain(|name, _| !is_hidden(name));
        Self(variables)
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

fn is_hidden(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    name.starts_with("DSH_") || SCRUBBED.iter().any(|part| name.contains(part))
}
