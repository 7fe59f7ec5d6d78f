//! JSON into the current realm.

use std::{borrow::Cow, cell::RefCell, iter};

use rquickjs_sys as q;
use smallvec::SmallVec;

use super::{Charge, Realm, Value, atom::Atom, lazy::Source};
use crate::json::{self, Cursor, Json, Kind, Raw};

/// An array or object of this many bytes is built only if a script reads it.
const LAZY_BYTES: usize = 512;

/// Laziness goes this deep: a checkpoint's `request`, and that request's `messages` and `tools`.
const LAZY_LEVELS: usize = 2;

/// The items of a list repeat their keys, so this many are remembered.
const KNOWN_KEYS: usize = 16;

impl Value {
    /// Builds `raw`, leaving its large members as text until they are read.
    pub fn from_raw(raw: &Raw) -> Self {
        lazily(raw, LAZY_LEVELS)
    }

    /// Builds all of a JSON text that the host has validated or written, deeply frozen if asked.
    pub fn from_text(text: &str, frozen: bool) -> Self {
        let mut builder = Builder::new(text, frozen);
        let value = builder.value();
        if builder.was_refused && frozen {
            Self::from_text(text, false).deeply_frozen().unwrap_or_default()
        } else {
            value
        }
    }

    pub fn from_serde(value: &impl serde::Serialize) -> Self {
        Self::from_text(json::to_raw(value).get(), false)
    }

    pub fn frozen_from(value: &impl serde::Serialize) -> Self {
        Self::from_text(json::to_raw(value).get(), true)
    }
}

impl From<&Json> for Value {
    fn from(value: &Json) -> Self {
        Self::from_serde(value)
    }
}

fn lazily(raw: &Raw, levels: usize) -> Value {
    let is_worth_it = levels > 0 && raw.kind() == Kind::Object && raw.text().len() >= LAZY_BYTES;
    match is_worth_it.then(|| Realm::charge(raw.text().len())) {
        Some(Ok(charge)) => {
            Value::object_from(&[], Members { raw: raw.clone(), levels, singles: RefCell::default(), _charge: charge })
        }
        _ => Value::from_text(raw.text(), false),
    }
}

/// Those of a large object.
struct Members {
    raw: Raw,
    levels: usize,
    /// The names of those that have been built one by one, and the lengths of their texts.
    singles: RefCell<Vec<(String, usize)>>,
    /// A realm that keeps the object keeps the text, and pays for it.
    _charge: Charge,
}

impl Source for Members {
    fn fill(&self, plain: &Value, _: &[Value]) {
        // They are taken out, so that each comes back in its own place.
        let take_out = |(key, _): &(String, usize)| {
            let built = plain.own_value(&Atom::new(key)).ok()??;
            plain.delete(key);
            Some((key.clone(), built))
        };
        let singles = Vec::from_iter(self.singles.borrow().iter().filter_map(take_out));
        for (key, member) in self.raw.members() {
            let known = singles.iter().find(|(name, _)| *name == key).map(|(_, built)| built.clone());
            plain.define(&key, known.unwrap_or_else(|| built_or_later(member, self.levels - 1)));
        }
    }

    /// Once most of it has been built, the realm is not to pay for the text as well.
    fn has_singles(&self) -> bool {
        self.singles.borrow().iter().map(|(_, bytes)| bytes).sum::<usize>() < self.raw.text().len() / 2
    }

    fn single(&self, name: &str) -> Option<Value> {
        let member = self.raw.get(name)?;
        self.singles.borrow_mut().push((name.into(), member.text().len()));
        Some(lazily(&member, self.levels - 1))
    }
}

fn built_or_later(member: Raw, levels: usize) -> Value {
    let is_worth_it = member.kind() != Kind::String && member.text().len() >= LAZY_BYTES;
    match is_worth_it.then(|| Realm::charge(member.text().len())) {
        Some(Ok(charge)) => Value::later(move || {
            let _ = &charge;
            Ok(lazily(&member, levels))
        }),
        _ => Value::from_text(member.text(), false),
    }
}

struct Builder<'a> {
    cursor: Cursor<'a>,
    buffer: String,
    units: Vec<u16>,
    keys: SmallVec<[(Cow<'a, str>, Atom); KNOWN_KEYS]>,
    frozen: bool,
    /// A frozen object's members are fixed as they come, which is far quicker, but then a repeated key is refused.
    was_refused: bool,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str, frozen: bool) -> Self {
        let cursor = Cursor::new(text, 0);
        Self { cursor, buffer: String::new(), units: Vec::new(), keys: SmallVec::new(), frozen, was_refused: false }
    }

    fn value(&mut self) -> Value {
        match self.cursor.kind() {
            Kind::String => match self.cursor.ascii_string_in(&mut self.buffer) {
                Some(text) => text.into(),
                // The engine's own decoder makes two slow passes over anything but ASCII.
                None => Value::from_utf16(self.cursor.utf16_string_in(&mut self.units)),
            },
            Kind::Number => self.cursor.number().into(),
            Kind::Bool(value) => {
                self.cursor.skip();
                value.into()
            }
            Kind::Null => {
                self.cursor.skip();
                Value::NULL
            }
            Kind::Array => {
                self.cursor.enter();
                let array = Value::array(iter::from_fn(|| self.cursor.next_entry().then(|| self.value())));
                if self.frozen { array.frozen() } else { array }
            }
            Kind::Object => {
                self.cursor.enter();
                let object = Value::object();
                while self.cursor.next_entry() {
                    self.add_member(&object);
                }
                if self.frozen {
                    _ = object.prevent_extensions();
                }
                object
            }
        }
    }

    fn add_member(&mut self, object: &Value) {
        let key = self.cursor.key();
        let value = self.value();
        let flags = if self.frozen { q::JS_PROP_ENUMERABLE } else { q::JS_PROP_C_W_E };
        if let Some((_, atom)) = self.keys.iter().find(|(known, _)| *known == key) {
            self.was_refused |= !object.define_fresh(atom, value, flags);
            return;
        }
        let atom = Atom::new(&key);
        self.was_refused |= !object.define_fresh(&atom, value, flags);
        if self.keys.len() < KNOWN_KEYS {
            self.keys.push((key, atom));
        }
    }
}
