//! `settings.yaml` on disk: whoever wrote it, and whenever the host dies.

use std::{
    fs::{self, File},
    io::Write,
    thread,
    time::{Duration, SystemTime},
};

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
    for text in [
        clean.into(),
        clean.replace('\n', "\r"),
        clean.trim_end().into(),
        format!("\u{feff}{clean}"),
        format!("\u{feff}{crlf}"),
        crlf,
        commented,
    ] {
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

#[test]
fn a_write_waits_for_an_editor_that_has_emptied_the_file() {
    for pause in [30, 1200] {
        let workspace = Workspace::new();
        let (mut host, run) = open(workspace.write(Workspace::SETTINGS, "other: old\n"));
        let mut editor = File::create(workspace.path().join(Workspace::SETTINGS)).unwrap();
        let write = host.begin_handler(&run, "update", json!({ "a": 1 }));
        thread::sleep(Duration::from_millis(pause));
        editor.write_all(b"other: new\n").unwrap();
        drop(editor);
        expect(&host.result(&write), json!({ "ok": true }));
        assert_eq!(workspace.read(Workspace::SETTINGS).unwrap(), "other: new\ndemo:\n  a: 1\n");
    }
}

#[test]
fn saves_by_rename_outlive_a_plugin_that_writes_without_pause() {
    let workspace = Workspace::new();
    let (mut host, run) = open(&workspace);
    host.handler(&run, "churn", Value::Null);
    for save in 0..20 {
        let line = format!("other: {save}\n");
        workspace.write(".harness-mobile/draft", &line);
        fs::rename(workspace.path().join(".harness-mobile/draft"), workspace.path().join(Workspace::SETTINGS)).unwrap();
        eventually("the plugin writes on top of the save", || {
            workspace.read(Workspace::SETTINGS).unwrap().starts_with(&format!("{line}demo:"))
        });
    }
}

#[test]
fn a_lock_of_a_live_process_holds_for_a_minute() {
    let workspace = Workspace::new();
    let lock = format!("{}.lock", Workspace::SETTINGS);
    let (mut host, run) = open(workspace.write(&lock, format!("{}\n", std::process::id())));
    let write = host.begin_handler(&run, "update", json!({ "a": 1 }));
    expect(&host.result(&write), json!({ "ok": false, "message": { "$contains": "lock" } }));
    let long_ago = SystemTime::now() - Duration::from_secs(61);
    File::open(workspace.path().join(lock)).unwrap().set_modified(long_ago).unwrap();
    host.handler(&run, "update", json!({ "a": 2 }));
    assert_eq!(workspace.read(Workspace::SETTINGS).unwrap(), "demo:\n  a: 2\n");
}

#[test]
fn writes_that_wait_together_reach_the_disk_as_one() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    let body = "const scope = ctx.settings.register('demo', { type: 'object' })
        await Promise.all(Array.from({ length: 200 }, (_, row) => scope.update({ row })))";
    host.evaluate(&["settings"], body);
    assert_eq!(workspace.read(Workspace::SETTINGS).unwrap(), "demo:\n  row: 199\n");
    let counts = host.proc_file("io");
    let calls: u32 = counts.lines().find_map(|line| line.strip_prefix("syscw: ")).unwrap().parse().unwrap();
    assert!(calls < 100, "{calls} calls of write");
}

#[test]
fn what_a_stopped_plugin_has_queued_is_cancelled_and_logged() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    host.start(ANY_SETTINGS);
    // Each write has a megabyte, so few go to disk together and most are still queued at the stop.
    let flood = host.start(
        "return { inject: ['settings'], apply(ctx) { harness.handle('flood', () => {
            ctx.settings.update('demo', { filler: 'x'.repeat(1e6) })
            for (let row = 0; row < 5000; row++) ctx.settings.update('demo', { row }).catch(() => {})
        }) } }",
    );
    host.handler(&flood, "flood", Value::Null);
    eventually("a row is on disk", || workspace.read(Workspace::SETTINGS).is_some_and(|text| text.contains("row: ")));
    host.call("stop", json!({ "pluginId": flood["pluginId"] }));
    let at_stop = workspace.read(Workspace::SETTINGS).unwrap();
    assert!(at_stop.contains("row: ") && !at_stop.contains("row: 4999"));
    eventually("it is logged", || host.stderr().contains("settings writes that were still queued"));
    host.finish();
    assert!(workspace.read(Workspace::SETTINGS).unwrap() == at_stop, "a write began after the reply");
}

#[test]
fn a_standing_file_that_keeps_changing_delays_no_other() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--plugins", "plugins"]);
    host.call("inventory", json!({}));
    workspace.write("plugins/calm.js", "return () => {}");
    let mut saves = 0;
    eventually("the calm one runs", || {
        saves += 1;
        workspace.write("plugins/busy.js", format!("return () => {{}} // {saves}"));
        host.call("inventory", json!({})).to_string().contains("file-calm")
    });
}
