//! Parts of the language that a realm gets only when something first asks for them. Together they would be a tenth of
//! its start.
//!
//! No syntax leads to their classes, only a global or the host. The typed arrays cannot be among them: the engine ends
//! the process if it finds the name `Atomics` taken.

use std::{
    cell::{Cell, RefCell},
    ffi::c_int,
};

use rquickjs_sys as q;

use super::{JsResult, Realm, atom::Atom, object::status, runtime};

struct Part {
    add: unsafe extern "C" fn(*mut q::JSContext) -> c_int,
    classes: &'static [&'static str],
}

const PARTS: [Part; 3] = [
    Part { add: q::JS_AddIntrinsicDate, classes: &["Date"] },
    Part { add: q::JS_AddIntrinsicMapSet, classes: &["Map", "Set", "WeakMap", "WeakSet"] },
    Part { add: q::JS_AddIntrinsicWeakRef, classes: &["WeakRef", "FinalizationRegistry"] },
];

type Change = fn() -> JsResult<()>;

/// What one runtime has of them.
#[derive(Default)]
pub(super) struct Parts {
    is_added: [Cell<bool>; PARTS.len()],
    /// What is still to be done to each, by the part's number.
    changes: RefCell<Vec<(usize, Change)>>,
}

/// The number of the part that has this class, if it is a late one.
pub(super) fn part_of(class: &str) -> Option<usize> {
    PARTS.iter().position(|part| part.classes.contains(&class))
}

impl Realm {
    /// Has `change` run before any script of this new realm sees `class`.
    pub fn change_class(class: &str, change: Change) -> JsResult<()> {
        let late = &runtime::current().late;
        let Some(part) = part_of(class).filter(|&part| !late.is_added[part].get()) else { return change() };
        late.changes.borrow_mut().push((part, change));
        Ok(())
    }
}

pub(super) fn add_all() -> JsResult<()> {
    (0..PARTS.len()).try_for_each(add)
}

pub(super) fn add_for(class: &str) -> JsResult<()> {
    part_of(class).map_or(Ok(()), add)
}

/// Gives the current realm that part, unless it has it.
pub(super) fn add(part: usize) -> JsResult<()> {
    let runtime = runtime::current();
    if runtime.late.is_added[part].get() {
        return Ok(());
    }
    let Part { add, classes } = PARTS[part];
    // The engine sets the globals too, which a script may have replaced or deleted by now.
    let globals = Realm::globals();
    let before: Vec<_> = classes.iter().map(|name| globals.own_property(&Atom::new(name))).collect::<JsResult<_>>()?;
    // SAFETY: the context is live, and no script has seen the classes that this makes.
    let outcome = runtime.run(|context| unsafe { add(context) }).and_then(status);
    classes.iter().zip(before).for_each(|(name, property)| globals.restore(name, property));
    outcome?;
    runtime.intrinsics.save(Some(part))?;
    runtime.late.is_added[part].set(true);
    let changes = Vec::from_iter(runtime.late.changes.borrow_mut().extract_if(.., |(of, _)| *of == part));
    changes.into_iter().try_for_each(|(_, change)| change())
}
