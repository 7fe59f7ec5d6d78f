//! `ctx.sandboxPolicy`: where the workspace is, and whether a session may write to it.

use std::rc::Rc;

use crate::{
    cordis::{Fiber, HostService},
    engine::{JsResult, Value},
    os::workspace,
};

const DECLARATION: &str = include_str!("policy.d.ts");

pub const DEFAULT_MODE: &str = "workspace-write";

pub struct SandboxPolicy;

impl HostService for SandboxPolicy {
    fn key(&self) -> &'static str {
        "sandboxPolicy"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let workspace = &fiber.cordis.config.workspace;
        let real = move |path: &str| {
            let path = workspace::absolute(workspace, path.as_ref());
            workspace::real_path(&path).unwrap_or(path).to_string_lossy().into_owned()
        };
        Ok(Value::object()
            .with("workspaceRoot", real(""))
            .with("defaultMode", DEFAULT_MODE)
            .method("overrideOf", |args| override_of(&args[0]))
            .method("resolve", move |args| {
                let session = args[0].get("session")?;
                let mode = match args[0].get("mode")?.as_string() {
                    Some(mode) => mode,
                    None => override_of(&session)?.unwrap_or_else(|| DEFAULT_MODE.into()),
                };
                let root = real(&session.get("header")?.get("cwd")?.as_string().unwrap_or_default());
                let policy = Value::object().with("mode", mode).with("workspaceRoot", root);
                Ok(policy.with_some("sessionId", session.get("id")?.defined()))
            }))
    }
}

/// Reads the session through its properties, since plugins also make sessions by hand.
fn override_of(session: &Value) -> JsResult<Option<String>> {
    let events = session.get("events")?;
    if !events.is_array() {
        return Ok(None);
    }
    let is_mode =
        Value::function("", |args| Ok(args[0].get("type")?.as_string().is_some_and(|kind| kind == "sandbox/mode")));
    Ok(events.invoke("findLast", &[is_mode])?.get("data")?.get("mode")?.as_string())
}
