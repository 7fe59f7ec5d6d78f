//! JSON Schema for tools and settings. Validation runs outside a plugin's CPU budget, so its cost is bounded here.

mod cost;

use std::cell::OnceCell;

use jsonschema::{Draft, PatternOptions, ValidationError, Validator};

use crate::{
    firewall,
    json::{self, Json},
    text,
};

const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 64;
const MAX_PATTERNS: usize = 64;
const MAX_REPORTED: usize = 20;

pub const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "null", "array", "object"];

pub struct Schema {
    pub source: Json,
    /// The library takes a millisecond and some megabytes to start, which a schema that is never used need not pay.
    validator: OnceCell<Result<Validator, String>>,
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
        let schema = Self::trusted(source);
        if is_plainly_valid(&schema.source) {
            return Ok(schema);
        }
        let mut faults = cost::check_schema(&schema.source, name, MAX_PATTERNS);
        if faults.is_empty() {
            faults.extend(describe(
                jsonschema::draft202012::meta::validator().iter_errors(&schema.source),
                name,
                Subject::Schema,
            ));
        }
        if faults.is_empty() {
            faults.extend(schema.validator().err().map(|why| format!("{name}: {why}")));
        }
        if faults.is_empty() { Ok(schema) } else { Err(faults) }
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
        let validator = self.validator()?;
        if validator.is_valid(value) {
            Ok(())
        } else {
            Err(describe(validator.iter_errors(value), name, subject).join("; "))
        }
    }

    fn validator(&self) -> Result<&Validator, String> {
        let compile = || {
            let patterns = PatternOptions::fancy_regex().backtrack_limit(cost::BACKTRACK_LIMIT).size_limit(1 << 20);
            let options = jsonschema::options().with_draft(Draft::Draft202012).with_pattern_options(patterns).offline();
            options.build(&self.source).map_err(|error| error.to_string())
        };
        self.validator.get_or_init(compile).as_ref().map_err(String::clone)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Schema,
    Value,
    Private,
}

/// The paths within a value start at its members, as in `table.seats[1]`, and `name` is only for the whole.
fn describe<'a>(errors: impl Iterator<Item = ValidationError<'a>>, name: &str, subject: Subject) -> Vec<String> {
    let one = |error: ValidationError| {
        let steps = error.instance_path().iter().map(|step| match step {
            jsonschema::paths::LocationSegment::Property(key) => format!(".{key}"),
            jsonschema::paths::LocationSegment::Index(index) => format!("[{index}]"),
        });
        let path = String::from_iter(steps);
        let path = path
            .strip_prefix('.')
            .filter(|_| subject != Subject::Schema)
            .map_or_else(|| format!("{name}{path}"), str::to_owned);
        let shown = match subject {
            Subject::Private => "the value".into(),
            _ => text::cut(&firewall::redact(&error.instance().to_string()), 60).into_owned(),
        };
        let hint = if path.ends_with(".type") && subject == Subject::Schema {
            format!("; the types are {}", TYPES.join(", "))
        } else {
            String::new()
        };
        format!("{}: {}{hint}", text::cut(&path, 200), text::cut(&error.masked_with(shown).to_string(), 300))
    };
    let mut described: Vec<String> = errors.take(MAX_REPORTED + 1).map(one).collect();
    described.dedup();
    if let Some(excess) = described.get_mut(MAX_REPORTED) {
        *excess = "and more".into();
    }
    described
}

/// Whether the schema keeps to everyday keywords and uses them rightly. Any other goes to the library for a verdict.
fn is_plainly_valid(schema: &Json) -> bool {
    let distinct_names =
        |list: &Vec<Json>| list.iter().enumerate().all(|(at, name)| name.is_string() && !list[..at].contains(name));
    schema.as_object().is_some_and(|keywords| {
        keywords.iter().all(|(keyword, value)| match keyword.as_str() {
            "type" => value.as_str().is_some_and(|name| TYPES.contains(&name)),
            "title" | "description" => value.is_string(),
            "default" | "const" => true,
            "enum" | "examples" => value.is_array(),
            "minimum" | "maximum" => value.is_number(),
            "required" => value.as_array().is_some_and(|list| list.len() <= 64 && distinct_names(list)),
            "additionalProperties" => value.is_boolean(),
            "items" => is_plainly_valid(value),
            "properties" => value.as_object().is_some_and(|properties| properties.values().all(is_plainly_valid)),
            _ => false,
        })
    })
}
