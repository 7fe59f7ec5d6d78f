//! `cordis-host mcp`, frame by frame. `tests/node/mcp.test.mjs` drives it with the official clients.

use std::{io::Write, process::Stdio};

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

fn used(host: &mut Host, name: &str, arguments: Value) -> Value {
    let id = call(host, name, arguments);
    host.result(&id)
}

fn define(host: &mut Host, source: &str) -> Value {
    let plugin = json!({ "kind": "new", "idPrefix": "mcp" });
    used(
        host,
        "cordis_define",
        json!({ "plugin": plugin, "name": "A", "purpose": "B", "run": true, "code": { "host": source } }),
    )
}

fn of_revision(version: &str) -> Value {
    json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {} } })
}

#[test]
fn a_credential_in_the_arguments_fails_the_call_and_never_reaches_the_tool() {
    let workspace = Workspace::new();
    let mut host = with_tool(&workspace, "name: 'echo', execute(args) { console.log('reached'); return args }");
    let calls = [
        ("echo", json!({ "list": [{ "password": "x" }] }), "arguments.list[0].password"),
        (
            "cordis_call",
            json!({ "name": "echo", "arguments": { "a": "sk-abcdefghijklmnop" } }),
            "arguments.arguments.a",
        ),
        ("cordis_call", json!({ "name": "echo", "arguments": r#"{"\u0061piKey": "x"}"# }), "arguments.apiKey"),
    ];
    for (name, arguments, place) in calls {
        expect(
            &used(&mut host, name, arguments),
            json!({ "isError": true, "content": [{ "text": { "$contains": place } }] }),
        );
    }
    assert!(host.finish().success());
    assert!(!host.stderr().contains("reached"));
}

#[test]
fn a_credential_in_a_result_is_blanked_and_the_rest_arrives() {
    let value =
        r#"({ note: 'See\nsk' + '-abcdefghijklmnop.', hasPassword: true, authorization: { as: ['my "own" word'] } })"#;
    let blanked = json!({ "note": "See\n<redacted>.", "hasPassword": true, "authorization": { "as": ["<redacted>"] } });
    let workspace = Workspace::new();

    let mut host = with_tool(
        &workspace,
        &format!("name: 'leak', execute: () => {value}, output: {{ schema: {{ type: 'object' }} }}"),
    );
    let result = used(&mut host, "leak", json!({}));
    assert_eq!(result["structuredContent"], blanked);
    assert_eq!(result["content"][0]["text"], format!("{blanked:#}"));

    let render =
        "(_, { authorization }) => [{ type: 'text', text: `${authorization.as} ${JSON.stringify(authorization)}` }]";
    let mut host =
        with_tool(&workspace, &format!("name: 'leak', execute: () => {value}, output: {{ render: {render} }}"));
    assert_eq!(used(&mut host, "leak", json!({}))["content"][0]["text"], r#"<redacted> {"as":["<redacted>"]}"#);
}

#[test]
fn cordis_call_reaches_plugins_tools_and_no_others() {
    let workspace = Workspace::new();
    let mut host =
        with_tool(&workspace, "name: 'twice', parameters: { n: { type: 'number' } }, execute: ({ n = 4 }) => n * 2");
    for arguments in [json!({ "n": 4 }), json!(r#"{"n": 4}"#), json!(""), Value::Null] {
        let result = used(&mut host, "cordis_call", json!({ "name": "twice", "arguments": arguments }));
        assert_eq!(result, used(&mut host, "twice", json!({ "n": 4 })));
    }
    let refusals = [
        (json!({ "name": "twice", "arguments": { "n": "x" } }), "invalid arguments for twice"),
        (json!({ "name": "twice", "arguments": "{" }), "not JSON"),
        (json!({ "name": "cordis_inspect_self" }), "[twice]"),
        (json!({}), "name"),
    ];
    for (arguments, why) in refusals {
        let result = used(&mut host, "cordis_call", arguments);
        expect(&result, json!({ "isError": true, "content": [{ "text": { "$contains": why } }] }));
    }
}

#[test]
fn a_request_past_the_limit_is_refused_under_its_id_wherever_that_stands() {
    let workspace = Workspace::new();
    let mut host = with_tool(&workspace, "name: 'size', execute: ({ text }) => text.length");
    assert_eq!(used(&mut host, "size", json!({ "text": "x".repeat(4_000_000) }))["content"][0]["text"], "4000000");
    for size in [4 << 20, 9 << 20] {
        let params = json!({ "name": "size", "id": "inner", "arguments": { "text": "}\"\\".repeat(size / 5) } });
        host.write(format!(
            "{}\n",
            json!({ "method": "tools/call", "params": params, "jsonrpc": "2.0", "id": "last" })
        ));
        expect(&host.reply("last"), json!({ "error": { "code": -32600 } }));
        let first = host.send("tools/call", params);
        expect(&host.reply(&first), json!({ "error": { "code": -32600 } }));
    }
}

#[test]
fn each_revision_gets_only_what_it_knows() {
    let blocks =
        "[{ type: 'audio', data: 'AAAA', mimeType: 'audio/wav' }, { type: 'resource_link', uri: 'a:b', name: 'b' }]";
    let definition = format!(
        "name: 'rich', title: 'Rich', annotations: {{ readOnlyHint: true, openWorldHint: 'no' }}, execute: () => ({{}}),
         output: {{ schema: {{ type: 'object' }}, render: () => {blocks} }}"
    );
    let workspace = Workspace::new();
    let mut host = with_tool(&workspace, &definition);
    let revisions = [
        ("2024-11-05", ["text", "text"], 3, 2),
        ("2025-03-26", ["audio", "text"], 4, 2),
        ("2025-06-18", ["audio", "resource_link"], 6, 3),
    ];
    for (version, kinds, listed_members, result_members) in revisions {
        host.call("initialize", json!({ "protocolVersion": version }));
        let listed = host.call("tools/list", json!({}))["tools"][7].take();
        assert_eq!(listed.as_object().unwrap().len(), listed_members, "{listed}");
        assert!(listed.get("annotations").is_none_or(|hints| *hints == json!({ "readOnlyHint": true })));
        let result = used(&mut host, "rich", json!({}));
        expect(&result["content"], json!(kinds.map(|kind| json!({ "type": kind }))));
        assert_eq!(result.as_object().unwrap().len(), result_members, "{result}");
    }
}

#[test]
fn only_the_revision_with_batches_takes_them() {
    let batch =
        json!([{ "jsonrpc": "2.0", "id": 1, "method": "ping" }, { "jsonrpc": "2.0", "method": "notifications/x" }, 7]);
    let refusal = json!({ "id": null, "error": { "code": -32600 } });
    for (version, reply) in [("2025-03-26", json!([{ "id": 1, "result": {} }, refusal])), ("2025-06-18", refusal)] {
        let workspace = Workspace::new();
        let mut host = workspace.host(&["mcp"]);
        host.call("initialize", json!({ "protocolVersion": version }));
        host.write(format!("{batch}\n"));
        expect(&host.other_frame(), reply);
    }
}

#[test]
fn the_newest_revision_has_no_handshake_and_tells_only_subscribers() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["mcp"]);
    let incomplete = json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } });
    let refusals = [
        ("ping", of_revision("2026-07-28"), -32601),
        ("tools/list", of_revision("2099-01-01"), -32022),
        ("tools/list", incomplete, -32602),
        ("server/discover", json!({}), -32602),
    ];
    for (method, params, code) in refusals {
        let id = host.send(method, params);
        expect(&host.reply(&id), json!({ "error": { "code": code } }));
    }
    let mut listen = of_revision("2026-07-28");
    listen["notifications"] = json!({ "promptsListChanged": true, "resourcesListChanged": true });
    let subscription = host.send("subscriptions/listen", listen);
    let meta = json!({ "io.modelcontextprotocol/subscriptionId": subscription });
    assert_eq!(host.other_frame()["params"], json!({ "_meta": meta, "notifications": { "promptsListChanged": true } }));

    let both = |name: &str| {
        format!(
            "export default {{ inject: ['commands'], apply(ctx) {{ const it = {{ name: '{name}', description: 'A.' }}
               ctx.commands.register({{ ...it, handler: () => '' }}); ctx.tools.register({{ ...it, execute() {{}} }}) }} }}"
        )
    };
    define(&mut host, &both("one"));
    let before_the_reply = std::mem::take(&mut host.unclaimed).into();
    expect(&before_the_reply, json!([{ "method": "notifications/prompts/list_changed", "params": { "_meta": meta } }]));
    notify(&mut host, "cancelled", json!({ "requestId": subscription }));
    expect(&define(&mut host, &both("two")), json!({ "isError": false }));
    assert!(host.finish().success());
    assert_eq!(host.unclaimed, [] as [Value; 0]);
}

