//! Exceptions on their way through Rust, and what is left of one when it leaves the sandbox.

use std::fmt;

use rquickjs_sys as q;

use super::{Value, engine::cx, source::GLUE_FILE};
use crate::{base::text, firewall, json::Json};

const MAX_MESSAGE_CHARACTERS: usize = 100_000;
const MAX_STACK_CHARACTERS: usize = 2000;

pub type JsResult<T> = Result<T, Throw>;

pub enum Throw {
    /// What a script threw.
    Value(Value),
    /// An error of the host's, which becomes an `Error` of the realm that sees it.
    Host(Box<HostError>),
}

/// Plain data, so that it can also come from another thread.
#[derive(Clone, Debug)]
pub struct HostError {
    name: &'static str,
    pub message: String,
    properties: Vec<(&'static str, Json)>,
    cause: Cause,
}

/// Why plugin code gave no result.
#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: Cause,
    /// The thrown value's `message`, or else its string form. Like `stack`, it holds no credential.
    pub message: String,
    /// `Name: message`, then the frames in plugins' own sources.
    pub stack: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Threw,
    NotJson,
    TooLarge,
    Timeout,
    OutOfMemory,
}

impl HostError {
    pub fn new(name: &'static str, message: impl ToString) -> Self {
        Self { name, message: message.to_string(), properties: Vec::new(), cause: Cause::Threw }
    }

    pub fn with(mut self, key: &'static str, value: impl Into<Json>) -> Self {
        self.properties.push((key, value.into()));
        self
    }

    pub(super) fn because(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    fn to_value(&self) -> Value {
        // SAFETY: the context is live, and the formats take no arguments.
        let error = Value::made(unsafe {
            match self.name {
                "TypeError" => q::JS_NewTypeError(cx(), c"".as_ptr()),
                "RangeError" => q::JS_NewRangeError(cx(), c"".as_ptr()),
                _ => q::JS_NewError(cx()),
            }
        });
        if !matches!(self.name, "Error" | "TypeError" | "RangeError") {
            error.define_hidden("name", self.name);
        }
        error.define_hidden("message", self.message.as_str());
        self.properties.iter().fold(error, |error, (key, value)| error.with(key, value))
    }
}

impl From<HostError> for Throw {
    fn from(error: HostError) -> Self {
        Self::Host(error.into())
    }
}

impl From<Fault> for Throw {
    fn from(fault: Fault) -> Self {
        HostError::new("Error", fault.message).because(fault.cause).into()
    }
}

impl Throw {
    pub fn error(message: impl ToString) -> Self {
        HostError::new("Error", message).into()
    }

    pub fn type_error(message: impl ToString) -> Self {
        HostError::new("TypeError", message).into()
    }

    pub fn range_error(message: impl ToString) -> Self {
        HostError::new("RangeError", message).into()
    }

    /// Takes the exception that the engine has just raised.
    pub(super) fn pending() -> Self {
        // SAFETY: the context is live.
        let thrown = Value(unsafe { q::JS_GetException(cx()) });
        Self::Value(if thrown.tag() == q::JS_TAG_UNINITIALIZED { Value::UNDEFINED } else { thrown })
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Host(error) => error.to_value(),
        }
    }

    /// Reads the thrown value, which can run plugin code.
    pub fn into_fault(self) -> Fault {
        let thrown = match self {
            Self::Host(error) => return Fault::new(error.cause, &error.message),
            Self::Value(thrown) => thrown,
        };
        let read = |key| thrown.get(key).ok().and_then(|value| value.as_string());
        let message = read("message").unwrap_or_else(|| match thrown.is_object() {
            true => thrown.inspect(),
            false => thrown.coerce_string().unwrap_or_else(|_| thrown.inspect()),
        });
        Fault::new(Cause::Threw, &message).traced(&read("name").unwrap_or_else(|| "Error".into()), &thrown.frames())
    }
}

impl Value {
    /// The lines of an error's stack that point into a plugin's source.
    pub(super) fn frames(&self) -> String {
        let stack = self.get("stack").ok().and_then(|stack| stack.as_string()).unwrap_or_default();
        let own = |line: &&str| line.starts_with("    at ") && line.contains(".js:") && !line.contains(GLUE_FILE);
        stack.lines().filter(own).flat_map(|line| ["\n", line]).collect()
    }
}

impl Fault {
    pub fn new(cause: Cause, message: &str) -> Self {
        Self { cause, message: text::cut(&firewall::redact(message), MAX_MESSAGE_CHARACTERS).into(), stack: None }
    }

    pub(super) fn traced(self, name: &str, frames: &str) -> Self {
        let stack = (!frames.is_empty()).then(|| {
            let stack = format!("{name}: {}{frames}", text::cut(&self.message, MAX_STACK_CHARACTERS / 2));
            text::cut(&firewall::redact(&stack), MAX_STACK_CHARACTERS).into()
        });
        Self { stack, ..self }
    }

    /// Whether the host cut the code off, rather than the code failing by itself.
    pub fn is_limit(&self) -> bool {
        matches!(self.cause, Cause::Timeout | Cause::OutOfMemory)
    }
}

/// The stack if there is one, since it begins with the message.
impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.stack.as_ref().unwrap_or(&self.message))
    }
}
