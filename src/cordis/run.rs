//! A run: one evaluation of a package in a realm of its own, with the plugins that it has given.

use std::{rc::Rc, time::Instant};

use futures_lite::future;
use futures_util::future::try_join_all;
use indexmap::IndexSet;

use super::{Cordis, Fiber, Kind, Owner, Plugin, Provided, handlers::Handlers, mount::Mount};
use crate::{
    base::{
        tasks::{self, Latch},
        text,
        watched::Watched,
    },
    engine::{Args, CallOptions, Cause, Fault, JsResult, Realm, Throw, Value},
};

/// Children, and theirs, that start within this many rounds of tasks have done so when their run has loaded.
const ROUNDS_FOR_CHILDREN: usize = 32;

pub struct Run {
    pub cordis: &'static Cordis,
    pub realm: Realm,
    pub handlers: Rc<Handlers>,
    /// Owns what lasts as long as the run, such as timers set outside `apply`.
    pub lifetime: Rc<Fiber>,
    /// Only an installed package has more than one.
    mounts: Watched<Vec<Rc<Mount>>>,
}

impl Run {
    pub fn new(cordis: &'static Cordis, owner: Rc<Owner>) -> Result<Rc<Self>, Fault> {
        let run = Rc::new(Self {
            cordis,
            realm: Realm::new(owner.account.clone(), owner.clone())?,
            handlers: Rc::default(),
            lifetime: Fiber::root(cordis, owner),
            mounts: Watched::default(),
        });
        run.realm.call(&CallOptions::default(), || run.add_globals())?;
        Ok(run)
    }

    fn add_globals(self: &Rc<Self>) -> JsResult<()> {
        let kind = self.owner().kind;
        // Packages take a `harness` for a sign that they are dynamic plugins.
        if kind != Kind::Installed {
            let handlers = self.handlers.clone();
            let lifetime = self.lifetime.clone();
            let harness = Value::object().method("handle", move |args| handlers.add(&lifetime, args));
            Realm::globals().define_hidden("harness", harness);
        }
        // Libraries take a global `require` for a sign that they are CommonJS.
        if kind == Kind::FunctionBody {
            Realm::lazy_global("require", || Ok(Value::function("require", refuse_require)));
        }
        self.cordis.services.mounted().into_iter().try_for_each(|service| service.install(self))
    }

    pub fn owner(&self) -> &Rc<Owner> {
        &self.lifetime.owner
    }

    /// Adds a plugin, which is applied at the next [`load`](Self::load).
    pub fn mount(&self, plugin: Plugin) {
        self.mounts.borrow_mut().push(Mount::new(self.lifetime.clone(), self.realm.clone(), plugin));
    }

    /// Applies each plugin now if its services exist, and whenever they come to from now on.
    pub async fn load(&self, deadline: Instant) -> Result<(), Fault> {
        try_join_all(self.mounts().iter().map(|mount| mount.load(deadline))).await?;
        for _ in 0..ROUNDS_FOR_CHILDREN {
            if self.lifetime.family.unborn.get() == 0 {
                break;
            }
            future::yield_now().await;
        }
        Ok(())
    }

    /// Unloads the fibers until the next [`load`](Self::load). The realm and the handlers stay.
    pub fn unload(&self) -> Latch {
        tasks::all_set(self.mounts().iter().rev().map(|mount| mount.unload()).collect())
    }

    /// Ends the run for good.
    pub async fn end(&self) {
        tasks::all_set(self.mounts().iter().rev().map(|mount| mount.remove()).collect()).wait().await;
        // Only now, so that disposers can still use timers.
        self.lifetime.unload().wait().await;
        self.handlers.clear();
        // Whatever else has stopped it, other runs may go on using what they have taken from it.
        if self.owner().account.verdict.get().is_some_and(|verdict| verdict.fault.cause == Cause::OutOfMemory) {
            self.realm.discard_soon();
        }
    }

    /// Resolves when the run begins its last step.
    pub fn ending(&self) -> impl Future<Output = ()> + use<> {
        let closing = self.lifetime.closing.clone();
        async move { _ = closing.wait().await }
    }

    /// The injected services that do not exist, in declared order.
    pub fn waiting_for(&self) -> Vec<String> {
        let mounts = self.mounts();
        IndexSet::<&String>::from_iter(mounts.iter().flat_map(|mount| mount.waiting_for()))
            .into_iter()
            .cloned()
            .collect()
    }

    /// Whether any `apply` has succeeded, and its fiber is still there.
    pub fn is_applied(&self) -> bool {
        self.mounts().iter().any(|mount| mount.active_fiber().is_some())
    }

    pub fn has_effects(&self) -> bool {
        let fibers = self.mounts().into_iter().filter_map(|mount| mount.active_fiber());
        fibers.chain([self.lifetime.clone()]).any(|fiber| fiber.has_effects())
    }

    /// The services that the run provides at this moment, by name.
    pub fn provides(&self) -> Vec<Rc<Provided>> {
        let mut services = self.lifetime.family.provided.borrow().clone();
        services.retain(|service| service.is_visible());
        services.sort_by(|left, right| text::by_code_unit(&left.name, &right.name));
        services
    }

    fn mounts(&self) -> Vec<Rc<Mount>> {
        self.mounts.borrow().clone()
    }
}

fn refuse_require(_: &Args) -> JsResult<()> {
    Err(Throw::error(
        "require is not available in a function body. Write a module, with import and `export default`, or use the \
         host's services through inject; cordis_inspect_query (Service, listService) lists those that exist",
    ))
}