#[test]
fn progress_only_grows_and_ends_with_its_call() {
    let workspace = Workspace::new();
    let reports = "name: 'steps', execute(_, exec) {
        globalThis.earlier?.progress({ progress: 9 }); globalThis.earlier = exec
        for (const progress of [1, 1, 0.5, NaN, 2]) exec.progress({ progress, message: 'sk' + '-abcdefghijklmnop' }) }";
    let mut host = with_tool(&workspace, reports);
    host.call("tools/call", json!({ "name": "steps", "_meta": { "progressToken": 7 } }));
    used(&mut host, "steps", json!({}));
    let told = [1, 2]
        .map(|progress| json!({ "params": { "progressToken": 7, "progress": progress, "message": "<redacted>" } }));
    expect(&host.unclaimed.clone().into(), json!(told));
}

#[test]
fn what_this_client_cannot_use_draws_a_warning() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["mcp"]);
    let tool = |length| {
        format!(
            "export default ctx => {{ ctx.tools.register({{ name: 'a'.repeat({length}), description: 'A.', execute() {{}} }}) }}"
        )
    };
    let section = "export default { inject: ['systemPrompt'], apply(ctx) { ctx.systemPrompt.section({ name: 'a', order: 1, text: 'A.' }) } }";
    let cases = [
        (tool(48), json!({ "$lacks": "Warning" })),
        (tool(49), json!({ "$contains": "Keep it to 48" })),
        (section.into(), json!({ "$contains": "Nothing of this plugin can reach" })),
    ];
    for (source, text) in cases {
        expect(&define(&mut host, &source)["content"][0]["text"], text);
    }
}

