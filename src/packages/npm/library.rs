//! `npm:NAME@RANGE/PATH`. Each name and range has a folder of its own, which appears whole and never changes.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{NpmError, Peers, install::Installed};
use crate::{
    base::{
        config::{Config, HOST_FOLDER},
        digest::{Algorithm, Hash},
        text,
    },
    builtins,
    os::{staging::Staging, workspace},
};

const RECORD: &str = "resolved.json";
const FORMAT_VERSION: u32 = 1;

pub struct Library {
    name: String,
    range: String,
    /// The specifier without its range.
    pub path: String,
}

/// What a specifier resolved to.
#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    specifier: String,
    /// By their folders.
    packages: BTreeMap<String, Installed>,
}

pub fn libraries_folder(config: &Config) -> PathBuf {
    config.workspace.join(HOST_FOLDER).join("npm")
}

impl Library {
    /// What follows `npm:`.
    pub fn parse(specifier: &str) -> Result<Self, String> {
        let (name, rest) = super::split_name(specifier);
        if !super::is_package_name(name) {
            return Err(
                "it must have the form npm:NAME@RANGE/PATH, where the range and the path may be left out".into()
            );
        }
        let (range, subpath) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let range = range.strip_prefix('@').filter(|range| !range.is_empty()).unwrap_or("latest");
        Ok(Self { name: name.into(), range: range.into(), path: format!("{name}{subpath}") })
    }

    pub fn host_module(&self) -> Option<String> {
        super::is_provided(&self.name).then(|| builtins::module_name(&self.path))?
    }

    /// The real path of the folder whose `node_modules` has it.
    pub fn installed(&self, config: &Config) -> Result<PathBuf, NpmError> {
        let folder = self.folder(config);
        if !folder.join(RECORD).is_file() {
            return Err(if config.npm_registry.is_some() { NpmError::NotInstalled } else { NpmError::NoRegistry });
        }
        Ok(workspace::real_path(&folder)?)
    }

    pub async fn install(&self, config: &Config) -> Result<(), NpmError> {
        config.npm_registry.as_ref().ok_or(NpmError::NoRegistry)?;
        let staging = Arc::new(Staging::new(&libraries_folder(config))?);
        let wanted = BTreeMap::from([(self.name.clone(), self.range.clone())]);
        let packages =
            super::install(config, &staging, Path::new(""), wanted, BTreeMap::new(), Peers::Installed).await?;
        let record = Record { version: FORMAT_VERSION, specifier: self.specifier(), packages };
        fs::write(staging.path().join(RECORD), format!("{:#}\n", crate::json::to_json(record)))?;
        match fs::rename(staging.path(), self.folder(config)) {
            // Another run or another host may have been quicker.
            Err(error) if self.installed(config).is_err() => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn specifier(&self) -> String {
        format!("{}@{}", self.name, self.range)
    }

    fn folder(&self, config: &Config) -> PathBuf {
        let mut hash = Hash::new(Algorithm::Sha256);
        hash.update(self.specifier().as_bytes());
        let name = self.name.trim_start_matches('@').replace('/', "--");
        libraries_folder(config).join(format!("{name}-{}", text::hex(&hash.finish()[..8])))
    }
}
