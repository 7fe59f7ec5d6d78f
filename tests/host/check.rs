//! `cordis-host check`.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
    sync::mpsc,
    thread,
};

use serde_json::{Value, json};

use crate::support::{PATIENCE, Workspace, expect};

const GOOD: &str = "harness.handle('double', ({ n }) => n * 2)
return { inject: ['commands'], apply(ctx) {
  ctx.provide('clock', { now: () => 12 })
  ctx.commands.register({ name: 'shout', description: 'Shout.', handler: ({ rawInput }) => rawInput.trim().toUpperCase() })
  ctx.tools.register(harness.defineTool({ name: 'half', description: 'Halve.', parameters: { n: { type: 'number' } },
    execute({ n }) { return { half: n.valueOf() / 2 } } }))
} }";

/// The exit status and stdout. The workspace is not named, so it is the current folder.
fn check(workspace: &Workspace, arguments: &[&str]) -> Value {
    let output =
        workspace.command().env_remove("HARNESS_MOBILE_WORKSPACE").arg("check").args(arguments).output().unwrap();
    json!([output.status.code(), String::from_utf8(output.stdout).unwrap()])
}

#[test]
fn it_lists_what_each_file_contributes_and_warns() {
    let workspace = Workspace::new();
    workspace.write("good.js", GOOD).write("deaf.js", "return ctx => { ctx.on('llm/stream', () => {}) }");
    workspace.write("user.js", "return { inject: ['clock'], apply(ctx) { ctx.provide('woke', {}) } }");
    let parts = [
        "tool     half",
        "command  shout",
        "handler  double",
        "service  clock",
        "service  woke",
        "warning: ctx.on never hears",
    ];
    expect(
        &check(&workspace, &["user.js", "good.js", "deaf.js"]),
        json!([0, { "$contains": parts, "$lacks": "waits" }]),
    );
}

#[test]
fn a_fault_is_shown_with_its_file_line_and_source() {
    let workspace = Workspace::new();
    let faults = [
        "const a = = 1",
        "null.length",
        "for (;;) Math.random()",
        "Promise.reject(new Error('stray'))",
        "ctx.effect(() => () => { throw new Error('late') })",
    ];
    for fault in faults {
        for newline in ["\n", "\r\n"] {
            workspace.write("src/bad.js", ["\u{feff}// A comment.", "return ctx => {", fault, "}"].join(newline));
            let shown = json!({ "$contains": ["src/bad.js:3: ", &format!("3 | {fault}\n")] });
            expect(&check(&workspace, &["src/bad.js", "--vm-timeout-ms", "200"]), json!([1, shown]));
        }
    }
    expect(&check(&workspace, &["missing.js"]), json!([1, { "$contains": "missing.js cannot be read" }]));
}

#[test]
fn it_calls_a_tool_a_handler_or_a_command() {
    let workspace = Workspace::new();
    workspace.write("good.js", GOOD);
    for (name, arguments, status, shown) in [
        ("half", r#"{"n": 5}"#, 0, "\"half\": 2.5"),
        ("double", r#"{"n": 21}"#, 0, "\n42\n"),
        ("/shout", r#""hi""#, 0, "\nHI\n"),
        ("half", "{}", 1, "good.js:6: "),
        ("half", r#"{"n": "five"}"#, 1, "invalid arguments"),
        ("unknown", "{}", 1, "unknown failed"),
        ("half", "{", 2, ""),
    ] {
        expect(
            &check(&workspace, &["good.js", "--call", name, "--args", arguments]),
            json!([status, { "$contains": shown }]),
        );
    }
    let printed = check(&workspace, &["good.js", "--json", "--call", "double", "--args", r#"{"n": 1}"#]);
    let want = json!({ "ok": true, "files": [{ "contributes": { "$includes": [{ "kind": "tool", "name": "half" }] } }], "call": { "value": 2 } });
    expect(&serde_json::from_str(printed[1].as_str().unwrap()).unwrap(), want);
}

#[test]
fn its_workspace_is_the_current_folder() {
    let workspace = Workspace::new();
    workspace.write("here.txt", "found");
    workspace.write("reader.js", "return { inject: ['fs'], apply({ fs }) { harness.handle('read', async () => fs.readText(await fs.resolve('here.txt'))) } }");
    expect(&check(&workspace, &["reader.js", "--allow", "fs", "--call", "read"]), json!([0, { "$contains": "found" }]));
}

#[test]
fn watch_checks_again_after_each_kind_of_save() {
    let workspace = Workspace::new();
    let source = |n| format!("harness.handle('n', () => {n}); return () => {{}}");
    workspace.write("a.js", source("1"));
    let mut command = workspace.command();
    let mut process =
        command.args(["check", "a.js", "--watch", "--json", "--call", "n"]).stdout(Stdio::piped()).spawn().unwrap();
    let stdout = process.stdout.take().unwrap();
    let (sender, reports) = mpsc::channel::<Value>();
    thread::spawn(move || {
        BufReader::new(stdout).lines().try_for_each(|line| sender.send(serde_json::from_str(&line.unwrap()).unwrap()))
    });
    let reports_value = |value: Value| {
        std::iter::from_fn(|| reports.recv_timeout(PATIENCE).ok()).any(|report| report["call"]["value"] == value)
    };

    let mut seen = vec![reports_value(json!(1))];
    workspace.write("a.js", source("= ="));
    seen.push(reports_value(Value::Null));
    workspace.write("a.js.new", source("3"));
    fs::rename(workspace.path().join("a.js.new"), workspace.path().join("a.js")).unwrap();
    seen.push(reports_value(json!(3)));
    process.kill().and_then(|()| process.wait()).unwrap();
    assert_eq!(seen, [true; 3]);
}
