//! One call of a tool: `exec`, and the tool's own part of the pipeline.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use super::{Body, Tool, ToolResult, Tools, definition::Hook, result::blocks};
use crate::{
    base::tasks::Latch,
    cordis::Owned,
    engine::{AbortSource, Ambient, CallOptions, Cause, Fault, JsResult, Realm, Strictness, Throw, Value},
    firewall,
    json::{self, Json, Raw, RawValue},
    services::sessions::Session,
};

/// The host's own tools watch the deadline themselves, and may then need this long to roll a plugin back.
const CLEAN_UP: Duration = Duration::from_secs(16);

const MAX_DEFERRED_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct ToolCall {
    pub session: Rc<Session>,
    pub name: Rc<str>,
    pub call_id: Option<String>,
    pub arguments: Raw,
    pub deadline: Instant,
    /// Set by a client that can withdraw a call.
    pub cancelled: Option<Latch>,
    /// Given by a client that wants to hear how far the tool is.
    pub on_progress: Option<Rc<dyn Fn(Progress)>>,
}

pub struct Progress {
    pub progress: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

pub(super) struct Execution {
    pub tools: &'static Tools,
    pub request: ToolCall,
    pub tool: Option<Rc<Tool>>,
    pub abort: AbortSource,
    pub requests: Rc<Requests>,
    /// What its id is made of, if the request has none.
    number: u64,
    /// Each realm that takes part gets one `exec` of its own, and one copy of the arguments.
    views: RefCell<Vec<(Realm, (Value, Value))>>,
}

/// What plugins have asked for through `exec`.
#[derive(Default)]
pub(super) struct Requests {
    pub contexts: RefCell<Vec<Json>>,
    context_bytes: Cell<usize>,
    pub concludes_turn: Cell<bool>,
}

impl Execution {
    pub fn new(tools: &'static Tools, mut request: ToolCall) -> Self {
        if request.call_id.is_none() {
            tools.unnamed_calls.update(|count| count + 1);
        }
        let tool = tools.find(&request.name);
        if let Some(tool) = &tool {
            request.arguments = mended(request.arguments, tool, tools.cordis.config.serves_app());
        }
        Self {
            tools,
            tool,
            request,
            abort: AbortSource::default(),
            requests: Rc::default(),
            number: tools.unnamed_calls.get(),
            views: RefCell::default(),
        }
    }

    pub fn options(&self) -> CallOptions {
        CallOptions {
            ambient: Ambient { initiator: Some(self.request.session.id.clone()), applying: None },
            deadline: Some(self.request.deadline + if self.is_builtin() { CLEAN_UP } else { Duration::ZERO }),
        }
    }

    /// A guard that hangs leaves most of the time to the tool.
    pub fn guard_options(&self) -> CallOptions {
        let now = Instant::now();
        CallOptions { deadline: Some(now + self.request.deadline.duration_since(now) / 4), ..self.options() }
    }

    pub fn is_builtin(&self) -> bool {
        self.tool.as_ref().is_some_and(|tool| matches!(tool.body, Body::Builtin(_)))
    }

    /// The current realm's `exec`.
    pub fn view(&self) -> Value {
        self.view_and_arguments().0
    }

    fn view_and_arguments(&self) -> (Value, Value) {
        let realm = Realm::current();
        if let Some((_, known)) = self.views.borrow().iter().find(|(other, _)| other.is(&realm)) {
            return known.clone();
        }
        let ToolCall { name, session, call_id, on_progress, .. } = self.request.clone();
        let (number, requests, signal) = (self.number, self.requests.clone(), self.abort.signals());
        let arguments = Value::from_text(self.request.arguments.text(), true);
        // Most tools never look at it.
        let view = Value::object_later(std::slice::from_ref(&arguments), move |view, held| {
            let (session, on_progress) = (session.clone(), on_progress.clone());
            let call_id = call_id.clone().unwrap_or_else(|| format!("mobile-{number}"));
            let (deferring, concluding) = (requests.clone(), requests.clone());
            view.with("name", &*name)
                .with("arguments", held[0].clone())
                .with("callId", &*call_id)
                .with("rootCallId", &*call_id)
                .with("agent", Value::later(move || session.agent()))
                .with("signal", signal())
                .method("deferContext", move |args| deferring.defer(args[0].to_json("the deferred message")?))
                .method("progress", move |args| {
                    on_progress.as_deref().map_or(Ok(()), |tell| report_progress(&args[0], tell))
                })
                .method("concludeTurn", move |_| {
                    concluding.concludes_turn.set(true);
                    Ok(())
                });
        });
        self.views.borrow_mut().push((realm, (view.clone(), arguments.clone())));
        (view, arguments)
    }

