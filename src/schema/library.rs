//! The validator library, and its errors in words that name the field.

use std::{cell::Cell, time::Duration};

use jsonschema::{
    Draft, Keyword, PatternOptions, ValidationError, error::ValidationErrorKind as Kind, paths::LocationSegment,
};

use super::{
    Faults, TYPES,
    dialect::{Engine, translate},
    patterns::{Allowance, Exhausted, MAX_BACKTRACKS, Pattern},
    walk,
};
use crate::{
    base::text,
    firewall,
    json::{Json, Members},
};

/// `pattern` under a name that the meta-schema does not know.
const RESPELT: &str = "ecmascript-pattern";
const MAX_REPORTED: usize = 20;
/// What the patterns that backtrack may take in one pass over a value.
const MAX_STEPS: usize = 10_000_000;

thread_local! {
    /// The library gives a keyword no state of its caller's.
    static ALLOWANCE: Cell<Result<Allowance, Exhausted>> = const { Cell::new(Err(Exhausted::Steps)) };
}

pub struct Validator(jsonschema::Validator);

/// What is being validated.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Schema,
    Value,
    /// A value of which no part may be repeated.
    Private,
}

/// `pattern`, in ECMAScript's dialect and at a bounded cost.
struct PatternKeyword {
    source: String,
    pattern: Pattern,
}

impl Validator {
    /// Each fault begins with its path from `name`.
    pub fn new(source: &Json, name: &str) -> Result<Self, Faults> {
        let draft = if super::is_draft_7(source) { Draft::Draft7 } else { Draft::Draft202012 };
        let mut source = source.clone();
        if let Some(keywords) = source.as_object_mut() {
            // Generators often name some other draft, and mean nothing by it.
            keywords.shift_remove("$schema");
        }
        let options = jsonschema::options()
            .with_draft(draft)
            .offline()
            .should_validate_formats(false)
            .without_content_media_type_support("application/json")
            .without_content_encoding_support("base64")
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS))
            .with_keyword("pattern", |_, rule, _| PatternKeyword::read(rule));
        let mut built = options.build(&source);
        if built.is_err() {
            walk::change_all(&mut source, &mut respell_patterns);
            built = options.with_keyword(RESPELT, |_, rule, _| PatternKeyword::read(rule)).build(&source);
        }
        built.map(Self).map_err(|first| {
            // The library stops at a schema's first fault, and its meta-schema lists them all.
            let meta = if draft == Draft::Draft7 {
                jsonschema::draft7::meta::validator()
            } else {
                jsonschema::draft202012::meta::validator()
            };
            let all = Vec::from_iter(meta.iter_errors(&source));
            if all.is_empty() {
                describe(&[first], name, Subject::Schema)
            } else {
                describe(&all, name, Subject::Schema)
            }
        })
    }

    /// Its patterns are given up at `deadline`, in CPU time. So are those of the two methods below, until the next call.
    pub fn accepts(&self, value: &Json, deadline: Duration) -> Result<bool, Exhausted> {
        ALLOWANCE.set(Ok(Allowance { steps: MAX_STEPS, deadline }));
        let is_valid = self.0.is_valid(value);
        ALLOWANCE.get().map(|_| is_valid)
    }

    pub fn violations(&self, value: &Json, name: &str, subject: Subject) -> Result<Faults, Exhausted> {
        once_more(|| describe(&Vec::from_iter(self.0.iter_errors(value).take(4 * MAX_REPORTED)), name, subject))
    }

    pub fn first_violation(&self, value: &Json, name: &str, subject: Subject) -> Result<Faults, Exhausted> {
        once_more(|| describe(self.0.validate(value).err().as_slice(), name, subject))
    }
}

/// Makes another pass over a value. A pattern that was given up looks like a violation, so then it has no result.
fn once_more(pass: impl FnOnce() -> Faults) -> Result<Faults, Exhausted> {
    ALLOWANCE.set(Ok(Allowance { steps: MAX_STEPS, ..ALLOWANCE.get()? }));
    let faults = pass();
    ALLOWANCE.get().map(|_| faults)
}

