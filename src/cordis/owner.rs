//! Whose a realm is.

use std::rc::Rc;

pub use crate::engine::Owner;
use crate::engine::Realm;

pub trait Owned {
    fn owner(&self) -> Rc<Owner>;
}

impl Owned for Realm {
    fn owner(&self) -> Rc<Owner> {
        self.tenant().clone()
    }
}
