//! The service table: what the host mounts, what plugins provide, and who waits for it.

use std::{
    cell::RefCell,
    collections::HashMap,
    rc::{Rc, Weak},
};

use indexmap::IndexMap;

use super::{Fiber, Kind, Run, mount::Mount};
use crate::{
    base::{
        config::Grant,
        tasks::{self, Latch},
        text,
        watched::Watched,
    },
    engine::{Args, JsResult, Realm, Throw, Value},
};

/// A service that the host itself mounts.
pub trait HostService {
    fn key(&self) -> &'static str;

    /// Its part of the plugin API, in the format of [`crate::cordis::declaration`]. The first interface is the service's own.
    fn declaration(&self) -> &'static str;

    /// The object that one fiber sees. What is registered through it is an effect of that fiber.
    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value>;

    /// Adds the service's globals to the current realm, which is `run`'s.
    fn install(&'static self, _run: &Rc<Run>) -> JsResult<()> {
        Ok(())
    }

    /// What a run has registered here, each as its kind and its name.
    fn registered_by(&self, _run: &Run) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Whether it is on `ctx` without being injected.
    fn is_ambient(&self) -> bool {
        false
    }

    /// Whether a plugin may provide a service of the same name, which dynamic plugins then get instead. That keeps
    /// plugins working which took the name before the host did.
    fn gives_way(&self) -> bool {
        false
    }

    /// The methods that injecting it also puts directly on `ctx`.
    fn shortcuts(&self) -> &'static [&'static str] {
        &[]
    }
}

/// A service that a plugin provides.
pub struct Provided {
    pub name: Rc<str>,
    pub value: Value,
    pub realm: Realm,
    fiber: Rc<Fiber>,
    last_seen_methods: RefCell<Vec<String>>,
}

pub enum Service {
    Host(&'static dyn HostService),
    Provided(Rc<Provided>),
}

impl Provided {
    /// It is from when its provider's `apply` has succeeded.
    pub fn is_visible(&self) -> bool {
        *self.fiber.active.borrow()
    }

    /// What a client can invoke. A service that is a function has the method `call`, which calls it.
    pub fn methods(&self) -> JsResult<Vec<(String, Value)>> {
        let mut methods = self.value.methods()?;
        if self.value.is_function() && !methods.iter().any(|(name, _)| name == "call") {
            methods.push(("call".into(), self.value.clone()));
        }
        self.last_seen_methods.replace(methods.iter().map(|(name, _)| name.clone()).collect());
        Ok(methods)
    }

    /// Their names when [`methods`](Self::methods) was last asked. This runs no plugin code.
    pub fn last_seen_methods(&self) -> Vec<String> {
        self.last_seen_methods.borrow().clone()
    }
}

#[derive(Default)]
pub struct ServiceTable {
    mounted: RefCell<IndexMap<&'static str, &'static dyn HostService>>,
    /// The services that a grant would mount. Installed packages have them anyway.
    withheld: RefCell<HashMap<&'static str, (&'static dyn HostService, Grant)>>,
    provided: Watched<HashMap<Rc<str>, Rc<Provided>>>,
    consumers: RefCell<HashMap<String, Vec<Weak<Mount>>>>,
}

impl Fiber {
    /// What `name` means to this fiber at this moment.
    pub(super) fn find_service(&self, name: &str) -> Option<Service> {
        let table = &self.cordis.services;
        let mounted = table.host_service(name).map(Service::Host);
        let provided = table.visible(name).map(Service::Provided);
        if self.owner.kind != Kind::Installed {
            return provided.or(mounted);
        }
        let withheld = table.withheld.borrow().get(name).map(|&(service, _)| Service::Host(service));
        mounted.or(withheld).or(provided)
    }
}

