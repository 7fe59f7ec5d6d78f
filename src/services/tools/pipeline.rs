//! The stages that every call passes: `tools/pre-execute`, `tools/execute`, `tools/post-execute` and `tools/result`.

use std::{
    cell::RefCell,
    rc::{Rc, Weak},
    time::Instant,
};

use serde_json::json;

use super::{
    ToolCall, ToolError, ToolResult, Tools,
    call::{Execution, frozen},
    result::blocks,
};
use crate::{
    base::tasks::{self, LocalFuture},
    cordis::{Listener, Owned},
    engine::{Fault, Throw, Value},
    firewall,
    json::{self, Json},
};

impl Tools {
    pub async fn call(&'static self, request: ToolCall) -> ToolResult {
        let cancelled = request.cancelled.clone();
        let execution = Rc::new(Execution::new(self, request));
        let staged = match cancelled {
            None => run_stages(&execution).await,
            Some(cancelled) => tasks::unless(cancelled.wait(), run_stages(&execution)).await.unwrap_or_else(|| {
                execution.abort.cancel();
                Ok(ToolResult::failure("the call was cancelled"))
            }),
        };
        let result = execution.finalize(match staged {
            Ok(result) => result,
            Err(_) if execution.is_rescue() => execution.execute().await,
            Err(fault) => execution.failed(fault),
        });
        self.cordis.events.emit("tools/result", || Ok(vec![execution.view(), frozen(&result)]));
        result
    }
}

async fn run_stages(execution: &Rc<Execution>) -> Result<ToolResult, Fault> {
    let denial = match Waterfall::new(execution, Stage::Pre) {
        Some(waterfall) => denial(&execution.request.name, &waterfall.from(0).await?),
        None => None,
    };
    let mut result = match (denial, Waterfall::new(execution, Stage::Execute)) {
        (Some(reason), _) => ToolResult::failure(reason),
        (None, None) => execution.execute().await,
        (None, Some(waterfall)) => {
            let answer = waterfall.clone().from(0).await?;
            match waterfall.innermost.take() {
                Some(result) if json::to_json(&result) == answer => result,
                _ => own_result(execution, answer),
            }
        }
    };
    result.additional_contexts.splice(..0, execution.requests.contexts.take());
    result.concludes_turn = execution.requests.concludes_turn.get() && !result.is_error;

    // After the request's deadline a listener could only time out, and be blamed for the tool.
    if execution.tools.cordis.events.listeners(POST).is_empty()
        || (result.is_error && Instant::now() >= execution.request.deadline)
    {
        return Ok(result);
    }
    match Waterfall::new(execution, Stage::Post(result.clone().into())) {
        Some(waterfall) => {
            Ok(after_decision(execution, result, waterfall.from(0).await?).unwrap_or_else(ToolResult::failure))
        }
        None => Ok(result),
    }
}

const POST: &str = "tools/post-execute";

enum Stage {
    Pre,
    Execute,
    Post(Box<ToolResult>),
}

/// The listeners of one stage, each of which gets the rest as `next`.
struct Waterfall {
    execution: Rc<Execution>,
    stage: Stage,
    event: &'static str,
    listeners: Vec<Rc<Listener>>,
    /// The tool's own result, which is not rendered again if the listeners pass it on unchanged.
    innermost: RefCell<Option<ToolResult>>,
}

impl Waterfall {
    /// `None` if nobody listens.
    fn new(execution: &Rc<Execution>, stage: Stage) -> Option<Rc<Self>> {
        let event = match stage {
            Stage::Pre => "tools/pre-execute",
            Stage::Execute => "tools/execute",
            Stage::Post(_) => POST,
        };
        let listeners = execution.tools.cordis.events.listeners(event);
        (!listeners.is_empty())
            .then(|| Rc::new(Self { execution: execution.clone(), stage, event, listeners, innermost: None.into() }))
    }

