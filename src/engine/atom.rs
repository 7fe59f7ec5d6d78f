//! An interned property key, which belongs to the runtime that was current when it was made.

use std::{rc::Rc, sync::OnceLock};

use rquickjs_sys as q;

use super::{
    JsResult, Throw, Value,
    runtime::{self, Runtime},
};

pub(super) struct Atom {
    raw: q::JSAtom,
    home: Rc<Runtime>,
}

impl Atom {
    pub fn new(key: &str) -> Self {
        // The engine's shortcut would read other UTF-8 as Latin-1.
        if !key.is_ascii() {
            return Self::of(&key.into()).unwrap_or_else(|_| Self::new(""));
        }
        // SAFETY: the engine copies the slice, and does not read an empty one.
        Self::make(|context| unsafe { q::JS_NewAtomLen(context, key.as_ptr().cast(), key.len() as _) })
    }

    pub fn length() -> Self {
        static NUMBER: OnceLock<q::JSAtom> = OnceLock::new();
        Self::predefined("length", &NUMBER)
    }

    pub fn then() -> Self {
        static NUMBER: OnceLock<q::JSAtom> = OnceLock::new();
        Self::predefined("then", &NUMBER)
    }

    /// One of the engine's own names, which is not counted and has the same number in every runtime.
    fn predefined(name: &str, number: &OnceLock<q::JSAtom>) -> Self {
        // SAFETY: the engine reads the slice, and finds the name without allocating.
        let find = |context| unsafe { q::JS_NewAtomLen(context, name.as_ptr().cast(), name.len() as _) };
        Self::make(|context| *number.get_or_init(|| find(context)))
    }

    pub fn index(index: u32) -> Self {
        // SAFETY: the context is live.
        Self::make(|context| unsafe { q::JS_NewAtomUInt32(context, index) })
    }

    pub fn of(key: &Value) -> JsResult<Self> {
        let key = key.local()?;
        let key = key.raw();
        let home = runtime::current();
        // SAFETY: the context and the value are live.
        match home.run(|context| unsafe { q::JS_ValueToAtom(context, key) })? {
            q::JS_ATOM_NULL => Err(Throw::pending()),
            raw => Ok(Self { raw, home }),
        }
    }

    /// A new reference to an atom that the current runtime lends.
    pub fn lent(raw: q::JSAtom) -> Self {
        // SAFETY: the context and the atom are live.
        Self::make(|context| unsafe { q::JS_DupAtom(context, raw) })
    }

    /// Takes over the atom that `call` gives.
    pub fn make(call: impl FnOnce(*mut q::JSContext) -> q::JSAtom) -> Self {
        let home = runtime::current();
        Self { raw: home.live_context().map_or(q::JS_ATOM_NULL, call), home }
    }

    pub fn raw(&self) -> q::JSAtom {
        assert!(runtime::is_current(&self.home), "a key was used in another realm");
        self.raw
    }

    pub fn to_value(&self) -> Value {
        let atom = self.raw();
        // SAFETY: the context and the atom are live.
        Value::make(|context| unsafe { q::JS_AtomToValue(context, atom) })
    }
}

impl Drop for Atom {
    fn drop(&mut self) {
        if !self.home.is_lost() {
            // SAFETY: the runtime is live, and this handle owns one count.
            unsafe { q::JS_FreeAtomRT(self.home.raw, self.raw) };
        }
    }
}
