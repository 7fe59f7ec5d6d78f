//! Asking a registry which versions a package has, and for the archive of one.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use nodejs_semver::{Range, Version};
use serde::Deserialize;
use serde_json::value::RawValue;
use url::Url;

use super::NpmError;
use crate::{
    base::{
        digest::{Algorithm, Hash},
        tasks, text,
    },
    json::Json,
    os::http::{Download, DownloadError},
};

const MAX_DOWNLOAD_BYTES: usize = 64 << 20;
const DOWNLOAD_TIME: Duration = Duration::from_secs(300);
/// The short form of a package's description, where the registry has it.
const ACCEPT: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8";

pub struct Registry<'a> {
    url: &'a Url,
    known: RefCell<BTreeMap<String, Rc<Releases>>>,
}

/// Only the chosen version is parsed: there may be thousands, and old ones in forms that no longer hold.
#[derive(Deserialize)]
struct Releases {
    #[serde(default, rename = "dist-tags")]
    tags: BTreeMap<String, String>,
    #[serde(default)]
    versions: BTreeMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub version: String,
    #[serde(default)]
    pub dependencies: BTreeMap<String, String>,
    #[serde(default)]
    pub optional_dependencies: BTreeMap<String, String>,
    #[serde(default)]
    pub peer_dependencies: BTreeMap<String, String>,
    #[serde(default)]
    pub peer_dependencies_meta: Json,
    /// Only packages with native code name the systems that they are for.
    pub os: Option<Json>,
    pub dist: Dist,
}

#[derive(Clone, Deserialize)]
pub struct Dist {
    tarball: String,
    pub integrity: Option<String>,
    shasum: Option<String>,
}

impl<'a> Registry<'a> {
    pub fn new(url: &'a Url) -> Self {
        Self { url, known: RefCell::default() }
    }

    /// The version that npm would take: that of a tag, or the latest if it is in the range, or else the highest there.
    pub async fn choose(&self, name: &str, range: &str) -> Result<Release, NpmError> {
        let releases = self.releases(name).await?;
        let tagged = |tag| releases.tags.get(tag).filter(|version| releases.versions.contains_key(*version));
        let latest = tagged("latest").filter(|version| satisfies(version, range));
        let highest = || {
            let range = parse_range(if range == "latest" { "*" } else { range })?;
            let versions = releases.versions.keys().filter_map(|text| Some((Version::parse(text).ok()?, text)));
            versions.filter(|(version, _)| range.satisfies(version)).max().map(|(_, text)| text)
        };
        let version = tagged(range).or(latest).or_else(highest);
        let version = version.ok_or_else(|| NpmError::NoSuchVersion { name: name.into(), range: range.into() })?;
        let release: Release = serde_json::from_str(releases.versions[version].get()).map_err(broken(name))?;
        Ok(Release { name: name.into(), version: version.clone(), ..release })
    }

    /// Its integrity has not been checked.
    pub async fn archive(&self, release: &Release) -> Result<Vec<u8>, NpmError> {
        let url = Url::parse(&release.dist.tarball).map_err(broken(&release.name))?;
        tracing::info!(package = release.name, version = release.version, "downloading");
        let archive = download(&url, "*/*").await;
        archive.map_err(|why| NpmError::Download { what: format!("the archive of {}", release.name), why })
    }

    async fn releases(&self, name: &str) -> Result<Rc<Releases>, NpmError> {
        if let Some(known) = self.known.borrow().get(name) {
            return Ok(known.clone());
        }
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push(name);
        }
        let answer = download(&url, ACCEPT).await.map_err(|why| match why {
            DownloadError::Status(404) => NpmError::NoSuchPackage(name.into()),
            why => NpmError::Download { what: format!("the registry's list of the versions of {name}"), why },
        })?;
        let releases = tasks::on_thread(move || serde_json::from_slice::<Releases>(&answer)).await?;
        let releases = Rc::new(releases.map_err(broken(name))?);
        self.known.borrow_mut().insert(name.into(), releases.clone());
        Ok(releases)
    }
}

impl Dist {
    /// Of several hashes the strongest counts. Very old packages have only `shasum`.
    pub fn vouches_for(&self, archive: &[u8]) -> bool {
        let digest = |algorithm| {
            let mut hash = Hash::new(algorithm);
            hash.update(archive);
            hash.finish()
        };
        let Some(integrity) = &self.integrity else {
            return self
                .shasum
                .as_ref()
                .is_some_and(|sum| sum.eq_ignore_ascii_case(&text::hex(&digest(Algorithm::Sha1))));
        };
        let hashes = Vec::from_iter(integrity.split_whitespace().filter_map(|hash| hash.split_once('-')));
        let is_given = |name: &&str| hashes.iter().any(|(other, _)| other == name);
        let Some(strongest) = ["sha512", "sha384", "sha256", "sha1"].into_iter().find(is_given) else { return false };
        let found = Algorithm::named(strongest).map(|algorithm| BASE64_STANDARD.encode(digest(algorithm)));
        found.is_some_and(|found| hashes.contains(&(strongest, &found)))
    }
}

pub fn satisfies(version: &str, range: &str) -> bool {
    Version::parse(version).is_ok_and(|version| parse_range(range).is_some_and(|range| range.satisfies(&version)))
}

fn parse_range(range: &str) -> Option<Range> {
    Range::parse(if range.trim().is_empty() { "*" } else { range }).ok()
}

async fn download(url: &Url, accept: &'static str) -> Result<Vec<u8>, DownloadError> {
    Download { url, accept, max_bytes: MAX_DOWNLOAD_BYTES, time: DOWNLOAD_TIME, other_hosts: None }.to_vec().await
}

fn broken<E: ToString>(name: &str) -> impl FnOnce(E) -> NpmError {
    move |why| NpmError::BadAnswer { name: name.into(), why: why.to_string() }
}
