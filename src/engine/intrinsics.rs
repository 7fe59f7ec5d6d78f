//! The built-ins that the host needs, saved before any script of the realm can replace them.
//!
//! The host's JavaScript imports them from `host:intrinsics`. Saving a method makes the engine build it, which costs
//! every realm some memory, so the list has only what is used.

use std::{cell::RefCell, sync::LazyLock};

use rustc_hash::FxHashMap;

use super::{JsResult, Realm, Value, runtime};

/// Each holder by its path from the global object, which comes earlier in the list, and the members that are saved.
const SAVED: &[(&str, &str)] = &[
    (
        "",
        "globalThis eval Object Function Array Boolean Number String Symbol BigInt Date RegExp Map Set WeakMap WeakSet \
         Promise Proxy Reflect JSON Error EvalError RangeError ReferenceError SyntaxError TypeError URIError \
         AggregateError ArrayBuffer DataView Uint8Array FinalizationRegistry WeakRef queueMicrotask performance",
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
    ("Array.prototype", "shift sort splice"),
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

/// Every path, in the order of a realm's values.
static PATHS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let paths_of = |&(holder, members): &(&'static str, &'static str)| {
        members
            .split_whitespace()
            .map(move |member| if holder.is_empty() { member.into() } else { format!("{holder}.{member}") })
    };
    SAVED.iter().flat_map(paths_of).collect()
});

static INDICES: LazyLock<FxHashMap<&'static str, usize>> =
    LazyLock::new(|| PATHS.iter().enumerate().map(|(index, path)| (path.as_str(), index)).collect());

#[derive(Default)]
pub(super) struct Intrinsics {
    values: RefCell<Vec<Value>>,
    /// Behind [`Realm::cached`].
    cache: RefCell<Value>,
}

impl Intrinsics {
    /// To be called in the realm, while no script has touched it.
    pub fn save(&self) -> JsResult<()> {
        self.values.borrow_mut().reserve_exact(PATHS.len());
        for (holder, members) in SAVED {
            let holder = if holder.is_empty() { Realm::globals() } else { self.get(holder) };
            for member in members.split_whitespace() {
                let value = holder.get(member)?;
                self.values.borrow_mut().push(value);
            }
        }
        self.cache.replace(Value::inheriting(&Value::NULL));
        Ok(())
    }

    /// `undefined` in a realm that has no built-ins.
    pub fn get(&self, path: &str) -> Value {
        self.values.borrow().get(INDICES[path]).cloned().unwrap_or_default()
    }

    /// Those that are globals.
    pub fn globals(&self) -> Vec<Value> {
        self.values.borrow().iter().take(SAVED[0].1.split_whitespace().count()).cloned().collect()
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
    PATHS.iter().fold(Value::object(), |exports, path| exports.with(&name_of(path), Value::intrinsic(path)))
}

impl Value {
    /// The current realm's built-in at `path`, as it was at first.
    pub fn intrinsic(path: &str) -> Self {
        runtime::current().intrinsics.get(path)
    }

    pub(super) fn is_intrinsic(&self, path: &str) -> bool {
        self.identity() == Self::intrinsic(path).identity()
    }

    /// Calls the built-in method at `path` on this object. It is taken from the object's own realm, since only there
    /// can it see inside.
    pub fn call_intrinsic(&self, path: &str, args: &[Value]) -> JsResult<Value> {
        let original = self.original();
        let method = original.home().map_or_else(|| Self::intrinsic(path), |home| home.intrinsics.get(path));
        method.call(self, args)
    }
}
