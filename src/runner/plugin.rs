//! What the runner knows of one plugin.

use std::{
    cell::{Cell, Ref, RefCell},
    rc::Rc,
};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Home, policy::StandIn};
use crate::{
    base::{quota::Share, tasks::Latch},
    cordis::{Run, journal::Journal},
    engine::Fault,
};

pub struct Plugin {
    pub id: Rc<str>,
    pub home: Home,
    pub journal: Rc<Journal>,
    /// Never borrowed while plugin code runs.
    pub(super) state: RefCell<State>,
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
    /// For the policy of a run that the host has stopped, until a client stops the plugin or a run succeeds.
    pub(super) stand_in: Option<Rc<StandIn>>,
    /// Earlier runs that are still cleaning up. The next one waits for them, so that their names are free.
    pub(super) ending: Vec<Latch>,
}

pub struct Package {
    pub id: Rc<str>,
    pub name: String,
    pub purpose: String,
    pub host: Option<String>,
    pub client: Option<String>,
    /// The source was read from a file, so it has not passed the client's firewall.
    pub is_from_file: bool,
    /// Why a standing plugin's file cannot run. A definition with such a fault is refused instead.
    pub(super) defect: Option<Fault>,
    pub(super) _room: [Share; 2],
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

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// A first start, or a restart of the current package.
    Run,
    /// A change to another package, which is rolled back if it fails.
    Update,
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

    pub(super) fn is_seen_by(&self, session: &str) -> bool {
        match &self.home {
            Home::Session(owner) => **owner == *session,
            Home::File(_) => true,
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
