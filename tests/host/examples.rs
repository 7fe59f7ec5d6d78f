//! Every example in the prompt, the catalogue and the docs is run.

use std::{fs, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::{
    api::query,
    credentials,
    server::{Server, respond},
    support::{Host, Workspace, eventually, expect, read, repository},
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
    let mut host = workspace.host(&["--allow", "fs,shell,web"]);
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
fn the_memory_records_each_step_and_recalls_it_after_a_restart() {
    let message = |id: &str, role: &str, content: &str| json!({ "id": id, "role": role, "content": content, "createdAtMilliseconds": 86_400_000, "toolCalls": [] });
    let workspace = Workspace::new();
    let (mut host, run) = example(&workspace, "memory");
    let asked = message("1", "user", "我的猫叫小白，它对鱼过敏");
    assert_eq!(host.handler(&run, "memory/recall", json!({ "messages": [asked] })), json!({ "kind": "next" }));
    let step = [asked, message("2", "assistant", "Your passport expires in May."), message("3", "tool", "passport")];
    host.handler(&run, "memory/record", json!({ "step": 1, "messages": step }));
    assert!(host.finish().success());

    let (mut host, _) = example(&workspace, "memory");
    let mut recall = |query: &str| host.tool("recall", json!({ "query": query }))["value"].take();
    let cat = json!([{ "when": "1970-01-02T00:00:00.000Z", "who": "user", "text": "我的猫叫小白，它对鱼过敏" }]);
    assert_eq!(recall("猫"), cat);
    assert_eq!(recall("对什么过敏？"), cat);
    expect(&recall("When does my PASSPORT expire?"), json!([{ "who": "assistant" }]));
    assert_eq!(recall("user"), json!([]));
}

#[test]
fn the_github_tool_sends_its_stored_token_and_never_shows_it() {
    let server = Server::http(|request, stream| {
        let sent = request.head.lines().find_map(|line| line.strip_prefix("authorization: bearer ")).unwrap_or("");
        if sent != "the-right-one" || request.path != "/repos/a/b/issues" {
            return respond(stream, "401 Unauthorized", "", format!("{sent} is unknown"));
        }
        let issues = json!([{ "number": 2, "title": "A fix", "pull_request": {} }, { "number": 1, "title": "A bug" }]);
        respond(stream, "200 OK", "", issues.to_string())
    });
    let workspace = Workspace::new();
    workspace.write(Workspace::SETTINGS, format!("github:\n  api: {}\n", server.url("")));
    let (mut host, _) = example(&workspace, "github-issues");
    let mut list = || host.tool("github_issues", json!({ "repository": "a/b" }));

    expect(&list()["error"]["message"], json!({ "$contains": "credentials set GITHUB_TOKEN" }));
    credentials::store(&workspace, "GITHUB_TOKEN", "the-wrong-one");
    assert_eq!(list()["error"]["message"], "GitHub answered 401: <redacted> is unknown");
    credentials::store(&workspace, "GITHUB_TOKEN", "the-right-one");
    assert_eq!(list()["value"], json!([{ "number": 1, "title": "A bug" }]));
}

#[test]
fn the_typescript_example_gets_its_library_from_a_registry() {
    // JSON is YAML too, so this can stand in for the real parser.
    let registry = registry_of("yaml", "2.0.0", "exports.parse = JSON.parse");
    let workspace = Workspace::new();
    workspace.write("ci.yaml", r#"{"jobs": [{"name": "test"}]}"#);
    workspace.write("plugins/yaml-value.ts", read("docs/examples/yaml-value.ts"));
    let mut host = workspace.host(&["--allow", "fs", "--plugins", "plugins", "--npm-registry", &registry.url("/")]);
    eventually("it has started", || host.call("contributions", json!({}))["tools"].to_string().contains("yaml_value"));

    assert_eq!(host.tool("yaml_value", json!({ "file": "ci.yaml", "path": "jobs.0.name" }))["value"], "test");
    assert_eq!(host.tool("yaml_value", json!({ "file": "ci.yaml" }))["value"], json!({ "jobs": [{ "name": "test" }] }));
    let missed = host.tool("yaml_value", json!({ "file": "ci.yaml", "path": "jobs.1" }));
    expect(&missed["error"], json!({ "message": { "$contains": "jobs.1" }, "stack": { "$contains": ".ts:13" } }));
}

/// A registry with one version of one package, which is one file.
fn registry_of(name: &'static str, version: &'static str, code: &str) -> Server {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let manifest = json!({ "name": name, "version": version }).to_string();
    for (path, text) in [("package/package.json", &*manifest), ("package/index.js", code)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    let archive = archive.into_inner().unwrap().finish().unwrap();
    let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&archive)));
    Server::http(move |request, stream| {
        if request.path == "/archive.tgz" {
            return respond(stream, "200 OK", "", &archive);
        }
        let host = request.head.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
        let dist = json!({ "tarball": format!("http://{host}/archive.tgz"), "integrity": integrity });
        respond(stream, "200 OK", "", json!({ "name": name, "versions": { version: { "dist": dist } } }).to_string())
    })
}

#[test]
fn the_prompt_teaches_keep_and_libraries_only_where_they_work_and_still_fits() {
    let workspace = Workspace::new();
    let told = |options: &[&str]| {
        let contributions = workspace.host(options).call("contributions", json!({}));
        let sections = contributions["prompt"]["sections"].as_array().unwrap().iter();
        String::from_iter(sections.map(|section| section["text"].as_str().unwrap()))
            + &contributions["tools"].to_string()
    };
    let always = ["export default", "TypeScript", "ctx.store.open", "ctx.credentials.resolve"];
    let with_options = ["keep: NAME", "forget: true", "npm:"];
    expect(&told(&[]).into(), json!({ "$contains": always, "$lacks": with_options }));

    let registry = Server::http(|_, stream| respond(stream, "404 Not Found", "", ""));
    let all = told(&["--allow", "fs,shell,web", "--plugins", "plugins", "--npm-registry", &registry.url("/")]);
    assert!(all.chars().count() <= 8000, "it has {} characters", all.chars().count());
    expect(&all.into(), json!({ "$contains": with_options }));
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
