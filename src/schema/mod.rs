//! JSON Schema for tools and settings. Nothing can interrupt a validation, so its cost is bounded here.

mod backtrack;
mod cost;
mod defaults;
mod dialect;
mod everyday;
mod library;
mod linear;
mod nulls;
mod patterns;
mod portable;
mod walk;

use std::{cell::OnceCell, time::Duration};

use cost::Affordable;
use everyday::Everyday;
use library::{Subject, Validator};
use patterns::Exhausted;
pub use portable::{Portable, portable};

use crate::{
    json::{self, Json, Members},
    os::clock,
};

const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 64;

pub const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "null", "array", "object"];

pub struct Schema {
    pub source: Json,
    everyday: OnceCell<Box<Everyday>>,
    validator: OnceCell<Result<Validator, Faults>>,
    /// The CPU time that its patterns may take on one value.
    budget: Duration,
}

/// What is wrong with a schema or a value. Each fault begins with its path.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.join("; "))]
pub struct Faults(pub Vec<String>);

impl Schema {
    /// Checks the schema itself, which is called `name`.
    pub fn new(source: Json, name: &str, budget: Duration) -> Result<Self, Faults> {
        if json::encoded_len(&source) > MAX_BYTES {
            return Err(Faults::one(format!("{name} is larger than 64 KiB")));
        }
        if json::depth(&source) > MAX_DEPTH {
            return Err(Faults::one(format!("{name} nests more than {MAX_DEPTH} deep")));
        }
        let everyday = Box::new(Everyday::of(&source));
        if everyday.is_whole() {
            return Ok(Self { everyday: everyday.into(), ..Self::trusted(source) });
        }
        let mut faults = cost::check_schema(&source, name);
        faults.extend(patterns::check(&source).err().map(|why| format!("{name}: {why}")));
        if !faults.is_empty() {
            return Err(Faults(faults));
        }
        Ok(Self { everyday: everyday.into(), validator: Ok(Validator::new(&source, name)?).into(), source, budget })
    }

    /// One of the host's own, or another that has no pattern to worry about.
    pub fn trusted(source: Json) -> Self {
        Self { source, everyday: OnceCell::new(), validator: OnceCell::new(), budget: Duration::MAX }
    }

    /// Lists every violation with its path. The value itself is called `name`.
    pub fn validate(&self, value: &Json, name: &str) -> Result<(), Faults> {
        if self.plainly_accepts(&value.to_string()) { Ok(()) } else { self.check(value, name, Subject::Value) }
    }

    /// The same for a text that the host has written or validated.
    pub fn validate_text(&self, text: &str, name: &str) -> Result<(), Faults> {
        if self.plainly_accepts(text) { Ok(()) } else { self.check(&json::tree(text), name, Subject::Value) }
    }

    /// Like [`validate`](Self::validate), without repeating any part of a value that may hold secrets.
    pub fn validate_privately(&self, value: &Json, name: &str) -> Result<(), Faults> {
        if self.plainly_accepts(&value.to_string()) { Ok(()) } else { self.check(value, name, Subject::Private) }
    }

    /// Leaves `value` as it is if the schema refuses its own defaults, which is not the caller's fault.
    pub fn fill_defaults(&self, value: &mut Json) {
        let mut filled = value.clone();
        defaults::fill(&self.source, &mut filled);
        if filled != *value && self.validate(&filled, "arguments").is_ok() {
            *value = filled;
        }
    }

    /// Removes each member that is `null` where it is optional and its schema refuses `null`.
    pub fn leave_out_nulls(&self, value: &mut Json) {
        if cost::of(&self.source, value) != Affordable::Nothing {
            nulls::leave_out(&self.source, value);
        }
    }

    fn plainly_accepts(&self, text: &str) -> bool {
        self.source.as_object().is_some_and(Members::is_empty)
            || self.everyday.get_or_init(|| Everyday::of(&self.source).into()).accepts(text)
    }

    fn check(&self, value: &Json, name: &str, subject: Subject) -> Result<(), Faults> {
        let refuse = |why: &str| Err(Faults::one(format!("{name}: {why}")));
        let affordable = cost::of(&self.source, value);
        if affordable == Affordable::Nothing {
            return refuse("too large or too deeply nested to be checked against this schema");
        }
        let validator = self.validator.get_or_init(|| Validator::new(&self.source, "the schema"));
        let validator = validator.as_ref().map_err(Faults::clone)?;
        let verdict = validator.accepts(value, clock::rough_cpu_time().saturating_add(self.budget));
        let violations = match (verdict, affordable) {
            (Ok(true), _) => return Ok(()),
            (Ok(false), Affordable::AllViolations) => validator.violations(value, name, subject),
            (Ok(false), Affordable::FirstViolation) => validator.first_violation(value, name, subject),
            (Ok(false), _) => return refuse("it does not fit the schema, and is too large for the place to be found"),
            (Err(exhausted), _) => Err(exhausted),
        };
        match violations {
            Ok(violations) => Err(violations),
            Err(Exhausted::Steps) => refuse("a pattern of the schema backtracks too much on it"),
            Err(Exhausted::Time) => {
                refuse(&format!("the schema's patterns took more than {} ms on it", self.budget.as_millis()))
            }
        }
    }
}

impl Faults {
    pub fn one(fault: impl Into<String>) -> Self {
        Self(vec![fault.into()])
    }
}

/// Draft-07 only added keywords to draft-06.
fn is_draft_7(schema: &Json) -> bool {
    schema["$schema"].as_str().is_some_and(|draft| draft.contains("/draft-07/") || draft.contains("/draft-06/"))
}
