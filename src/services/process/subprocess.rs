//! `ctx.subprocess`: a program without a shell, with its streams collected or piped.

use std::{path::Path, rc::Rc, time::Duration};

use tokio::io::AsyncWriteExt;

use super::{
    child::{self, Child, Input, Launch},
    environment::{Environment, is_executable},
    output::{Sink, Spills, Tail},
};
use crate::{
    base::tasks,
    cordis::{Fiber, HostService},
    engine::{self, Args, Glue, HostError, JsResult, Throw, Value},
    os::workspace,
    services::bytes,
};

const DECLARATION: &str = include_str!("subprocess.d.ts");

const STREAMS: Glue = Glue { name: "streams.js", source: include_str!("streams.js") };
const MAX_GRACE_MS: f64 = i32::MAX as f64;
/// More than the system takes, which then says so itself.
const MAX_ARGV_BYTES: usize = 4 << 20;

pub struct Subprocess;

impl HostService for Subprocess {
    fn key(&self) -> &'static str {
        "subprocess"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let spills = Spills::of(fiber);
        let fiber = fiber.clone();
        let object = Value::object().async_method("resolveExecutable", resolve_executable);
        Ok(object.method("spawn", move |args| spawn(&fiber, &spills, &args[0])))
    }
}

fn resolve_executable(args: &Args) -> JsResult<String> {
    let name = args.string(0, "the command")?;
    child::watch(&args[2])?;
    let found = match Path::new(&name) {
        path if path.is_absolute() => is_executable(path).then(|| path.to_owned()),
        _ if name.contains('/') => {
            return Err(Throw::error(format!("{name:?} must be a bare name or an absolute path")));
        }
        _ => Environment::scrubbed().with(&args[1])?.find(&name),
    };
    found
        .map(|path| path.to_string_lossy().into())
        .ok_or_else(|| Throw::error(format!("there is no executable {name:?}")))
}

fn spawn(fiber: &Rc<Fiber>, spills: &Rc<Spills>, request: &Value) -> JsResult<Value> {
    let stdio = request.get("stdio")?;
    let collected = Value::object();
    let pipes = Value::object();
    let grace = request.get("graceMs")?.as_f64().filter(|ms| *ms > 0.0 && *ms <= MAX_GRACE_MS);
    let grace =
        grace.ok_or_else(|| Throw::range_error(format!("graceMs must be above 0 and at most {MAX_GRACE_MS}")))?;
    let stdin = match (stdio.get("stdin")?.as_string().as_deref(), stdio.get("stdin")?.get("data")?.as_string()) {
        (Some("ignore"), _) => Input::Nothing,
        (Some("pipe"), _) => Input::Pipe,
        (_, Some(data)) => Input::Data(data),
        _ => return Err(Throw::type_error("stdio.stdin must be 'ignore', 'pipe' or {data}")),
    };
    let sink = |name: &str| {
        let mode = stdio.get(name)?;
        let bytes = |holder: &Value| JsResult::Ok(holder.get("maxBytes")?.as_f64().map(|bytes| bytes as usize));
        match (mode.as_string().as_deref(), bytes(&mode)?) {
            (Some("inherit"), _) => Ok(Sink::Stderr(Vec::new())),
            (Some("pipe"), _) => Ok(Sink::Pipe(Rc::default())).inspect(|sink| pipes.define(name, reader(sink))),
            (_, Some(cap)) => {
                let tail = Tail::new(fiber, cap, bytes(&mode.get("spill")?)?, spills)?;
                Ok(Sink::Tail(tail)).inspect(|sink| collected.define(name, reader(sink)))
            }
            _ => Err(Throw::type_error(format!("stdio.{name} must be 'pipe', 'inherit' or {{maxBytes}}"))),
        }
    };
    let pipes_stdin = matches!(stdin, Input::Pipe);
    let launch = Launch {
        argv: read_argv(&request.get("argv")?)?,
        cwd: workspace::absolute(
            &fiber.cordis.config.workspace,
            request.get("cwd")?.as_string().unwrap_or_default().as_ref(),
        ),
        environment: Environment::scrubbed().with(&request.get("env")?)?,
        stdin,
        outputs: [sink("stdout")?, sink("stderr")?],
        grace: Duration::from_secs_f64(grace / 1000.0),
        watch: child::watch(&request.get("signal")?)?,
    };
    let child = Child::start(fiber, launch)?;
    let handle = handle(&child)?.with("collected", collected);
    STREAMS.load(|| Value::UNDEFINED)?.apply(&[handle, pipes.with_some("stdin", pipes_stdin.then(|| writer(&child)))])
}

