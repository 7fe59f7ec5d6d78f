//! The command line and the environment.

use std::{env, ffi::OsStr, path::PathBuf, time::Duration};

use clap::{
    Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, error::ContextKind, value_parser,
};
use url::Url;

use super::check;
use crate::{
    base::config::{Client, Config, Grant, Mirrors},
    os::{http, workspace},
};

const DAY_MS: u64 = 86_400_000;

/// Runs an AI agent's JavaScript plugins. With no command, it serves JSON-RPC requests, one a line, on stdin and stdout.
#[derive(Parser)]
#[command(version, after_help = "CORDIS_HOST_LOG=debug logs the method and outcome of each request to stderr.")]
pub struct Options {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    host: HostOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run plugin files, and show what they contribute and where they fail
    Check(check::Options),
    /// Serve the Model Context Protocol on stdin and stdout
    Mcp,
    /// Print the plugin API as TypeScript declarations
    Types {
        /// Print it as the reference page instead
        #[arg(long)]
        markdown: bool,
    },
    /// Print the JSON Schema of the protocol
    Schema,
}

#[derive(Args)]
#[command(next_help_heading = "Host options")]
struct HostOptions {
    /// The folder for settings and plugins' files [default: /workspace, or the current folder with a command]
    #[arg(long, global = true, value_name = "DIR", env = "HARNESS_MOBILE_WORKSPACE")]
    workspace: Option<PathBuf>,
    /// How long plugin code may run without yielding
    #[arg(long, global = true, value_name = "N", env = "CORDIS_HOST_VM_TIMEOUT_MS")]
    #[arg(default_value_t = 5000, value_parser = value_parser!(u64).range(1..=DAY_MS))]
    vm_timeout_ms: u64,
    /// How long a request may take
    #[arg(long, global = true, value_name = "N", env = "CORDIS_HOST_CALL_TIMEOUT_MS")]
    #[arg(default_value_t = 100_000, value_parser = value_parser!(u64).range(1..=DAY_MS))]
    call_timeout_ms: u64,
    /// How much memory each running plugin may hold
    #[arg(long, global = true, value_name = "N", env = "CORDIS_HOST_PLUGIN_MEMORY_MB")]
    #[arg(default_value_t = 64, value_parser = value_parser!(u32).range(1..=65_536))]
    plugin_memory_mb: u32,
    /// How much memory all plugins together may hold [default: 512, or eight times that of one if that is more]
    #[arg(long, global = true, value_name = "N", env = "CORDIS_HOST_MEMORY_MB", value_parser = value_parser!(u32).range(1..))]
    memory_mb: Option<u32>,
    /// What plugins may reach, separated by commas
    #[arg(long, global = true, value_name = "LIST", env = "CORDIS_HOST_ALLOW", value_delimiter = ',')]
    allow: Vec<Grant>,
    /// A folder of plugins to run at start-up and follow; a relative one starts from the workspace
    #[arg(long, global = true, value_name = "DIR", env = "CORDIS_HOST_PLUGINS")]
    plugins: Option<PathBuf>,
    /// The registry from which plugins may import libraries, as in `npm:yaml@2`
    #[arg(long, global = true, value_name = "URL", env = "CORDIS_HOST_NPM_REGISTRY", value_parser = secure_url)]
    npm_registry: Option<Url>,
    /// Whether the app can install and run packages from the marketplace
    #[arg(long, global = true, value_name = "SWITCH", env = "CORDIS_HOST_MARKETPLACE", default_value = "on")]
    marketplace: Switch,
    /// A mirror of the marketplace's catalog
    #[arg(long, global = true, value_name = "URL", env = "CORDIS_HOST_CATALOG_URL", value_parser = secure_url)]
    catalog_url: Option<Url>,
    /// A mirror of the server from which the marketplace downloads archives
    #[arg(long, global = true, value_name = "URL", env = "CORDIS_HOST_ARCHIVE_URL", value_parser = secure_url)]
    archive_url: Option<Url>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

impl Options {
    /// Ends the process with status 2 at a bad option or variable.
    pub fn read() -> Self {
        let is_empty = |variable: &OsStr| env::var_os(variable).is_some_and(|value| value.is_empty());
        let mut command =
            Self::command().mut_args(|arg| if arg.get_env().is_some_and(is_empty) { arg.env(None) } else { arg });
        let options =
            command.try_get_matches_from_mut(env::args_os()).and_then(|matches| Self::from_arg_matches(&matches));
        options.unwrap_or_else(|mut error| {
            // Clap names only the flag, also for a value that came from the environment.
            let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
            let variable = command.get_arguments().find(|arg| arg.to_string() == flag).and_then(Arg::get_env);
            if let Some(variable) = variable.filter(|variable| env::var_os(variable).is_some()) {
                let both = format!("{flag}' or '{}", variable.display());
                error.insert(ContextKind::InvalidArg, clap::error::ContextValue::String(both));
            }
            error.exit()
        })
    }

    pub fn config(&self) -> std::io::Result<Config> {
        let host = &self.host;
        let command = &self.command;
        let default = if command.is_some() { "." } else { "/workspace" };
        let workspace = workspace::absolute(
            "/".as_ref(),
            &std::path::absolute(host.workspace.as_deref().unwrap_or(default.as_ref()))?,
        );
        let has_marketplace = command.is_none() && host.marketplace == Switch::On;
        Ok(Config {
            npm_registry: host.npm_registry.clone(),
            marketplace: has_marketplace
                .then(|| Mirrors { catalog: host.catalog_url.clone(), archives: host.archive_url.clone() }),
            plugins: host.plugins.as_ref().map(|folder| workspace::absolute(&workspace, folder)),
            workspace,
            vm_timeout: Duration::from_millis(host.vm_timeout_ms),
            call_timeout: Duration::from_millis(host.call_timeout_ms),
            plugin_memory: bytes_of(host.plugin_memory_mb),
            total_memory: bytes_of(host.memory_mb.unwrap_or((8 * host.plugin_memory_mb).max(512))),
            grants: host.allow.clone(),
            client: if matches!(command, Some(Command::Mcp)) { Client::Mcp } else { Client::App },
            echoes_faults: !matches!(command, Some(Command::Check(_))),
        })
    }
}

fn bytes_of(megabytes: u32) -> usize {
    (megabytes as usize).saturating_mul(1 << 20)
}

/// Code that will be run comes from these addresses.
fn secure_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|why| why.to_string())?;
    if http::is_secure(&url) { Ok(url) } else { Err("it must be an HTTPS address, or an HTTP one on loopback".into()) }
}
