//! `ctx.shell`: one command in a fresh shell.

use std::{
    cell::Cell,
    path::PathBuf,
    rc::Rc,
    time::{Duration, Instant},
};

use super::{
    child::{self, Child, Input, Launch, Outcome},
    environment::Environment,
    output::{Reading, Sink, Spills, Tail},
};
use crate::{
    base::tasks,
    cordis::{Fiber, HostService},
    engine::{JsResult, Throw, Value},
    os::workspace,
};

const DECLARATION: &str = include_str!("shell.d.ts");

const TIMEOUT_MS: f64 = 60_000.0;
const MAX_TIMEOUT_MS: f64 = 600_000.0;
const KEPT_BYTES: usize = 64_000;
const SPILL_BYTES: usize = 64 << 20;
const GRACE: Duration = Duration::from_secs(3);
const PLAIN_OUTPUT: [(&str, &str); 4] = [("NO_COLOR", "1"), ("TERM", "dumb"), ("PAGER", "cat"), ("GIT_PAGER", "cat")];

pub struct Shell;

/// The service as one fiber has it.
struct Executor {
    fiber: Rc<Fiber>,
    spills: Rc<Spills>,
}

struct Limits {
    workdir: PathBuf,
    timeout_ms: f64,
    stdout_bytes: f64,
}

impl HostService for Shell {
    fn key(&self) -> &'static str {
        "shell"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let executor = Rc::new(Executor { fiber: fiber.clone(), spills: Spills::of(fiber) });
        let resolving = executor.clone();
        let running = executor.clone();
        Ok(Value::object()
            .method("resolve", move |args| resolving.resolve(&args[0]))
            .async_method("run", move |args| running.run(&args[0]))
            .method("start", move |args| executor.start(&args[0])))
    }
}

impl Executor {
    fn resolve(&self, request: &Value) -> JsResult<Value> {
        let limits = self.limits(request)?;
        let spec = Value::object();
        for key in request.keys()? {
            spec.define(&key, request.get(&key)?);
        }
        let spec = spec.with("workdir", &*limits.workdir.to_string_lossy());
        Ok(spec.with("timeoutMs", limits.timeout_ms).with("stdoutMaxBytes", limits.stdout_bytes))
    }

    fn run(&self, request: &Value) -> JsResult<Value> {
        let Limits { workdir, timeout_ms, stdout_bytes } = self.limits(request)?;
        let (child, tails) = self.launch(request, workdir, stdout_bytes as usize)?;
        let deadline = Instant::now() + Duration::from_secs_f64(timeout_ms / 1000.0);
        let running = async move {
            let timed_out = tasks::before(deadline, child.outcome.wait()).await.is_none() && !child.aborted.is_set();
            if timed_out {
                child.terminate();
            }
            (child.outcome.wait().await, timed_out, child.aborted.is_set() && !timed_out)
        };
        Value::promise(running, move |(outcome, timed_out, aborted)| {
            let [stdout, stderr] = tails.map(|tail| {
                let Reading { text, lossy, spill_path, .. } = tail.read_from(0);
                Value::object().with("text", text).with("truncated", lossy).with_some("spillPath", spill_path)
            });
            let result = Value::from_serde(&outcome?).with("timedOut", timed_out).with("aborted", aborted);
            Ok(result.with("timeoutMs", timeout_ms).with("stdout", stdout).with("stderr", stderr))
        })
    }

    fn start(&self, request: &Value) -> JsResult<Value> {
        let (child, tails) = self.launch(request, self.limits(request)?.workdir, KEPT_BYTES)?;
        if let Some(Err(failure)) = child.outcome.get() {
            tails[1].push(failure.message.as_bytes());
        }
        let process = Rc::new(Background { child, tails, offsets: Default::default(), killed: false.into() });
        let status = process.clone();
        let code = process.clone();
        let signal = process.clone();
        let reading = process.clone();
        let killing = process.clone();
        Ok(Value::object()
            .getter("status", move || Ok(status.status()))
            .getter("exitCode", move || Ok(Value::from_serde(&code.outcome().exit_code)))
            .getter("signal", move || Ok(Value::from_serde(&signal.outcome().signal)))
            .method("readOutput", move |_| Ok(reading.read()))
            .method("kill", move |_| Ok(killing.kill()))
            .with("done", Value::promise(async move { process.child.outcome.wait().await }, |_| Ok(()))?))
    }

