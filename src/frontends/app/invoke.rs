//! `invoke` and `command/execute`: calls into plugins.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;

use super::{Answer, Call, Name};
use crate::{
    base::{tasks, text::Text},
    engine::Cause,
    json::{Raw, ShapeError},
    market::EndpointCall,
    runner::{Invocation, InvokeCode, InvokeError},
    services::{
        commands::CommandResult,
        tools::{ToolCall, ToolResult},
    },
    wire::RpcError,
};

#[derive(JsonSchema)]
#[serde(tag = "target", rename_all = "camelCase")]
pub enum InvokeParams {
    Tool(ToolParams),
    Handler(MethodParams),
    Service {
        service: Name,
        #[serde(flatten)]
        method: MethodParams,
    },
    NativeClientEndpoint(#[schemars(with = "EndpointCall")] Raw),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolParams {
    session_id: Name,
    name: Name,
    call_id: Option<Text<0, 128>>,
    arguments: Option<Raw>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MethodParams {
    session_id: Name,
    plugin_id: Name,
    plugin_run_id: Name,
    method: Name,
    arguments: Option<Raw>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandParams {
    session_id: Name,
    name: Name,
    command_id: Name,
    raw_input: Option<Text<0, 32768>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Invoked {
    Tool(Box<ToolResult>),
    Method(Outcome<Box<RawValue>>),
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Outcome<T> {
    Returned {
        ok: bool,
        value: T,
    },
    Failed {
        ok: bool,
        code: InvokeCode,
        message: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        stack: Option<String>,
    },
}

pub async fn invoke(call: Call, params: InvokeParams) -> Answer<Invoked> {
    match params {
        InvokeParams::Tool(params) => call_tool(call, params).await.map(|result| Invoked::Tool(result.into())),
        InvokeParams::Handler(method) => call_method(call, None, method).await.map(Invoked::Method),
        InvokeParams::Service { service, method } => {
            call_method(call, Some(&service), method).await.map(Invoked::Method)
        }
        InvokeParams::NativeClientEndpoint(params) => call_endpoint(call, &params).await.map(Invoked::Method),
    }
}

pub async fn execute_command(call: Call, params: CommandParams) -> Answer<Outcome<CommandResult>> {
    call.after_packages().await.runner.restarted(None, call.halfway()).await;
    let services = &call.runner.services;
    let CommandParams { session_id, name, command_id, raw_input } = &params;
    let session = services.sessions.open(session_id);
    let input = raw_input.as_deref().unwrap_or_default();
    let outcome = services.commands.execute(session, name, command_id, input, call.deadline).await;
    Outcome::of(outcome.map_err(|error| InvokeError::of_command(name, error)))
}

async fn call_tool(call: Call, params: ToolParams) -> Answer<ToolResult> {
    let Call { runner, deadline, .. } = call;
    // A standing plugin may be the tool, or a policy that is to judge it.
    tasks::before(call.halfway(), runner.standing_or_late()).await;
    if !runner.services.tools.has(&params.name) {
        call.after_packages().await;
        runner.restarted(None, deadline).await;
    }
    let call = ToolCall {
        session: runner.services.sessions.open(&params.session_id),
        name: (*params.name).into(),
        call_id: params.call_id.map(|id| id.0).filter(|id| !id.is_empty()),
        arguments: params.arguments.unwrap_or_default(),
        deadline,
        cancelled: None,
        on_progress: None,
    };
    let result = runner.services.tools.call(call).await;
    if result.too_large { Err(RpcError::reply_too_large()) } else { Ok(result) }
}

async fn call_method(
    Call { runner, deadline, .. }: Call,
    service: Option<&str>,
    params: MethodParams,
) -> Answer<Outcome<Box<RawValue>>> {
    runner.services.sessions.open(&params.session_id);
    let invocation =
        Invocation { service, method: &params.method, argument: &params.arguments.unwrap_or_default(), deadline };
    Outcome::of(runner.invoke(&params.session_id, &params.plugin_id, &params.plugin_run_id, invocation).await)
}

async fn call_endpoint(call: Call, params: &Raw) -> Answer<Outcome<Box<RawValue>>> {
    let market = call.after_packages().await.market.ok_or_else(super::market::turned_off)?;
    Ok(Outcome::Returned { ok: true, value: market.call_endpoint(params).await? })
}

impl<T> Outcome<T> {
    fn of(outcome: Result<T, InvokeError>) -> Answer<Self> {
        match outcome {
            Ok(value) => Ok(Self::Returned { ok: true, value }),
            Err(error) if error.fault.cause == Cause::TooLarge => Err(RpcError::reply_too_large()),
            Err(InvokeError { code, fault }) => {
                Ok(Self::Failed { ok: false, code, message: fault.message, stack: fault.stack })
            }
        }
    }
}

/// By hand, because serde's own tagged enums would parse the arguments, which are to stay text.
impl<'de> Deserialize<'de> for InvokeParams {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(&Raw::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl InvokeParams {
    fn read(params: &Raw) -> Result<Self, ShapeError> {
        let fields = params.fields();
        Ok(match &*fields.parse_one::<Name>("target")? {
            "tool" => Self::Tool(fields.parse()?),
            "handler" => Self::Handler(fields.parse()?),
            "service" => Self::Service { service: fields.parse_one("service")?, method: fields.parse()? },
            "nativeClientEndpoint" => Self::NativeClientEndpoint(params.clone()),
            other => {
                return Err(de::Error::custom(format_args!(
                    "target must be tool, handler, service or nativeClientEndpoint, not {other:?}"
                )));
            }
        })
    }
}
