//! `ctx.tools.guard`: checks that can deny a call, and that no listener can overrule.

use std::{cell::RefCell, rc::Rc};

use super::call::Execution;
use crate::{
    cordis::{Fiber, Owned},
    engine::{Fault, JsResult, Realm, Value},
};

#[derive(Default)]
pub(super) struct Guards(RefCell<Vec<Rc<Guard>>>);

struct Guard {
    realm: Realm,
    check: Value,
}

impl Guards {
    pub fn add(&'static self, fiber: &Rc<Fiber>, check: Value) -> JsResult<Value> {
        fiber.check_open()?;
        let guard = Rc::new(Guard { realm: Realm::current(), check });
        self.0.borrow_mut().push(guard.clone());
        Ok(fiber.own(move || self.0.borrow_mut().retain(|other| !Rc::ptr_eq(other, &guard))))
    }

    pub fn has_one_in(&self, realm: &Realm) -> bool {
        self.0.borrow().iter().any(|guard| guard.realm.is(realm))
    }

    /// The first reason that a guard gives. One that fails denies too, except for the host's own tools, with which
    /// the agent must be able to mend it.
    pub async fn denial(&self, execution: &Execution) -> Result<Option<String>, Fault> {
        let guards = self.0.borrow().clone();
        for guard in guards {
            let check = || guard.check.apply(&[execution.view()]);
            match guard.realm.settle(&execution.guard_options(), check, |reason| Ok(reason.as_string())).await {
                Ok(None) => {}
                Ok(reason) => return Ok(reason),
                Err(fault) => {
                    guard.realm.owner().report("a guard failed", &fault);
                    if !execution.is_builtin() {
                        return Err(fault);
                    }
                }
            }
        }
        Ok(None)
    }
}
