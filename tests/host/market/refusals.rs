//! Each bad archive and package has its reason, and leaves nothing behind.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{Files, IMPORT, install, install_and_enable, names_in, package, with};
use crate::support::{Workspace, expect, zip};

fn plain() -> Files {
    package("1.0.0", json!({}))
}

#[track_caller]
fn check_refusals(cases: Vec<(&str, Vec<u8>)>) {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    for (number, (reason, archive)) in cases.into_iter().enumerate() {
        let reply = install(&workspace, &mut host, &archive);
        assert_eq!(reply["error"]["data"]["reason"], reason, "case {number}: {:.500}", reply.to_string());
        assert!(!workspace.path().join(IMPORT).exists());
    }
    expect(&host.call("plugin/list", json!({})), json!({ "plugins": [] }));
    assert_eq!([names_in(&workspace, "plugins"), names_in(&workspace, "staging")].concat(), [""; 0]);
}

fn linked(files: Files, links: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(contents.as_bytes()).unwrap();
    }
    for (name, target) in links {
        archive.add_symlink(*name, *target, SimpleFileOptions::default()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An archive of one file of 70,001 bytes, which says that it has `declared`.
fn lying(declared: u32) -> Vec<u8> {
    let mut archive = zip([("big.txt", "x".repeat(70_001))]);
    while let Some(at) = archive.windows(4).position(|bytes| bytes == 70_001u32.to_le_bytes()) {
        archive[at..at + 4].copy_from_slice(&declared.to_le_bytes());
    }
    archive
}

#[test]
fn archives() {
    let named = |name: &str| zip(with(plain(), name, "x"));
    // Each level has ten links to the one below.
    let bomb = Vec::from_iter((0..90).map(|n| (format!("d{}/l{}", n / 10 + 1, n % 10), format!("../d{}", n / 10))));
    let bomb = Vec::from_iter(bomb.iter().map(|(name, target)| (&**name, &**target)));
    check_refusals(vec![
        ("invalid-zip", zip([("", ""); 0])),
        ("invalid-zip", named("/etc/x")),
        ("invalid-zip", named("a/../../x")),
        ("invalid-zip", named("a\\b")),
        ("invalid-zip", named("C:/x")),
        ("invalid-zip", named("INDEX.js")),
        ("invalid-zip", named("index.js/below")),
        ("invalid-zip", linked(plain(), &[("out", "../x")])),
        ("invalid-zip", linked(plain(), &[("out", "/etc/passwd")])),
        ("invalid-zip", linked(plain(), &[("lost", "nothing")])),
        ("invalid-zip", linked(plain(), &[("a", "b"), ("b", "a")])),
        ("invalid-zip", linked(plain(), &[("lib/top", "..")])),
        ("zip-limit", linked(with(plain(), "d0/file", "x"), &bomb)),
        ("zip-limit", zip((0..4097).map(|n| (format!("f{n}"), "")))),
        ("zip-limit", lying(10)),
        ("zip-limit", lying(80_000)),
        ("zip-limit", lying(65 << 20)),
    ]);
}

#[test]
fn packages() {
    let manifest = |changes: Value| zip(package("1.0.0", changes));
    let patch = |text: &str| zip(with(plain(), "patch.yml", text));
    let twins = ["a", "b"]
        .iter()
        .flat_map(|folder| plain().into_iter().map(move |(name, text)| (format!("{folder}/{name}"), text)));
    let many = Value::from_iter((0..129).map(|n| (format!("p{n}"), "1")));
    check_refusals(vec![
        ("invalid-manifest", zip(with(plain(), "sub/package.json", "{"))),
        ("invalid-manifest", manifest(json!({ "name": "Upper" }))),
        ("invalid-manifest", manifest(json!({ "name": format!("sk-{}", "a".repeat(20)) }))),
        ("invalid-manifest", manifest(json!({ "dependencies": { "x": "" } }))),
        ("invalid-manifest", manifest(json!({ "dsh": { "bundle": { "patch": "../patch.yml" } } }))),
        ("ambiguous-bundle", zip(twins)),
        ("dependency-limit", manifest(json!({ "peerDependencies": many }))),
        ("unsafe-dependency", manifest(json!({ "optionalDependencies": { "x": "GIT+ssh://x" } }))),
        ("invalid-patch", patch("[]")),
        ("invalid-patch", patch("- insert: [{id: a, name: one}, {id: a, name: one}]")),
        ("invalid-patch", patch("- insert: [{id: a, name: one, config: !!binary aGk=}]")),
        ("unsafe-patch", patch("- insert: [{id: a, name: one, config: {__jsExpr: '1'}}]")),
        ("unsupported-patch", patch("- {id: theirs, disabled: true}")),
        ("unsupported-entry", patch("- insert: [{id: a, name: ./index.js}]")),
        ("unsupported-entry", patch("- insert: [{id: a, name: 'cordis:group', group: true, config: []}]")),
        ("missing-entrypoint", zip(package("1.0.0", json!({ "main": "lib/gone.js" })).into_iter().take(2))),
        ("missing-package", patch("- insert: [{id: a, name: other}]")),
        ("native-addon", zip(with(plain(), "build/fast.node", "x"))),
    ]);
}

#[test]
fn native_clients() {
    let case = |changes: Value| {
        let mut manifest = json!({
            "schemaVersion": 2, "minimumRuntime": 2, "permissions": ["ui.card"],
            "contributions": { "cards": [{ "id": "c", "title": "Card", "value": 1 }] },
        });
        manifest.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let declared = json!({ "schemaVersion": 1, "platform": "ios-native", "manifest": "native.json" });
        let files =
            package("1.0.0", json!({ "dsh": { "bundle": { "patch": "patch.yml" }, "nativeClient": declared } }));
        with(files, "native.json", &manifest.to_string())
    };
    let card = |card: Value| zip(case(json!({ "contributions": { "cards": [card] } })));
    check_refusals(vec![
        ("invalid-native-client", zip(case(json!({ "extra": 1 })))),
        ("invalid-native-client", zip(case(json!({ "permissions": ["ui.card", "ui.command"] })))),
        ("invalid-native-client", zip(case(json!({ "schemaVersion": 1, "minimumRuntime": 1 })))),
        ("invalid-native-client", card(json!({ "id": "c", "title": " ", "value": 1 }))),
        ("invalid-native-client", card(json!({ "id": "c", "title": "卡".repeat(41), "value": 1 }))),
        ("native-client-runtime", zip(case(json!({ "minimumRuntime": 3 })))),
        ("native-client-credentials", card(json!({ "id": "c", "title": "Card", "value": { "apiKey": "x" } }))),
    ]);

    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    install_and_enable(&workspace, &mut host, case(json!({})));
    let cards = json!([{ "id": "c", "order": 100, "renderer": "keyValue", "value": 1 }]);
    let client = json!({ "contributions": { "cards": cards, "commands": [] }, "endpoints": [], "immediately": false });
    expect(&host.call("contributions", json!({})), json!({ "nativeClient": { "revision": 1, "plugins": [client] } }));
}

#[test]
fn links_within_the_package_become_copies_and_saved_files_need_not_be_clean() {
    let mut files = with(
        plain(),
        "patch.yml",
        "\u{feff}# The one entry.\r\n\r\n- insert:\r\n    - id: main\r\n      name: one\r\n",
    );
    files[0].1.insert(0, '\u{feff}');
    files.iter_mut().find(|(name, _)| name == "index.js").unwrap().0 = "real/code.js".into();
    let files = files.into_iter().map(|(name, text)| (format!("top/{name}"), text)).collect();
    let archive = linked(with(files, "__MACOSX/._top", "x"), &[("top/lib", "real"), ("top/index.js", "lib/code.js")]);

    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    expect(&install(&workspace, &mut host, &archive), json!({ "result": { "plugin": { "id": "one" } } }));
    host.call("plugin/set-enabled", json!({ "id": "one", "enabled": true }));
    assert_eq!(host.tool("which", json!({}))["value"], "1.0.0");
}
