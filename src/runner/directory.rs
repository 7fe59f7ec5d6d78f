//! The handlers and service methods that active runs offer at this moment.

use std::{
    hash::{Hash, Hasher},
    rc::Rc,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Plugin, Runner,
    plugin::Active,
    policy::{self, StandIn},
};
use crate::{
    base::{collation, text},
    cordis::Provided,
    engine::CallOptions,
    json,
};

/// Services' share of the reply to `contributions`, and the share of one of them.
const MAX_BYTES: usize = 512 << 10;
const MAX_SERVICE_BYTES: usize = 64 << 10;
/// Listing the methods of a proxy runs plugin code, which has this long.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Directory {
    handlers: Vec<HandlerEntry>,
    services: Vec<ServiceEntry>,
}

#[derive(PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HandlerEntry {
    plugin_id: Rc<str>,
    plugin_run_id: Rc<str>,
    method: Rc<str>,
}

#[derive(PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ServiceEntry {
    plugin_id: Rc<str>,
    plugin_run_id: Rc<str>,
    name: Rc<str>,
    methods: Vec<String>,
}

impl Runner {
    /// Plugins can change their services' methods unseen, so a directory with any is made anew each time.
    pub fn directory(&self, session: Option<&str>, deadline: Instant) -> Rc<Directory> {
        let make = || Rc::new(self.list_offers(session, deadline));
        let provides = |plugin: &Rc<Plugin>| plugin.active().is_some_and(|active| !active.run.provides().is_empty());
        let lasting = self.last_directory.get(session, || (!self.plugins(session).iter().any(provides)).then(make));
        Option::clone(&lasting).unwrap_or_else(make)
    }

    /// It is here that a change of what a run offers raises the revision.
    fn list_offers(&self, session: Option<&str>, deadline: Instant) -> Directory {
        let mut plugins = self.plugins(session);
        plugins.sort_by(|left, right| collation::compare(&left.id, &right.id));
        let mut directory = Directory::default();
        let mut room = MAX_BYTES;
        for plugin in plugins {
            if let Some(stand_in) = plugin.stand_in() {
                directory.add_stand_in(&plugin.id, &stand_in);
            }
            let Some(active) = plugin.active() else { continue };
            let Directory { handlers, services } = self.offered_by(&active, &mut room, deadline);
            let hash = || {
                let mut hasher = rustc_hash::FxHasher::default();
                handlers.iter().for_each(|handler| handler.method.hash(&mut hasher));
                services.iter().for_each(|service| (&service.name, &service.methods).hash(&mut hasher));
                hasher.finish()
            };
            let listed = (!handlers.is_empty() || !services.is_empty()).then(hash);
            if active.listed.replace(listed) != listed {
                self.cordis.bump_revision();
            }
            directory.handlers.extend(handlers);
            directory.services.extend(services);
        }
        directory
    }

    /// The names of a service's methods that a client can be told of, sorted.
    pub fn method_names(&self, service: &Provided, deadline: Instant) -> Result<Vec<String>, String> {
        let now = Instant::now();
        if now >= deadline {
            return Err("other services had used up the request's time".into());
        }
        let methods = service
            .realm
            .call(&CallOptions::until(now + PATIENCE), || service.methods())
            .map_err(|fault| fault.to_string())?;
        let rules = self.cordis.config.rules();
        let is_listed = |name: &String| {
            name != "constructor" && (1..=128).contains(&text::utf16_len(name)) && rules.check_text(name).is_ok()
        };
        let mut names = Vec::from_iter(methods.into_iter().map(|(name, _)| name).filter(is_listed));
        if json::encoded_len(&names) > MAX_SERVICE_BYTES {
            return Err("the names of its methods take more than 64 KiB".into());
        }
        names.sort_by(|left, right| text::by_code_unit(left, right));
        Ok(names)
    }

    fn offered_by(&self, active: &Active, room: &mut usize, deadline: Instant) -> Directory {
        let owner = active.run.owner();
        let ids = || (owner.journal.plugin_id.clone(), owner.run_id.clone());
        let mut handlers = active.run.handlers.names();
        let mut services = active.run.provides();
        handlers.sort_by(|left, right| collation::compare(left, right));
        services.sort_by(|left, right| collation::compare(&left.name, &right.name));
        let handler = |method| {
            let (plugin_id, plugin_run_id) = ids();
            HandlerEntry { plugin_id, plugin_run_id, method }
        };
        let service = |service: Rc<Provided>| {
            let leave_out = |why: &str| owner.report(&format!("the service {:?} is not listed", service.name), why);
            let methods = self
                .method_names(&service, deadline)
                .map_err(|why| leave_out(&why))
                .ok()
                .filter(|names| !names.is_empty())?;
            let (plugin_id, plugin_run_id) = ids();
            let entry = ServiceEntry { plugin_id, plugin_run_id, name: service.name.clone(), methods };
            let left = room.checked_sub(json::encoded_len(&entry) + 1);
            *room = left.ok_or_else(|| leave_out("all services' method names together may take 512 KiB")).ok()?;
            Some(entry)
        };
        Directory {
            handlers: handlers.into_iter().map(handler).collect(),
            services: services.into_iter().filter_map(service).collect(),
        }
    }
}

impl Directory {
    fn add_stand_in(&mut self, plugin_id: &Rc<str>, stand_in: &StandIn) {
        let plugin_id = plugin_id.clone();
        let plugin_run_id = stand_in.run_id.clone();
        if let Some(method) = stand_in.handler {
            self.handlers.push(HandlerEntry {
                plugin_id: plugin_id.clone(),
                plugin_run_id: plugin_run_id.clone(),
                method: method.into(),
            });
        }
        if !stand_in.methods.is_empty() {
            let methods = stand_in.methods.iter().map(|&method| method.into()).collect();
            self.services.push(ServiceEntry { plugin_id, plugin_run_id, name: policy::SERVICE.into(), methods });
        }
    }
}
