//! The marketplace: the catalog, the archives that packages come in, and the registry of those that are installed.
//!
//! Running a package is the runner's job. This module only says which one, and from where.

mod archive;
mod bundle;
mod catalog;
mod endpoint;
mod error;
mod install;
mod loaded;
mod manage;
mod native_client;
mod patch;
mod prepared;
mod registry;
mod snapshot;
mod source;
mod words;

use std::{
    cell::{Cell, RefCell},
    path::PathBuf,
    time::{Duration, Instant},
};

pub use catalog::Catalog;
pub use endpoint::{EndpointCall, NativeClients};
pub use error::MarketError;
pub use install::Origin;
pub use manage::PluginView;
use registry::Registry;
pub use snapshot::Candidate;
pub use source::SourceRequest;
use tokio::sync::{Mutex, MutexGuard};

use crate::{
    base::{
        config::{HOST_FOLDER, Mirrors},
        tasks::{self, Latch},
    },
    runner::Runner,
};

// Within the marketplace's folder.
const REGISTRY: &str = "registry.json";
const CATALOG_CACHE: &str = "market-cache.json";
const DOWNLOADS: &str = "downloads";
const STAGING: &str = "staging";
const PLUGINS: &str = "plugins";
// Only the Node host fills these.
const TARBALLS: &str = "packages";
const SHARED_TREE: &str = "runtime";
const NPM_CACHE: &str = "npm-cache";

/// There is at most one, for the life of the process.
pub struct Market {
    runner: &'static Runner,
    mirrors: &'static Mirrors,
    folder: PathBuf,
    registry: Registry,
    loaded: loaded::Loaded,
    prepared: prepared::Prepared,
    /// Set when each enabled package has started or failed. There is none until the registry could be read.
    started: RefCell<Option<Latch>>,
    has_tried_to_start: Cell<bool>,
    /// Changes are made one at a time, in the order in which they were asked for.
    turn: Mutex<()>,
}

impl Market {
    /// `None` if the operator has turned it off. Nothing is read yet.
    pub fn new(runner: &'static Runner) -> Option<&'static Self> {
        let config = &runner.cordis.config;
        let folder = config.workspace.join(HOST_FOLDER).join("plugin-market");
        Some(Box::leak(Box::new(Self {
            runner,
            mirrors: config.marketplace.as_ref()?,
            registry: Registry::new(folder.join(REGISTRY)),
            folder,
            loaded: loaded::Loaded::default(),
            prepared: prepared::Prepared::default(),
            started: RefCell::default(),
            has_tried_to_start: false.into(),
            turn: Mutex::default(),
        })))
    }

    /// A registry that cannot be read is for the marketplace's own methods to report, and to try again.
    pub fn start_once(&'static self) {
        if !self.has_tried_to_start.replace(true) {
            _ = self.start();
        }
    }

    /// Resolves when no package is having its first start.
    pub async fn settled(&self) {
        let started = self.started.borrow().clone();
        if let Some(started) = started {
            started.wait().await;
        }
    }

    /// Reads the registry and starts the enabled packages, unless that has been done.
    fn start(&'static self) -> Result<Latch, MarketError> {
        if let Some(started) = &*self.started.borrow() {
            return Ok(started.clone());
        }
        let has_registry = self.registry.read()?;
        let started = tasks::start_shared(async move {
            // Without a registry nothing says what is left over, and somebody may yet put it back.
            if has_registry {
                self.load_enabled().await;
                self.sweep().await;
            }
        });
        self.started.replace(Some(started.clone()));
        Ok(started)
    }

    /// Waits until it may change things. Half of the time to `deadline` is left for the change itself.
    async fn take_turn(&'static self, deadline: Instant) -> Result<MutexGuard<'static, ()>, MarketError> {
        let started = self.start()?;
        let turn = async {
            let turn = self.turn.lock().await;
            started.wait().await;
            turn
        };
        let busy = || error::Reason::Busy.with("an earlier change to the plugins is still under way; try again later");
        tasks::before(deadline - time_left(deadline) / 2, turn).await.ok_or_else(busy)
    }
}

fn time_left(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}
