//! The runner: every plugin's life, from its definition to its removal.
//!
//! A *plugin* belongs to a session, a file or the marketplace, and holds immutable *packages*, its versions. At most
//! one *run* of one package is active at a time.

mod define;
mod directory;
mod installed;
mod inventory;
mod invoke;
mod keep;
mod plugin;
mod policy;
mod recovery;
mod standing;
mod start;
mod stop;
mod warnings;

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashMap,
    rc::Rc,
    time::Instant,
};

pub use define::{DefineError, Definition, Home, MAX_SOURCE_UNITS, Receipt, Source, Subject};
pub use directory::Directory;
use indexmap::IndexMap;
pub use installed::Condition;
pub use inventory::{HalfStatus, PackageEntry, PluginEntry, RunIds, Status};
pub use invoke::{Invocation, InvokeCode, InvokeError};
pub use keep::KeepError;
pub use plugin::{Active, Mode, Package, Plugin};
pub use start::{StartError, Started};

use crate::{
    base::{
        config::Config,
        tasks::Latch,
        text,
        watched::{Memo, Watched},
    },
    builtins,
    cordis::{self, Cordis, app, declaration::Api},
    services::{self, Services},
};

const DECLARATION: &str = include_str!("runner.d.ts");

const NO_CHECKPOINTS: &str = "/** This client has no checkpoints. */\ninterface Checkpoints {\n}";

/// There is one, for the life of the process.
pub struct Runner {
    pub cordis: &'static Cordis,
    pub services: Services,
    plugins: Watched<IndexMap<Rc<str>, Rc<Plugin>>>,
    last_inventory: Memo<Vec<PluginEntry>>,
    last_directory: Memo<Option<Rc<Directory>>>,
    /// Those of the marketplace, which no session sees.
    installed: RefCell<Vec<Rc<Plugin>>>,
    plugin_ids: Counter,
    package_ids: Counter,
    run_ids: Counter,
    room: define::Room,
    /// Set when the standing plugins have had their first start.
    standing: OnceCell<Latch>,
    made_at: Instant,
    /// The standing plugins' files as they were last taken in.
    known_files: RefCell<standing::Files>,
    api: OnceCell<Api>,
    /// The plugins that are starting afresh, each with a latch for when that is done.
    restarts: RefCell<HashMap<Rc<str>, Latch>>,
}

/// A plugin that does not exist, or is another session's.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Missing {
    #[error("this session has no plugin {0:?}; definitions do not outlive the host's process")]
    Unknown(String),
    #[error("the plugin {0:?} belongs to another session, and only that one can use it")]
    Foreign(String),
    #[error("the plugin {former_id:?} has been kept, and its id is now {id}")]
    Kept { former_id: String, id: Rc<str> },
}

#[derive(Default)]
struct Counter(Cell<u64>);

impl Runner {
    pub fn new(config: Config) -> &'static Self {
        let cordis = Cordis::new(config);
        Box::leak(Box::new(Self {
            cordis,
            services: services::mount(cordis),
            plugins: Watched::default(),
            last_inventory: Memo::default(),
            last_directory: Memo::default(),
            installed: RefCell::default(),
            known_files: RefCell::default(),
            plugin_ids: Counter::default(),
            package_ids: Counter::default(),
            run_ids: Counter::default(),
            room: define::Room::default(),
            standing: OnceCell::new(),
            made_at: Instant::now(),
            api: OnceCell::new(),
            restarts: RefCell::default(),
        }))
    }

    pub fn find(&self, session: &str, plugin_id: &str) -> Result<Rc<Plugin>, Missing> {
        let plugins = self.plugins.borrow();
        let had_the_id = |plugin: &&Rc<Plugin>| plugin.former_id.get().is_some_and(|id| **id == *plugin_id);
        match plugins.get(plugin_id) {
            Some(plugin) if plugin.is_seen_by(session) => Ok(plugin.clone()),
            Some(_) => Err(Missing::Foreign(plugin_id.into())),
            None => Err(match plugins.values().find(had_the_id) {
                Some(kept) => Missing::Kept { former_id: plugin_id.into(), id: kept.id.clone() },
                None => Missing::Unknown(text::cut(plugin_id, 130).into()),
            }),
        }
    }

    /// Whether it has not been forgotten, after which another may have its id.
    fn is_known(&self, plugin: &Rc<Plugin>) -> bool {
        self.plugins.borrow().get(&plugin.id).is_some_and(|known| Rc::ptr_eq(known, plugin))
    }

    /// A session's plugins, or everybody's, in order of creation.
    pub fn plugins(&self, session: Option<&str>) -> Vec<Rc<Plugin>> {
        let plugins = self.plugins.borrow();
        plugins.values().filter(|plugin| session.is_none_or(|session| plugin.is_seen_by(session))).cloned().collect()
    }

    /// All that plugins can use on this host.
    pub fn api(&self) -> &Api {
        self.api.get_or_init(|| {
            let mut api = Api::of(cordis::DECLARATION);
            self.cordis.services.mounted().iter().for_each(|service| api.add(service.declaration()));
            api.add(DECLARATION);
            builtins::declarations(&self.cordis.config).for_each(|declaration| api.add(declaration));
            api.add(&if self.cordis.config.serves_app() { app::declaration() } else { NO_CHECKPOINTS.into() });
            api
        })
    }
}

impl Counter {
    fn next(&self, prefix: &str) -> Rc<str> {
        self.0.update(|count| count + 1);
        format!("{prefix}-{}", self.0.get()).into()
    }
}