    /// Validates the arguments, executes the tool and renders its value.
    pub async fn execute(&self) -> ToolResult {
        let name = &self.request.name;
        let Some(tool) = &self.tool else { return self.unknown_tool() };
        let arguments = &self.request.arguments;
        if let Err(violations) = tool.definition.parameters.validate_text(arguments.text(), "arguments") {
            return ToolResult::invalid_arguments(name, &violations.to_string());
        }
        let (realm, functions) = match &tool.body {
            Body::Builtin(builtin) => return (builtin.execute)(self.request.clone(), arguments.to_json()).await,
            Body::Plugin { realm, functions } => (realm, functions),
        };

        // Listeners may have used up the time, and the tool is not to blame for that.
        if Instant::now() >= self.request.deadline {
            return self.failed(too_late());
        }
        let mut options = self.options();
        let own_limit = tool.definition.timeout.map(|timeout| (timeout, Instant::now() + timeout));
        if let Some((_, deadline)) = own_limit {
            options.deadline = Some(self.request.deadline.min(deadline));
        }
        let start = || {
            let (exec, arguments) = self.view_and_arguments();
            functions[Hook::Execute as usize].call(&functions[Hook::This as usize], &[arguments, exec])
        };
        let mut outcome = realm.settle(&options, start, |value| text_of(&value, "value")).await;
        if let (Err(Fault { cause: Cause::Timeout, message, .. }), Some((timeout, deadline))) =
            (&mut outcome, own_limit)
            && Instant::now() >= deadline
        {
            *message = format!("tool {name} took longer than its timeoutMs of {}: {message}", timeout.as_millis());
        }
        realm.owner().count_call("tool", name, outcome.as_ref().err());
        outcome.map_or_else(|fault| self.failed(fault), |value| self.render(value))
    }

    /// Makes a success of `value`, if the tool's output schema and its `render` take it.
    pub fn render(&self, value: Box<RawValue>) -> ToolResult {
        let Some(tool) = &self.tool else { return self.unknown_tool() };
        let Body::Plugin { realm, functions } = &tool.body else { return ToolResult::of_text(value) };
        let invalid = |why: &str| {
            let message = format!("the output of {} is invalid: {why}", self.request.name);
            realm.owner().report("a tool failed", &message);
            ToolResult::coded("ToolOutputError", "INVALID_TOOL_OUTPUT", message)
        };
        let verdict = tool.definition.output.as_ref().map(|schema| schema.validate_text(value.get(), "value"));
        if let Some(Err(violations)) = verdict {
            return invalid(&violations.to_string());
        }
        let render = &functions[Hook::Render as usize];
        let meta = &functions[Hook::PresentationMeta as usize];
        if render.is_undefined() && meta.is_undefined() {
            return ToolResult::of_text(value);
        }
        let rendered = realm.call(&self.options(), || {
            let arguments = [self.view_and_arguments().1, Value::from_text(value.get(), true)];
            let run =
                |hook: &Value, name| hook.is_function().then(|| text_of(&hook.apply(&arguments)?, name)).transpose();
            let content = run(render, "content")?.map(|content| blocks(content, "what render returns"));
            Ok((content.transpose().map_err(Throw::type_error)?, run(meta, "meta")?.map(|meta| json::tree(meta.get()))))
        });
        match rendered {
            Ok((Some(content), meta)) => ToolResult { value: Some(value), content, meta, ..ToolResult::default() },
            Ok((None, meta)) => ToolResult { meta, ..ToolResult::of_text(value) },
            Err(fault) if matches!(fault.cause, Cause::Threw | Cause::NotJson) => invalid(&fault.to_string()),
            Err(fault) => self.failed(fault),
        }
    }

