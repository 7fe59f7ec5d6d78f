//! What the runner knows of one plugin.

use std::{
    cell::{Cell, OnceCell, Ref},
    path::Path,
    rc::Rc,
};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Home, policy::StandIn};
use crate::{
    base::{quota::Share, tasks::Latch, watched::Watched},
    cordis::{Kind, Run, journal::Journal},
    engine::Fault,
    packages::{Entry, OwnFiles, Program, Tree},
};

pub struct Plugin {
    pub id: Rc<str>,
    pub home: Home,
    pub journal: Rc<Journal>,
    /// What it was called in a session before it was kept.
    pub(super) former_id: OnceCell<Rc<str>>,
    /// Never borrowed while plugin code runs.
    pub(super) state: Watched<State>,
    pub(super) _listing: Share,
}

#[derive(Default)]
pub struct State {
    pub packages: IndexMap<Rc<str>, Rc<Package>>,
    /// The package that last started.
    pub current: Option<Rc<Package>>,
    /// The package whose start is in progress, or has failed.
    pub next: Option<Rc<Package>>,
    pub active: Option<Rc<Active>>,
    pub latest: Option<(Attempt, Outcome)>,
    pub(super) transition: Option<Transition>,
    /// For the policy of a run that the host has stopped, or whose providers it may have, until a client stops the plugin or a run succeeds.
    pub(super) stand_in: Option<Rc<StandIn>>,
    /// Earlier runs that are still cleaning up. The next one waits for them, so that their names are free.
    pub(super) ending: Vec<Latch>,
}

pub struct Package {
    pub id: Rc<str>,
    pub name: String,
    pub purpose: String,
    pub host: Option<Rc<str>>,
    pub client: Option<Rc<str>>,
    /// The source was read from a file, so it has not passed the client's firewall.
    pub is_from_file: bool,
    pub(super) origin: Origin,
    /// Or why a standing plugin's file cannot run. A definition with such a fault is refused instead.
    pub(super) kind: Result<Kind, Fault>,
    /// What its runs have imported.
    pub(super) own_files: Rc<OwnFiles>,
    pub(super) _room: [Share; 2],
}

#[derive(Clone)]
pub(super) enum Origin {
    Text,
    /// A real path. The source is what the file held when the package was made.
    File(Rc<Path>),
    Installed(Rc<Tree>),
}

/// One start of one package.
#[derive(Clone)]
pub struct Attempt {
    pub run_id: Rc<str>,
    pub package: Rc<Package>,
    pub mode: Mode,
}

pub enum Outcome {
    Starting,
    Started,
    Failed(Fault),
    Stopped,
}

pub struct Active {
    pub attempt: Attempt,
    pub run: Rc<Run>,
    /// A hash of the handlers and service methods that a client was last told of.
    pub(super) listed: Cell<Option<u64>>,
}

/// A start in progress.
#[derive(Clone, Default)]
pub(super) struct Transition {
    /// The plugin has been stopped, so nothing is to be left running.
    pub cancelled: Latch,
    /// A newer version is waiting, so this one fails and is rolled back.
    pub abandoned: Latch,
    pub done: Latch,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// A first start, or a restart of the current package.
    Run,
    /// A change to another package, which is rolled back if it fails.
    Update,
}

impl Origin {
    pub fn entry(&self, plugin_id: &Rc<str>, source: impl Into<Rc<str>>) -> Entry {
        let path = if let Self::File(path) = self { Some(path.clone()) } else { None };
        Entry { plugin_id: plugin_id.clone(), source: source.into(), path }
    }
}

impl Package {
    pub(super) fn program(&self, plugin_id: &Rc<str>) -> Program {
        match &self.origin {
            Origin::Installed(tree) => Program::Tree(tree.clone()),
            origin => {
                let entry = origin.entry(plugin_id, self.host.clone().unwrap_or_default());
                Program::Entry(entry, self.own_files.clone())
            }
        }
    }

    /// The real path of its source.
    pub fn path(&self) -> Option<&Path> {
        if let Origin::File(path) = &self.origin { Some(path) } else { None }
    }
}

impl Active {
    /// All the services that it provides, sorted.
    pub fn service_names(&self) -> Vec<Rc<str>> {
        self.run.provides().iter().map(|service| service.name.clone()).collect()
    }
}

impl Plugin {
    pub fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    pub fn active(&self) -> Option<Rc<Active>> {
        self.state().active.clone()
    }

    pub(super) fn is_active(&self, run: &Rc<Active>) -> bool {
        self.state().active.as_ref().is_some_and(|active| Rc::ptr_eq(active, run))
    }

    pub fn package(&self, package_id: &str) -> Result<Rc<Package>, String> {
        let package = self.state().packages.get(package_id).cloned();
        package
            .ok_or_else(|| format!("plugin {} has no package {:?}", self.id, crate::base::text::cut(package_id, 130)))
    }

    pub fn newest_package(&self) -> Option<Rc<Package>> {
        self.state().packages.last().map(|(_, package)| package.clone())
    }

    pub(super) fn is_installed(&self) -> bool {
        matches!(self.home, Home::Installed)
    }

    pub(super) fn is_seen_by(&self, session: &str) -> bool {
        match &self.home {
            Home::Session(owner) => **owner == *session,
            Home::File(_) => true,
            Home::Installed => false,
        }
    }

    /// Resolves when the runs that have been ended so far have cleaned up.
    pub(super) fn ended(&self) -> impl Future<Output = ()> + use<> {
        let ending = &mut self.state.borrow_mut().ending;
        ending.retain(|done| !done.is_set());
        let ending = ending.clone();
        async move {
            for done in ending {
                done.wait().await;
            }
        }
    }
}
