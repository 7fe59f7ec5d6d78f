//! The steps of `fixtures/README.md`. Every reply is also checked against the protocol's schema.

use std::{
    collections::HashMap,
    fs,
    io::{Seek, Write},
    process::Command,
    sync::LazyLock,
    thread,
    time::Duration,
};

use boon::{Compiler, SchemaIndex, Schemas};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    content,
    server::Server,
    support::{self, Host, Matcher, Workspace},
};

const ACTIONS: [&str; 14] = [
    "call", "start", "handler", "tool", "send", "join", "write", "file", "serve", "cli", "stderr", "sleep", "restart",
    "eof",
];
const OPTIONS: [&str; 11] =
    ["params", "args", "session", "plugin", "result", "error", "reply", "background", "retry", "path", "input"];

/// A validator for each of the schema's `$defs`, and `frame` for the whole.
static VALIDATORS: LazyLock<(Schemas, HashMap<String, SchemaIndex>)> = LazyLock::new(|| {
    let schema: Value = serde_json::from_str(&support::printed(&["schema"])).unwrap();
    let mut compiler = Compiler::new();
    let mut schemas = Schemas::new();
    compiler.add_resource("host:protocol", schema.clone()).unwrap();
    let parts = schema["$defs"]
        .as_object()
        .unwrap()
        .keys()
        .map(|name| (name.clone(), format!("/$defs/{}", name.replace('/', "~1"))));
    let compile =
        |(name, pointer)| (name, compiler.compile(&format!("host:protocol#{pointer}"), &mut schemas).unwrap());
    let indices = parts.chain([("frame".into(), String::new())]).map(compile).collect();
    (schemas, indices)
});

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub name: String,
    #[serde(default)]
    files: Map<String, Value>,
    #[serde(default)]
    env: Map<String, Value>,
    #[serde(default)]
    serve: Map<String, Value>,
    #[serde(default)]
    npm: Map<String, Value>,
    steps: Vec<Value>,
}

struct Play<'a> {
    scenario: &'a Scenario,
    host: Host,
    workspace: Workspace,
    server: Server,
    matcher: Matcher,
    /// The result of each `start`.
    started: Vec<Value>,
    background: HashMap<String, Sent>,
}

struct Sent {
    id: String,
    method: String,
    params: Value,
}

impl Scenario {
    pub fn read_all(yaml: &str) -> Result<Vec<Self>, Box<dyn std::error::Error>> {
        let documents: Vec<Value> =
            serde_saphyr::from_multiple_with_options(yaml, serde_saphyr::options! { strict_booleans: true })?;
        Ok(serde_json::from_value(documents.into())?)
    }

    pub fn play(&self) -> Result<(), String> {
        let workspace = Workspace::new();
        let server = Server::start();
        let scenario = content::substitute(&json!(self), "$SERVER", &server.url());
        let scenario = content::substitute(&scenario, "$WORKSPACE", workspace.path().to_str().unwrap());
        Self::deserialize(scenario).unwrap().play_in(workspace, server)
    }

    fn play_in(&self, workspace: Workspace, server: Server) -> Result<(), String> {
        fs::create_dir(workspace.path().join(".harness-mobile")).unwrap();
        self.files.iter().for_each(|(name, given)| _ = workspace.write(name, content::bytes(given)));
        self.npm.iter().for_each(|(name, releases)| server.publish(name, releases));
        server.serve(&self.serve.clone().into());
        let mut play = Play {
            scenario: self,
            host: Host::spawn(&mut self.command(&workspace)),
            workspace,
            server,
            matcher: Matcher::default(),
            started: Vec::new(),
            background: HashMap::new(),
        };
        for (index, step) in self.steps.iter().enumerate() {
            let is_repeated = step["retry"] == true || step.get("stderr").is_some();
            let outcome = if is_repeated { support::retry(|| play.step(step)) } else { play.step(step) };
            outcome.map_err(|why| format!("step {}: {why}", index + 1))?;
        }
        play.host.unclaimed.first().map_or(Ok(()), |frame| Err(format!("a reply that no step expects: {frame}")))
    }

    fn command(&self, workspace: &Workspace) -> Command {
        let mut command = workspace.command();
        command.envs(self.env.iter().map(|(name, value)| (name, content::text(value))));
        command
    }
}