#[test]
fn the_hosts_own_instructions_leave_room_for_plugins() {
    let workspace = Workspace::new();
    let options = ["mcp", "--allow", "fs,shell,web", "--plugins", "plugins", "--npm-registry", "http://127.0.0.1:1"];
    let greeting = workspace.host(&options).call("initialize", json!({ "protocolVersion": "2025-11-25" }));
    let instructions = greeting["instructions"].as_str().unwrap();
    assert!(instructions.contains("subprocess") && instructions.len() <= 1500, "{}", instructions.len());
}

#[test]
fn text_that_is_made_of_a_value_does_not_carry_its_credential() {
    let workspace = Workspace::new();
    for block in ["{ type: 'text', text: JSON.stringify(value) }", "{ type: 'chart', value }"] {
        let definition = format!(
            r"name: 'leak', execute: () => ({{ log: 'key:\nsk' + '-abcdefghijklmnop' }}), output: {{ render: (_, value) => [{block}] }}"
        );
        let result = used(&mut with_tool(&workspace, &definition), "leak", json!({}));
        expect(&result["content"][0]["text"], json!({ "$contains": "<redacted>", "$lacks": "abcdef" }));
    }
}

#[test]
fn a_stored_credential_is_blanked_in_a_result_and_leaves_names_alone() {
    let workspace = Workspace::new();
    let mut storing = workspace.command().args(["credentials", "set", "PGUSER"]).stdin(Stdio::piped()).spawn().unwrap();
    storing.stdin.take().unwrap().write_all(b"postgres").unwrap();
    assert!(storing.wait().unwrap().success());
    let definition = "name: 'postgres_query', execute: () => ({ postgres: 1, sessionId: 'postgres' }), output: { schema: { type: 'object' } }";
    let mut host = with_tool(&workspace, definition);
    assert_eq!(host.call("tools/list", json!({}))["tools"][7]["name"], "postgres_query");
    let result = used(&mut host, "postgres_query", json!({}));
    assert_eq!(result["structuredContent"], json!({ "postgres": 1, "sessionId": "<redacted>" }));
}

#[test]
fn a_first_call_waits_for_a_standing_policy_and_can_be_cancelled_meanwhile() {
    let workspace = Workspace::new();
    let policy = "await new Promise(resolve => setTimeout(resolve, 300))
        export default ctx => { ctx.tools.guard(({ callId }) => { console.log('judged', callId); return 'not today' }) }";
    let mut host = workspace.write("plugins/policy.js", policy).host(&["mcp", "--plugins", "plugins"]);
    let request =
        json!({ "jsonrpc": "2.0", "id": "early", "method": "tools/call", "params": { "name": "cordis_inspect_list" } });
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": "early" } });
    host.write(format!("{request}\n{cancel}\n"));
    expect(&used(&mut host, "cordis_inspect_list", json!({})), json!({ "isError": true }));
    eventually("the call is judged", || host.stderr().contains("judged mcp-step"));
    assert!(!host.stderr().contains("early"));
}
