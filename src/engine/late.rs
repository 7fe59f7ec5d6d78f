//! Parts of the language that a realm gets only when something first asks for them. Together they would be a fifth of
//! its start. No syntax leads to their classes, only a global or the host.

use std::{
    cell::{Cell, RefCell},
    ffi::c_int,
};

use rquickjs_sys as q;

use super::{JsResult, Realm, object::status, runtime, stand_in};

struct Part {
    add: unsafe extern "C" fn(*mut q::JSContext) -> c_int,
    globals: &'static [&'static str],
}

/// The globals that come with the typed arrays.
#[rustfmt::skip]
pub(super) const BINARY: [&str; 16] = [
    "ArrayBuffer", "SharedArrayBuffer", "DataView", "Atomics", "Int8Array", "Uint8Array", "Uint8ClampedArray",
    "Int16Array", "Uint16Array", "Int32Array", "Uint32Array", "BigInt64Array", "BigUint64Array", "Float16Array",
    "Float32Array", "Float64Array",
];

const PARTS: [Part; 4] = [
    Part { add: q::JS_AddIntrinsicTypedArrays, globals: &BINARY },
    Part { add: q::JS_AddIntrinsicDate, globals: &["Date"] },
    Part { add: q::JS_AddIntrinsicMapSet, globals: &["Map", "Set", "WeakMap", "WeakSet"] },
    Part { add: q::JS_AddIntrinsicWeakRef, globals: &["WeakRef", "FinalizationRegistry"] },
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
    PARTS.iter().position(|part| part.globals.contains(&class))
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
    let add = PARTS[part].add;
    // SAFETY: the context is live, and no script has seen the classes that this makes.
    let made = stand_in::collect_globals(|| status(runtime.run(|context| unsafe { add(context) })?).map(drop))?;
    runtime.intrinsics.save(Some(part), &made)?;
    runtime.late.is_added[part].set(true);
    let changes = Vec::from_iter(runtime.late.changes.borrow_mut().extract_if(.., |(of, _)| *of == part));
    changes.into_iter().try_for_each(|(_, change)| change())
}
