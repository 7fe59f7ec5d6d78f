//! A short cut past the library, which compiles a meta-schema before its first use. That is slow on the
//! phone, and most hosts would need it only to accept a few strings and numbers.
//!
//! It reads a value's text in one pass, and says `true` only when the library would. On `false` that has the last word,
//! and words the error.

use std::{
    collections::{BTreeMap, HashSet},
    ops::RangeInclusive,
};

use super::TYPES;
use crate::json::{self, Cursor, Json, Kind, MAX_SAFE_INTEGER};

/// A schema, as far as it keeps to everyday keywords and uses them rightly.
pub struct Everyday {
    /// If not, it accepts nothing.
    is_understood: bool,
    kind: Option<&'static str>,
    /// From `enum` and `const`. The value is in each of them.
    choices: Vec<HashSet<Json>>,
    range: RangeInclusive<f64>,
    characters: RangeInclusive<u64>,
    item_count: RangeInclusive<u64>,
    items: Option<Box<Self>>,
    properties: BTreeMap<String, Self>,
    /// Each name with a bit of its own.
    required: BTreeMap<String, u64>,
    is_closed: bool,
}

impl Everyday {
    pub fn of(schema: &Json) -> Self {
        let mut everyday = Self {
            is_understood: false,
            kind: None,
            choices: Vec::new(),
            range: f64::MIN..=f64::MAX,
            characters: 0..=u64::MAX,
            item_count: 0..=u64::MAX,
            items: None,
            properties: BTreeMap::new(),
            required: BTreeMap::new(),
            is_closed: false,
        };
        everyday.is_understood = schema
            .as_object()
            .is_some_and(|keywords| keywords.iter().all(|(keyword, rule)| everyday.learn(keyword, rule).is_some()));
        everyday
    }

    /// Whether all of the schema is understood, and so is valid.
    pub fn is_whole(&self) -> bool {
        self.is_understood && self.items.as_deref().into_iter().chain(self.properties.values()).all(Self::is_whole)
    }

    /// `text` is valid JSON.
    pub fn accepts(&self, text: &str) -> bool {
        self.accepts_next(&mut Cursor::new(text, 0))
    }

    fn learn(&mut self, keyword: &str, rule: &Json) -> Option<()> {
        match (keyword, rule) {
            ("title" | "description", Json::String(_)) | ("writeOnly", Json::Bool(_)) | ("default", _) => {}
            ("examples", Json::Array(_)) => {}
            ("type", Json::String(name)) => self.kind = Some(TYPES.into_iter().find(|known| known == name)?),
            ("const", _) => self.choices.push([rule.clone()].into()),
            ("enum", Json::Array(list)) if !list.is_empty() => self.choices.push(list.iter().cloned().collect()),
            ("minimum", _) => self.range = rule.as_f64()?..=*self.range.end(),
            ("maximum", _) => self.range = *self.range.start()..=rule.as_f64()?,
            ("minLength", _) => self.characters = rule.as_u64()?..=*self.characters.end(),
            ("maxLength", _) => self.characters = *self.characters.start()..=rule.as_u64()?,
            ("minItems", _) => self.item_count = rule.as_u64()?..=*self.item_count.end(),
            ("maxItems", _) => self.item_count = *self.item_count.start()..=rule.as_u64()?,
            ("items", _) => self.items = Some(Self::of(rule).into()),
            ("properties", Json::Object(schemas)) => {
                self.properties.extend(schemas.iter().map(|(name, schema)| (name.clone(), Self::of(schema))));
            }
            ("required", Json::Array(names)) if names.len() <= u64::BITS as usize => {
                for (place, name) in names.iter().enumerate() {
                    self.required.insert(name.as_str()?.into(), 1 << place).is_none().then_some(())?;
                }
            }
            ("additionalProperties", Json::Bool(is_open)) => self.is_closed = !is_open,
            _ => return None,
        }
        Some(())
    }

