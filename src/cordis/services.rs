//! The service table: what the host mounts, what plugins provide, and who waits for it.

use std::{
    cell::RefCell,
    collections::HashMap,
    rc::{Rc, Weak},
};

use indexmap::IndexMap;

use super::{Fiber, Run};
use crate::{
    base::{
        config::Grant,
        tasks::{self, Latch},
        text,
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

impl Provided {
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
    /// The services that a grant would mount.
    withheld: RefCell<HashMap<&'static str, Grant>>,
    provided: RefCell<HashMap<Rc<str>, Rc<Provided>>>,
    consumers: RefCell<HashMap<String, Vec<Weak<Run>>>>,
}

impl ServiceTable {
    pub fn mount<S: HostService>(&self, service: S) -> &'static S {
        let service = &*Box::leak(Box::new(service));
        self.mounted.borrow_mut().insert(service.key(), service);
        service
    }

    pub fn withhold(&self, name: &'static str, grant: Grant) {
        self.withheld.borrow_mut().insert(name, grant);
    }

    /// The grant that the operator would have to give for `name`.
    pub fn grant_for(&self, name: &str) -> Option<Grant> {
        self.withheld.borrow().get(name).copied()
    }

    pub fn mounted(&self) -> Vec<&'static dyn HostService> {
        self.mounted.borrow().values().copied().collect()
    }

    pub fn host_service(&self, name: &str) -> Option<&'static dyn HostService> {
        self.mounted.borrow().get(name).copied()
    }

    /// A plugin's service, once its provider's `apply` has succeeded.
    pub fn visible(&self, name: &str) -> Option<Rc<Provided>> {
        self.provided.borrow().get(name).filter(|service| service.fiber.active.get()).cloned()
    }

    /// All the visible services of plugins, by name.
    pub fn all_visible(&self) -> Vec<Rc<Provided>> {
        let mut all: Vec<_> =
            self.provided.borrow().values().filter(|service| service.fiber.active.get()).cloned().collect();
        all.sort_by(|left, right| left.name.cmp(&right.name));
        all
    }

    pub fn exists(&self, name: &str) -> bool {
        self.host_service(name).is_some() || self.visible(name).is_some()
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
        if self.host_service(&name).is_some() || self.provided.borrow().contains_key(&name) {
            return Err(refuse("that name is taken"));
        }
        self.provided.borrow_mut().insert(name.clone(), service.clone());
        fiber.provided.borrow_mut().push(service.clone());
        if fiber.active.get() {
            self.wake_consumers(&name);
        }
        Ok(fiber.disposer(fiber.add_async(Box::new(move || Some(self.withdraw(&service))))))
    }

    pub(super) fn wake_consumers(&self, name: &str) {
        self.consumers_of(name).into_iter().for_each(Run::wake);
    }

    pub(super) fn add_consumer(&self, name: &str, run: &Rc<Run>) {
        if self.host_service(name).is_none() {
            self.consumers.borrow_mut().entry(name.into()).or_default().push(Rc::downgrade(run));
        }
    }

    pub(super) fn remove_consumer(&self, name: &str, run: &Run) {
        let mut consumers = self.consumers.borrow_mut();
        let Some(all) = consumers.get_mut(name) else { return };
        all.retain(|other| !std::ptr::eq(other.as_ptr(), run));
        if all.is_empty() {
            consumers.remove(name);
        }
    }

    /// The latch is set when every fiber that injected the service has unloaded.
    fn withdraw(&self, service: &Rc<Provided>) -> Latch {
        self.provided.borrow_mut().remove(&service.name);
        service.fiber.provided.borrow_mut().retain(|other| !Rc::ptr_eq(other, service));
        let unloading: Vec<_> = self.consumers_of(&service.name).iter().map(|run| run.unload_fiber()).collect();
        tasks::start_shared(async move {
            for done in unloading {
                done.wait().await;
            }
        })
    }

    fn consumers_of(&self, name: &str) -> Vec<Rc<Run>> {
        self.consumers.borrow().get(name).into_iter().flatten().filter_map(Weak::upgrade).collect()
    }
}
