//! Parts of the language that a realm gets only when something first asks for them. Together they would be a fifth of
//! its start. No syntax leads to their classes, only a global or the host.

use std::{
    cell::{Cell, RefCell},
    ffi::c_int,
};

use rquickjs_sys as q;

use super::{JsResult, Realm, Value, object::status, runtime, stand_in};

struct Part {
    /// Without it the globals are made at the start, and only their methods wait.
    add: Option<unsafe extern "C" fn(*mut q::JSContext) -> c_int>,
    globals: &'static [&'static str],
}

/// The globals that come with the typed arrays.
#[rustfmt::skip]
const BINARY: [&str; 16] = [
    "ArrayBuffer", "SharedArrayBuffer", "DataView", "Atomics", "Int8Array", "Uint8Array", "Uint8ClampedArray",
    "Int16Array", "Uint16Array", "Int32Array", "Uint32Array", "BigInt64Array", "BigUint64Array", "Float16Array",
    "Float32Array", "Float64Array",
];

const PARTS: [Part; 5] = [
    Part { add: Some(q::JS_AddIntrinsicTypedArrays), globals: &BINARY },
    Part { add: Some(q::JS_AddIntrinsicDate), globals: &["Date"] },
    Part { add: Some(q::JS_AddIntrinsicMapSet), globals: &["Map", "Set", "WeakMap", "WeakSet"] },
    Part { add: Some(q::JS_AddIntrinsicWeakRef), globals: &["WeakRef", "FinalizationRegistry"] },
    Part { add: None, globals: &["Reflect"] },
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

pub(super) fn makes_its_globals(part: usize) -> bool {
    PARTS[part].add.is_some()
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

/// To be called in a new realm. `Date` and the weak collections get their globals from the modules that adapt them.
pub(super) fn add_globals() {
    let names = ["Map", "Set", "WeakRef", "Reflect"].into_iter().chain(BINARY);
    Realm::lazy_globals(names, |name| add_for(name).map(|()| Value::intrinsic(name)));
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
    let made = match PARTS[part].add {
        // SAFETY: the context is live, and no script has seen the classes that this makes.
        Some(add) => stand_in::collect_globals(|| status(runtime.run(|context| unsafe { add(context) })?).map(drop))?,
        None => Value::UNDEFINED,
    };
    runtime.intrinsics.save(Some(part), &made)?;
    runtime.late.is_added[part].set(true);
    let changes = Vec::from_iter(runtime.late.changes.borrow_mut().extract_if(.., |(of, _)| *of == part));
    changes.into_iter().try_for_each(|(_, change)| change())
}
