//! A whole conversation as the iPhone app sends it, with each reply decoded as strictly as the app does.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{Host, Workspace, expect, read};

const SESSION: &str = "6F9619FF-8B86-D011-B42D-00C04FC964FF";

/// The app's decoders: required fields, exact types and closed enums.
#[allow(dead_code, non_snake_case, reason = "decoding a field is the check, and the names are the wire's")]
mod decoded {
    use std::collections::HashMap;

    use serde::Deserialize;
    use serde_json::Value;

    macro_rules! shapes {
        ($($name:ident { $($field:ident: $kind:ty),* })*) => {
            $(#[derive(Deserialize)] pub struct $name { $(pub $field: $kind),* })*
        };
    }

    shapes! {
        Ping { protocolVersion: i64, hostVersion: String, runtime: String, dynamicDefinitionLifetime: String,
            credentialBoundary: String, packages: HashMap<String, String>, capabilities: Vec<String> }
        Synced { sessionId: String, appendedEvents: usize, totalEvents: usize, skillCount: usize }
        Inventory { revision: u64, entries: Vec<Entry>, packages: HashMap<String, String> }
        Entry { pluginId: String, agentId: String, packages: Vec<Package>, currentPackageId: Option<String>,
            nextPackageId: Option<String>, activeRun: Option<ActiveRun> }
        Package { packageId: String, name: String, purpose: String, hasHostHalf: bool, hasClientHalf: bool }
        ActiveRun { pluginRunId: String, packageId: String }
        Settings { writable: bool, hasDocument: bool, namespaces: Vec<Namespace> }
        Namespace { ns: String, value: Value, revision: i64, applies: Applies, secrets: Vec<Secret>, editable: bool }
        Secret { path: Vec<String>, set: bool }
        Conflict { reason: String, ns: String, expectedRevision: i64, actualRevision: Option<i64> }
        Contributions { revision: u64, scope: String, tools: Vec<Tool>, prompt: Prompt, commands: Vec<Command>,
            handlers: Vec<Handler>, services: Vec<Value>, nativeClient: NativeClient }
        Tool { name: String, description: String, parameters: Value }
        Prompt { sections: Vec<Part>, contexts: Vec<Part>, variables: HashMap<String, Value> }
        Part { name: String, text: String }
        Command { name: String, description: String, recordInput: Option<bool> }
        Handler { pluginId: String, pluginRunId: String, method: String }
        NativeClient { revision: u64, scope: Process, plugins: Vec<Value> }
        Error { code: i64, message: String }
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Applies {
        Live,
        Restart,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Process {
        Process,
    }
}

const CAPABILITIES: &str = "ping inventory define run stop undefine context/sync contributions invoke command/execute \
    settings/describe settings/mutate settings/update settings/replace market/catalog plugin/list plugin/prepare-native \
    plugin/discard-prepared-native plugin/install plugin/set-enabled plugin/uninstall plugin/cache-clear";

struct App {
    host: Host,
    sent: u32,
    log: Vec<Value>,
    cursor: usize,
    handlers: Vec<decoded::Handler>,
}

#[track_caller]
fn decode<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap_or_else(|why| panic!("{why} in {value}"))
}

impl App {
    /// Ids are decimal strings, and Foundation escapes every slash.
    fn send(&mut self, method: &str, params: Value) -> String {
        self.sent += 1;
        let frame = json!({ "params": params, "method": method, "id": self.sent.to_string(), "jsonrpc": "2.0" });
        self.host.write(frame.to_string().replace('/', "\\/") + "\n");
        self.sent.to_string()
    }

    fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> T {
        let id = self.send(method, params);
        decode(&self.host.result(&id))
    }

    fn record(&mut self, kind: &str, data: Value, surface_op: Option<Value>) -> usize {
        let mut event = json!({ "type": kind, "seq": self.log.len(), "time": 1_790_000_000_000.5, "data": data });
        if let Some(op) = surface_op {
            if let (Some(start), Some(end)) = (op["start"].as_u64(), op["end"].as_u64()) {
                event["sourceEventSeqs"] = [self.log.len() as u64 - 1].into_iter().chain(start..=end).collect();
            }
            event["surfaceOp"] = op;
        }
        self.log.push(event);
        self.log.len() - 1
    }

    fn say(&mut self, text: &str, surface_op: Value) -> usize {
        let content = json!([{ "type": "text", "text": text }]);
        self.record(
            "user/message",
            json!({ "id": text, "role": "user", "source": { "kind": "user" }, "content": content }),
            Some(surface_op),
        )
    }

    fn compact(&mut self, summary: &str, start: usize, end: usize) -> usize {
        self.record("compaction/summary", json!({}), None);
        self.say(summary, json!({ "op": "replace", "start": start, "end": end }))
    }

    /// `count` syncs at once, which all read the same cursor.
    fn sync(&mut self, count: usize) {
        let params = json!({ "sessionId": SESSION, "startingAtSeq": self.cursor, "events": self.log[self.cursor..], "skills": [] });
        for id in Vec::from_iter((0..count).map(|_| self.send("context/sync", params.clone()))) {
            assert_eq!(decode::<decoded::Synced>(&self.host.result(&id)).totalEvents, self.log.len());
        }
        self.cursor = self.log.len();
    }

    fn refresh(&mut self) {
        let ping: decoded::Ping = self.call("ping", json!({}));
        assert!(ping.capabilities.iter().all(|name| CAPABILITIES.split(' ').any(|known| known == name)));
        self.sync(1);
        self.call::<decoded::Inventory>("inventory", json!({ "sessionId": SESSION }));
        self.call::<decoded::Settings>("settings/describe", json!({}));
        let raw: Value = self.call("contributions", json!({ "sessionId": SESSION }));
        self.handlers = self.call::<decoded::Contributions>("contributions", json!({ "sessionId": SESSION })).handlers;
        // What the host contributes comes back to it in the log.
        self.record(
            "request/header",
            json!({ "header": { "system": raw["prompt"].to_string(), "tools": raw["tools"] } }),
            None,
        );
        let id = self.send("plugin/list", json!({}));
        assert_eq!(self.host.result(&id)["plugins"], json!([]));
    }

    fn tool(&mut self, name: &str, arguments: Value) -> Value {
        self.record(
            "tool/call",
            json!({ "callId": "call_01", "name": name, "arguments": arguments.to_string() }),
            None,
        );
        self.sync(1);
        self.call("invoke", json!({ "target": "tool", "sessionId": SESSION, "name": name, "arguments": arguments }))
    }

    fn define(&mut self, plugin: Value, source: &str) -> Value {
        self.tool(
            "cordis_define",
            json!({ "plugin": plugin, "name": "A", "purpose": "B", "run": true, "code": { "host": source } }),
        )
    }

    fn checkpoint(&mut self, name: &str, mut arguments: Value) -> Value {
        let handler = self.handlers.iter().find(|handler| handler.method == name).unwrap();
        arguments["checkpoint"] = name.into();
        arguments["agentId"] = SESSION.to_lowercase().into();
        let params = json!({ "target": "handler", "sessionId": SESSION, "pluginId": handler.pluginId,
            "pluginRunId": handler.pluginRunId, "method": name, "arguments": arguments });
        let reply: Value = self.call("invoke", params);
        assert_eq!(reply["ok"], true, "{reply}");
        reply["value"].clone()
    }

    fn verdict_on(&mut self, command: &str) -> Value {
        let call = json!({ "id": "call_02", "name": "shell_execute", "arguments": { "command": command } });
        self.checkpoint("sandbox/pre-execute", json!({ "call": call, "risk": "sideEffect" }))
    }

    fn stream(&mut self, phase: &str, event: Option<Value>) -> Value {
        let request = json!({ "configuration": { "profileId": null }, "systemPrompt": "Be brief. ".repeat(800), "messages": self.log });
        let mut arguments = json!({ "phase": phase, "request": request });
        event.into_iter().for_each(|event| arguments["event"] = event);
        self.checkpoint("llm/stream", arguments)
    }
}

#[test]
fn a_whole_conversation() {
    let workspace = Workspace::new();
    let mut app = App { host: workspace.host(&[]), sent: 0, log: Vec::new(), cursor: 0, handlers: Vec::new() };
    app.host.write("\n");
    app.refresh();

    let first = app.say("one", json!("append"));
    app.sync(3);
    let recall = "return ctx => { ctx.tools.register(harness.defineTool({ name: 'recall', description: 'Recall.',
        execute: (_, exec) => exec.agent.session.deriveMessages().map(message => message.content[0].text) })) }";
    for source in [&read("docs/examples/shell-policy.js"), &read("docs/examples/stream-filter.js"), recall] {
        expect(
            &app.define(json!({ "kind": "new", "idPrefix": "app" }), source),
            json!({ "isError": false, "value": { "run": { "warnings": "$absent" } } }),
        );
        app.refresh();
    }

    // The app does not refresh after a failed tool call, so the ids that it holds must stay good.
    let broken =
        app.define(json!({ "kind": "existing", "pluginId": "app-1" }), "return () => { throw new Error('broken') }");
    expect(&broken, json!({ "isError": true, "value": "$absent" }));
    expect(&app.verdict_on("rm -rf /"), json!({ "kind": "deny", "reason": "$string" }));
    assert_eq!(app.verdict_on("ls /"), json!({ "kind": "next" }));

    let text = |text| Some(json!({ "kind": "text", "text": text }));
    assert_eq!(app.stream("start", None), json!({ "kind": "next" }));
    assert_eq!(app.stream("event", text("Done 🎉")), json!({ "kind": "replace", "event": text("Done ") }));
    assert_eq!(app.stream("event", Some(json!({ "kind": "finish", "reason": "stop" }))), json!({ "kind": "next" }));
    assert_eq!(app.stream("finish", None), json!({ "kind": "next" }));

    // The second range starts at a message that the first summary stands before.
    let second = app.say("two", json!("append"));
    let third = app.say("three", json!("append"));
    let summary = app.compact("first summary", first, second);
    app.say("four", json!("append"));
    app.sync(2);
    app.compact("second summary", third, summary);
    app.sync(2);
    assert_eq!(app.tool("recall", json!({}))["value"], json!(["four", "second summary"]));

    let switch_off = json!({ "ns": "no-emoji", "expectedRevision": 0, "ops": [{ "op": "set", "path": ["enabled"], "value": false }] });
    assert_eq!(app.call::<decoded::Namespace>("settings/mutate", switch_off.clone()).revision, 1);
    let stale = app.send("settings/mutate", switch_off);
    let error = app.host.reply(&stale)["error"].take();
    assert_eq!(decode::<decoded::Error>(&error).code, -32012);
    let conflict: decoded::Conflict = decode(&error["data"]);
    assert_eq!((&*conflict.reason, conflict.actualRevision), ("settings-conflict", Some(1)));
    app.refresh();
    assert_eq!(app.stream("event", text("🎉")), json!({ "kind": "next" }));

    assert!(app.host.finish().success() && app.host.unclaimed.is_empty());
}
