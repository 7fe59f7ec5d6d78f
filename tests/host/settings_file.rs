//! `settings.yaml` on disk: whoever wrote it, and whenever the host dies.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Host, Workspace, eventually, expect, read};

const ANY_SETTINGS: &str = "return { inject: ['settings'], apply(ctx) {
    const scope = ctx.settings.register('demo', { type: 'object' })
    harness.handle('get', () => scope.get())
    harness.handle('update', patch => scope.update(patch))
    harness.handle('churn', () => { (async () => {
        for (let n = 1; ; n++) await scope.update({ first: n, filler: String(n).repeat(2000), last: n })
    })() })
} }";

fn open(workspace: &Workspace) -> (Host, Value) {
    let mut host = workspace.host(&[]);
    let run = host.start(ANY_SETTINGS);
    (host, run)
}

#[test]
fn a_kill_in_mid_write_leaves_a_whole_file_that_the_next_process_can_write() {
    let workspace = Workspace::new();
    workspace.write(Workspace::SETTINGS, "# kept\nother: {a: 1}\n");
    for round in 0..40 {
        let (mut host, run) = open(&workspace);
        host.handler(&run, "update", json!({ "round": round, "first": 0, "last": 0 }));
        host.handler(&run, "churn", Value::Null);
        eventually("it is writing", || !workspace.read(Workspace::SETTINGS).unwrap().contains("first: 0"));
        // The reads in between take no fixed time, so the kill lands anywhere in a write.
        (0..round * 3).for_each(|_| assert_whole(&workspace, round));
        host.signal(libc::SIGKILL);
        host.process.wait().unwrap();
        assert_whole(&workspace, round);
    }
    let (mut host, run) = open(&workspace);
    host.handler(&run, "update", json!({ "round": "last" }));
    assert_eq!(fs::read_dir(workspace.path().join(".harness-mobile")).unwrap().count(), 1, "something was left behind");
}

fn assert_whole(workspace: &Workspace, round: usize) {
    let text = workspace.read(Workspace::SETTINGS).unwrap();
    let file: Value = serde_saphyr::from_str(&text).unwrap();
    assert!(text.starts_with("# kept\n"));
    expect(
        &file,
        json!({ "other": { "a": 1 }, "demo": { "round": round, "first": { "$save": "n" }, "last": { "$same": "n" } } }),
    );
}

#[test]
fn a_file_gives_the_same_values_however_it_was_saved() {
    let clean = "demo:\n  città: Zürich\n  名前: \"太郎 🙂\"\n  poem: |\n    one\n    two\n  n: 3\n";
    let commented = format!("# mine\n\n---\n{}\n\n", clean.replace("  n: 3", "\n  # why\n  n: 3   # three"));
    let crlf = clean.replace('\n', "\r\n");
    let values = json!({ "città": "Zürich", "名前": "太郎 🙂", "poem": "one\ntwo\n", "n": 3 });
    for text in
        [clean.into(), clean.trim_end().into(), format!("\u{feff}{clean}"), format!("\u{feff}{crlf}"), crlf, commented]
    {
        let workspace = Workspace::new();
        let (mut host, run) = open(workspace.write(Workspace::SETTINGS, &text));
        assert_eq!(host.handler(&run, "get", Value::Null), values, "{text:?}");
        host.handler(&run, "update", json!({ "n": 4 }));
        assert_eq!(workspace.read(Workspace::SETTINGS).unwrap().trim_end(), text.replace("n: 3", "n: 4").trim_end());
    }
}

#[test]
fn stored_files_open_whole_and_unchanged() {
    let values: Value = serde_json::from_str(&read("tests/stored/values.json")).unwrap();
    for writer in ["node-host", "cordis-host-2.0.0"] {
        let workspace = Workspace::new();
        let text = read(&format!("tests/stored/{writer}.yaml"));
        let (mut host, run) = open(workspace.write(Workspace::SETTINGS, &text));
        expect(&host.handler(&run, "get", Value::Null), json!({ "$exact": values }));
        assert_eq!(workspace.read(Workspace::SETTINGS).unwrap(), text);
        host.handler(&run, "update", json!({ "added": true }));
        assert_eq!(workspace.read(Workspace::SETTINGS).unwrap(), text + "  added: true\n");
    }
}
