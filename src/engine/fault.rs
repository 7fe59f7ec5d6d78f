//! Exceptions on their way through Rust, and what is left of one when it leaves the engine.

use std::{borrow::Cow, fmt, sync::OnceLock};

use rquickjs_sys as q;

use super::{Value, atom::Atom, callee, limits, module::HOST_FILES, runtime};
use crate::{base::text, json::Json};

/// Blanks what no fault may repeat.
pub type Censor = fn(&str) -> Cow<str>;

static CENSOR: OnceLock<Censor> = OnceLock::new();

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

/// Why a script gave no result.
#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: Cause,
    /// The thrown value's `message`, or else its string form. Like `stack`, it has been censored.
    pub message: String,
    /// `Name: message`, then the frames outside the host's own files.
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
        let error = Value::run(|context| unsafe {
            match self.name {
                "TypeError" => q::JS_NewTypeError(context, c"".as_ptr()),
                "RangeError" => q::JS_NewRangeError(context, c"".as_ptr()),
                "SyntaxError" => q::JS_NewSyntaxError(context, c"".as_ptr()),
                _ => q::JS_NewError(context),
            }
        });
        let error = error.unwrap_or_default();
        if matches!(self.cause, Cause::Timeout | Cause::OutOfMemory) {
            error.define_as(&limit_key(), Value::carrying(std::rc::Rc::new(self.cause), Vec::new()), 0);
        }
        if !matches!(self.name, "Error" | "TypeError" | "RangeError" | "SyntaxError") {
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
    #[cold]
    pub(super) fn pending() -> Self {
        // SAFETY: the context is live.
        let thrown = Value::make(|context| unsafe { q::JS_GetException(context) });
        Self::Value(if thrown.tag() == q::JS_TAG_UNINITIALIZED { Value::UNDEFINED } else { thrown })
    }

    /// Makes this the current runtime's exception. Halted code cannot catch it.
    pub(super) fn raise(self) {
        let thrown = self.into_value().into_raw();
        let Some(context) = runtime::current().live_context() else { return };
        // SAFETY: the context is live, and the engine takes over the value.
        unsafe {
            if limits::is_halted() {
                q::JS_SetUncatchableError(context, thrown);
            }
            q::JS_Throw(context, thrown);
        }
    }

    pub fn into_value(self) -> Value {
        match self {
            // If it cannot cross, what is thrown is the reason for that.
            Self::Value(value) => value.into_local().unwrap_or_else(Self::into_value),
            Self::Host(error) => error.to_value(),
        }
    }

    /// Reads the thrown value, which can run scripts.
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
        let frames = thrown.frames();
        let message = callee::name_in(message, &frames);
        let name = read("name").unwrap_or_else(|| "Error".into());
        Fault::new(thrown.limit_passed().unwrap_or(Cause::Threw), &message).traced(&name, &frames)
    }
}

impl Value {
    /// The lines of an error's stack that point into a source other than the host's own.
    pub(super) fn frames(&self) -> String {
        let stack = self.get("stack").ok().and_then(|stack| stack.as_string()).unwrap_or_default();
        let is_own =
            |line: &&str| line.starts_with("    at ") && callee::place_of(line).is_some() && !line.contains(HOST_FILES);
        stack.lines().filter(is_own).flat_map(|line| ["\n", line]).collect()
    }

    /// Which limit this error tells of, if the host made it for one.
    pub(super) fn limit_passed(&self) -> Option<Cause> {
        if !self.test(q::JS_IsError) {
            return self.link().and_then(|link| link.limit_passed);
        }
        let mark = self.own_value(&limit_key()).ok()??;
        mark.own_data().map(|cause| *cause)
    }
}

/// The key, invisible to scripts, under which an error keeps the limit that it tells of.
fn limit_key() -> Atom {
    super::membrane::private_key("limit")
}

/// Has every fault pass through `censor` before it is cut short, after which half of a secret could not be told.
pub fn censor_faults(censor: Censor) {
    CENSOR.get_or_init(|| censor);
}

fn censored(text: &str, limit: usize) -> String {
    let text = CENSOR.get().map_or(Cow::Borrowed(text), |censor| censor(text));
    text::cut(&text, limit).into()
}

impl Fault {
    pub fn new(cause: Cause, message: &str) -> Self {
        Self { cause, message: censored(message, MAX_MESSAGE_CHARACTERS), stack: None }
    }

    pub(super) fn traced(self, name: &str, frames: &str) -> Self {
        let stack = (!frames.is_empty()).then(|| {
            let stack = format!("{name}: {}{frames}", text::cut(&self.message, MAX_STACK_CHARACTERS / 2));
            censored(&stack, MAX_STACK_CHARACTERS)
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
