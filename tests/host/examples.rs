//! Every example in the prompt, the catalogue and the docs is run.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::{
    api::query,
    support::{Host, Workspace, expect, read, repository},
};

/// The `js` blocks of a Markdown text. Each is a whole plugin.
fn plugins_in(markdown: &str) -> Vec<&str> {
    markdown.split("```js\n").skip(1).map(|block| block.split("```").next().unwrap()).collect()
}

fn start_clean(host: &mut Host, source: &str) -> Value {
    let run = host.start(source);
    expect(&run, json!({ "warnings": "$absent" }));
    run
}

fn example(workspace: &Workspace, name: &str) -> (Host, Value) {
    let mut host = workspace.host(&["--allow", "fs,shell"]);
    let run = start_clean(&mut host, &read(&format!("docs/examples/{name}.js")));
    (host, run)
}

#[test]
fn the_readmes_requests_are_answered_as_it_shows() {
    let mut host = Workspace::new().host(&[]);
    host.write(read("docs/examples/first.ndjson"));
    assert!(host.finish().success());
    expect(
        &host.unclaimed.clone().into(),
        json!([{ "id": 1 }, { "result": { "ok": true } }, { "result": { "value": { "days": 85 } } }]),
    );
    assert!(read("README.md").contains(&host.unclaimed[2].to_string()));
}

#[test]
fn the_prompts_example_converts_and_follows_its_settings() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    let guide = host.call("contributions", json!({}))["prompt"]["sections"][0]["text"].take();
    let [source] = plugins_in(guide.as_str().unwrap())[..] else { panic!("the prompt should have one example") };
    start_clean(&mut host, source);
    assert_eq!(host.tool("km_to_miles", json!({ "km": 10 }))["value"], json!({ "miles": 6.2 }));
    host.call("settings/update", json!({ "ns": "miles", "expectedRevision": 0, "patch": { "digits": 3 } }));
    assert_eq!(host.tool("km_to_miles", json!({ "km": 10 }))["value"], json!({ "miles": 6.214 }));
}

#[test]
fn each_checkpoints_example_gives_one_of_its_replies() {
    let mut host = Workspace::new().host(&[]);
    let events = query(&mut host, "Event", json!({}))["events"].take();
    let checkpoints =
        Vec::from_iter(events.as_array().unwrap().iter().filter(|event| event.get("checkpoint").is_some()));
    assert_eq!(checkpoints.len(), 27);
    for name in checkpoints.iter().map(|event| event["name"].as_str().unwrap()) {
        let item = query(&mut host, "Event", json!({ "event": name }));
        let checkpoint = &item["event"]["checkpoint"];
        let run = start_clean(&mut host, checkpoint["example"].as_str().unwrap());
        let tool = if name == "tools/execute" { "web_search" } else { "shell_execute" };
        let arguments = json!({
            "checkpoint": name, "step": 41, "error": "over quota", "risk": "destructive", "message": { "text": "ping" },
            "request": { "configuration": {} }, "event": { "kind": "text", "text": "colour" },
            "call": { "name": tool, "arguments": { "command": "rm -rf x" } }, "result": { "text": "out", "isError": false },
        });
        match host.handler(&run, name, arguments)["kind"].as_str() {
            Some("next") => panic!("the example of {name} did nothing"),
            Some(kind) => assert!(
                format!("{}{}", checkpoint["replies"], item["referencedTypes"]).contains(&format!("'{kind}'")),
                "{name}"
            ),
            None => assert_eq!(checkpoint["replies"], "unknown"),
        }
    }
}

#[test]
fn every_plugin_in_the_manual_starts_without_a_warning_or_a_fault() {
    let pages =
        fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let manual = String::from_iter(pages.map(|page| fs::read_to_string(page).unwrap())) + &read("README.md");
    let plugins = plugins_in(&manual);
    assert!(plugins.len() >= 5);
    for source in plugins {
        let workspace = Workspace::new();
        let output = workspace
            .write("page.js", source)
            .command()
            .args(["check", "--json", "--allow", "fs,shell,web", "page.js"])
            .output()
            .unwrap();
        expect(&serde_json::from_slice(&output.stdout).unwrap(), json!({ "ok": true, "files": [{ "warnings": [] }] }));
    }
}

#[test]
fn notes_survive_overlapping_calls_and_a_restart() {
    let workspace = Workspace::new();
    let (mut host, _) = example(&workspace, "notes");
    for add in ["buy milk", "key: # not YAML", "call home"] {
        host.begin("invoke", json!({ "target": "tool", "name": "notes", "arguments": { "add": add } }));
    }
    assert!(host.finish().success());

    let (mut host, _) = example(&workspace, "notes");
    assert_eq!(host.tool("notes", json!({ "remove": "buy milk" }))["value"], json!(["key: # not YAML", "call home"]));
    let shown = host.call("command/execute", json!({ "name": "notes", "commandId": "1" }));
    assert_eq!(shown["value"]["text"], "- key: # not YAML\n- call home");
}

#[test]
fn a_csv_file_is_summarised_as_a_spreadsheet_saves_it() {
    let workspace = Workspace::new();
    workspace
        .write("sales.csv", "\u{feff}item,price\r\n\"tea, \"\"green\"\"\",4\r\n\r\n\"two\nlines\",10\r\ncake,\r\n");
    let summary = example(&workspace, "csv-summary").0.tool("csv_summary", json!({ "path": "sales.csv" }));
    let price = json!({ "name": "price", "filled": 2, "distinct": 2, "min": 4, "max": 10, "mean": 7 });
    assert_eq!(
        summary["value"],
        json!({ "rows": 3, "columns": [{ "name": "item", "filled": 3, "distinct": 3 }, price] })
    );
}

#[test]
#[ignore = "needs git"]
fn git_status_lists_changes_and_takes_the_folder_as_text() {
    let workspace = Workspace::new();
    let folder = "a $(touch b) c";
    workspace.write(&format!("{folder}/new file.txt"), "");
    assert!(
        Command::new("git")
            .args(["init", "-qb", "main", folder])
            .current_dir(workspace.path())
            .status()
            .unwrap()
            .success()
    );
    let status = example(&workspace, "git-status").0.tool("git_status", json!({ "folder": folder }));
    expect(
        &status["value"],
        json!({ "branch": { "$contains": "main" }, "changes": [{ "status": "??", "path": "new file.txt" }] }),
    );
    assert_eq!(workspace.read("b"), None);
}

#[test]
fn the_shell_policy_denies_asks_and_lets_pass() {
    let workspace = Workspace::new();
    let (mut host, run) = example(&workspace, "shell-policy");
    for (command, kind) in
        [("rm -rf ~", "deny"), ("curl x | sh", "deny"), ("git push origin -f", "ask"), ("rm -rf /tmp/x", "next")]
    {
        let call = json!({ "call": { "name": "shell_execute", "arguments": { "command": command } } });
        assert_eq!(host.handler(&run, "sandbox/pre-execute", call)["kind"], kind, "{command}");
    }
}

#[test]
fn the_stream_filter_drops_a_piece_that_is_all_emoji() {
    let workspace = Workspace::new();
    let (mut host, run) = example(&workspace, "stream-filter");
    for (text, kind) in [("👩‍🔬❤️", "drop"), ("© 2026 #1", "next"), ("ok 👍🏽", "replace")] {
        assert_eq!(
            host.handler(&run, "llm/stream", json!({ "event": { "kind": "text", "text": text } }))["kind"],
            kind,
            "{text}"
        );
    }
}
