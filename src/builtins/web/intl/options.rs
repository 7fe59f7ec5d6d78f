//! An object of options. One that is not supported throws, since ignoring it would give a wrong text.

use crate::{
    base::text,
    engine::{JsResult, Throw, Value},
};

pub struct Options<'a>(&'a Value);

impl<'a> Options<'a> {
    /// `known` has the names with spaces between them.
    pub fn new(given: &'a Value, known: &str) -> JsResult<Self> {
        for name in given.keys()? {
            let is_known = name == "localeMatcher" || known.split_whitespace().any(|known| known == name);
            if !is_known && let Some(value) = given.get(&name)?.defined() {
                return Err(unsupported(&name, &value));
            }
        }
        Ok(Self(given))
    }

    pub fn get(&self, name: &str) -> JsResult<Option<Value>> {
        Ok(self.0.get(name)?.defined())
    }

    pub fn flag(&self, name: &str) -> JsResult<Option<bool>> {
        Ok(self.get(name)?.map(|value| value.is_truthy()))
    }

    pub fn choice(&self, name: &str, choices: &[&'static str]) -> JsResult<Option<&'static str>> {
        let Some(value) = self.get(name)? else { return Ok(None) };
        match value.with_str(|given| choices.iter().find(|choice| **choice == given))? {
            Some(choice) => Ok(Some(choice)),
            None => Err(unsupported(name, &value)),
        }
    }

    pub fn integer(&self, name: &str, least: i16, most: i16) -> JsResult<Option<i16>> {
        let Some(value) = self.get(name)? else { return Ok(None) };
        let number = value.coerce_number()?;
        if !(f64::from(least)..=f64::from(most)).contains(&number) {
            return Err(Throw::range_error(format!("the option {name} must be from {least} to {most}")));
        }
        Ok(Some(number as i16))
    }
}

pub fn unsupported(name: &str, value: &Value) -> Throw {
    let shown = value.as_string().unwrap_or_else(|| value.inspect());
    Throw::range_error(format!("the option {}: {} is not supported here", text::cut(name, 80), text::cut(&shown, 80)))
}
