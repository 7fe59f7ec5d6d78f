//! JavaScript values out as JSON, refusing whatever would not come back the same.

use std::io::Write;

use rquickjs_sys as q;
use serde_json::value::RawValue;

use super::{Cause, HostError, JsResult, Realm, Throw, Value, atom::Atom};
use crate::json::{self, Json, MAX_DEPTH};

/// Nothing longer fits in a reply.
const MAX_BYTES: usize = 4 << 20;

/// The envelope and the result take two levels.
const MAX_NESTING: usize = MAX_DEPTH - 2;

/// The protocol has two readings of "plain", which differ in properties that are not ordinary data.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// Getters are read; properties that are not enumerable, or are named on an array, are refused.
    Handler,
    /// Getters are refused; those other properties are left out.
    Service,
}

impl Value {
    /// The value as JSON text. An error names the faulty part by its path from `name`.
    pub fn to_json_text(&self, name: &str, strictness: Strictness) -> JsResult<String> {
        let mut writer = Writer { bytes: Vec::with_capacity(128), parents: Vec::with_capacity(8), strictness };
        let (cause, message) = match writer.value(&self.clone().into_local()?) {
            // SAFETY: only ASCII and whole strings have been written.
            Ok(()) => return Ok(unsafe { String::from_utf8_unchecked(writer.bytes) }),
            Err(Problem::Thrown(throw)) => return Err(throw),
            Err(Problem::TooLarge) => (Cause::TooLarge, format!("{name} is larger than 4 MiB")),
            Err(Problem::TooDeep) => (Cause::NotJson, format!("{name} nests more than {MAX_NESTING} deep")),
            Err(Problem::NotPlain { path, what }) => {
                (Cause::NotJson, format!("{name}{path} is {what}, which is not plain JSON"))
            }
        };
        Err(HostError::new("TypeError", message).because(cause).into())
    }

    /// The same text, to be a part of a reply.
    pub fn to_raw_json(&self, name: &str, strictness: Strictness) -> JsResult<Box<RawValue>> {
        let text = self.to_json_text(name, strictness)?;
        // SAFETY: the writer gives exactly one JSON value, with no white space around it.
        Ok(unsafe { RawValue::from_string_unchecked(text) })
    }

    pub fn to_json(&self, name: &str) -> JsResult<Json> {
        Ok(json::tree(&self.to_json_text(name, Strictness::Handler)?))
    }
}

enum Problem {
    Thrown(Throw),
    TooLarge,
    TooDeep,
    NotPlain { path: String, what: String },
}

impl From<Throw> for Problem {
    fn from(throw: Throw) -> Self {
        Self::Thrown(throw)
    }
}

impl Problem {
    fn within(self, step: impl FnOnce() -> String) -> Self {
        match self {
            Self::NotPlain { path, what } => Self::NotPlain { path: step() + &path, what },
            other => other,
        }
    }
}

fn refuse<T>(what: impl Into<String>) -> Result<T, Problem> {
    Err(Problem::NotPlain { path: String::new(), what: what.into() })
}

struct Writer {
    bytes: Vec<u8>,
    parents: Vec<Option<usize>>,
    strictness: Strictness,
}

impl Writer {
    fn value(&mut self, value: &Value) -> Result<(), Problem> {
        match value.tag() {
            q::JS_TAG_UNDEFINED | q::JS_TAG_NULL => self.bytes.extend(b"null"),
            q::JS_TAG_BOOL => _ = write!(self.bytes, "{}", value.is_truthy()),
            q::JS_TAG_STRING | q::JS_TAG_STRING_ROPE => self.string(value)?,
            q::JS_TAG_INT => _ = serde_json::to_writer(&mut self.bytes, &(value.as_f64().unwrap_or(0.0) as i64)),
            q::JS_TAG_FLOAT64 if value.as_f64().is_some_and(f64::is_finite) => {
                value.with_str(|digits| self.bytes.extend(digits.as_bytes()))?;
            }
            q::JS_TAG_FLOAT64 => return refuse(value.coerce_string()?),
            q::JS_TAG_SYMBOL => return refuse("a symbol"),
            q::JS_TAG_OBJECT => self.container(value)?,
            _ => return refuse("a BigInt"),
        }
        if self.bytes.len() > MAX_BYTES { Err(Problem::TooLarge) } else { Ok(()) }
    }

