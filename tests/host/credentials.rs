//! `ctx.credentials` and its command: the file, bad input, and every way out of the host.

use std::{
    fs,
    io::{Seek, Write},
    os::unix::fs::PermissionsExt,
};

use serde_json::{Value, json};

use crate::support::{Workspace, eventually, expect, read};

const FILE: &str = ".harness-mobile/plugin-credentials.json";

fn command(workspace: &Workspace, arguments: &[&str], input: impl AsRef<[u8]>) -> Value {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).unwrap();
    let output = workspace.command().args(arguments).stdin(stdin).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    json!({ "status": output.status.code(), "stdout": text(output.stdout), "stderr": text(output.stderr) })
}

#[track_caller]
pub fn store(workspace: &Workspace, name: &str, value: &str) {
    expect(&command(workspace, &["credentials", "set", name], value), json!({ "status": 0, "stdout": "" }));
}

fn stored(workspace: &Workspace) -> Value {
    serde_json::from_str::<Value>(&workspace.read(FILE).unwrap()).unwrap()["credentials"].take()
}

#[test]
fn the_command_sets_lists_and_removes_in_a_private_file() {
    let workspace = Workspace::new();
    store(&workspace, "B", "\u{feff} from a file \r\n");
    store(&workspace, "A", "two\nlines\n");
    assert_eq!(stored(&workspace), json!({ "A": "two\nlines", "B": " from a file " }));
    assert_eq!(fs::metadata(workspace.path().join(FILE)).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(command(&workspace, &["credentials", "list"], "")["stdout"], "A\nB\n");

    assert_eq!(command(&workspace, &["credentials", "remove", "A"], "")["status"], 0);
    let again = command(&workspace, &["credentials", "remove", "A"], "");
    expect(&again, json!({ "status": 1, "stderr": { "$contains": "no credential A" } }));
    assert_eq!(stored(&workspace), json!({ "B": " from a file " }));
}

#[test]
fn a_bad_name_or_value_is_refused() {
    let workspace = Workspace::new();
    let long = vec![b'x'; 100_000];
    let cases: [(_, &[u8], _); 5] = [
        ("../A", b"x", "name"),
        ("1A", b"x", "name"),
        ("A", b"\n", "value"),
        ("A", b"\xff", "value"),
        ("A", &long, "value"),
    ];
    for (name, value, cause) in cases {
        let outcome = command(&workspace, &["credentials", "set", name], value);
        expect(&outcome, json!({ "status": 1, "stderr": { "$contains": cause } }));
    }
    assert_eq!(workspace.read(FILE), None);
}

#[test]
fn commands_that_run_at_once_lose_nothing() {
    let workspace = &Workspace::new();
    std::thread::scope(|scope| {
        for index in 0..8 {
            scope.spawn(move || store(workspace, &format!("N{index}"), "value"));
        }
    });
    assert_eq!(stored(workspace).as_object().unwrap().len(), 8);
}

#[test]
fn a_damaged_or_newer_file_is_named_not_quoted_and_left_alone() {
    let cases = [
        (r#"{"version": 1, "credentials": {"A": "hidden-value"#, "damaged"),
        (r#"{"version": 1, "credentials": "hidden-value"}"#, "damaged"),
        (r#"{"version": 2, "vault": "hidden-value"}"#, "format 2"),
    ];
    for (text, cause) in cases {
        let workspace = Workspace::new();
        workspace.write(FILE, text);
        let message = json!({ "$contains": [FILE, cause], "$lacks": "hidden-value" });
        expect(&command(&workspace, &["credentials", "set", "B"], "x"), json!({ "status": 1, "stderr": message }));
        let both = "const told = error => error.message
            return [await ctx.credentials.resolve('A').catch(told), await ctx.credentials.set('A', 'x').catch(told)]";
        expect(&workspace.host(&[]).evaluate(&["credentials"], both), json!([message, message]));
        assert_eq!(workspace.read(FILE).unwrap(), text);
    }
}

#[test]
fn a_plugin_sets_and_unsets_and_a_miss_is_logged_once() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    let steps = "const { credentials } = ctx
        await credentials.set('A', 'short')
        const set = [await credentials.resolve('A'), await credentials.describe('A')]
        await credentials.unset('A')
        const unset = [await credentials.resolve('A'), await credentials.resolve('A'), await credentials.describe('A')]
        console.log('done', await credentials.resolve('PATH'))
        return [set, unset]";
    let set =
        json!([{ "value": "short", "source": "file" }, { "configured": true, "source": "file", "writable": true }]);
    let unset = json!([null, null, { "configured": false, "writable": true }]);
    assert_eq!(host.evaluate(&["credentials"], steps), json!([set, unset]));
    eventually("it has logged", || host.stderr().contains("done undefined"));
    assert_eq!(host.stderr().matches("cordis-host credentials set A ").count(), 1);
}

#[test]
fn a_value_of_any_shape_is_hidden_on_every_way_out() {
    let plugin = "export const inject = ['credentials', 'commands', 'systemPrompt']
        export async function apply(ctx) {
          const { value } = await ctx.credentials.resolve('A')
          console.log('logged', value)
          ctx.systemPrompt.section({ name: 'told', order: 200, text: `told ${value}` })
          ctx.commands.register({ name: 'show', description: 'Shows.', handler: () => `shown ${value}` })
          ctx.tools.register({ name: 'give', description: 'Gives.', execute: () => ({ name: value }) })
          ctx.tools.register({ name: 'fail', description: 'Fails.', execute() { throw new Error(`failed ${value}`) } })
          harness.handle('reply', () => [`replied ${value}`])
        }";
    for value in ["plain-zebra-value", "sk-zebra0123456789", "task-zebra-0123456789", "a \"zebra\" \\ 斑马"] {
        let workspace = Workspace::new();
        store(workspace.write("plugin.js", plugin), "A", value);
        let mut host = workspace.host(&[]);
        let run = host.start(plugin);
        let outputs = [
            host.call("contributions", json!({})),
            host.call("command/execute", json!({ "name": "show", "commandId": "1" })),
            host.tool("give", json!({})),
            host.tool("fail", json!({})),
            host.handler(&run, "reply", Value::Null),
            host.tool("cordis_inspect_self", json!({ "pluginId": run["pluginId"] })),
            command(&workspace, &["check", "plugin.js", "--call", "give"], "")["stdout"].take(),
        ];
        eventually("it has logged", || host.stderr().contains("logged"));
        for output in outputs.iter().map(Value::to_string).chain([host.stderr()]) {
            expect(&output.into(), json!({ "$contains": "<redacted>", "$lacks": "zebra" }));
        }
    }
}

#[test]
fn a_replaced_value_stays_hidden_and_ids_stay_as_they_are() {
    let workspace = Workspace::new();
    store(&workspace, "A", "the-first-value");
    store(&workspace, "B", "a_tool_name");
    let mut host = workspace.host(&[]);
    let steps = "const { value } = await ctx.credentials.resolve('A')
        await ctx.credentials.set('A', 'the-second-value')
        ctx.tools.register({ name: 'a_tool_name', description: 'A tool.', execute() {} })
        return { a_tool_name: [value, (await ctx.credentials.resolve('A')).value] }";
    assert_eq!(host.evaluate(&["credentials"], steps), json!({ "a_tool_name": ["<redacted>", "<redacted>"] }));
    expect(&host.call("contributions", json!({}))["tools"], json!({ "$includes": [{ "name": "a_tool_name" }] }));
}

#[test]
fn the_stored_file_of_format_1_opens_also_as_windows_saves_it() {
    let sample = read("tests/stored/plugin-credentials-1.json");
    for text in [format!("\u{feff}{}", sample.replace('\n', "\r\n")), sample] {
        let workspace = Workspace::new();
        let compare = r#"return [(await ctx.credentials.resolve('WEATHER_TOKEN')).value === 'not-a-real-token',
            (await ctx.credentials.resolve('_other2')).value === 'two\nlines "密"']"#;
        assert_eq!(workspace.write(FILE, text).host(&[]).evaluate(&["credentials"], compare), json!([true, true]));
    }
}
