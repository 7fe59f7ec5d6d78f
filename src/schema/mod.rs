//! JSON Schema for tools and settings. Validation runs outside a plugin's CPU budget, so its cost is bounded here.

mod cost;
mod dialect;
mod everyday;
mod library;
mod patterns;

use std::cell::OnceCell;

use library::{Subject, Validator};

use crate::json::{self, Json};

const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 64;

pub const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "null", "array", "object"];

pub struct Schema {
    pub source: Json,
    validator: OnceCell<Result<Validator, Vec<String>>>,
}

impl Schema {
    /// Checks the schema itself. Each fault begins with its path from `name`.
    pub fn new(source: Json, name: &str) -> Result<Self, Vec<String>> {
        if json::encoded_len(&source) > MAX_BYTES {
            return Err(vec![format!("{name} is larger than 64 KiB")]);
        }
        if json::depth(&source) > MAX_DEPTH {
            return Err(vec![format!("{name} nests more than {MAX_DEPTH} deep")]);
        }
        if everyday::is_valid(&source) {
            return Ok(Self::trusted(source));
        }
        let mut faults = cost::check_schema(&source, name);
        faults.extend(patterns::check(&source).err().map(|why| format!("{name}: {why}")));
        if !faults.is_empty() {
            return Err(faults);
        }
        Ok(Self { validator: Ok(Validator::new(&source, name)?).into(), source })
    }

    /// One of the host's own.
    pub fn trusted(source: Json) -> Self {
        Self { source, validator: OnceCell::new() }
    }

    /// Lists every violation with its path. The value itself is called `name`.
    pub fn validate(&self, value: &Json, name: &str) -> Result<(), String> {
        self.check(value, name, Subject::Value)
    }

    /// Like [`validate`](Self::validate), without repeating any part of a value that may hold secrets.
    pub fn validate_privately(&self, value: &Json, name: &str) -> Result<(), String> {
        self.check(value, name, Subject::Private)
    }

    fn check(&self, value: &Json, name: &str, subject: Subject) -> Result<(), String> {
        if !cost::is_affordable(&self.source, value) {
            return Err(format!("{name}: too large or too deeply nested to be checked against this schema"));
        }
        if everyday::accepts(&self.source, value) {
            return Ok(());
        }
        let validator = self.validator.get_or_init(|| Validator::new(&self.source, "the schema"));
        validator.as_ref().map_err(|faults| faults.join("; "))?.check(value, name, subject)
    }
}