    fn string(&mut self, value: &Value) -> Result<(), Problem> {
        let fits =
            value.with_str(|text| text.len() <= MAX_BYTES && serde_json::to_writer(&mut self.bytes, text).is_ok())?;
        if fits { Ok(()) } else { Err(Problem::TooLarge) }
    }

    fn container(&mut self, value: &Value) -> Result<(), Problem> {
        if self.parents.contains(&value.identity()) {
            return refuse("a cycle");
        }
        if self.parents.len() == MAX_NESTING {
            return Err(Problem::TooDeep);
        }
        self.parents.push(value.identity());
        if value.is_function() {
            return refuse("a function");
        } else if value.is_array() && value.prototype()?.is_array() {
            self.array(value)?;
        } else if value.is_plain_object()? {
            self.object(value)?;
        } else {
            return refuse(format!("an instance of {}", value.class_name()));
        }
        self.parents.pop();
        Ok(())
    }

    fn array(&mut self, array: &Value) -> Result<(), Problem> {
        // Clamped by hand: iSH wraps a conversion to 32 bits where Rust expects it to saturate.
        let length = array.get_atom(&Atom::length())?.as_f64().unwrap_or(0.0).clamp(0.0, u32::MAX.into()) as u32;
        self.bytes.push(b'[');
        for index in 0..length {
            self.separate(b'[');
            let item = self.read(array, &Atom::index(index));
            let written = item.and_then(|item| self.value(&item.map_or_else(|| refuse("a hole"), Ok)?));
            written.map_err(|problem| problem.within(|| format!("[{index}]")))?;
        }
        self.bytes.push(b']');
        // Own keys are the indices, `length`, and then any others.
        let last = array.own_keys(q::JS_GPN_STRING_MASK | q::JS_GPN_SYMBOL_MASK)?.pop();
        match last.filter(|last| last.raw() != Atom::length().raw()).map(|last| last.to_value()) {
            Some(last) if !last.is_string() => refuse("an array with a symbol key"),
            Some(last) if self.strictness == Strictness::Handler => {
                refuse(format!("an array with the named property {:?}", last.coerce_string()?))
            }
            _ => Ok(()),
        }
    }

    fn object(&mut self, object: &Value) -> Result<(), Problem> {
        self.bytes.push(b'{');
        for key in object.own_keys(q::JS_GPN_STRING_MASK | q::JS_GPN_SYMBOL_MASK)? {
            let name = key.to_value();
            if name.tag() == q::JS_TAG_SYMBOL {
                return refuse("an object with a symbol key");
            }
            let written = self.read(object, &key).and_then(|member| {
                let Some(member) = member.and_then(Value::defined) else { return Ok(()) };
                self.separate(b'{');
                self.string(&name)?;
                self.bytes.push(b':');
                self.value(&member)
            });
            written.map_err(|problem| problem.within(|| format!(".{}", name.coerce_string().unwrap_or_default())))?;
        }
        self.bytes.push(b'}');
        Ok(())
    }

    fn read(&self, holder: &Value, key: &Atom) -> Result<Option<Value>, Problem> {
        // One object may appear many times, so a small value can take long.
        Realm::check_running()?;
        let Some(property) = holder.own_property(key)? else { return Ok(None) };
        match (property.is_enumerable(), property.into_value(), self.strictness) {
            (true, Some(value), _) => Ok(Some(value)),
            (true, None, Strictness::Handler) => Ok(Some(holder.get_atom(key)?)),
            (true, None, Strictness::Service) => refuse("a getter"),
            (false, _, Strictness::Handler) => refuse("a property that is not enumerable"),
            (false, _, Strictness::Service) => Ok(None),
        }
    }

    fn separate(&mut self, opener: u8) {
        if self.bytes.last() != Some(&opener) {
            self.bytes.push(b',');
        }
    }
}
