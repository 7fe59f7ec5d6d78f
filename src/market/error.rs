//! Why the marketplace refuses something. The app chooses its words, and whether to try again, by the reason.

use std::io;

use serde::Serialize;

use super::Candidate;

#[derive(Debug, thiserror::Error, Serialize)]
#[error("{message}")]
#[serde(rename_all = "camelCase")]
pub struct MarketError {
    #[serde(skip)]
    pub message: String,
    /// None for a failure of the disk, or of a package's own code.
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native_candidate: Option<Box<Candidate>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    StartupFailed,
    Busy,
    NotFound,
    AlreadyInstalled,

    InvalidSource,
    InvalidPath,
    InvalidPreparedSource,
    PreparedSourceExpired,
    DownloadFailed,
    DownloadTimeout,
    DownloadLimit,
    InvalidZip,
    ZipLimit,

    InvalidManifest,
    AmbiguousBundle,
    DependencyLimit,
    UnsafeDependency,
    InvalidPatch,
    UnsafePatch,
    UnsupportedPatch,
    UnsupportedEntry,
    MissingEntrypoint,
    MissingPackage,
    NpmInstallFailed,
    NativeAddon,
    InvalidNativeClient,
    NativeClientRuntime,
    NativeClientCredentials,

    InvalidRequest,
    PluginNotRunning,
    StaleGeneration,
    EndpointNotFound,
    EndpointNotActive,
    EndpointTimeout,
    EndpointResultTooLarge,
}

impl Reason {
    pub fn with(self, message: impl ToString) -> MarketError {
        MarketError { reason: Some(self), ..MarketError::plain(message) }
    }

    /// Whether the app may still make a plugin of its own from the package's sources.
    pub fn leaves_a_candidate(self) -> bool {
        matches!(
            self,
            Self::InvalidManifest
                | Self::InvalidPatch
                | Self::UnsupportedPatch
                | Self::UnsupportedEntry
                | Self::MissingEntrypoint
                | Self::MissingPackage
                | Self::NpmInstallFailed
        )
    }
}

impl MarketError {
    pub fn plain(message: impl ToString) -> Self {
        Self { message: message.to_string(), reason: None, native_candidate: None }
    }
}

impl From<io::Error> for MarketError {
    fn from(error: io::Error) -> Self {
        Self::plain(format!("the marketplace's files cannot be read or written: {error}"))
    }
}
