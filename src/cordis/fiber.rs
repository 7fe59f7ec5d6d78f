//! A fiber: the owner of everything that one `apply` of a plugin has set up.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
    time::Instant,
};

use super::{Cordis, Provided, listing, queue::Queues};
use crate::{
    base::{
        config::Grant,
        quota::Quota,
        tasks::{self, Latch},
        watched::Watched,
    },
    cordis::Owner,
    engine::{self, Activity, HostError, JsResult, Throw, Value},
};

/// Registrations and pending timers of one fiber.
const MAX_EFFECTS: usize = 10_000;

/// Undoes an effect as far as it can at once, and gives a latch for the rest, if there is any.
pub type Undo = Box<dyn FnOnce() -> Option<Latch>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EffectId(u64);

/// It holds JavaScript values only through its effects, and none once it has unloaded, so natives may keep it.
pub struct Fiber {
    pub cordis: &'static Cordis,
    pub owner: Rc<Owner>,
    /// `apply` has succeeded, so what the fiber provides is visible.
    pub(super) active: Watched<bool>,
    /// Set, with the time by which its disposers must be done, when it begins to unload.
    pub(super) closing: Latch<Instant>,
    pub(super) closed: Latch,
    pub(super) family: Rc<Family>,
    /// How many fibers it lies within.
    pub(super) depth: usize,
    effects: RefCell<BTreeMap<EffectId, Effect>>,
    next_id: Cell<u64>,
}

/// What the fibers of one run share.
pub(super) struct Family {
    pub provided: Watched<Vec<Rc<Provided>>>,
    pub listed: Quota,
    pub queues: Queues,
    /// Children whose start has been asked for and has not begun.
    pub unborn: Cell<usize>,
}

struct Effect {
    undo: Undo,
    /// Another effect has yielded this one's disposer, and will call it in its turn.
    adopted: bool,
}

/// What a disposer function is tagged with.
struct Handle(Rc<Fiber>, EffectId);

impl Fiber {
    /// The outermost fiber of a run.
    pub(super) fn root(cordis: &'static Cordis, owner: Rc<Owner>) -> Rc<Self> {
        let listed = Quota::new(listing::RUN_BYTES);
        let family = Family { provided: Watched::default(), listed, queues: Queues::default(), unborn: 0.into() };
        Self::new(cordis, owner, family.into(), 0)
    }

    /// Whoever asks for it also unloads it.
    pub(super) fn child(&self) -> Rc<Self> {
        Self::new(self.cordis, self.owner.clone(), self.family.clone(), self.depth + 1)
    }

    fn new(cordis: &'static Cordis, owner: Rc<Owner>, family: Rc<Family>, depth: usize) -> Rc<Self> {
        Rc::new(Self {
            cordis,
            owner,
            active: Watched::default(),
            closing: Latch::default(),
            closed: Latch::default(),
            family,
            depth,
            effects: RefCell::default(),
            next_id: 0.into(),
        })
    }

    pub fn is_granted(&self, grant: Grant) -> bool {
        self.owner.kind.has(grant, &self.cordis.config)
    }

    pub fn is_open(&self) -> bool {
        !self.closing.is_set()
    }

    /// Resolves when the fiber has unloaded.
    pub fn closed(&self) -> impl Future<Output = ()> + use<> {
        let closed = self.closed.clone();
        async move { closed.wait().await }
    }

    /// To be called before anything is registered.
    pub fn check_open(&self) -> JsResult<()> {
        if !self.is_open() {
            return Err(self.inactive().into());
        }
        if self.effects.borrow().len() >= MAX_EFFECTS {
            return Err(Throw::range_error(format!(
                "a plugin may have {MAX_EFFECTS} registrations and timers at once"
            )));
        }
        Ok(())
    }

    /// To be called before I/O. Disposers and calls in flight may still do it, but not work that nobody waits for.
    pub fn check_in_use(&self) -> JsResult<()> {
        let is_awaited = || Activity::current().is_some_and(|activity| activity.is_awaited());
        if !self.closed.is_set() || is_awaited() { Ok(()) } else { Err(self.inactive().into()) }
    }

    pub(super) fn inactive(&self) -> HostError {
        let message = format!("plugin {} has been unloaded and can start nothing more", self.owner.journal.plugin_id);
        HostError::new("Error", message).with("code", "INACTIVE_EFFECT")
    }

    /// Makes `undo` an effect, and gives the plugin its disposer.
    pub fn own(self: &Rc<Self>, undo: impl FnOnce() + 'static) -> Value {
        self.disposer(self.add(undo))
    }

    pub fn add(&self, undo: impl FnOnce() + 'static) -> EffectId {
        self.add_async(Box::new(|| {
            undo();
            None
        }))
    }

    /// If plugin code has unloaded the fiber since `check_open`, the effect is undone at once.
    pub fn add_async(&self, undo: Undo) -> EffectId {
        let id = EffectId(self.next_id.replace(self.next_id.get() + 1));
        if self.is_open() {
            self.effects.borrow_mut().insert(id, Effect { undo, adopted: false });
        } else {
            undo();
        }
        id
    }

    /// A function that undoes the effect once, and gives a promise if that takes time.
    pub fn disposer(self: &Rc<Self>, id: EffectId) -> Value {
        let fiber = self.clone();
        let dispose = Value::function("dispose", move |_| match fiber.dispose(id) {
            Some(done) => Value::promise(async move { done.wait().await }, Ok),
            None => Ok(Value::UNDEFINED),
        });
        dispose.tagged(Rc::new(Handle(self.clone(), id)))
    }

    pub fn dispose(&self, id: EffectId) -> Option<Latch> {
        let effect = self.effects.borrow_mut().remove(&id)?;
        (effect.undo)().filter(|done| !done.is_set())
    }

    /// If `disposer` is that of one of this fiber's effects, leaves it to its new holder to call.
    pub(super) fn adopt(&self, disposer: &Value) {
        if let Some(handle) = disposer.data::<Handle>().filter(|handle| std::ptr::eq(&*handle.0, self)) {
            self.effects.borrow_mut().entry(handle.1).and_modify(|effect| effect.adopted = true);
        }
    }

    pub fn has_effects(&self) -> bool {
        !self.effects.borrow().is_empty()
    }

    /// Starts undoing every effect, newest first. The latch is set when all are done, or their time is up.
    pub(super) fn unload(self: &Rc<Self>) -> Latch {
        if self.is_open() {
            let deadline = Instant::now() + self.cordis.dispose_timeout.get();
            self.closing.set(deadline);
            let pending = self.undo_all(|effect| !effect.adopted);
            let fiber = self.clone();
            tasks::start(async move {
                let all_done = async {
                    for done in pending {
                        done.wait().await;
                    }
                };
                if tasks::before(deadline, all_done).await.is_none() {
                    fiber
                        .owner
                        .report("unloading", "a disposer did not finish in time; its effects are removed anyway");
                }
                fiber.undo_all(|_| true);
                fiber.closed.set(());
            });
        }
        self.closed.clone()
    }

    fn undo_all(&self, chosen: impl Fn(&Effect) -> bool) -> Vec<Latch> {
        let ids: Vec<_> =
            self.effects.borrow().iter().rev().filter(|(_, effect)| chosen(effect)).map(|(id, _)| *id).collect();
        engine::in_one_turn(|| ids.into_iter().filter_map(|id| self.dispose(id)).collect())
    }
}