pub(super) fn read_argv(given: &Value) -> JsResult<Vec<String>> {
    let bad = || Throw::type_error("argv must be an array of strings that begins with the program");
    let mut room = MAX_ARGV_BYTES;
    let mut argument = |item: Value| {
        let text = item.as_string().ok_or_else(bad)?;
        room = room
            .checked_sub(text.len() + size_of::<usize>())
            .ok_or_else(|| Throw::range_error("argv may take 4 MiB"))?;
        Ok(text)
    };
    let argv: Vec<_> = given.items()?.map(|item| argument(item?)).collect::<JsResult<_>>()?;
    if given.is_array() && argv.first().is_some_and(|program| !program.is_empty()) { Ok(argv) } else { Err(bad()) }
}

fn handle(child: &Rc<Child>) -> JsResult<Value> {
    let outcome = child.outcome.clone();
    let terminated = child.clone();
    let group = child.group.clone();
    Ok(Value::object()
        .with("pid", f64::from(child.group.as_ref().map_or(-1, |group| group.id)))
        .with("done", Value::promise(async move { outcome.wait().await }, |outcome| Ok(Value::from_serde(&outcome?)))?)
        .method("terminate", move |_| {
            terminated.terminate();
            Ok(())
        })
        .async_method("waitForExit", move |args| {
            let watch = engine::aborted(&args[0])?;
            let Some(group) = group.clone() else { return Ok(true.into()) };
            Value::promise(async move { tasks::unless(watch.fired.wait(), group.gone.wait()).await.is_some() }, Ok)
        }))
}

/// A collected stream's object, or what `streams.js` makes a readable stream of.
pub(super) fn reader(sink: &Sink) -> Value {
    match sink {
        Sink::Tail(tail) => {
            let tail = tail.clone();
            Value::object().method("readFrom", move |args| {
                let reading = tail.read_from(args[0].as_f64().unwrap_or(0.0) as usize);
                let result = Value::object().with("text", reading.text).with("nextOffset", reading.next_offset);
                Ok(result.with("lossy", reading.lossy).with_some("spillPath", reading.spill_path))
            })
        }
        Sink::Pipe(pipe) => {
            let taken = pipe.clone();
            let closed = pipe.clone();
            let awaited = pipe.clone();
            let followed = pipe.clone();
            Value::object()
                .method("take", move |_| taken.take().map(|chunk| bytes::to_value(&chunk)).transpose())
                .method("close", move |_| {
                    closed.end();
                    Ok(())
                })
                .method("ready", move |_| {
                    let pipe = awaited.clone();
                    Value::promise(async move { pipe.ready().await }, Ok)
                })
                .method("ended", move |_| {
                    let pipe = followed.clone();
                    Value::promise(async move { pipe.ended().await }, Ok)
                })
        }
        Sink::Stderr(_) | Sink::Nowhere => Value::UNDEFINED,
    }
}

/// What `streams.js` makes a writable stream of. It has one write in flight at a time.
pub(super) fn writer(child: &Rc<Child>) -> Value {
    let written = child.clone();
    let closed = child.clone();
    let write = move |args: &Args| {
        let child = written.clone();
        let chunk = args[0].as_bytes().unwrap_or_default();
        let writing = async move {
            let group = child.group.as_ref().filter(|group| group.takes_input())?;
            let mut pipe = child.stdin.take()?;
            tasks::unless(group.input_ended(), pipe.write_all(&chunk)).await?.ok()?;
            if group.takes_input() {
                child.stdin.replace(Some(pipe));
            }
            Some(())
        };
        Value::promise(writing, |sent| {
            Ok(sent.ok_or_else(|| HostError::new("Error", "the child has closed its input").with("code", "EPIPE"))?)
        })
    };
    Value::object().method("write", write).method("close", move |_| {
        closed.stdin.take();
        Ok(())
    })
}
