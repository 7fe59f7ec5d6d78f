//! State that replies are made from, and replies that last until any of it changes.
//!
//! One count of changes serves for all. It is coarse, but plugins change seldom, and a client asks all the time.

use std::{
    cell::{Cell, Ref, RefCell, RefMut},
    rc::Rc,
};

thread_local! {
    static CHANGES: Cell<u64> = const { Cell::new(0) };
}

/// A `RefCell` that takes every mutable borrow for a change.
#[derive(Default)]
pub struct Watched<T>(RefCell<T>);

impl<T> Watched<T> {
    pub fn borrow(&self) -> Ref<'_, T> {
        self.0.borrow()
    }

    pub fn borrow_mut(&self) -> RefMut<'_, T> {
        CHANGES.set(CHANGES.get() + 1);
        self.0.borrow_mut()
    }
}

/// Keeps the last thing that was made. If that is `Eq`, its `Rc` equals itself without a look inside, which is what makes
/// it cheap to see that a reply has not changed.
pub struct Memo<T>(RefCell<Option<Made<T>>>);

struct Made<T> {
    changes: u64,
    session: Option<String>,
    value: Rc<T>,
}

impl<T: PartialEq> Memo<T> {
    /// `make` may read nothing that changes and is not [`Watched`]. A build with assertions checks that each time.
    pub fn get(&self, session: Option<&str>, make: impl FnOnce() -> T) -> Rc<T> {
        let changes = CHANGES.get();
        if let Some(made) = &*self.0.borrow()
            && (made.changes, made.session.as_deref()) == (changes, session)
        {
            debug_assert!(*made.value == make(), "something has changed that is not watched");
            return made.value.clone();
        }
        let value = Rc::new(make());
        self.0.replace(Some(Made { changes, session: session.map(String::from), value: value.clone() }));
        value
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(None.into())
    }
}
