//! A package's manifest of what it adds to the app's own screens: judging it, and filling in what the app requires.

mod contributions;

use std::collections::BTreeSet;

use contributions::Contributions;
use serde::{Deserialize, Serialize};

use super::{
    error::{MarketError, Reason},
    patch::{self, Entry},
};
use crate::{
    base::{
        digest::{Algorithm, Hash},
        text,
    },
    firewall::Rules,
    json::{self, Json, Members},
};

const MAX_MANIFEST_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 100;
const MAX_INJECTED: usize = 32;

/// `dsh.nativeClient` in `package.json`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Declaration {
    schema_version: u32,
    platform: String,
    manifest: String,
    #[serde(default)]
    inject: Vec<String>,
    #[serde(default)]
    immediately: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Manifest {
    schema_version: u32,
    minimum_runtime: u32,
    contributions: Contributions,
    #[serde(default)]
    endpoints: Vec<Endpoint>,
    permissions: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Endpoint {
    id: String,
    kind: String,
    entry: String,
    service: String,
    method: String,
    read_only: bool,
}

/// What the registry keeps. `text` is that of the file which `declared` names, or why there is none.
pub fn normalise(declared: &Json, text: Result<String, String>, entries: &[Entry]) -> Result<Members, MarketError> {
    let declaration = Declaration::deserialize(declared).map_err(invalid)?;
    declaration.check().map_err(invalid)?;
    let text = text.map_err(|why| invalid(format!("manifest {why}")))?;
    require(text.len() <= MAX_MANIFEST_BYTES, "its manifest has more than 256 KiB").map_err(invalid)?;
    let given: Json = serde_json::from_str(&text).map_err(invalid)?;
    require(json::depth(&given) <= MAX_DEPTH, "its manifest nests too deep").map_err(invalid)?;
    for part in [declared, &given] {
        let refuse = |why| Reason::NativeClientCredentials.with(format!("dsh.nativeClient is refused: {why}"));
        Rules::HOST.check(part).map_err(refuse)?;
    }

    let mut manifest = Manifest::deserialize(given).map_err(invalid)?;
    require(matches!(manifest.schema_version, 1 | 2), "its manifest's schemaVersion must be 1 or 2")
        .map_err(invalid)?;
    if manifest.minimum_runtime != manifest.schema_version {
        return Err(Reason::NativeClientRuntime.with("the manifest's minimumRuntime must equal its schemaVersion"));
    }
    manifest.normalise(entries).map_err(invalid)?;

    let Declaration { platform, manifest: path, inject, immediately, .. } = declaration;
    let mut stored = json::to_json(manifest).as_object().cloned().unwrap_or_default();
    stored.insert("platform".into(), platform.into());
    stored.insert("manifest".into(), path.into());
    stored.insert("inject".into(), inject.into());
    stored.insert("immediately".into(), immediately.into());
    let mut digest = Hash::new(Algorithm::Sha256);
    digest.update(json::to_json(&stored).to_string().as_bytes());
    stored.insert("sourceDigest".into(), text::hex(&digest.finish()).into());
    Ok(stored)
}

impl Declaration {
    fn check(&self) -> Result<(), String> {
        require(self.schema_version == 1, "schemaVersion must be 1")?;
        require(self.platform == "ios-native", "platform must be ios-native")?;
        self.inject.iter().try_for_each(|name| check_name(name))?;
        require(self.inject.len() <= MAX_INJECTED, "inject has more than 32 names")?;
        check_distinct(self.inject.iter())
    }
}

impl Manifest {
    fn normalise(&mut self, entries: &[Entry]) -> Result<(), String> {
        let mut needed = self.contributions.normalise(self.schema_version)?;
        self.endpoints.sort_by(|left, right| left.id.cmp(&right.id));
        check_distinct(self.endpoints.iter().map(|endpoint| &endpoint.id))?;
        for endpoint in &self.endpoints {
            endpoint.check(entries)?;
            needed.insert(format!("host.service:{}.{}", endpoint.service, endpoint.method));
        }
        let offered = BTreeSet::from_iter(self.endpoints.iter().map(|endpoint| &endpoint.id));
        require(offered == self.contributions.endpoints(), "endpoints must be exactly those that the inspectors use")?;

        self.permissions.sort();
        let needed = Vec::from_iter(needed);
        require(self.permissions == needed, &format!("permissions must be exactly {needed:?}"))
    }
}

impl Endpoint {
    fn check(&self, entries: &[Entry]) -> Result<(), String> {
        check_id(&self.id)?;
        check_name(&self.service)?;
        check_name(&self.method)?;
        require(self.kind == "hostService" && self.read_only, "an endpoint must be a hostService, and readOnly")?;
        require(entries.iter().any(|entry| entry.id == self.entry), &format!("{:?} is no entry", self.entry))
    }
}

fn check_id(id: &str) -> Result<(), String> {
    require(patch::is_id(id, ""), &format!("{:?} cannot be an id", text::cut(id, 130)))
}

fn check_name(name: &str) -> Result<(), String> {
    require(patch::is_id(name, "/"), &format!("{:?} cannot be a name", text::cut(name, 130)))
}

fn check_distinct<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    names.try_for_each(|name| require(seen.insert(name), &format!("{name:?} is there twice")))
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn invalid(why: impl ToString) -> MarketError {
    Reason::InvalidNativeClient.with(format!("dsh.nativeClient is refused: {}", why.to_string()))
}
