//! A client of an npm registry. It resolves, checks and unpacks packages, and runs none of their scripts.

mod archive;
mod install;
mod library;
mod registry;

use std::io;

pub use install::{Peers, install};
pub use library::{Library, libraries_folder};

use crate::{base::text, builtins, os::http::DownloadError};

#[derive(Debug, thiserror::Error)]
pub enum NpmError {
    #[error("it needs a registry, which only the host's operator can name, with --npm-registry")]
    NoRegistry,
    #[error("it has not been downloaded yet; import it before it is required")]
    NotInstalled,
    #[error("the registry has no package {0}")]
    NoSuchPackage(String),
    #[error("no version of {name} matches {range:?}")]
    NoSuchVersion { name: String, range: String },
    #[error("{0:?} is not a package of the registry, with a version, a range or a tag")]
    BadDependency(String),
    #[error("{what} cannot be downloaded: {why}")]
    Download { what: String, why: DownloadError },
    #[error("what the registry says of {name} is broken: {why}")]
    BadAnswer { name: String, why: String },
    #[error("the archive of {0} fails its integrity check")]
    Integrity(String),
    #[error("the archive of {name} is refused: {why}")]
    BadArchive { name: String, why: String },
    #[error("it needs more than {0}")]
    TooMuch(&'static str),
    #[error("it cannot be saved: {0}")]
    Io(#[from] io::Error),
}

/// Whether a registry could have a package of this name. Old ones may have capitals.
pub fn is_package_name(name: &str) -> bool {
    let is_part = |part: &str| text::is_name(part, "-._~", 214) && !part.starts_with('.');
    match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, rest)| is_part(scope) && is_part(rest)),
        None => is_part(name) && !name.starts_with('_') && name != "node_modules",
    }
}

/// `name`, and what follows it: nothing, or something that begins with `@` or `/`.
pub fn split_name(specifier: &str) -> (&str, &str) {
    let scope = if specifier.starts_with('@') { specifier.find('/').map_or(0, |slash| slash + 1) } else { 0 };
    specifier.split_at(specifier[scope..].find(['@', '/']).map_or(specifier.len(), |end| scope + end))
}

/// The host has its own of these, whatever version is asked for. A package named like one of Node's is still fetched.
fn is_provided(name: &str) -> bool {
    name.starts_with('@') && builtins::module_name(name).is_some()
}
