//! `harness.handle`. Handlers belong to the run and not to its fiber, so they answer while it waits or is unloaded.

use std::{cell::Cell, rc::Rc};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Fiber, Listing};
use crate::{
    base::{text, watched::Watched},
    engine::{Args, JsResult, Throw, Value},
};

#[derive(Default)]
pub struct Handlers {
    by_name: Watched<IndexMap<Rc<str>, Handler, FxBuildHasher>>,
    registered: Cell<u64>,
}

struct Handler {
    function: Value,
    /// Tells it from a later handler of the same name.
    number: u64,
    _listing: Listing,
}

impl Handlers {
    pub fn get(&self, name: &str) -> Option<Value> {
        self.by_name.borrow().get(name).map(|handler| handler.function.clone())
    }

    /// In order of registration.
    pub fn names(&self) -> Vec<Rc<str>> {
        self.by_name.borrow().keys().cloned().collect()
    }

    pub(super) fn add(self: &Rc<Self>, lifetime: &Fiber, args: &Args) -> JsResult<Value> {
        let name: Rc<str> = args.string(0, "the handler's name")?.into();
        let function = args.function(1, "the handler")?;
        if !(1..=128).contains(&text::utf16_len(&name)) {
            return Err(Throw::type_error("the handler's name must have 1 to 128 characters"));
        }
        let what = format!("the handler {name:?}");
        lifetime
            .cordis
            .config
            .rules()
            .check_text(&name)
            .map_err(|why| Throw::error(format!("{what} is refused: {why}")))?;
        lifetime.check_open()?;

        let number = self.registered.replace(self.registered.get() + 1);
        let handler = Handler { function, number, _listing: lifetime.list(&what, &name)? };
        self.by_name.borrow_mut().insert(name.clone(), handler);
        let handlers = self.clone();
        Ok(Value::function("dispose", move |_| {
            let mut by_name = handlers.by_name.borrow_mut();
            if by_name.get(&name).is_some_and(|handler| handler.number == number) {
                by_name.shift_remove(&name);
            }
            Ok(())
        }))
    }

    pub(super) fn clear(&self) {
        std::mem::take(&mut *self.by_name.borrow_mut());
    }
}