    /// If it accepts the value, the cursor has moved past it.
    fn accepts_next(&self, cursor: &mut Cursor) -> bool {
        let may_be = |name| self.kind.is_none_or(|kind| kind == name);
        let is_chosen = |value: &dyn Fn() -> Json| self.choices.iter().all(|choices| choices.contains(&value()));
        match cursor.kind() {
            _ if !self.is_understood => false,
            Kind::Null => {
                cursor.skip();
                may_be("null") && is_chosen(&|| Json::Null)
            }
            Kind::Bool(value) => {
                cursor.skip();
                may_be("boolean") && is_chosen(&|| value.into())
            }
            Kind::Number => {
                let number = cursor.number();
                number.abs() <= MAX_SAFE_INTEGER as f64
                    && (may_be("number") || (may_be("integer") && number.fract() == 0.0))
                    && self.range.contains(&number)
                    && is_chosen(&|| json::number(number))
            }
            Kind::String if self.choices.is_empty() && self.characters == (0..=u64::MAX) => {
                cursor.skip();
                may_be("string")
            }
            Kind::String => {
                let text = cursor.string();
                may_be("string")
                    && self.characters.contains(&(text.chars().count() as u64))
                    && is_chosen(&|| text.as_ref().into())
            }
            Kind::Array => may_be("array") && self.choices.is_empty() && self.accepts_items(cursor),
            Kind::Object => may_be("object") && self.choices.is_empty() && self.accepts_members(cursor),
        }
    }

    fn accepts_items(&self, cursor: &mut Cursor) -> bool {
        let mut count = 0;
        cursor.enter();
        while cursor.next_entry() {
            count += 1;
            match &self.items {
                Some(schema) if !schema.accepts_next(cursor) => return false,
                Some(_) => {}
                None => cursor.skip(),
            }
        }
        self.item_count.contains(&count)
    }

    fn accepts_members(&self, cursor: &mut Cursor) -> bool {
        let mut given = 0_u64;
        cursor.enter();
        while cursor.next_entry() {
            let key = cursor.key();
            given |= self.required.get(&*key).unwrap_or(&0);
            match self.properties.get(&*key) {
                Some(schema) if !schema.accepts_next(cursor) => return false,
                Some(_) => {}
                None if self.is_closed => return false,
                None => cursor.skip(),
            }
        }
        given.count_ones() as usize == self.required.len()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        collection::{btree_map, vec},
        prelude::*,
        sample::select,
    };
    use serde_json::json;

    use super::*;
    use crate::schema::library::Validator;

    /// Few and small, so that they often meet a schema's bounds and names.
    fn values() -> impl Strategy<Value = Json> + Clone {
        let leaves = select(vec![
            json!(null),
            json!(true),
            json!(0),
            json!(2),
            json!(1.5),
            json!(-1),
            json!(""),
            json!("a"),
            json!("é🙂"),
        ]);
        leaves.prop_recursive(2, 6, 3, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..3).prop_map(Json::from),
                btree_map("[ab]", inner, 0..3).prop_map(Json::from_iter)
            ]
        })
    }

    fn schemas() -> impl Strategy<Value = Json> {
        let keywords =
            "const enum required minimum maximum minLength maxLength minItems maxItems additionalProperties title";
        let rule = prop_oneof![
            (Just("type"), select(&TYPES[..]).prop_map(Json::from)),
            (select(Vec::from_iter(keywords.split(' '))), values()),
        ];
        vec(rule.clone(), 0..3).prop_map(Json::from_iter).prop_recursive(2, 6, 2, move |inner| {
            let properties = btree_map("[ab]", inner.clone(), 0..3).prop_map(Json::from_iter);
            let nested = prop_oneof![(Just("items"), inner), (Just("properties"), properties)];
            vec(prop_oneof![rule.clone(), nested], 1..3).prop_map(Json::from_iter)
        })
    }

    proptest! {
        #![proptest_config(crate::json::tests::seeded(2000))]

        #[test]
        fn it_never_says_yes_where_the_library_says_no(schema in schemas(), values in vec(values(), 12)) {
            let everyday = Everyday::of(&schema);
            if everyday.is_whole() {
                let library = Validator::new(&schema, "schema").unwrap();
                for value in values.iter().filter(|value| everyday.accepts(&value.to_string())) {
                    prop_assert_eq!(library.accepts(value, std::time::Duration::MAX), Ok(true));
                }
            }
        }
    }
}
