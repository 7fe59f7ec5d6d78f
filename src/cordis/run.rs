//! A run: one evaluation of a package in a realm of its own, and the fiber that comes and goes with its services.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    time::Instant,
};

use super::{Cordis, Fiber, Provided, effect::Disposers, facade, handlers::Handlers, listing};
use crate::{
    base::{
        quota::Quota,
        tasks::{self, Latch},
        text,
    },
    cordis::Owner,
    engine::{self, Ambient, Args, CallOptions, Cause, Fault, JsResult, Realm, Throw, Value},
};

const MAX_INJECTED: usize = 256;

pub struct Run {
    pub cordis: &'static Cordis,
    pub realm: Realm,
    pub handlers: Rc<Handlers>,
    /// Owns what lasts as long as the run, such as timers set outside `apply`.
    pub lifetime: Rc<Fiber>,
    plugin: OnceCell<Plugin>,
    /// Whether it should have a fiber whenever its services exist.
    wanted: Cell<bool>,
    fiber: RefCell<Option<Rc<Fiber>>>,
    /// The previous fiber's unloading, which the next must wait for.
    unloading: RefCell<Option<Latch>>,
}

/// What the source returned.
struct Plugin {
    apply: Value,
    this: Value,
    inject: Rc<Inject>,
}

#[derive(Default)]
pub(super) struct Inject {
    required: Vec<String>,
    optional: Vec<String>,
}

impl Run {
    pub fn new(cordis: &'static Cordis, owner: Rc<Owner>) -> Result<Rc<Self>, Fault> {
        let run = Rc::new(Self {
            cordis,
            realm: Realm::new(owner.account.clone(), owner.clone())?,
            handlers: Rc::default(),
            lifetime: Fiber::new(cordis, owner, Quota::new(listing::RUN_BYTES), Rc::default()),
            plugin: OnceCell::new(),
            wanted: false.into(),
            fiber: None.into(),
            unloading: None.into(),
        });
        run.realm.call(&CallOptions::default(), || {
            let handlers = run.handlers.clone();
            let lifetime = run.lifetime.clone();
            let harness = Value::object().method("handle", move |args| handlers.add(&lifetime, args));
            Realm::globals().define_hidden("harness", harness);
            Realm::lazy_global("require", || Ok(Value::function("require", refuse_require)));
            Realm::lazy_global("fetch", || Ok(Value::function("fetch", refuse_fetch)));
            cordis.services.mounted().into_iter().try_for_each(|service| service.install(&run))
        })?;
        Ok(run)
    }

    pub fn owner(&self) -> &Rc<Owner> {
        &self.lifetime.owner
    }

    /// Runs the source, which must return a plugin.
    pub async fn evaluate(self: &Rc<Self>, source: &str, deadline: Instant) -> Result<(), Fault> {
        let file = format!("{}.js", self.owner().journal.plugin_id);
        self.owner().note_source(&file, engine::wrapped(source).into());
        let plugin =
            self.realm.settle(&CallOptions::until(deadline), || Realm::evaluate(source, &file), Plugin::read).await?;
        plugin.inject.required.iter().for_each(|name| self.cordis.services.add_consumer(name, self));
        _ = self.plugin.set(plugin);
        Ok(())
    }

    /// Applies the plugin now if its services exist, and whenever they come to from now on.
    pub async fn load(&self, deadline: Instant) -> Result<(), Fault> {
        self.wanted.set(true);
        self.apply_if_ready(deadline).await
    }

    /// Unloads the fiber until the next [`load`](Self::load). The realm and the handlers stay.
    pub fn unload(&self) -> Latch {
        self.wanted.set(false);
        self.unload_fiber()
    }

    /// Ends the run for good.
    pub async fn end(&self) {
        self.unload().wait().await;
        // Only now, so that disposers can still use timers.
        self.lifetime.unload().wait().await;
        self.handlers.clear();
        self.required().for_each(|name| self.cordis.services.remove_consumer(name, self));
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
        self.required().filter(|name| !self.cordis.services.exists(name)).cloned().collect()
    }

    /// The fiber, if `apply` has succeeded.
    pub fn active_fiber(&self) -> Option<Rc<Fiber>> {
        self.fiber.borrow().clone().filter(|fiber| fiber.active.get())
    }

    /// The services that the run provides at this moment, by name.
    pub fn provides(&self) -> Vec<Rc<Provided>> {
        let mut services = self.active_fiber().map(|fiber| fiber.provided.borrow().clone()).unwrap_or_default();
        services.sort_by(|left, right| text::by_code_unit(&left.name, &right.name));
        services
    }

    /// One of its services has appeared.
    pub(super) fn wake(self: Rc<Self>) {
        tasks::spawn(async move {
            if let Err(fault) = self.apply_if_ready(Instant::now() + self.cordis.config.call_timeout).await {
                self.owner().report("apply failed on waking", fault);
            }
        });
    }

