//! The validator library, and its errors in words that name the field.

use std::error::Error;

use boon::{
    CompileError, Compiler, Draft, ErrorKind, InstanceToken, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError,
};

use super::TYPES;
use crate::{base::text, firewall, json::Json};

const MAX_REPORTED: usize = 20;
const LOCATION: &str = "plugin:/schema";

pub struct Validator {
    schemas: Schemas,
    root: SchemaIndex,
}

/// What is being validated.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Schema,
    Value,
    /// A value of which no part may be repeated.
    Private,
}

impl Validator {
    /// Each fault begins with its path from `name`.
    pub fn new(source: &Json, name: &str) -> Result<Self, Vec<String>> {
        let mut compiler = Compiler::new();
        let mut schemas = Schemas::new();
        let mut source = source.clone();
        compiler.set_default_draft(Draft::V2020_12);
        // The default loader would read files.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        super::dialect::translate_all(&mut source);
        // Generators often name an older draft, and mean nothing by it.
        source.as_object_mut().map(|keywords| keywords.shift_remove("$schema"));
        compiler.add_resource(LOCATION, source).map_err(|error| vec![format!("{name}: {error}")])?;
        match compiler.compile(LOCATION, &mut schemas) {
            Ok(root) => Ok(Self { schemas, root }),
            Err(CompileError::ValidationError { src, .. }) => Err(describe(&src, name, Subject::Schema)),
            Err(error) => Err(vec![format!(
                "{name}: {}",
                error.source().map_or(error.to_string(), |why| format!("{error}: {why}"))
            )]),
        }
    }

    pub fn check(&self, value: &Json, name: &str, subject: Subject) -> Result<(), String> {
        match self.schemas.validate(value, self.root) {
            Err(error) if is_real(&error) => Err(describe(&error, name, subject).join("; ")),
            _ => Ok(()),
        }
    }
}

/// The library divides in binary, where 0.7 is no multiple of 0.1. This takes back what follows from that alone.
fn is_real(error: &ValidationError) -> bool {
    match &error.kind {
        ErrorKind::MultipleOf { got, want } => got.as_f64().zip(want.as_f64()).is_none_or(|(number, step)| {
            let steps = number / step;
            step.fract() == 0.0 || (steps - steps.round()).abs() > 2.0 * f64::EPSILON * steps.abs()
        }),
        _ if error.causes.is_empty() => true,
        ErrorKind::AnyOf | ErrorKind::OneOf(None) => error.causes.iter().all(is_real),
        _ => error.causes.iter().any(is_real),
    }
}

fn describe(error: &ValidationError, name: &str, subject: Subject) -> Vec<String> {
    let mut pending = vec![error];
    let mut described = Vec::new();
    while let Some(error) = pending.pop() {
        if described.len() == MAX_REPORTED {
            described.push("and more".into());
            break;
        }
        let path = path_of(error, name, subject);
        let line = match &error.kind {
            ErrorKind::AnyOf if subject == Subject::Schema && path.ends_with(".type") => {
                format!("the types are {}", TYPES.join(", "))
            }
            ErrorKind::AnyOf | ErrorKind::OneOf(None) => {
                let reasons =
                    error.causes.iter().take(4).flat_map(|cause| describe(cause, name, subject).into_iter().next());
                format!("it fits none of the alternatives ({})", Vec::from_iter(reasons).join(", or "))
            }
            ErrorKind::Group | ErrorKind::Schema { .. } | ErrorKind::Reference { .. } | ErrorKind::AllOf => {
                pending.extend(error.causes.iter().rev().filter(|cause| is_real(cause)));
                continue;
            }
            kind => explain(kind, subject),
        };
        let line = format!("{}: {}", text::cut(&path, 200), text::cut(&firewall::redact(&line), 300));
        described.extend(Some(line).filter(|line| !described.contains(line)));
    }
    described
}

/// Within a value a path starts at its members, as in `table.seats[1]`, and `name` is only for the whole.
fn path_of(error: &ValidationError, name: &str, subject: Subject) -> String {
    let path = String::from_iter(error.instance_location.tokens.iter().map(|step| match step {
        InstanceToken::Prop(key) => format!(".{key}"),
        InstanceToken::Item(index) => format!("[{index}]"),
    }));
    path.strip_prefix('.').filter(|_| subject != Subject::Schema).map_or_else(|| format!("{name}{path}"), str::to_owned)
}

fn explain(kind: &ErrorKind, subject: Subject) -> String {
    match kind {
        ErrorKind::Format { want: "regex", got, .. } => {
            format!("{got} is not a valid pattern, or has look-around or a back-reference, which are not supported")
        }
        ErrorKind::Pattern { want, .. } => format!("it does not match the pattern {want}"),
        ErrorKind::FalseSchema => "it is not allowed".into(),
        _ if subject != Subject::Private => kind.to_string(),
        ErrorKind::Minimum { want, .. } => format!("must be >= {want}"),
        ErrorKind::Maximum { want, .. } => format!("must be <= {want}"),
        ErrorKind::ExclusiveMinimum { want, .. } => format!("must be > {want}"),
        ErrorKind::ExclusiveMaximum { want, .. } => format!("must be < {want}"),
        ErrorKind::MultipleOf { want, .. } => format!("must be a multiple of {want}"),
        _ => kind.to_string(),
    }
}
