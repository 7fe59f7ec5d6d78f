//! The command line and the environment.

use std::{
    env,
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{
    Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum,
    builder::{PathBufValueParser, TypedValueParser},
    error::ContextKind,
    value_parser,
};
use url::Url;

use super::{check, credentials};
use crate::{
    base::config::{Client, Config, Grant, HOST_FOLDER, Mirrors},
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
    /// Store, list and remove the tokens that plugins use for other services
    Credentials {
        #[command(subcommand)]
        action: credentials::Action,
    },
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
    #[arg(value_parser = path_parser())]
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
    #[arg(long, global = true, value_name = "DIR", env = "CORDIS_HOST_PLUGINS", value_parser = path_parser())]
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

    pub fn config(&self) -> io::Result<Config> {
        let host = &self.host;
        let command = &self.command;
        let workspace = host.workspace.clone().map_or_else(|| self.default_workspace(), Ok)?;
        let workspace = workspace::absolute("/".as_ref(), &std::path::absolute(workspace)?);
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

    fn default_workspace(&self) -> io::Result<PathBuf> {
        match self.command {
            None => Ok("/workspace".into()),
            Some(Command::Mcp | Command::Credentials { .. }) if is_in_bare_root() => data_folder(),
            Some(_) => Ok(".".into()),
        }
    }
}

/// Desktop clients start their servers in `/`, where a grant of the workspace would be one of the whole disk.
fn is_in_bare_root() -> bool {
    let root = Path::new("/");
    env::current_dir().is_ok_and(|folder| folder == root) && !root.join(HOST_FOLDER).exists()
}

fn data_folder() -> io::Result<PathBuf> {
    let given = env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let folder = match (given, env::home_dir()) {
        (Some(given), _) if given.is_absolute() => given.join("cordis-host"),
        (_, Some(home)) if home.is_absolute() => home.join(".local/share/cordis-host"),
        _ => return Err(io::Error::other("the current folder is /, and there is no home folder; give --workspace")),
    };
    fs::create_dir_all(&folder).map_err(|why| {
        io::Error::new(
            why.kind(),
            format!("the workspace {} cannot be made: {why}; give --workspace", folder.display()),
        )
    })?;
    Ok(folder)
}

/// A client that starts the host without a shell passes `~` and `${NAME}` as they were typed.
fn path_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if path.to_string_lossy().contains("${") {
            return Err("it has a variable that was not expanded; write the path out, or begin it with ~/");
        }
        match path.strip_prefix("~") {
            Ok(rest) => env::home_dir().map(|home| home.join(rest)).ok_or("there is no home folder for ~ to stand for"),
            Err(_) => Ok(path),
        }
    })
}

fn bytes_of(megabytes: u32) -> usize {
    (megabytes as usize).saturating_mul(1 << 20)
}

/// Code that will be run comes from these addresses.
fn secure_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|why| why.to_string())?;
    if http::is_secure(&url) { Ok(url) } else { Err("it must be an HTTPS address, or an HTTP one on loopback".into()) }
}