impl PatternKeyword {
    fn read(rule: &Json) -> Result<Box<dyn for<'i> Keyword<'i>>, ValidationError<'static>> {
        let source = rule.as_str().ok_or_else(|| ValidationError::schema("it must be a string"))?;
        let pattern =
            Pattern::new(source).map_err(|why| ValidationError::schema(format!("the pattern {source} {why}")))?;
        Ok(Box::new(Self { source: source.into(), pattern }))
    }
}

impl<'i> Keyword<'i> for PatternKeyword {
    fn validate(&self, value: &'i Json) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) {
            return Ok(());
        }
        Err(ValidationError::custom(format!("it does not match the pattern {}", self.source)))
    }

    fn is_valid(&self, value: &'i Json) -> bool {
        let Some(text) = value.as_str() else { return true };
        let Ok(mut allowance) = ALLOWANCE.get() else { return false };
        let outcome = self.pattern.is_match(text, &mut allowance);
        ALLOWANCE.set(outcome.map(|_| allowance));
        outcome == Ok(true)
    }
}

/// The library's own check of a schema takes only patterns that are valid with the flag `u`, and `[\w-.]` is not.
fn respell_patterns(keywords: &mut Members) {
    if keywords.get("pattern").is_some_and(Json::is_string) {
        let pattern = keywords.shift_remove("pattern");
        keywords.insert(RESPELT.into(), pattern.unwrap_or_default());
    }
    if let Some(Json::Object(patterns)) = keywords.get_mut("patternProperties") {
        let respell = |(pattern, schema): (String, Json)| (translate(&pattern, Engine::Backtracking), schema);
        *patterns = std::mem::take(patterns).into_iter().map(respell).collect();
    }
}

fn describe(errors: &[ValidationError], name: &str, subject: Subject) -> Faults {
    let mut described = Vec::new();
    for error in errors {
        if described.len() == MAX_REPORTED {
            described.push("and more".into());
            break;
        }
        let path = path_of(error, name, subject);
        let why = match error.kind() {
            Kind::AnyOf { .. } if subject == Subject::Schema && path.ends_with(".type") => {
                format!("the types are {}", TYPES.join(", "))
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                let firsts = context.iter().take(4).filter_map(|branch| branch.get(..1));
                let reasons = Vec::from_iter(firsts.flat_map(|first| describe(first, name, subject).0));
                format!("it fits none of the alternatives ({})", reasons.join(", or "))
            }
            Kind::FalseSchema => "it is not allowed".into(),
            Kind::Enum { options } => format!("it must be one of {options}"),
            Kind::PropertyNames { .. } if subject == Subject::Private => "one of its names is not allowed".into(),
            _ if subject == Subject::Private || !is_brief(error.instance()) => error.masked_with("it").to_string(),
            _ => error.to_string(),
        };
        let line = format!("{}: {}", text::cut(&path, 200), text::cut(&firewall::redact(&why), 300));
        if !described.contains(&line) {
            described.push(line);
        }
    }
    Faults(described)
}

/// Whether a value can be quoted without crowding out what is wrong with it.
fn is_brief(value: &Json) -> bool {
    match value {
        Json::String(text) => text.len() <= 60,
        other => !other.is_array() && !other.is_object(),
    }
}

/// Within a value a path starts at its members, as in `table.seats[1]`, and `name` is only for the whole.
fn path_of(error: &ValidationError, name: &str, subject: Subject) -> String {
    let path = String::from_iter(error.instance_path().segments().map(|step| match step {
        LocationSegment::Property(key) if subject == Subject::Schema && key == RESPELT => ".pattern".into(),
        LocationSegment::Property(key) => format!(".{key}"),
        LocationSegment::Index(index) => format!("[{index}]"),
    }));
    match path.strip_prefix('.') {
        Some(member) if subject != Subject::Schema => member.into(),
        _ => format!("{name}{path}"),
    }
}
