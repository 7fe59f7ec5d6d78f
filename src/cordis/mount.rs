//! A mount: a plugin in its place, which has a fiber whenever the services that it injects exist.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Instant,
};

use super::{Fiber, Plugin, effect::Disposers, facade, services::Service};
use crate::{
    base::tasks::{self, Latch},
    engine::{Ambient, CallOptions, Fault, JsResult, Realm, Throw, Value},
};

const MAX_DEPTH: usize = 32;
/// What a child and its fiber cost the host, roughly.
const CHILD_BYTES: usize = 2048;

pub(super) struct Mount {
    pub parent: Rc<Fiber>,
    realm: Realm,
    plugin: Plugin,
    /// Whether it should have a fiber whenever its services exist.
    is_wanted: Cell<bool>,
    fiber: RefCell<Option<Rc<Fiber>>>,
    /// The previous fiber's unloading, which the next must wait for.
    unloading: RefCell<Option<Latch>>,
}

/// `ctx.plugin` and `ctx.inject`. Gives the child's disposer, which can be awaited for its first start.
pub(super) fn add_child(parent: &Rc<Fiber>, plugin: Plugin) -> JsResult<Value> {
    parent.check_open()?;
    if parent.depth >= MAX_DEPTH {
        return Err(Throw::range_error(format!("plugins may lie {MAX_DEPTH} deep within one another")));
    }
    let charge = Realm::charge(CHILD_BYTES)?;
    let mount = Mount::new(parent.clone(), Realm::current(), plugin);
    mount.is_wanted.set(true);

    // Not at once: the rest of the parent's `apply` may declare what the child uses.
    let started = Latch::default();
    parent.family.unborn.update(|count| count + 1);
    tasks::spawn({
        let mount = mount.clone();
        let started = started.clone();
        async move {
            mount.parent.family.unborn.update(|count| count - 1);
            started.set(mount.apply_unasked("a child plugin failed").await);
        }
    });
    let id = parent.add_async(Box::new(move || {
        drop(charge);
        Some(mount.remove())
    }));

    let owner = parent.clone();
    let handle = move || owner.disposer(id).with("dispose", owner.disposer(id));
    Ok(handle().method("then", move |args| {
        let started = started.clone();
        let handle = handle.clone();
        let outcome =
            Value::promise(async move { started.wait().await }, move |outcome| Ok(outcome.map(|()| handle())?));
        outcome?.invoke("then", args.all)
    }))
}

impl Mount {
    pub fn new(parent: Rc<Fiber>, realm: Realm, plugin: Plugin) -> Rc<Self> {
        let mount = Rc::new(Self {
            parent,
            realm,
            plugin,
            is_wanted: false.into(),
            fiber: None.into(),
            unloading: None.into(),
        });
        mount.required().for_each(|name| mount.parent.cordis.services.add_consumer(name, &mount));
        mount
    }

    /// Applies the plugin now if its services exist, and whenever they come to from now on.
    pub async fn load(&self, deadline: Instant) -> Result<(), Fault> {
        self.is_wanted.set(true);
        self.apply_if_ready(deadline).await
    }

    /// Unloads the fiber until the next [`load`](Self::load).
    pub fn unload(&self) -> Latch {
        self.is_wanted.set(false);
        self.unload_fiber()
    }

    /// Unloads it for good.
    pub fn remove(&self) -> Latch {
        self.required().for_each(|name| self.parent.cordis.services.remove_consumer(name, self));
        self.unload()
    }

    /// The injected services that do not exist, in declared order.
    pub fn waiting_for(&self) -> impl Iterator<Item = &String> {
        self.required().filter(|name| self.parent.find_service(name).is_none())
    }

    /// The fiber, if `apply` has succeeded.
    pub fn active_fiber(&self) -> Option<Rc<Fiber>> {
        self.fiber.borrow().clone().filter(|fiber| *fiber.active.borrow())
    }

    /// One of its services has appeared.
    pub fn wake(self: Rc<Self>) {
        tasks::spawn(async move { _ = self.apply_unasked("apply failed on waking").await });
    }

    pub fn unload_fiber(&self) -> Latch {
        if let Some(fiber) = self.fiber.take() {
            self.unloading.replace(Some(fiber.closed.clone()));
            fiber.unload();
        }
        self.unloading.borrow().clone().unwrap_or_else(|| tasks::start_shared(async {}))
    }

    fn required(&self) -> impl Iterator<Item = &String> {
        self.plugin.inject.required.iter()
    }

    /// No request waits for this, so a fault is logged as `what`.
    async fn apply_unasked(&self, what: &str) -> Result<(), Fault> {
        let outcome = self.apply_if_ready(Instant::now() + self.parent.cordis.config.call_timeout).await;
        outcome.inspect_err(|fault| self.parent.owner.report(what, fault))
    }

    async fn apply_if_ready(&self, deadline: Instant) -> Result<(), Fault> {
        while let Some(unloading) = { self.unloading.borrow().clone().filter(|unloading| !unloading.is_set()) } {
            unloading.wait().await;
        }
        if !self.is_wanted.get() || self.fiber.borrow().is_some() || self.waiting_for().next().is_some() {
            return Ok(());
        }
        let fiber = self.parent.child();
        self.fiber.replace(Some(fiber.clone()));
        let applying = self.apply(fiber.clone(), deadline);
        // If the fiber unloads meanwhile, this `apply` is abandoned and its outcome is of no interest.
        let outcome = tasks::unless(fiber.closing.wait(), applying.wait()).await;
        match outcome {
            Some(Ok(())) if fiber.is_open() => fiber.cordis.services.activate(&fiber),
            Some(Err(fault)) if fiber.is_open() => {
                self.unload_fiber().wait().await;
                return Err(fault);
            }
            _ => {}
        }
        Ok(())
    }

    /// What `apply` returns becomes the fiber's newest effect, even if the fiber has unloaded by then.
    fn apply(&self, fiber: Rc<Fiber>, deadline: Instant) -> Latch<Result<(), Fault>> {
        let ambient = Ambient { initiator: None, applying: Some(fiber.clone()) };
        let options = CallOptions { ambient, deadline: Some(deadline) };
        let plugin = self.plugin.clone();
        let disposers = Disposers::new(fiber.clone(), self.realm.clone());
        let uses_another_realm = self.plugin.inject.all().any(|name| match self.parent.find_service(name) {
            Some(Service::Provided(service)) => !service.realm.is(&self.realm),
            _ => false,
        });
        tasks::start_shared(async move {
            let apply = || {
                if uses_another_realm {
                    Realm::expect_foreign_objects()?;
                }
                plugin.apply(facade::context(&fiber, plugin.inject.clone())?)
            };
            let outcome = disposers.set_up(&options, apply).await;
            if !disposers.is_empty() {
                fiber.add_async(Box::new(move || Some(disposers.dispose())));
            }
            outcome
        })
    }
}
