//! Where a package comes from: a folder of a repository on GitHub, or an archive that the user has imported.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::error::{MarketError, Reason};
use crate::{base::text, firewall};

const MAX_LOCATION: usize = 2048;
const MAX_PATH: usize = 512;
const ESCAPED_IN_FOLDER: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Deserialize, JsonSchema)]
pub struct SourceRequest {
    #[schemars(with = "SourceKind")]
    kind: String,
    pub(super) location: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SourceKind {
    Market,
    Github,
    LocalZip,
}

/// What was really fetched.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub kind: SourceKind,
    pub location: String,
    #[serde(rename = "repositoryURL", skip_serializing_if = "Option::is_none")]
    pub repository_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository_key: Option<String>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subpath: Option<String>,
}

pub struct Repository {
    /// `owner/repo`.
    pub name: String,
    pub reference: Option<String>,
    pub folder: Option<String>,
}

impl SourceRequest {
    pub(super) fn kind(&self) -> Result<SourceKind, MarketError> {
        serde_json::from_value(self.kind.as_str().into())
            .map_err(|_| Reason::InvalidSource.with("the kind of a source is market, github or localZip"))
    }
}

impl Repository {
    pub fn parse(location: &str) -> Result<Self, MarketError> {
        let refuse = || {
            Reason::InvalidSource.with(format!(
                "{:?} is neither owner/repo[#folder] nor https://github.com/owner/repo[/tree/ref[/folder]]",
                text::cut(location, 200)
            ))
        };
        if text::utf16_len(location) > MAX_LOCATION {
            return Err(refuse());
        }
        let (address, fragment) = location.trim().split_once('#').unwrap_or((location.trim(), ""));
        let is_url = address.contains(':');
        let path = if is_url { path_on_github(address).ok_or_else(refuse)? } else { address.into() };
        let parts = Vec::from_iter(path.trim_matches('/').splitn(5, '/'));
        let (owner, repo, reference, folder) = match parts[..] {
            [owner, repo] => (owner, repo, None, fragment),
            [owner, repo, "tree", reference] if is_url => (owner, repo, Some(reference), fragment),
            [owner, repo, "tree", reference, folder] if is_url => (owner, repo, Some(reference), folder),
            _ => return Err(refuse()),
        };
        let repo = repo.strip_suffix(".git").unwrap_or(repo);
        let is_part = |part: &str, longest| text::is_name(part, "_.-", longest) && !matches!(part, "." | "..");
        if !is_part(owner, 100) || !is_part(repo, 100) || !reference.is_none_or(|name| is_part(name, 200)) {
            return Err(refuse());
        }
        let folder = percent_decode_str(folder).decode_utf8().map_err(|_| refuse())?;
        let is_whole = folder.is_empty() || folder.eq_ignore_ascii_case("readme");
        let repository = Self {
            name: format!("{owner}/{repo}"),
            reference: reference.map(String::from),
            folder: if is_whole { None } else { Some(safe_path(&folder)?) },
        };
        // Such a one would have every reply that lists it stopped.
        let texts = [repository.key(), repository.url(), folder.into(), reference.unwrap_or_default().into()];
        if texts.iter().any(|text| firewall::refuses_text(text)) {
            return Err(Reason::InvalidSource.with("a part of the address is shaped like a credential"));
        }
        Ok(repository)
    }

    /// The same for every way to write one place.
    pub fn key(&self) -> String {
        match &self.folder {
            Some(folder) => format!("{}#{folder}", self.name).to_lowercase(),
            None => self.name.to_lowercase(),
        }
    }

    pub fn url(&self) -> String {
        let home = format!("https://github.com/{}", self.name);
        let Some(folder) = &self.folder else { return home };
        let reference = self.reference.as_deref().unwrap_or("HEAD");
        format!("{home}/tree/{reference}/{}", utf8_percent_encode(folder, ESCAPED_IN_FOLDER))
    }

    pub fn source(&self, kind: SourceKind, reference: &str) -> Source {
        Source {
            kind,
            location: self.url(),
            repository_url: Some(self.url()),
            repository_key: Some(self.key()),
            reference: Some(reference.into()),
            subpath: self.folder.clone(),
        }
    }
}

fn path_on_github(address: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let is_plain = url.scheme() == "https" && url.authority() == "github.com" && url.query().is_none();
    is_plain.then(|| url.path().into())
}

/// `path` with its `.` and `..` folded away, if it then leads to something below where it starts.
pub fn safe_path(path: &str) -> Result<String, MarketError> {
    let refuse = || Reason::InvalidPath.with(format!("{:?} is not a path within the package", text::cut(path, 200)));
    if text::utf16_len(path) > MAX_PATH || !is_relative(path) {
        return Err(refuse());
    }
    fold("", path).filter(|folded| !folded.is_empty()).ok_or_else(refuse)
}

/// On every system.
pub fn is_relative(path: &str) -> bool {
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    !path.starts_with('/') && !path.contains(['\\', '\0']) && !has_drive
}

/// Where `path` leads from the folder `from`, as text. `None` if that is above the top.
pub fn fold(from: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in from.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}