impl ServiceTable {
    pub fn mount<S: HostService>(&self, service: S) -> &'static S {
        let service = &*Box::leak(Box::new(service));
        self.mounted.borrow_mut().insert(service.key(), service);
        service
    }

    pub fn withhold(&self, service: impl HostService + 'static, grant: Grant) {
        let service = &*Box::leak(Box::new(service));
        self.withheld.borrow_mut().insert(service.key(), (service, grant));
    }

    /// The grant that the operator would have to give for `name`.
    pub fn grant_for(&self, name: &str) -> Option<Grant> {
        self.withheld.borrow().get(name).map(|&(_, grant)| grant)
    }

    pub fn mounted(&self) -> Vec<&'static dyn HostService> {
        self.mounted.borrow().values().copied().collect()
    }

    pub fn host_service(&self, name: &str) -> Option<&'static dyn HostService> {
        self.mounted.borrow().get(name).copied()
    }

    /// A plugin's service, once its provider's `apply` has succeeded.
    pub fn visible(&self, name: &str) -> Option<Rc<Provided>> {
        self.provided.borrow().get(name).filter(|service| service.is_visible()).cloned()
    }

    /// All the visible services of plugins, by name.
    pub fn all_visible(&self) -> Vec<Rc<Provided>> {
        let mut all: Vec<_> = self.provided.borrow().values().filter(|service| service.is_visible()).cloned().collect();
        all.sort_by(|left, right| left.name.cmp(&right.name));
        all
    }

    /// `ctx.provide`.
    pub(super) fn provide(&'static self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let name: Rc<str> = args.string(0, "the service's name")?.into();
        fiber.check_open()?;
        let refuse =
            |why: &str| Throw::error(format!("the service {:?} cannot be provided: {why}", text::cut(&name, 130)));
        if !(1..=128).contains(&text::utf16_len(&name)) {
            return Err(refuse("its name must have 1 to 128 characters"));
        }
        fiber.cordis.config.rules().check_text(&name).map_err(|why| refuse(&why))?;

        let service = Rc::new(Provided {
            name: name.clone(),
            value: args[1].clone(),
            realm: Realm::current(),
            fiber: fiber.clone(),
            last_seen_methods: RefCell::default(),
        });
        // So that they are known if the run is abandoned before any client asks. A proxy may well throw here.
        _ = service.methods();
        if self.is_reserved(&name) || self.provided.borrow().contains_key(&name) {
            return Err(refuse("that name is taken"));
        }
        self.provided.borrow_mut().insert(name.clone(), service.clone());
        fiber.family.provided.borrow_mut().push(service.clone());
        if service.is_visible() {
            self.announce(&service);
        }
        Ok(fiber.disposer(fiber.add_async(Box::new(move || Some(self.withdraw(&service))))))
    }

    /// The fiber's `apply` has succeeded.
    pub(super) fn activate(&self, fiber: &Rc<Fiber>) {
        *fiber.active.borrow_mut() = true;
        let provided = fiber.family.provided.borrow().clone();
        provided.iter().filter(|service| Rc::ptr_eq(&service.fiber, fiber)).for_each(|service| self.announce(service));
    }

    pub(super) fn add_consumer(&self, name: &str, mount: &Rc<Mount>) {
        if !self.is_reserved(name) {
            self.consumers.borrow_mut().entry(name.into()).or_default().push(Rc::downgrade(mount));
        }
    }

    pub(super) fn remove_consumer(&self, name: &str, mount: &Mount) {
        let mut consumers = self.consumers.borrow_mut();
        let Some(all) = consumers.get_mut(name) else { return };
        all.retain(|other| !std::ptr::eq(other.as_ptr(), mount));
        if all.is_empty() {
            consumers.remove(name);
        }
    }

    fn is_reserved(&self, name: &str) -> bool {
        self.host_service(name).is_some_and(|service| !service.gives_way())
    }

    /// Those who have had the host's service of that name start again with this one.
    fn announce(&self, service: &Rc<Provided>) {
        for consumer in self.consumers_of(service) {
            consumer.unload_fiber();
            consumer.wake();
        }
    }

    /// The latch is set when every fiber that injected the service has unloaded.
    fn withdraw(&self, service: &Rc<Provided>) -> Latch {
        let consumers = self.consumers_of(service);
        self.provided.borrow_mut().remove(&service.name);
        service.fiber.family.provided.borrow_mut().retain(|other| !Rc::ptr_eq(other, service));
        let unloading = tasks::all_set(consumers.iter().map(|consumer| consumer.unload_fiber()).collect());
        if self.host_service(&service.name).is_some() {
            consumers.into_iter().for_each(Mount::wake);
        }
        unloading
    }

    /// Those who get this very service for its name. One that wraps the host's service is not its own consumer.
    fn consumers_of(&self, service: &Rc<Provided>) -> Vec<Rc<Mount>> {
        let is_wrapper = self.host_service(&service.name).is_some();
        let gets_it = |mount: &Rc<Mount>| {
            let is_own = Rc::ptr_eq(&mount.parent.owner, &service.fiber.owner);
            matches!(mount.parent.find_service(&service.name), Some(Service::Provided(_))) && !(is_wrapper && is_own)
        };
        let consumers = self.consumers.borrow();
        consumers.get(&*service.name).into_iter().flatten().filter_map(Weak::upgrade).filter(gets_it).collect()
    }
}