    fn limits(&self, request: &Value) -> JsResult<Limits> {
        let positive = |key: &str, default: f64| {
            let number = request.get(key)?.defined().map_or(Some(default), |number| number.as_f64());
            number
                .filter(|number| number.is_finite() && *number > 0.0)
                .ok_or_else(|| Throw::range_error(format!("{key} must be a positive number")))
        };
        let workdir = request.get("workdir")?.as_string().unwrap_or_default();
        Ok(Limits {
            workdir: workspace::absolute(&self.fiber.cordis.config.workspace, workdir.as_ref()),
            timeout_ms: positive("timeoutMs", TIMEOUT_MS)?.min(MAX_TIMEOUT_MS),
            stdout_bytes: positive("stdoutMaxBytes", KEPT_BYTES as f64)?,
        })
    }

    fn launch(&self, request: &Value, cwd: PathBuf, stdout_bytes: usize) -> JsResult<(Rc<Child>, [Rc<Tail>; 2])> {
        let command = request
            .get("command")?
            .as_string()
            .ok_or_else(|| Throw::type_error("the shell takes {command: string}"))?;
        let mut environment = Environment::scrubbed();
        let shell = environment.find("bash").map_or("/bin/sh".into(), |bash| bash.to_string_lossy().into());
        environment.0.extend(PLAIN_OUTPUT.map(|(name, value)| (name.into(), value.into())));
        let tail = |cap| Tail::new(&self.fiber, cap, Some(SPILL_BYTES), &self.spills);
        let tails = [tail(stdout_bytes)?, tail(KEPT_BYTES)?];
        let launch = Launch {
            argv: vec![shell, "-c".into(), command],
            cwd,
            environment: environment.with(&request.get("env")?)?.with(&request.get("dshEnv")?)?,
            stdin: request.get("stdin")?.as_string().map_or(Input::Nothing, Input::Data),
            outputs: tails.clone().map(Sink::Tail),
            grace: GRACE,
            watch: child::watch(&request.get("signal")?)?,
        };
        Ok((Child::start(&self.fiber, launch)?, tails))
    }
}

struct Background {
    child: Rc<Child>,
    tails: [Rc<Tail>; 2],
    offsets: [Cell<usize>; 2],
    killed: Cell<bool>,
}

impl Background {
    fn status(&self) -> &'static str {
        match self.child.outcome.get() {
            _ if self.killed.get() || self.child.aborted.is_set() => "killed",
            None => "running",
            Some(Ok(Outcome { signal: None, .. })) => "completed",
            Some(_) => "killed",
        }
    }

    fn outcome(&self) -> Outcome {
        self.child.outcome.get().cloned().and_then(Result::ok).unwrap_or_default()
    }

    fn kill(&self) -> bool {
        let was_running = self.status() == "running";
        if was_running {
            self.killed.set(true);
            self.child.terminate();
        }
        was_running
    }

    fn read(&self) -> Value {
        let [out, err] = [0, 1].map(|stream| {
            let reading = self.tails[stream].read_from(self.offsets[stream].get());
            self.offsets[stream].set(reading.next_offset);
            reading
        });
        let delta = match (&out.text, &err.text) {
            (out, err) if err.is_empty() => out.clone(),
            (out, err) => {
                format!("{out}{}[stderr]\n{err}", if out.is_empty() || out.ends_with('\n') { "" } else { "\n" })
            }
        };
        let result = Value::object().with("delta", delta).with("lossy", out.lossy || err.lossy);
        result.with_some("stdoutSpillPath", out.spill_path).with_some("stderrSpillPath", err.spill_path)
    }
}
