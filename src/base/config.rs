//! What the operator decided at start-up.

use std::{path::PathBuf, time::Duration};

use url::Url;

/// The folder of the workspace that belongs to the host and the app.
pub const HOST_FOLDER: &str = ".harness-mobile";

pub struct Config {
    /// An absolute path, which need not exist.
    pub workspace: PathBuf,
    pub vm_timeout: Duration,
    pub call_timeout: Duration,
    /// Bytes for each run.
    pub plugin_memory: usize,
    /// Bytes for all runs together.
    pub total_memory: usize,
    pub grants: Vec<Grant>,
    /// The folder of standing plugins.
    pub plugins: Option<PathBuf>,
    /// Where `npm:` imports and the dependencies of installed packages come from.
    pub npm_registry: Option<Url>,
    /// `None` where installed packages are neither served nor run.
    pub marketplace: Option<Mirrors>,
    pub client: Client,
    /// Whether plugins' faults go to stderr as well as to their logs.
    pub echoes_faults: bool,
}

/// Addresses that take the place of the marketplace's own.
pub struct Mirrors {
    pub catalog: Option<Url>,
    pub archives: Option<Url>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Grant {
    /// Files in the workspace
    Fs,
    /// Child processes, unconfined
    Shell,
    /// HTTP and HTTPS to any address
    Web,
}

impl Grant {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fs => "fs",
            Self::Shell => "shell",
            Self::Web => "web",
        }
    }
}

/// Who is at the other end. Only the app has checkpoints, tool names of its own and a second firewall.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Client {
    App,
    Mcp,
}

impl Config {
    pub fn serves_app(&self) -> bool {
        self.client == Client::App
    }
}