    pub(super) fn unload_fiber(&self) -> Latch {
        if let Some(fiber) = self.fiber.take() {
            self.unloading.replace(Some(fiber.closed.clone()));
            fiber.unload();
        }
        self.unloading.borrow().clone().unwrap_or_else(|| tasks::start_shared(async {}))
    }

    fn required(&self) -> impl Iterator<Item = &String> {
        self.plugin.get().into_iter().flat_map(|plugin| &plugin.inject.required)
    }

    async fn apply_if_ready(&self, deadline: Instant) -> Result<(), Fault> {
        while let Some(unloading) = { self.unloading.borrow().clone().filter(|unloading| !unloading.is_set()) } {
            unloading.wait().await;
        }
        let ready = self.wanted.get() && self.fiber.borrow().is_none() && self.waiting_for().is_empty();
        let Some(plugin) = self.plugin.get().filter(|_| ready) else { return Ok(()) };

        let fiber =
            Fiber::new(self.cordis, self.owner().clone(), self.lifetime.listed.clone(), self.lifetime.queues.clone());
        self.fiber.replace(Some(fiber.clone()));
        let applying = plugin.apply(fiber.clone(), self.realm.clone(), deadline);
        // If the fiber unloads meanwhile, this `apply` is abandoned and its outcome is of no interest.
        let outcome = tasks::unless(fiber.closing.wait(), applying.wait()).await;
        match outcome.filter(|_| fiber.is_open()) {
            Some(Ok(())) => {
                fiber.active.set(true);
                fiber.provided.borrow().iter().for_each(|service| self.cordis.services.wake_consumers(&service.name));
            }
            Some(Err(fault)) => {
                self.unload_fiber().wait().await;
                return Err(fault);
            }
            None => {}
        }
        Ok(())
    }
}

fn refuse_require(_: &Args) -> JsResult<()> {
    Err(Throw::error(
        "require is not available: a plugin has no modules. Use the host's services through inject; \
         cordis_inspect_query (Service, listService) lists those that exist",
    ))
}

/// Stands in until the `web` service replaces it.
fn refuse_fetch(_: &Args) -> JsResult<()> {
    Err(Throw::error("fetch needs the web service, which only the host's operator can grant, with --allow web"))
}

impl Plugin {
    fn read(returned: Value) -> JsResult<Self> {
        let (apply, this) = match returned.is_function() {
            true => (returned.clone(), Value::UNDEFINED),
            false => (returned.get("apply")?, returned.clone()),
        };
        if !apply.is_function() {
            return Err(Throw::type_error(format!(
                "the source must end by returning a plugin, such as `return {{ apply(ctx) {{ … }} }}`, but returned {}",
                text::cut(&returned.inspect(), 80)
            )));
        }
        Ok(Self { apply, this, inject: Inject::read(&returned.get("inject")?)?.into() })
    }

    /// Calls `apply`. What it returns becomes the fiber's newest effect, even if the fiber has unloaded by then.
    fn apply(&self, fiber: Rc<Fiber>, realm: Realm, deadline: Instant) -> Latch<Result<(), Fault>> {
        let options = CallOptions {
            ambient: Ambient { initiator: None, applying: Some(fiber.clone()) },
            deadline: Some(deadline),
        };
        let apply = self.apply.clone();
        let this = self.this.clone();
        let inject = self.inject.clone();
        tasks::start_shared(async move {
            let disposers = Disposers::new(fiber.clone(), realm.clone());
            let outcome = disposers
                .set_up(&options, || apply.call(&this, &[facade::context(&fiber, inject)?, Value::UNDEFINED]))
                .await;
            if !disposers.is_empty() {
                fiber.add_async(Box::new(move || Some(disposers.dispose())));
            }
            outcome
        })
    }
}

impl Inject {
    fn read(inject: &Value) -> JsResult<Self> {
        let required = inject.get("required")?;
        let optional = inject.get("optional")?;
        if required.is_array() || optional.is_array() {
            return Ok(Self { required: Self::names(&required)?, optional: Self::names(&optional)? });
        }
        Ok(Self { required: Self::names(inject)?, optional: Vec::new() })
    }

    fn names(list: &Value) -> JsResult<Vec<String>> {
        let bad = || Throw::type_error(format!("inject must be an array of at most {MAX_INJECTED} service names"));
        let given = if list.is_array() {
            list.items()?
                .take(MAX_INJECTED + 1)
                .map(|name| name?.as_string().ok_or_else(bad))
                .collect::<JsResult<_>>()?
        } else if list.is_object() || list.is_nullish() {
            list.keys()?
        } else {
            return Err(bad());
        };
        // These names go into `inventory`, which must never be refused.
        let unfit = |name: &String| text::utf16_len(name) > 128 || crate::firewall::refuses_text(name);
        if given.len() > MAX_INJECTED || given.iter().any(unfit) {
            return Err(bad());
        }
        Ok(given.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.required.iter().chain(&self.optional).any(|injected| injected == name)
    }
}
