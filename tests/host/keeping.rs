//! `keep` and `forget`: the history, failures, and what the folder holds afterwards.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Host, Workspace, eventually, expect};

fn host_of(workspace: &Workspace) -> Host {
    workspace.host(&["--plugins", "plugins"])
}

fn greeter(greeting: &str) -> String {
    format!(
        "export default ctx => {{
          console.log('started')
          ctx.tools.register({{ name: 'greet', description: 'Greets.', execute: () => '{greeting}' }})
        }}"
    )
}

/// `plugin_id` is the plugin that it replaces, if any.
fn keep(host: &mut Host, plugin_id: Option<&str>, name: &str, source: &str) -> Value {
    let plugin = match plugin_id {
        Some(id) => json!({ "kind": "existing", "pluginId": id }),
        None => json!({ "kind": "new", "idPrefix": "greet" }),
    };
    let code = json!({ "host": source });
    host.tool("cordis_define", json!({ "plugin": plugin, "name": "A", "purpose": "B", "keep": name, "code": code }))
}

fn files_in(workspace: &Workspace, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(workspace.path().join(folder)).into_iter().flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn the_history_counts_from_1_and_has_the_last_ten() {
    let workspace = Workspace::new();
    workspace.write("plugins/.history/greeter-two.1.js", "another plugin's");
    let mut host = host_of(&workspace);
    assert_eq!(keep(&mut host, None, "greeter", &greeter("v1"))["isError"], false);
    for version in 2..=12 {
        let kept = keep(&mut host, Some("file-greeter"), "greeter", &greeter(&format!("v{version}")));
        assert_eq!(kept["isError"], false, "{kept}");
        let replaced = format!("plugins/.history/greeter.{}.js", version - 1);
        assert_eq!(workspace.read(&replaced), Some(greeter(&format!("v{}", version - 1))));
    }
    let forgotten = host.tool("cordis_undefine", json!({ "pluginId": "file-greeter", "forget": true }));
    assert_eq!(forgotten["value"], json!({ "pluginId": "file-greeter", "wasRunning": true }));

    let mut expected = Vec::from_iter((3..=12).map(|number| format!("greeter.{number}.js")));
    expected.push("greeter-two.1.js".into());
    expected.sort();
    assert_eq!(files_in(&workspace, "plugins/.history"), expected);
    assert_eq!(workspace.read("plugins/.history/greeter.12.js"), Some(greeter("v12")));
    assert_eq!(files_in(&workspace, "plugins"), [".history"]);
}

#[test]
fn typescript_takes_the_place_of_javascript_and_is_started_once() {
    let workspace = Workspace::new();
    let mut host = host_of(&workspace);
    keep(&mut host, None, "greeter", &greeter("plain"));
    let typed = format!("\u{feff}const unused: number = 1\r\n{}", greeter("typed"));
    assert_eq!(keep(&mut host, Some("file-greeter"), "greeter", &typed)["isError"], false);
    assert_eq!(files_in(&workspace, "plugins"), [".history", "greeter.ts"]);
    assert_eq!(files_in(&workspace, "plugins/.history"), ["greeter.1.js"]);

    // Once this later file has been noticed, so has the kept one.
    workspace.write("plugins/later.js", "export default () => console.log('noticed')");
    eventually("the folder has been read", || host.stderr().contains("noticed"));
    assert_eq!(host.stderr().matches("started").count(), 2);

    let mut host = host_of(&workspace);
    eventually("it runs again", || host.tool("greet", json!({}))["value"] == "typed");
}

#[test]
fn a_bad_or_taken_name_is_refused_and_nothing_is_written() {
    let workspace = Workspace::new();
    workspace.write("plugins/taken.js", greeter("first"));
    let mut host = host_of(&workspace);
    for name in ["../up", "a/b", ".hidden", "Upper", "a.js", &"a".repeat(65)] {
        let refusal = keep(&mut host, None, name, "export default () => {}");
        expect(&refusal["error"]["message"], json!({ "$contains": "keep must be a name" }));
    }
    for (plugin_id, name) in [(None, "taken"), (Some("file-taken"), "other")] {
        let refusal = keep(&mut host, plugin_id, name, "export default () => {}");
        expect(&refusal["error"]["message"], json!({ "$contains": "file-taken" }));
    }
    assert_eq!(files_in(&workspace, "."), ["plugins"]);
    assert_eq!(files_in(&workspace, "plugins"), ["taken.js"]);
}

#[test]
fn without_keep_or_forget_a_kept_plugin_is_refused_with_the_way_to_do_it() {
    let workspace = Workspace::new();
    let mut host = host_of(&workspace);
    keep(&mut host, None, "greeter", &greeter("first"));
    expect(
        &keep(&mut host, Some("file-greeter"), "", &greeter("second"))["error"]["message"],
        json!({ "$contains": "with keep" }),
    );
    let refusal = host.tool("cordis_undefine", json!({ "pluginId": "file-greeter" }));
    expect(&refusal["error"]["message"], json!({ "$contains": "forget" }));
    assert_eq!(host.tool("greet", json!({}))["value"], "first");
}

#[test]
fn the_plugin_that_was_tried_goes_on_if_the_kept_one_fails() {
    let workspace = Workspace::new();
    let mut host = host_of(&workspace);
    host.start(&greeter("tried"));
    let failed = keep(&mut host, Some("demo-1"), "greeter", "export default () => { throw new Error('broken') }");
    expect(&failed["error"]["message"], json!({ "$contains": ["not kept", "broken"] }));
    assert_eq!(host.tool("greet", json!({}))["value"], "tried");
    expect(&host.call("inventory", json!({}))["entries"], json!([{ "pluginId": "demo-1" }]));
    assert_eq!(files_in(&workspace, "plugins"), [] as [&str; 0]);
}

#[test]
fn the_id_that_a_kept_plugin_had_leads_to_its_new_one() {
    let workspace = Workspace::new();
    let mut host = host_of(&workspace);
    let tried = host.start(&greeter("tried"));
    keep(&mut host, tried["pluginId"].as_str(), "greeter", &greeter("kept"));
    let refusal = host.tool("cordis_stop", json!({ "pluginId": tried["pluginId"] }));
    expect(&refusal, json!({ "isError": true, "error": { "message": { "$contains": "is now file-greeter" } } }));
}

#[test]
fn the_model_is_told_what_a_restart_will_undo() {
    let workspace = Workspace::new();
    let mut host = host_of(&workspace);
    let first = keep(&mut host, None, "greeter", &greeter("first"));
    let second = keep(&mut host, Some("file-greeter"), "greeter", &greeter("second"));
    let warnings_of = |host: &mut Host, kept: &Value| {
        let package = json!({ "pluginId": "file-greeter", "packageId": kept["value"]["packageId"] });
        let mut started = host.tool("cordis_run", package);
        assert_eq!(started["isError"], false, "{started}");
        started["value"]["warnings"].take()
    };
    assert_eq!(warnings_of(&mut host, &second), Value::Null);
    expect(&warnings_of(&mut host, &first), json!([{ "$contains": "restart" }]));
    keep(&mut host, Some("file-greeter"), "greeter", "throw new Error('broken')");
    expect(&warnings_of(&mut host, &first), json!([{ "$contains": "restart" }]));
    keep(&mut host, Some("file-greeter"), "greeter", &greeter("first"));
    assert_eq!(warnings_of(&mut host, &first), Value::Null);
    let stopped = host.tool("cordis_stop", json!({ "pluginId": "file-greeter" }));
    expect(&stopped["content"][0]["text"], json!({ "$contains": "starts again" }));
}

#[test]
fn a_folder_that_cannot_be_written_leaves_the_old_version_running() {
    let workspace = Workspace::new();
    workspace.write("plugins/.history", "a file where the folder should be");
    let mut host = host_of(&workspace);
    keep(&mut host, None, "greeter", &greeter("first"));
    let failed = keep(&mut host, Some("file-greeter"), "greeter", &greeter("second"));
    expect(&failed["error"]["message"], json!({ "$contains": "cannot be changed" }));
    eventually("the saved version runs", || host.tool("greet", json!({}))["value"] == "first");

    let failed = host.tool("cordis_undefine", json!({ "pluginId": "file-greeter", "forget": true }));
    expect(&failed["error"]["message"], json!({ "$contains": "cannot be changed" }));
    assert_eq!(workspace.read("plugins/greeter.js"), Some(greeter("first")));
    assert_eq!(files_in(&workspace, "plugins"), [".history", "greeter.js"]);
}

#[test]
fn a_plugin_that_is_a_folder_is_forgotten_whole() {
    let workspace = Workspace::new();
    workspace.write("plugins/greeter/index.js", greeter("first")).write("plugins/greeter/data.json", "1");
    let forgotten = host_of(&workspace).tool("cordis_undefine", json!({ "pluginId": "file-greeter", "forget": true }));
    assert_eq!(forgotten["isError"], false, "{forgotten}");
    assert_eq!(files_in(&workspace, "plugins/.history/greeter.1"), ["data.json", "index.js"]);
}