    /// Lets the tool's `finalizeContent` have the last word.
    pub fn finalize(&self, result: ToolResult) -> ToolResult {
        let Some(Body::Plugin { realm, functions }) = self.tool.as_ref().map(|tool| &tool.body) else { return result };
        let finalize = &functions[Hook::FinalizeContent as usize];
        if finalize.is_undefined() {
            return result;
        }
        let content = realm.call(&self.options(), || {
            let Some(content) = finalize.apply(&[self.view(), Value::frozen_from(&result)])?.defined() else {
                return Ok(None);
            };
            blocks(text_of(&content, "content")?, "what finalizeContent returns").map(Some).map_err(Throw::type_error)
        });
        match content {
            Ok(Some(content)) => ToolResult { content, ..result },
            Ok(None) => result,
            Err(fault) => {
                realm.owner().report("finalizeContent failed", &fault);
                self.failed(fault)
            }
        }
    }

    pub fn failed(&self, fault: Fault) -> ToolResult {
        if fault.cause == Cause::Timeout {
            self.abort.time_out();
        }
        fault.into()
    }

    fn unknown_tool(&self) -> ToolResult {
        ToolResult::coded("ToolNotFoundError", "UNKNOWN_TOOL", format!("there is no tool {:?}", self.request.name))
    }
}

impl Requests {
    fn defer(&self, message: Json) -> JsResult<()> {
        self.context_bytes.update(|bytes| bytes + json::encoded_len(&message));
        if self.context_bytes.get() > MAX_DEFERRED_BYTES {
            return Err(Throw::range_error("the deferred messages of one call may take 4 MiB"));
        }
        self.contexts.borrow_mut().push(message);
        Ok(())
    }
}

/// A report without a number is dropped, as every report is for other clients, so that a tool behaves alike in all.
fn report_progress(report: &Value, tell: &dyn Fn(Progress)) -> JsResult<()> {
    let number = |key| JsResult::Ok(report.get(key)?.as_f64().filter(|number| number.is_finite()));
    if let Some(progress) = number("progress")? {
        tell(Progress { progress, total: number("total")?, message: report.get("message")?.as_string() });
    }
    Ok(())
}

fn text_of(value: &Value, name: &str) -> JsResult<Box<RawValue>> {
    value.to_raw_json(name, Strictness::Handler)
}

/// The fault of a call whose deadline has passed before any of its own code has run.
pub fn too_late() -> Fault {
    Fault::new(Cause::Timeout, "the call timed out before its turn came, and was not made")
}

/// The arguments as their sender meant them. Most need no mending, and stay the text that they are.
fn mended(given: Raw, tool: &Tool, is_from_app: bool) -> Raw {
    let may_be_disguised = is_from_app && firewall::may_be_disguised(given.text());
    let is_plain = matches!(tool.body, Body::Plugin { .. }) && !tool.definition.fills_defaults;
    if is_plain && !may_be_disguised && !given.text().contains("null") {
        return given;
    }
    let schema = &tool.definition.parameters;
    let mut arguments = given.to_json();
    match &tool.body {
        Body::Builtin(builtin) => (builtin.prepare)(&schema.source, &mut arguments),
        // A call without arguments is one that gives none of them.
        Body::Plugin { .. } if arguments.is_null() => arguments = json::Members::new().into(),
        Body::Plugin { .. } => schema.leave_out_nulls(&mut arguments),
    }
    if may_be_disguised {
        firewall::restore_all(&mut arguments);
    }
    if tool.definition.fills_defaults {
        schema.fill_defaults(&mut arguments);
    }
    Raw::from(&arguments)
}
