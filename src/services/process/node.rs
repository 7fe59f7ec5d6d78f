//! The natives of `node:child_process`.

use std::{rc::Rc, time::Duration};

use super::{
    blocking::{self, Bounds, Finished},
    child::{self, Child, Input, Launch},
    environment::Environment,
    output::Sink,
    subprocess::{read_argv, reader, writer},
};
use crate::{
    base::config::Grant,
    cordis::Fiber,
    engine::{JsResult, Throw, Value},
    os::workspace,
};

/// Shorter than the default `vm-timeout`, which a synchronous call spends it from.
const GRACE: Duration = Duration::from_secs(3);

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    if !lifetime.is_granted(Grant::Shell) {
        return Err(Throw::error("child processes need the operator's --allow shell"));
    }
    let starting = lifetime.clone();
    let running = lifetime.clone();
    Ok(Value::object()
        .method("start", move |args| start(&starting, &args[0]))
        .method("run", move |args| run(&running, &args[0], &args[1])))
}

fn start(fiber: &Rc<Fiber>, request: &Value) -> JsResult<Value> {
    let launch = read_launch(fiber, request)?;
    let has_input = matches!(launch.stdin, Input::Pipe);
    let [stdout, stderr] = launch.outputs.each_ref().map(reader);
    let child = Child::start(fiber, launch)?;
    let handle = Value::object().with("stdout", stdout).with("stderr", stderr);
    let handle = handle.with_some("stdin", has_input.then(|| writer(&child)));
    let Some(group) = child.group.clone() else {
        let failure = child.outcome.get().cloned().and_then(Result::err);
        return Ok(handle.with("failure", failure.map(|failure| Throw::from(failure).into_value())));
    };
    let exited = Value::promise(async move { child.exited.wait().await }, |outcome| Ok(Value::from_serde(&outcome)))?;
    let handle = handle.with("pid", f64::from(group.id)).with("exited", exited);
    Ok(handle.method("signal", move |args| Ok(group.send(signal_number(&args[0])))))
}

fn run(fiber: &Rc<Fiber>, request: &Value, limits: &Value) -> JsResult<Value> {
    let timeout = limits.get("timeout")?.as_f64().filter(|ms| *ms > 0.0);
    let bounds = Bounds {
        timeout: timeout.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok()),
        max_bytes: limits.get("maxBuffer")?.as_f64().map_or(usize::MAX, |bytes| bytes as usize),
        signal: signal_number(&limits.get("signal")?),
    };
    let input = limits.get("input")?.as_bytes().unwrap_or_default();
    let _charge = fiber.owner.charge(input.len())?;
    Ok(match blocking::run(fiber, read_launch(fiber, request)?, &input, &bounds)? {
        Ok(Finished { pid, outcome, outputs, passed }) => Value::from_serde(&outcome)
            .with("pid", f64::from(pid))
            .with("outputs", Value::array(outputs.map(|bytes| Value::bytes(&bytes))))
            .with("passed", passed),
        Err(failure) => Value::object().with("failure", Throw::from(failure).into_value()),
    })
}

fn read_launch(fiber: &Fiber, request: &Value) -> JsResult<Launch> {
    let stdio = request.get("stdio")?;
    let mode = |stream| JsResult::Ok(stdio.get(stream)?.as_string().unwrap_or_default());
    let sink = |stream| {
        JsResult::Ok(match mode(stream)?.as_str() {
            "pipe" => Sink::Pipe(Rc::default()),
            "inherit" => Sink::Stderr(Vec::new()),
            _ => Sink::Nowhere,
        })
    };
    let cwd = request.get("cwd")?.as_string().unwrap_or_default();
    Ok(Launch {
        argv: read_argv(&request.get("argv")?)?,
        cwd: workspace::absolute(&fiber.cordis.config.workspace, cwd.as_ref()),
        environment: Environment::scrubbed().with(&request.get("env")?)?,
        stdin: if mode("0")? == "pipe" { Input::Pipe } else { Input::Nothing },
        outputs: [sink("1")?, sink("2")?],
        grace: GRACE,
        watch: child::watch(&Value::UNDEFINED)?,
    })
}

fn signal_number(given: &Value) -> libc::c_int {
    given.as_f64().map_or(libc::SIGTERM, |number| number.clamp(0.0, 64.0) as libc::c_int)
}