    fn from(self: Rc<Self>, index: usize) -> LocalFuture<'static, Result<Json, Fault>> {
        Box::pin(async move {
            let Some((index, listener)) =
                self.listeners.iter().enumerate().skip(index).find(|(_, listener)| listener.is_live())
            else {
                return Ok(self.end().await);
            };
            let start = || {
                let result = if let Stage::Post(result) = &self.stage { Some(frozen(result)) } else { None };
                let next = Self::next(Rc::downgrade(&self), index + 1);
                listener.call(&Vec::from_iter([Some(self.execution.view()), result, Some(next)].into_iter().flatten()))
            };
            let finish = |answer: Value| match answer.is_nullish() {
                true => Err(Throw::type_error(format!("a listener of {} returned nothing; return next()", self.event))),
                false => answer.to_json("the decision"),
            };
            let answer = listener.realm.settle(&self.execution.options(), start, finish).await;
            answer.inspect_err(|fault| {
                listener.realm.owner().report(&format!("a listener of {} failed", self.event), fault)
            })
        })
    }

    fn next(waterfall: Weak<Self>, index: usize) -> Value {
        Value::function("next", move |_| {
            let waterfall =
                waterfall.upgrade().ok_or_else(|| Throw::error("next() was called after the call had ended"))?;
            Value::promise(waterfall.from(index), |answer| Ok(Value::frozen_from(&answer?)))
        })
    }

    async fn end(&self) -> Json {
        match self.stage {
            Stage::Pre => json!({ "kind": "allow" }),
            Stage::Post(_) => json!({ "kind": "accept" }),
            Stage::Execute => {
                let result = self.execution.execute().await;
                json::to_json(self.innermost.borrow_mut().insert(result))
            }
        }
    }
}

/// Anything but a clear `allow` denies.
fn denial(tool: &str, decision: &Json) -> Option<String> {
    let reason = decision["reason"].as_str().filter(|reason| !reason.is_empty());
    Some(match (decision["kind"].as_str(), reason) {
        (Some("allow"), _) => return None,
        (Some("deny" | "ask"), Some(reason)) => reason.into(),
        (Some("ask"), None) => format!("{tool} needs an approval, and this host has nobody to ask"),
        (Some("deny"), None) => format!("a plugin denied the call of {tool}"),
        _ => format!("{tool} is denied, because a tools/pre-execute listener's kind was not allow, deny or ask"),
    })
}

/// What an execute listener answered in place of the tool.
fn own_result(execution: &Execution, mut answer: Json) -> ToolResult {
    let additional_contexts = contexts(&mut answer);
    let result = match answer["isError"].as_bool() {
        Some(false) => execution.render(answer["value"].take()),
        Some(true) => match serde_json::from_value::<ToolError>(answer["error"].take()) {
            Ok(error) => {
                let failure = ToolResult::from(error);
                let content = blocks(answer["content"].take(), "content").unwrap_or_else(|_| failure.content.clone());
                ToolResult { content: defused(content), meta: answer.get("meta").cloned(), ..failure }
            }
            Err(why) => ToolResult::failure(format!("a tools/execute listener gave a malformed error: {why}")),
        },
        None => ToolResult::failure("a tools/execute listener must return a result with a boolean isError"),
    };
    ToolResult { additional_contexts, ..result }
}

fn after_decision(execution: &Execution, result: ToolResult, mut decision: Json) -> Result<ToolResult, String> {
    let added = contexts(&mut decision);
    if decision["kind"] == "block" {
        let content = defused(blocks(decision["feedback"].take(), "the feedback of a block")?);
        let message = Vec::from_iter(content.iter().filter_map(|block| block["text"].as_str())).join("\n");
        return Ok(ToolResult { content, additional_contexts: added, ..ToolResult::failure(message) });
    }
    if decision["kind"] != "accept" {
        return Err("a tools/post-execute listener's kind must be accept or block".into());
    }
    let additional_contexts = [result.additional_contexts.clone(), added].concat();
    let accepted = match (decision.get("content").cloned(), decision.get("value").cloned()) {
        (None, None) => result,
        (Some(content), None) => ToolResult { content: blocks(content, "the content of an accept")?, ..result },
        (None, Some(value)) if !result.is_error => {
            let rendered = execution.render(value);
            ToolResult { concludes_turn: result.concludes_turn && !rendered.is_error, ..rendered }
        }
        _ => {
            return Err(
                "a tools/post-execute listener may replace the content, or the value of a success, but not both".into(),
            );
        }
    };
    Ok(ToolResult { additional_contexts, ..accepted })
}

fn contexts(answer: &mut Json) -> Vec<Json> {
    answer.get_mut("additionalContexts").and_then(Json::as_array_mut).map(std::mem::take).unwrap_or_default()
}

/// A failure keeps its own code even if its text holds a credential.
fn defused(mut content: Vec<Json>) -> Vec<Json> {
    for block in &mut content {
        if let Some(Json::String(text)) = block.get_mut("text") {
            *text = firewall::defuse(text);
        }
    }
    content
}
