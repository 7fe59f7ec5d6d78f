//! Cordis, the plugin model: runs, fibers, effects, services and events.
//!
//! Rust owns all of it, so that a plugin can be taken apart without its help. Every registration is an effect of a
//! fiber, and stopping, updating, failing and losing a service are all the same thing: that fiber unloads.

pub mod app;
pub mod declaration;
mod effect;
mod events;
mod facade;
mod fiber;
mod handlers;
pub mod journal;
mod listing;
mod logger;
mod mount;
mod owner;
mod plugin;
mod queue;
mod run;
mod services;

use std::{cell::Cell, time::Duration};

pub use events::{Events, Listener};
pub use facade::DECLARATION;
pub use fiber::{EffectId, Fiber};
pub use listing::Listing;
pub use owner::{Kind, Owned, Owner};
pub use plugin::Plugin;
pub use queue::{Queue, Ticket, Turn};
pub use run::Run;
pub use services::{HostService, Provided, Service, ServiceTable};

use crate::{
    base::{config::Config, quota::Quota},
    engine, firewall,
};

const DISPOSE_TIMEOUT: Duration = Duration::from_secs(5);

/// What all plugins share. There is one, for the life of the process.
pub struct Cordis {
    pub config: Config,
    pub services: ServiceTable,
    pub events: Events,
    revision: Cell<u64>,
    /// How long a fiber's disposers are waited for.
    pub dispose_timeout: Cell<Duration>,
    /// The bytes of `contributions` that are still free.
    listed: Quota,
}

impl Cordis {
    pub fn new(config: Config) -> &'static Self {
        engine::censor_faults(firewall::redact);
        let services = ServiceTable::default();
        let events = Events::default();
        let dispose_timeout = config.call_timeout.min(DISPOSE_TIMEOUT).into();
        let listed = Quota::new(listing::HOST_BYTES);
        Box::leak(Box::new(Self { config, services, events, revision: 0.into(), dispose_timeout, listed }))
    }

    /// Rises whenever something that a client may have cached changes.
    pub fn revision(&self) -> u64 {
        self.revision.get()
    }

    pub fn bump_revision(&self) {
        self.revision.update(|revision| revision + 1);
    }

    /// Tells clients and plugins that a registry has changed.
    pub fn announce(&self, event: &str) {
        self.bump_revision();
        self.events.emit(event, || Ok(Vec::new()));
    }
}
