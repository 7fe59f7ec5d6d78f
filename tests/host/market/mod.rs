//! The marketplace, with archives that are imported or served on loopback.

mod catalog;
mod refusals;
mod snapshot;
mod survival;

use serde_json::{Value, json};

use crate::support::{self, Host, Workspace};

const FOLDER: &str = ".harness-mobile/plugin-market";
const IMPORT: &str = ".harness-mobile/plugin-imports/it.zip";

type Files = Vec<(String, String)>;

/// The package `one`, whose tool `which` gives its version. `changes` replace fields of its manifest.
fn package(version: &str, changes: Value) -> Files {
    let mut manifest =
        json!({ "name": "one", "version": version, "type": "module", "dsh": { "bundle": { "patch": "patch.yml" } } });
    manifest.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let code = format!(
        "export default ctx => {{ ctx.tools.register({{ name: 'which', description: 'Says.', execute: () => '{version}' }}) }}"
    );
    vec![
        ("package.json".into(), manifest.to_string()),
        ("patch.yml".into(), "- insert: [{id: main, name: one}]".into()),
        ("index.js".into(), code),
    ]
}

fn with(mut files: Files, name: &str, contents: &str) -> Files {
    files.retain(|(other, _)| other != name);
    files.push((name.into(), contents.into()));
    files
}

fn begin_import(workspace: &Workspace, host: &mut Host, method: &str, archive: &[u8]) -> String {
    workspace.write(IMPORT, archive);
    host.send(
        method,
        json!({ "source": { "kind": "localZip", "location": workspace.path().join(IMPORT) }, "replace": true }),
    )
}

/// The whole reply.
fn install(workspace: &Workspace, host: &mut Host, archive: &[u8]) -> Value {
    let id = begin_import(workspace, host, "plugin/install", archive);
    host.reply(&id)
}

#[track_caller]
fn install_and_enable(workspace: &Workspace, host: &mut Host, files: Files) -> Value {
    let reply = install(workspace, host, &support::zip(files));
    assert!(reply.get("result").is_some(), "{reply}");
    host.call("plugin/set-enabled", json!({ "id": reply["result"]["plugin"]["id"], "enabled": true }))
}

fn names_in(workspace: &Workspace, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(workspace.path().join(FOLDER).join(folder)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_plugin_cannot_have_a_package_evaluate_its_code() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    let code = "globalThis.whose = 'the package'
        export default ctx => { ctx.provide('kit', { each: (list, change) => list.map(item => change(item)) }) }";
    install_and_enable(&workspace, &mut host, with(package("1.0.0", json!({})), "index.js", code));
    let body = "globalThis.whose = 'the plugin'
        const { each } = ctx.get('kit')
        const make = maker => each.call.call(maker, null, 'return whose')()
        return [...each(['whose'], eval), make(Function), await make((async () => {}).constructor)]";
    assert_eq!(host.evaluate(&[], body), json!(["the plugin", "the plugin", "the plugin"]));
}
