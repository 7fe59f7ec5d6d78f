//! Events: who listens, and telling them.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use super::{EffectId, Fiber};
use crate::{
    cordis::Owner,
    engine::{self, Args, JsResult, Realm, Throw, Value},
};

const MAX_NAME_BYTES: usize = 256;

type Tap = Box<dyn Fn(&str)>;

#[derive(Default)]
pub struct Events {
    listeners: RefCell<HashMap<Rc<str>, Vec<Rc<Listener>>>>,
    /// The host's own listener for every event, for a front end that passes changes on.
    tap: RefCell<Option<Tap>>,
}

pub struct Listener {
    pub realm: Realm,
    callback: Value,
    fiber: Rc<Fiber>,
    /// `None` once the listener is removed.
    effect: Cell<Option<EffectId>>,
    once: bool,
}

impl Events {
    /// Tells each observer of `name`, with the arguments that `arguments` builds in its realm. No observer can disturb
    /// the caller or another observer.
    pub fn emit(&self, name: &str, arguments: impl Fn() -> JsResult<Vec<Value>>) {
        self.tap.borrow().iter().for_each(|tap| tap(name));
        let listeners = self.listeners(name);
        if listeners.is_empty() {
            return;
        }
        let what = format!("a listener of {name}");
        engine::in_one_turn(|| {
            for listener in listeners.iter().filter(|listener| listener.is_live()) {
                listener.realm.observe(&what, || listener.call(&arguments()?));
            }
        });
    }

    /// The present listeners, outermost first.
    pub fn listeners(&self, name: &str) -> Vec<Rc<Listener>> {
        self.listeners.borrow().get(name).cloned().unwrap_or_default()
    }

    /// The events that `owner` listens for, sorted.
    pub fn heard_by(&self, owner: &Rc<Owner>) -> Vec<Rc<str>> {
        let listeners = self.listeners.borrow();
        let heard = listeners.iter().filter(|(_, all)| all.iter().any(|one| Rc::ptr_eq(&one.fiber.owner, owner)));
        let mut names: Vec<_> = heard.map(|(name, _)| name.clone()).collect();
        names.sort();
        names
    }

    pub fn set_tap(&self, tap: impl Fn(&str) + 'static) {
        self.tap.replace(Some(Box::new(tap)));
    }

    /// `ctx.on` and `ctx.once`.
    pub(super) fn listen(&'static self, fiber: &Rc<Fiber>, args: &Args, once: bool) -> JsResult<Value> {
        let name: Rc<str> = args.string(0, "the event's name")?.into();
        let callback = args.function(1, "the listener")?;
        let prepend = args[2].as_bool().map_or_else(|| args[2].get("prepend").map(|flag| flag.is_truthy()), Ok)?;
        if name.len() > MAX_NAME_BYTES {
            return Err(Throw::range_error(format!("an event's name may have {MAX_NAME_BYTES} bytes")));
        }
        fiber.check_open()?;

        let listener =
            Rc::new(Listener { realm: Realm::current(), callback, fiber: fiber.clone(), effect: None.into(), once });
        let mut listeners = self.listeners.borrow_mut();
        let all = listeners.entry(name.clone()).or_default();
        all.insert(if prepend { 0 } else { all.len() }, listener.clone());
        drop(listeners);

        let added = listener.clone();
        let id = fiber.add(move || self.remove(&name, &added));
        listener.effect.set(Some(id));
        Ok(fiber.disposer(id))
    }

    fn remove(&self, name: &str, listener: &Rc<Listener>) {
        listener.effect.set(None);
        let mut listeners = self.listeners.borrow_mut();
        let Some(all) = listeners.get_mut(name) else { return };
        all.retain(|other| !Rc::ptr_eq(other, listener));
        if all.is_empty() {
            listeners.remove(name);
        }
    }
}

impl Listener {
    pub fn is_live(&self) -> bool {
        self.effect.get().is_some()
    }

    /// To be called inside the gate of [`Listener::realm`].
    pub fn call(&self, arguments: &[Value]) -> JsResult<Value> {
        if let Some(id) = self.effect.get().filter(|_| self.once) {
            self.fiber.dispose(id);
        }
        self.callback.apply(arguments)
    }
}
