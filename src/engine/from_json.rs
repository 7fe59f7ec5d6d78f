//! JSON into the current realm.

use std::{borrow::Cow, iter};

use smallvec::SmallVec;

use super::{Realm, Value, atom::Atom};
use crate::json::{Cursor, Json, Kind, Raw};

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
        let cursor = Cursor::new(text, 0);
        Builder { cursor, buffer: String::new(), units: Vec::new(), keys: SmallVec::new(), frozen }.value()
    }

    pub fn from_serde(value: &impl serde::Serialize) -> Self {
        Self::from_text(&serde_json::to_string(value).expect("the host's types have string keys"), false)
    }

    pub fn frozen_from(value: &Json) -> Self {
        Self::from_text(&serde_json::to_string(value).expect("JSON can be written"), true)
    }
}

impl From<&Json> for Value {
    fn from(value: &Json) -> Self {
        Self::from_serde(value)
    }
}

fn lazily(raw: &Raw, levels: usize) -> Value {
    if levels == 0 || raw.kind() != Kind::Object || raw.text().len() < LAZY_BYTES {
        return Value::from_text(raw.text(), false);
    }
    let object = Value::object();
    let mut any_lazy = false;
    for (key, member) in raw.members() {
        if member.text().len() >= LAZY_BYTES && member.kind() != Kind::String {
            any_lazy = true;
            // A realm that keeps the object keeps the text, and pays for it.
            let charge = Realm::charge(member.text().len());
            let value = match charge {
                Ok(charge) => Value::later(move || {
                    let _ = &charge;
                    Ok(lazily(&member, levels - 1))
                }),
                Err(_) => Value::from_text(member.text(), false),
            };
            object.define(&key, value);
        } else {
            object.define(&key, Value::from_text(member.text(), false));
        }
    }
    if any_lazy { object.into_lazy() } else { object }
}

struct Builder<'a> {
    cursor: Cursor<'a>,
    buffer: String,
    units: Vec<u16>,
    keys: SmallVec<[(Cow<'a, str>, Atom); KNOWN_KEYS]>,
    frozen: bool,
}

impl Builder<'_> {
    fn value(&mut self) -> Value {
        let container = match self.cursor.kind() {
            Kind::String if self.cursor.is_ascii_string() => return self.cursor.string_in(&mut self.buffer).into(),
            // The engine's own decoder makes two slow passes over anything but ASCII.
            Kind::String => return Value::from_utf16(self.cursor.utf16_string_in(&mut self.units)),
            Kind::Number => return self.cursor.number().into(),
            Kind::Bool(value) => {
                self.cursor.skip();
                return value.into();
            }
            Kind::Null => {
                self.cursor.skip();
                return Value::NULL;
            }
            Kind::Array => {
                self.cursor.enter();
                Value::array(iter::from_fn(|| self.cursor.next_entry().then(|| self.value())))
            }
            Kind::Object => {
                self.cursor.enter();
                let object = Value::object();
                while self.cursor.next_entry() {
                    self.add_member(&object);
                }
                object
            }
        };
        if self.frozen { container.frozen() } else { container }
    }

    fn add_member(&mut self, object: &Value) {
        let key = self.cursor.key();
        let value = self.value();
        if let Some((_, atom)) = self.keys.iter().find(|(known, _)| *known == key) {
            return object.define_fresh(atom, value);
        }
        let atom = Atom::new(&key);
        object.define_fresh(&atom, value);
        if self.keys.len() < KNOWN_KEYS {
            self.keys.push((key, atom));
        }
    }
}