impl Play<'_> {
    fn step(&mut self, step: &Value) -> Result<(), String> {
        let keys = step.as_object().unwrap().keys().map(String::as_str);
        let action = match Vec::from_iter(keys.filter(|key| !OPTIONS.contains(key)))[..] {
            [action] if ACTIONS.contains(&action) => action,
            _ => panic!("a malformed step: {step}"),
        };
        let operand = &step[action];
        let path = step["path"].as_str().unwrap_or(Workspace::SETTINGS);
        match action {
            "send" => {
                self.host.write(content::text(operand) + "\n");
                let Some(want) = step.get("reply") else { return Ok(()) };
                let frame = self.host.other_frame();
                conforms("frame", &frame)?;
                return self.matcher.check(want, Some(&frame), "reply");
            }
            "join" => {
                let sent = self.background.remove(&content::text(operand)).unwrap();
                return self.expect(step, sent);
            }
            "file" => {
                let text =
                    fs::read(self.workspace.path().join(path)).map(|bytes| json!(String::from_utf8_lossy(&bytes)));
                return self.matcher.check(operand, text.ok().as_ref(), path);
            }
            "cli" => {
                let outcome = self.run_command(operand, &step.get("input").map(content::bytes).unwrap_or_default());
                return self.matcher.check(
                    step.get("result").unwrap_or(&json!({ "status": 0 })),
                    Some(&outcome),
                    "cli",
                );
            }
            "serve" => self.server.serve(operand),
            "stderr" => return self.matcher.check(operand, Some(&self.host.stderr().into()), "stderr"),
            "eof" => return self.matcher.check(operand, Some(&self.host.finish().code().into()), "exit status"),
            "write" if operand.is_null() => fs::remove_file(self.workspace.path().join(path)).unwrap(),
            "write" => _ = self.workspace.write(path, content::bytes(operand)),
            "sleep" => thread::sleep(Duration::from_millis(operand.as_u64().unwrap())),
            "restart" => {
                self.host.finish();
                self.host = Host::spawn(&mut self.scenario.command(&self.workspace));
                self.started.clear();
            }
            _ => {
                let sent = self.send(action, &Matcher::expand(step));
                match step.get("background") {
                    Some(label) => drop(self.background.insert(content::text(label), sent)),
                    None => return self.expect(step, sent),
                }
            }
        }
        Ok(())
    }

    /// Its streams are files, so that none of them can fill up and block it.
    fn run_command(&self, arguments: &Value, input: &[u8]) -> Value {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
        let stdout = tempfile::NamedTempFile::new().unwrap();
        let stderr = tempfile::NamedTempFile::new().unwrap();
        let mut command = self.scenario.command(&self.workspace);
        command.args(arguments.as_array().unwrap().iter().map(content::text));
        let mut process =
            command.stdin(stdin).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        if support::retry(|| process.try_wait().unwrap().ok_or(())).is_err() {
            process.kill().unwrap();
        }
        let status = process.wait().unwrap().code();
        let text = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        json!({ "status": status, "stdout": text(stdout), "stderr": text(stderr) })
    }

    fn send(&mut self, action: &str, step: &Value) -> Sent {
        self.host.session = step["session"].as_str().unwrap_or("s1").into();
        let operand = step[action].as_str().unwrap();
        let (method, mut params) = match action {
            "call" => (operand, self.matcher.recall(step.get("params").unwrap_or(&json!({})))),
            "start" => ("run", self.host.define(operand)),
            "tool" => ("invoke", json!({ "target": "tool", "name": operand })),
            _ => {
                let run =
                    step["plugin"].as_u64().map_or(self.started.last().unwrap(), |nth| &self.started[nth as usize - 1]);
                (
                    "invoke",
                    json!({ "target": "handler", "method": operand, "pluginId": run["pluginId"], "pluginRunId": run["pluginRunId"] }),
                )
            }
        };
        if action != "call" {
            params["sessionId"] = self.host.session.as_str().into();
            step.get("args").inspect(|&arguments| params["arguments"] = arguments.clone());
        }
        Sent { id: self.host.send(method, params.clone()), method: method.into(), params }
    }

    fn expect(&mut self, step: &Value, Sent { id, method, params }: Sent) -> Result<(), String> {
        let frame = self.host.reply(&id);
        conforms("frame", &frame)?;
        if let Some(result) = frame.get("result") {
            conforms(&format!("{method}.params"), &params)?;
            conforms(&format!("{method}.result"), result)?;
        }
        let mut default = json!("$any");
        if step.get("start").is_some() {
            self.started.push(frame["result"].clone());
            default = json!({ "ok": true });
        }
        match (step.get("error"), frame.get("error")) {
            (Some(want), got) => self.matcher.check(want, got, "error"),
            (None, Some(got)) => Err(format!("an unexpected error: {got}")),
            (None, None) => self.matcher.check(step.get("result").unwrap_or(&default), frame.get("result"), "result"),
        }
    }
}

fn conforms(part: &str, value: &Value) -> Result<(), String> {
    let (schemas, indices) = &*VALIDATORS;
    schemas.validate(value, indices[part]).map_err(|why| format!("it misses the schema of {part}: {why:#}"))
}
