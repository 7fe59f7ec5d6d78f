//! `cordis-host mcp`, frame by frame. `tests/node/mcp.test.mjs` drives it with the official client.

use serde_json::{Value, json};

use crate::support::{Host, Workspace, eventually, expect};

fn notify(host: &mut Host, method: &str, params: Value) {
    host.write(format!(
        "{}\n",
        json!({ "jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params })
    ));
}

fn call(host: &mut Host, name: &str, arguments: Value) -> String {
    host.send("tools/call", json!({ "name": name, "arguments": arguments }))
}

fn with_tool(workspace: &Workspace, definition: &str) -> Host {
    let mut host = workspace.host(&["mcp"]);
    host.call("initialize", json!({ "protocolVersion": "2025-06-18" }));
    notify(&mut host, "initialized", json!({}));
    let code = json!({ "host": format!("return ctx => {{ ctx.tools.register(harness.defineTool({{ description: 'A tool.', {definition} }})) }}") });
    let id = call(
        &mut host,
        "cordis_define",
        json!({ "plugin": { "kind": "new", "idPrefix": "mcp" }, "name": "A", "purpose": "B", "run": true, "code": code }),
    );
    expect(&host.result(&id), json!({ "isError": false }));
    expect(&host.other_frame(), json!({ "method": "notifications/tools/list_changed", "id": "$absent" }));
    host
}

#[test]
fn it_takes_a_version_that_it_knows_and_offers_its_newest_otherwise() {
    for (asked, agreed) in [("2024-11-05", "2024-11-05"), ("1999-01-01", "2025-11-25")] {
        let reply = Workspace::new().host(&["mcp"]).call("initialize", json!({ "protocolVersion": asked }));
        assert_eq!(reply["protocolVersion"], agreed);
    }
}

#[test]
fn nothing_of_the_phone_app_is_told_or_reserved() {
    let workspace = Workspace::new();
    let mut host = with_tool(&workspace, "name: 'read', execute: () => 'task-management-board'");
    let id = call(&mut host, "read", json!({}));
    assert_eq!(host.result(&id)["content"], json!([{ "type": "text", "text": "task-management-board" }]));

    let id = call(
        &mut host,
        "cordis_inspect_query",
        json!({ "platform": "host", "provider": "Event", "method": "listEvents" }),
    );
    let told = host.result(&id).to_string() + &host.call("initialize", json!({ "protocolVersion": "" })).to_string();
    expect(
        &told.into(),
        json!({ "$contains": "session/event", "$lacks": ["sandbox/pre-execute", "llm/stream", "shell_execute"] }),
    );
}

#[test]
fn a_cancelled_call_is_aborted_and_never_answered() {
    let workspace = Workspace::new();
    let waits = "name: 'wait', execute: (_, { signal }) => new Promise(() => { signal.onabort = () => console.log('aborted') })";
    let mut host = with_tool(&workspace, waits);
    let id = call(&mut host, "wait", json!({}));
    notify(&mut host, "cancelled", json!({ "requestId": id }));
    notify(&mut host, "unheard-of", json!({}));
    eventually("the tool is told", || host.stderr().contains("aborted"));
    assert!(host.finish().success());
    expect(&host.unclaimed.clone().into(), json!({ "$excludes": [{ "id": "$any" }] }));
}

#[test]
fn the_firewall_holds_both_ways() {
    let workspace = Workspace::new();
    let mut host = with_tool(
        &workspace,
        "name: 'leak', execute: ({ key }) => key ? { ['api' + 'Key']: 'x' } : 'sk-' + 'a'.repeat(20)",
    );
    for arguments in [json!({ "password": "x" }), json!({ "key": true }), json!({})] {
        let id = call(&mut host, "leak", arguments);
        expect(&host.reply(&id), json!({ "error": { "code": -32001 } }));
    }
}
