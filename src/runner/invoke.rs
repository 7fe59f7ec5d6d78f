//! Calling a run's handler, or a method of one of its services.

use std::time::Instant;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Runner, policy};
use crate::{
    cordis::{Run, app},
    engine::{CallOptions, Cause, Fault, JsResult, Strictness, Value},
    json::{self, Raw},
    services::commands::CommandError,
};

pub struct Invocation<'a> {
    /// `None` for a handler.
    pub service: Option<&'a str>,
    pub method: &'a str,
    pub argument: &'a Raw,
    pub deadline: Instant,
}

pub struct InvokeError {
    pub code: InvokeCode,
    pub fault: Fault,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum InvokeCode {
    PluginNotRunning,
    StaleRun,
    ServiceNotActive,
    ServiceNotFound,
    MethodNotFound,
    HandlerError,
    ServiceError,
    NonJsonResult,
    CommandNotFound,
    CommandError,
    InvalidCommandResult,
    Timeout,
    OutOfMemory,
}

impl Runner {
    /// Calls the plugin's active run, if that is the one which the client has in mind.
    pub async fn invoke(
        &self,
        session: &str,
        plugin_id: &str,
        run_id: &str,
        invocation: Invocation<'_>,
    ) -> Result<Box<RawValue>, InvokeError> {
        self.restarted(Some(plugin_id), invocation.deadline).await;
        let not_running =
            || InvokeError::new(InvokeCode::PluginNotRunning, &format!("plugin {plugin_id} is not running"));
        let plugin = self.find(session, plugin_id).map_err(|_| not_running())?;
        if plugin
            .stand_in()
            .is_some_and(|policy| *policy.run_id == *run_id && policy.answers(invocation.service, invocation.method))
        {
            return Ok(decision(policy::ANSWER));
        }
        let active = plugin.active().ok_or_else(not_running)?;
        if *active.attempt.run_id != *run_id {
            let message = format!("the active run of plugin {plugin_id} is {}, not {run_id}", active.attempt.run_id);
            return Err(InvokeError::new(InvokeCode::StaleRun, &message));
        }
        if Instant::now() >= invocation.deadline {
            let fault = Fault::new(Cause::Timeout, "earlier requests had used up this one's time");
            return Err(InvokeError { code: InvokeCode::Timeout, fault });
        }
        invocation.on(&active.run).await
    }
}

impl Invocation<'_> {
    pub async fn on(&self, run: &Run) -> Result<Box<RawValue>, InvokeError> {
        match self.service {
            Some(service) => self.on_service(run, service).await,
            None => self.on_handler(run).await,
        }
    }

    async fn on_handler(&self, run: &Run) -> Result<Box<RawValue>, InvokeError> {
        let handler = run.handlers.get(self.method).ok_or_else(|| self.no_method(run, "handler"))?;
        let start = || handler.apply(&[Value::from_raw(self.argument)]);
        let finish = |result| encode(&result, Strictness::Handler, || app::is_deciding_handler(self.method));
        let outcome = run.realm.settle(&CallOptions::until(self.deadline), start, finish).await;
        run.owner().count_call("handler", self.method, outcome.as_ref().err());
        outcome.map_err(|fault| InvokeError::of(fault, InvokeCode::HandlerError))
    }

    async fn on_service(&self, run: &Run, name: &str) -> Result<Box<RawValue>, InvokeError> {
        let id = &run.owner().journal.plugin_id;
        if !run.is_applied() {
            return Err(InvokeError::new(
                InvokeCode::ServiceNotActive,
                &format!("plugin {id} is waiting for a service"),
            ));
        }
        let service = run.provides().into_iter().find(|service| *service.name == *name);
        let service = service.ok_or_else(|| {
            InvokeError::new(InvokeCode::ServiceNotFound, &format!("plugin {id} provides no service {name:?}"))
        })?;
        let mut is_missing = false;
        let start = || {
            let method = service.methods()?.into_iter().find(|(method, _)| method == self.method);
            is_missing = method.is_none();
            method.map_or(Ok(Value::NULL), |(_, method)| method.call(&service.value, &[Value::from_raw(self.argument)]))
        };
        let finish = |result| encode(&result, Strictness::Service, || app::is_deciding_method(name, self.method));
        let outcome = service.realm.settle(&CallOptions::until(self.deadline), start, finish).await;
        if is_missing {
            return Err(self.no_method(run, &format!("service {name:?} with the method")));
        }
        run.owner().count_call("service method", &format!("{name}.{}", self.method), outcome.as_ref().err());
        outcome.map_err(|fault| {
            let code = if fault.cause == Cause::NotJson { InvokeCode::NonJsonResult } else { InvokeCode::ServiceError };
            InvokeError::of(Fault { stack: None, ..fault }, code)
        })
    }

    fn no_method(&self, run: &Run, kind: &str) -> InvokeError {
        InvokeError::new(
            InvokeCode::MethodNotFound,
            &format!("plugin {} has no {kind} {:?}", run.owner().journal.plugin_id, self.method),
        )
    }
}

/// To the app a `null` decision is a failure, so having nothing to say becomes `next`.
fn encode(result: &Value, strictness: Strictness, decides: impl FnOnce() -> bool) -> JsResult<Box<RawValue>> {
    if result.is_undefined() && decides() { Ok(decision("next")) } else { result.to_raw_json("result", strictness) }
}

fn decision(kind: &str) -> Box<RawValue> {
    json::to_raw(&serde_json::json!({ "kind": kind }))
}

impl InvokeError {
    fn new(code: InvokeCode, message: &str) -> Self {
        Self { code, fault: Fault::new(Cause::Threw, message) }
    }

    pub fn of_command(name: &str, error: CommandError) -> Self {
        match error {
            CommandError::NotFound => Self::new(InvokeCode::CommandNotFound, &format!("there is no command {name:?}")),
            CommandError::InvalidResult => Self::new(
                InvokeCode::InvalidCommandResult,
                &format!("the command {name} must return a string or {{kind, text}}"),
            ),
            CommandError::Failed(fault) => Self::of(Fault { stack: None, ..fault }, InvokeCode::CommandError),
        }
    }

    /// A limit that was passed has a code of its own, and any other fault has `code`.
    fn of(fault: Fault, code: InvokeCode) -> Self {
        let code = match fault.cause {
            Cause::Timeout => InvokeCode::Timeout,
            Cause::OutOfMemory => InvokeCode::OutOfMemory,
            _ => code,
        };
        Self { code, fault }
    }
}
