//! The built-ins that the host needs, saved before any script of the realm can replace them.
//!
//! The host's JavaScript imports them from `host:intrinsics`. Saving a method makes the engine build it, which costs
//! every realm some memory, so the list has only what is used.

use std::{cell::RefCell, sync::LazyLock};

use rustc_hash::FxHashMap;

use super::{JsResult, Value, late, runtime};

/// Each holder by its path from the global object, which comes earlier in the list, and the members that are saved.
const SAVED: &[(&str, &str)] = &[
    (
        "",
        "globalThis eval Object Function Array Boolean Number String Symbol BigInt Date RegExp Map Set WeakMap WeakSet \
         Promise Proxy Reflect JSON Error EvalError RangeError ReferenceError SyntaxError TypeError URIError \
         AggregateError FinalizationRegistry WeakRef queueMicrotask performance ArrayBuffer SharedArrayBuffer DataView \
         Atomics Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array BigInt64Array \
         BigUint64Array Float16Array Float32Array Float64Array",
    ),
    ("Object", "prototype keys freeze"),
    ("Function", "prototype"),
    ("Array", "prototype isArray"),
    ("Symbol", "for keyFor iterator asyncIterator toStringTag replace species split"),
    (
        "Reflect",
        "apply construct defineProperty deleteProperty get getOwnPropertyDescriptor getPrototypeOf has \
      isExtensible ownKeys preventExtensions set setPrototypeOf",
    ),
    ("JSON", "parse stringify"),
    ("Array.prototype", "shift sort splice toString"),
    ("RegExp", "prototype"),
    ("RegExp.prototype", "exec"),
    ("Date", "prototype now"),
    ("Date.prototype", "getTime"),
    ("Map", "prototype"),
    ("Map.prototype", "delete forEach get has set"),
    ("Set", "prototype"),
    ("Set.prototype", "add forEach"),
    ("WeakMap", "prototype"),
    ("WeakMap.prototype", "get set"),
    ("Promise", "prototype"),
    ("Promise.prototype", "then"),
];

struct Entry {
    path: String,
    /// Its place among the entries; `None` for the global object.
    holder: Option<usize>,
    member: &'static str,
    /// The [`late`] part that it comes with.
    part: Option<usize>,
}

/// In the order of a realm's values.
static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::<Entry>::new();
    for &(holder_path, members) in SAVED {
        let holder = entries.iter().position(|entry| entry.path == holder_path);
        for member in members.split_whitespace() {
            let path = if holder.is_none() { member.into() } else { format!("{holder_path}.{member}") };
            let global = path.split('.').next().unwrap_or_default();
            let part = late::part_of(global).filter(|&part| holder.is_some() || late::makes_its_globals(part));
            entries.push(Entry { path, holder, member, part });
        }
    }
    entries
});

static INDICES: LazyLock<FxHashMap<&'static str, usize>> =
    LazyLock::new(|| ENTRIES.iter().enumerate().map(|(index, entry)| (entry.path.as_str(), index)).collect());

#[derive(Default)]
pub(super) struct Intrinsics {
    values: RefCell<Vec<Value>>,
    /// Behind [`Realm::cached`](super::Realm::cached).
    cache: RefCell<Value>,
}

impl Intrinsics {
    /// Saves those of one late part, or all the others. To be called in the realm, while no script has touched them.
    pub fn save(&self, part: Option<usize>, globals: &Value) -> JsResult<()> {
        if part.is_none() {
            self.values.replace(vec![Value::UNDEFINED; ENTRIES.len()]);
            self.cache.replace(Value::inheriting(&Value::NULL));
        }
        for (index, entry) in ENTRIES.iter().enumerate().filter(|(_, entry)| entry.part == part) {
            let value = match entry.holder {
                Some(holder) => self.at(holder).get(entry.member)?,
                None => globals.get(entry.member)?,
            };
            if let Some(slot) = self.values.borrow_mut().get_mut(index) {
                *slot = value;
            }
        }
        Ok(())
    }

    /// `undefined` in a realm that has no built-ins, or not yet the late part with this one.
    fn at(&self, index: usize) -> Value {
        self.values.borrow().get(index).cloned().unwrap_or_default()
    }

    /// Those that are globals.
    pub fn globals(&self) -> Vec<Value> {
        (0..ENTRIES.len()).take_while(|&index| ENTRIES[index].holder.is_none()).map(|index| self.at(index)).collect()
    }

    pub fn cache(&self) -> Value {
        self.cache.borrow().clone()
    }

    pub fn clear(&self) {
        self.values.take();
        self.cache.take();
    }
}

/// The exports of `host:intrinsics`, where `Map.prototype.get` is called `MapPrototypeGet`.
pub(super) fn exports() -> Value {
    let name_of = |path: &str| {
        let mut words = path.split('.');
        let first = words.next().unwrap_or_default().to_owned();
        words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
    };
    let paths = ENTRIES.iter().map(|entry| &entry.path);
    paths.fold(Value::object(), |exports, path| exports.with(&name_of(path), Value::intrinsic(path)))
}

impl Value {
    /// The current realm's built-in at `path`, as it was at first.
    pub fn intrinsic(path: &str) -> Self {
        let index = INDICES[path];
        // Only a realm that has been halted fails to get a part.
        _ = ENTRIES[index].part.map(late::add);
        runtime::current().intrinsics.at(index)
    }

    pub(super) fn is_intrinsic(&self, path: &str) -> bool {
        self.identity() == Self::intrinsic(path).identity()
    }

    /// Calls the built-in method at `path` on this object. It is taken from the object's own realm, since only there
    /// can it see inside.
    pub fn call_intrinsic(&self, path: &str, args: &[Value]) -> JsResult<Value> {
        let original = self.original();
        let method = original.home().and_then(|home| home.intrinsics.at(INDICES[path]).defined());
        method.unwrap_or_else(|| Self::intrinsic(path)).call(self, args)
    }
}
