//! `check --call`: one call of a tool, a handler or a command.

use std::{rc::Rc, time::Instant};

use serde_json::json;

use super::{SESSION, report::CallReport};
use crate::{
    firewall::Rules,
    json::{self, Json, Raw},
    runner::{Invocation, InvokeError, Plugin, Runner},
    services::{commands::Verdict, tools::ToolCall},
};

/// A tool goes before a handler of the same name, and that before a command. `/NAME` is always the command.
pub async fn make(
    runner: &'static Runner,
    plugins: &[Rc<Plugin>],
    name: &str,
    arguments: Option<&Json>,
    deadline: Instant,
) -> CallReport {
    let through_firewall =
        |value: &Json| Rules::HOST.check(value).map_err(|why| format!("the firewall refuses it: {why}"));
    let outcome = async {
        let arguments = arguments.cloned().unwrap_or_else(|| json!({}));
        through_firewall(&arguments)?;
        let value = dispatch(runner, plugins, name, Raw::from(&arguments), deadline).await?;
        through_firewall(&value).map(|()| value)
    };
    let outcome = outcome.await;
    CallReport { name: name.into(), ok: outcome.is_ok(), error: outcome.as_ref().err().cloned(), value: outcome.ok() }
}

async fn dispatch(
    runner: &'static Runner,
    plugins: &[Rc<Plugin>],
    name: &str,
    arguments: Raw,
    deadline: Instant,
) -> Result<Json, String> {
    let services = &runner.services;
    let session = services.sessions.open(SESSION);
    let mut runs = plugins.iter().filter_map(|plugin| plugin.active());
    let command = name.trim_start_matches('/');

    if services.tools.has(name) {
        let result = services
            .tools
            .call(ToolCall {
                session,
                name: name.into(),
                call_id: None,
                arguments,
                deadline,
                cancelled: None,
                on_progress: None,
            })
            .await;
        result.error.map_or(Ok(json::tree(result.value.unwrap_or_default().get())), |error| Err(error.message))
    } else if let Some(active) = runs.find(|active| active.run.handlers.get(name).is_some()) {
        let text = Invocation { service: None, method: name, argument: &arguments, deadline }.on(&active.run).await;
        Ok(json::tree(text.map_err(|error| error.fault.message)?.get()))
    } else if services.commands.entries().iter().any(|entry| entry.name == command) {
        // The app keeps the space after the command's name.
        let input = match arguments.as_str() {
            Some(input) => format!(" {input}"),
            None if arguments.text() == "{}" => String::new(),
            None => return Err("a command takes its input as a JSON string, such as --args '\"text\"'".into()),
        };
        let result = services.commands.execute(session, command, SESSION, &input, deadline).await;
        let result = result.map_err(|error| InvokeError::of_command(command, error).fault.message)?;
        let text = result.text.unwrap_or_default();
        if result.kind == Verdict::Success { Ok(text.into()) } else { Err(text) }
    } else {
        Err("there is no tool, handler or command of that name".into())
    }
}
