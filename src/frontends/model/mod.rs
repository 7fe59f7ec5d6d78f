//! What the model sees: seven tools, two sections of its prompt, and the catalogue that the tools show it.

mod inspect;
mod inspect_self;
mod lifecycle;
mod prompt;

use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{
    firewall,
    json::{self, Json, Members, Raw},
    runner::Runner,
    services::tools::{Builtin, ToolCall, ToolResult},
};

/// What a tool has besides its arguments.
struct Caller {
    runner: &'static Runner,
    session: std::rc::Rc<str>,
    deadline: Instant,
}

/// What the model is told of a tool.
struct Offer {
    name: &'static str,
    title: &'static str,
    effect: Effect,
    description: &'static str,
    parameters: Json,
}

/// What a tool may do, from which an MCP client decides whether to ask its user first.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Reads,
    /// Its disposers run, and what it held in memory is lost.
    EndsPlugin,
    /// A plugin can do all that the operator has granted.
    RunsPlugin,
}

/// A failure, boxed because a result is large.
type Attempt<T = ToolResult> = Result<T, Box<ToolResult>>;

pub fn install(runner: &'static Runner) {
    add(runner, inspect::list_offer(), inspect::list);
    add(runner, inspect::query_offer(), inspect::query);
    add(runner, inspect_self::offer(), inspect_self::inspect);
    add(runner, lifecycle::define_offer(&runner.cordis.config), lifecycle::define);
    add(runner, lifecycle::run_offer(), lifecycle::run);
    add(runner, lifecycle::stop_offer(), lifecycle::stop);
    add(runner, lifecycle::undefine_offer(&runner.cordis.config), lifecycle::undefine);
    prompt::install(runner);
}

fn add<Arguments: DeserializeOwned>(
    runner: &'static Runner,
    offer: Offer,
    tool: impl AsyncFn(Caller, Arguments) -> Attempt + Copy + 'static,
) {
    let extras = if runner.cordis.config.serves_app() { Members::new() } else { offer.extras() };
    let Offer { name, description, parameters, .. } = offer;
    let execute = move |call: ToolCall, arguments: Json| async move {
        let caller = Caller { runner, session: call.session.id.clone(), deadline: call.deadline };
        match Raw::from(&arguments).parse() {
            Ok(arguments) => tool(caller, arguments).await.unwrap_or_else(|failure| *failure),
            Err(why) => ToolResult::invalid_arguments(name, &why.to_string()),
        }
    };
    let builtin = Builtin {
        prepare: |schema, arguments| {
            unquote_objects(arguments);
            leave_out_blanks(schema, arguments);
        },
        execute: Box::new(move |call, arguments| Box::pin(execute(call, arguments))),
    };
    runner.services.tools.add_builtin(name, description, parameters, extras, builtin);
}

impl Offer {
    fn extras(&self) -> Members {
        let annotations = json!({
            "readOnlyHint": self.effect == Effect::Reads,
            "destructiveHint": self.effect != Effect::Reads,
            "idempotentHint": self.effect != Effect::RunsPlugin,
            "openWorldHint": self.effect == Effect::RunsPlugin,
        });
        Members::from_iter([("title".into(), self.title.into()), ("annotations".into(), annotations)])
    }
}

/// Some providers send every object argument as a string of JSON.
fn unquote_objects(arguments: &mut Json) {
    for name in ["plugin", "code", "input"] {
        let Some(argument) = arguments.get_mut(name) else { continue };
        if let Some(object) = argument.as_str().and_then(|text| serde_json::from_str(text).ok()) {
            *argument = Json::Object(object);
        }
    }
}

/// Some clients send every optional field, with `null` or `""` in those that do not apply.
fn leave_out_blanks(schema: &Json, value: &mut Json) {
    let Json::Object(members) = value else { return };
    members.retain(|key, member| {
        leave_out_blanks(&schema["properties"][key], member);
        let is_required = schema["required"].as_array().is_some_and(|names| names.iter().any(|name| name == key));
        is_required || !(member.is_null() || member == "")
    });
}

fn failure(why: impl ToString) -> Box<ToolResult> {
    ToolResult::failure(why.to_string()).into()
}

/// Text from plugins enters the conversation here, where the app's firewall would stop at it for good.
fn defused(mut value: Json) -> Json {
    json::each_string(&mut value, &mut |text| *text = firewall::defuse(text));
    value
}
