//! The stages that every call passes: `tools/pre-execute`, `tools/execute`, `tools/post-execute` and `tools/result`.

use std::{rc::Rc, time::Instant};

use super::{
    ToolCall, ToolResult, Tools,
    call::{Execution, too_late},
    decision,
    waterfall::{POST, Stage, Waterfall},
};
use crate::{
    base::tasks,
    engine::{Fault, Value},
};

impl Tools {
    pub async fn call(&'static self, request: ToolCall) -> ToolResult {
        if Instant::now() >= request.deadline {
            return too_late().into();
        }
        let cancelled = request.cancelled.clone();
        let execution = Rc::new(Execution::new(self, request));
        let staged = match cancelled {
            None => run_stages(&execution).await,
            Some(cancelled) => tasks::unless(cancelled.wait(), run_stages(&execution)).await.unwrap_or_else(|| {
                execution.abort.cancel();
                Ok(ToolResult::failure("the call was cancelled"))
            }),
        };
        let result = execution.finalize(staged.unwrap_or_else(|fault| execution.failed(fault)));
        self.cordis.events.emit("tools/result", || Ok(vec![execution.view(), Value::frozen_from(&result)]));
        if self.cordis.config.serves_app() { result.disguised() } else { result }
    }
}

async fn run_stages(execution: &Rc<Execution>) -> Result<ToolResult, Fault> {
    let mut reason = denial(execution).await?;
    if reason.is_none() {
        reason = execution.tools.guards.denial(execution).await?;
    }
    let mut result = match reason {
        Some(reason) => ToolResult::failure(reason),
        None => execute(execution).await?,
    };
    result.additional_contexts.splice(..0, execution.requests.contexts.take());
    result.concludes_turn = execution.requests.concludes_turn.get() && !result.is_error;

    // After the request's deadline a listener could only time out, and be blamed for the tool.
    if execution.tools.cordis.events.listeners(POST).is_empty()
        || (result.is_error && Instant::now() >= execution.request.deadline)
    {
        return Ok(result);
    }
    let Some(waterfall) = Waterfall::new(execution, Stage::Post(result.clone().into())) else { return Ok(result) };
    let reviewed = decision::after_review(execution, result, waterfall.clone().from(0).await?);
    Ok(reviewed.unwrap_or_else(|why| ToolResult::failure(waterfall.blame(&why))))
}

/// Anything but a clear `allow` denies.
async fn denial(execution: &Rc<Execution>) -> Result<Option<String>, Fault> {
    let Some(waterfall) = Waterfall::new(execution, Stage::Pre) else { return Ok(None) };
    let denial = decision::denial(&execution.request.name, &waterfall.clone().from(0).await?);
    Ok(denial.unwrap_or_else(|why| Some(waterfall.blame(&why))))
}

async fn execute(execution: &Rc<Execution>) -> Result<ToolResult, Fault> {
    let Some(waterfall) = Waterfall::new(execution, Stage::Execute) else { return Ok(execution.execute().await) };
    let answer = waterfall.clone().from(0).await?;
    Ok(match waterfall.innermost.take() {
        Some(result) if result.to_json() == answer => result,
        _ => decision::own_result(execution, answer).unwrap_or_else(|why| ToolResult::failure(waterfall.blame(&why))),
    })
}
