//! A fixed amount of room, handed out in shares that return by themselves.

use std::{cell::Cell, rc::Rc};

/// Its clones draw on the same room.
#[derive(Clone)]
pub struct Quota(Rc<Cell<usize>>);

/// Gives its room back when dropped.
pub struct Share {
    quota: Quota,
    amount: usize,
}

impl Quota {
    pub fn new(room: usize) -> Self {
        Self(Rc::new(room.into()))
    }

    pub fn take(&self, amount: usize) -> Option<Share> {
        self.0.set(self.0.get().checked_sub(amount)?);
        Some(Share { quota: self.clone(), amount })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.quota.0.update(|room| room + self.amount);
    }
}
