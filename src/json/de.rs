//! Typed parameters straight from a [`Raw`]. Errors carry the field's path, and a field of type `Raw` stays text.

use std::{borrow::Cow, cell::Cell, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::{Json, Kind, Raw, number};

/// Serde can only pass its own data model to a visitor, so a `Raw` asks by this name and takes itself from `HANDOVER`.
const RAW_REQUEST: &str = "$cordis::Raw";

thread_local! {
    static HANDOVER: Cell<Option<Raw>> = const { Cell::new(None) };
}

impl Raw {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, ShapeError> {
        T::deserialize(self)
    }

    pub fn fields(&self) -> Fields<'_> {
        let mut members = Vec::with_capacity(8);
        members.extend(self.members());
        Fields(members)
    }
}

/// The members of an object, found once, for a reader that needs one of them to know the type of the whole.
pub struct Fields<'a>(Vec<(Cow<'a, str>, Raw)>);

impl Fields<'_> {
    /// One that is missing is read as `null`.
    pub fn parse_one<T: DeserializeOwned>(&self, name: &str) -> Result<T, ShapeError> {
        let found = self.0.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        found.unwrap_or_default().parse().map_err(|error| error.within(name))
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T, ShapeError> {
        T::deserialize(de::value::MapAccessDeserializer::new(Entries { members: self.0.into_iter(), current: None }))
    }
}

/// A value that does not fit its type.
#[derive(Debug, thiserror::Error)]
#[error("{}{}{problem}", path.trim_start_matches('.'), if path.is_empty() { "" } else { ": " })]
pub struct ShapeError {
    path: String,
    problem: String,
}

impl ShapeError {
    /// Puts a step such as `.name` or `[2]` before the path.
    pub fn within(mut self, step: impl fmt::Display) -> Self {
        self.path = format!("{step}{}", self.path);
        self
    }
}

impl de::Error for ShapeError {
    fn custom<T: fmt::Display>(problem: T) -> Self {
        Self { path: String::new(), problem: problem.to_string() }
    }

    fn invalid_type(found: de::Unexpected, expected: &dyn de::Expected) -> Self {
        let found = match found {
            de::Unexpected::Unit => "null",
            de::Unexpected::Str(_) => "a string",
            de::Unexpected::Seq => "an array",
            de::Unexpected::Map => "an object",
            other => &other.to_string(),
        };
        Self::custom(format_args!("expected {expected}, not {found}"))
    }
}

impl<'de> de::Deserializer<'de> for &Raw {
    type Error = ShapeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        match self.kind() {
            Kind::Null => visitor.visit_unit(),
            Kind::Bool(value) => visitor.visit_bool(value),
            Kind::String => visitor.visit_str(&self.cursor().string()),
            Kind::Number => {
                let value = self.cursor().number();
                match number(value).as_i64() {
                    Some(whole) => visitor.visit_i64(whole),
                    None => visitor.visit_f64(value),
                }
            }
            Kind::Array => visitor.visit_seq(Items(self.items().enumerate())),
            Kind::Object => visitor.visit_map(Entries { members: self.members(), current: None }),
        }
    }

    /// An optional field may be left out, but is never `null`.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, ShapeError> {
        if name != RAW_REQUEST {
            return visitor.visit_newtype_struct(self);
        }
        HANDOVER.set(Some(self.clone()));
        visitor.visit_unit()
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, ShapeError> {
        if self.kind() != Kind::Object {
            return Err(de::Error::custom("expected an object"));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: &[&str], visitor: V) -> Result<V::Value, ShapeError> {
        match self.as_str() {
            Some(name) => visitor.visit_enum(name.into_deserializer()),
            None => Err(de::Error::custom(format_args!("expected one of {}", names.join(", ")))),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map identifier
    }
}

struct Items<I>(I);

impl<'de, I: Iterator<Item = (usize, Raw)>> de::SeqAccess<'de> for Items<I> {
    type Error = ShapeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, ShapeError> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        seed.deserialize(&item).map(Some).map_err(|error| error.within(format_args!("[{index}]")))
    }
}

struct Entries<'a, I> {
    members: I,
    current: Option<(Cow<'a, str>, Raw)>,
}

impl<'de, 'a, I: Iterator<Item = (Cow<'a, str>, Raw)>> de::MapAccess<'de> for Entries<'a, I> {
    type Error = ShapeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, ShapeError> {
        self.current = self.members.next();
        self.current.as_ref().map(|(key, _)| seed.deserialize(key.as_ref().into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, ShapeError> {
        let (key, value) = self.current.take().expect("serde reads a key before its value");
        seed.deserialize(&value).map_err(|error| error.within(format_args!(".{key}")))
    }
}

impl<'de> de::Deserialize<'de> for Raw {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(RAW_REQUEST, de::IgnoredAny)?;
        HANDOVER.take().ok_or_else(|| de::Error::custom("a raw value can only be read from a raw value"))
    }
}

impl JsonSchema for Raw {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        Json::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Json::json_schema(generator)
    }
}
