//! Whose a realm is: one run of a plugin, with its log and its account.

use std::{rc::Rc, time::Duration};

use super::journal::Journal;
use crate::{
    base::config::{Config, Grant},
    engine::{Account, Charge, Fault, JsResult, Realm, Tenant},
};

/// It holds no JavaScript value, so anything may keep it.
pub struct Owner {
    pub run_id: Rc<str>,
    pub journal: Rc<Journal>,
    pub account: Rc<Account>,
    pub kind: Kind,
}

/// What kind of code a run has. It decides what the run gets besides the plugin API.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The body of a function, which returns the plugin.
    FunctionBody,
    /// A module that the agent or the user wrote.
    Module,
    /// The modules of a package from the marketplace. By enabling it the user has granted it everything.
    Installed,
}

impl Kind {
    pub fn is_module(self) -> bool {
        self != Self::FunctionBody
    }

    pub fn has(self, grant: Grant, config: &Config) -> bool {
        self == Self::Installed || config.grants.contains(&grant)
    }
}

pub trait Owned {
    fn owner(&self) -> Rc<Owner>;
}

impl Owned for Realm {
    fn owner(&self) -> Rc<Owner> {
        self.tenant().downcast().expect("every realm that the host can name is a run's")
    }
}

impl Owner {
    pub fn new(run_id: Rc<str>, journal: Rc<Journal>, account: Rc<Account>, kind: Kind) -> Rc<Self> {
        Rc::new(Self { run_id, journal, account, kind })
    }

    pub fn log(&self, level: &'static str, text: &str) {
        self.journal.record(&self.run_id, level, text, false);
    }

    /// Logs that `what` failed.
    pub fn report(&self, what: &str, why: impl std::fmt::Display) {
        self.journal.errors.update(|count| count + 1);
        self.journal.record(&self.run_id, "error", &format!("{what}: {why}"), true);
    }

    /// Counts a call of a handler, service, tool or command, and logs its fault.
    pub fn count_call(&self, kind: &str, name: &str, fault: Option<&Fault>) {
        self.journal.calls.update(|count| count + 1);
        if !fault.is_some_and(Fault::is_limit) {
            self.account.forgive_timeouts();
        }
        if let Some(fault) = fault {
            self.report(&format!("{kind} {name} failed"), fault);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.account.bytes()
    }

    pub fn memory_left(&self) -> usize {
        self.account.bytes_left()
    }

    /// Counts `bytes` that the host holds for this run.
    pub fn charge(&self, bytes: usize) -> JsResult<Charge> {
        self.account.charge(bytes)
    }
}

impl Tenant for Owner {
    fn report(&self, what: &str, fault: &Fault) {
        Owner::report(self, what, fault);
    }

    fn note_time(&self, cpu: Duration) {
        self.journal.cpu.update(|total| total + cpu);
    }

    fn is_privileged(&self) -> bool {
        self.kind == Kind::Installed
    }
}
