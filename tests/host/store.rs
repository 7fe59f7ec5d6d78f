//! `ctx.store`: two hosts, kills, bad input and stored files.

use std::{fs, os::unix::process::CommandExt};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Host, Workspace, eventually, expect, repository};

const FILE: &str = ".harness-mobile/plugin-store.sqlite";

const PLUGIN: &str = "
    export const inject = ['store']
    export function apply(ctx) {
      const notes = ctx.store.open('notes')
      const told = ({ name, code, message }) => ({ failed: code ?? name, message })
      harness.handle('notes', ([method, ...args]) => notes[method](...args).catch(told))
      harness.handle('count', () => notes.update('count', (count = 0) => count + 1))
    }";

/// A host whose one plugin passes calls on to the store `notes`.
struct Notes {
    host: Host,
    run: Value,
}

impl Notes {
    fn open(workspace: &Workspace) -> Self {
        Self::on(workspace.host(&[]))
    }

    fn on(mut host: Host) -> Self {
        Self { run: host.start(PLUGIN), host }
    }

    /// `call` is the method's name and then its arguments.
    #[track_caller]
    fn ask(&mut self, call: Value) -> Value {
        self.host.handler(&self.run, "notes", call)
    }

    fn begin(&mut self, handler: &str, arguments: Value) -> String {
        self.host.begin_handler(&self.run, handler, arguments)
    }

    fn keys(&mut self, call: Value) -> Value {
        self.ask(call).as_array().unwrap().iter().map(|entry| entry["key"].clone()).collect()
    }
}

fn database(workspace: &Workspace) -> Connection {
    Connection::open(workspace.path().join(FILE)).unwrap()
}

#[test]
fn two_hosts_count_in_one_store_and_lose_nothing() {
    let workspace = Workspace::new();
    let mut counts = Vec::new();
    std::thread::scope(|scope| {
        let count_alone = || {
            let mut notes = Notes::open(&workspace);
            Vec::from_iter((0..150).map(|_| notes.host.handler(&notes.run, "count", Value::Null).as_u64().unwrap()))
        };
        for host in [scope.spawn(count_alone), scope.spawn(count_alone)] {
            counts.extend(host.join().unwrap());
        }
    });
    counts.sort_unstable();
    assert_eq!(counts, Vec::from_iter(1..=300));
    assert_eq!(Notes::open(&workspace).ask(json!(["get", "count"])), 300);
}

#[test]
fn every_answered_write_outlives_a_kill_at_a_random_moment() {
    let workspace = Workspace::new();
    let text_of = |key: &str| format!("{key} {}", "filler ".repeat(500));
    let mut answered = Vec::new();
    for round in 0..12 {
        let mut notes = Notes::open(&workspace);
        let chance = getrandom::u32().unwrap();
        let mut sent = Vec::new();
        for index in 0..=chance % 20 {
            let key = format!("r{round}n{index}");
            let id = notes.begin("notes", json!(["set", key, text_of(&key)]));
            // The last few are still on their way when the kill comes.
            if index + 3 <= chance % 20 {
                expect(&notes.host.result(&id), json!({ "ok": true, "value": null }));
                answered.push(key);
            } else {
                sent.push((id, key));
            }
        }
        std::thread::sleep(std::time::Duration::from_micros(u64::from(chance >> 20)));
        notes.host.signal(libc::SIGKILL);
        notes.host.wait();
        let has_reply = |id: &str| notes.host.unclaimed.iter().any(|frame| frame["id"] == id);
        answered.extend(sent.into_iter().filter(|(id, _)| has_reply(id)).map(|(_, key)| key));
    }

    let mut notes = Notes::open(&workspace);
    assert!(!answered.is_empty());
    for key in &answered {
        assert_eq!(notes.ask(json!(["get", key])), text_of(key));
        assert_eq!(notes.keys(json!(["search", key])), json!([key]));
    }
    let verdict: String = database(&workspace).query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
}

#[test]
fn waiting_for_a_lock_holds_up_no_other_plugin() {
    let workspace = Workspace::new();
    let mut notes = Notes::open(&workspace);
    notes.ask(json!(["set", "a", 1]));
    let other_host = database(&workspace);
    other_host.execute_batch("BEGIN EXCLUSIVE").unwrap();

    let waiting = notes.begin("count", Value::Null);
    assert_eq!(notes.host.evaluate(&[], "return 'served'"), "served");
    assert_eq!(notes.host.unclaimed, [] as [Value; 0]);
    other_host.execute_batch("COMMIT").unwrap();
    assert_eq!(notes.host.result(&waiting)["value"], 1);
}

#[test]
fn a_lock_that_is_never_released_is_an_error() {
    let workspace = Workspace::new();
    Notes::open(&workspace).ask(json!(["set", "a", 1]));
    let other_host = database(&workspace);
    other_host.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let mut notes = Notes::on(workspace.host(&["--call-timeout-ms", "4000"]));
    expect(&notes.ask(json!(["get", "a"])), json!({ "failed": "STORE_LOCKED", "message": { "$contains": FILE } }));
}

#[test]
fn reading_makes_no_file() {
    let workspace = Workspace::new();
    let mut notes = Notes::open(&workspace);
    assert_eq!(notes.ask(json!(["get", "a"])), Value::Null);
    assert_eq!(notes.ask(json!(["list"])), json!([]));
    assert_eq!(notes.ask(json!(["search", "a"])), json!([]));
    assert!(!workspace.path().join(FILE).exists());
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let cycle = "(() => { const it = {}; it.it = it; return it })()";
    let cases = [
        ("ctx.store.open('../up')", "its name must be"),
        ("notes.set('a', new Date())", "Date"),
        ("notes.set('a', NaN)", "NaN"),
        ("notes.set('a')", "undefined"),
        (&format!("notes.set('a', {cycle})"), "value"),
        ("notes.set('a', 'x'.repeat(5 << 20))", "4 MiB"),
        ("notes.set(1, 1)", "the key must be a string"),
        ("notes.set('é'.repeat(513), 1)", "1024 bytes"),
        ("notes.update('a', async () => 2)", "async"),
        ("notes.update('a', () => {})", "undefined"),
        ("notes.update('a', 2)", "the change"),
        ("notes.list({ limit: -1 })", "limit"),
        ("notes.list('a')", "options"),
        ("notes.search()", "the query"),
    ];
    let workspace = Workspace::new();
    let mut notes = Notes::open(&workspace);
    notes.ask(json!(["set", "a", "kept"]));
    for (call, cause) in cases {
        let body =
            format!("const notes = ctx.store.open('notes'); try {{ await {call} }} catch (e) {{ return e.message }}");
        expect(&notes.host.evaluate(&["store"], &body), json!({ "$contains": cause }));
    }
    assert_eq!(notes.ask(json!(["list"])), json!([{ "key": "a", "value": "kept" }]));
}

#[test]
fn keys_and_queries_are_only_text() {
    let workspace = Workspace::new();
    let mut notes = Notes::open(&workspace);
    let keys = ["", "%", "'; DROP TABLE entries; --", "_", "a", "a\0b", "\u{ff5e}", "😀"];
    for key in keys.iter().rev() {
        notes.ask(json!(["set", key, "plain"]));
    }
    assert_eq!(notes.keys(json!(["list"])), json!(keys));
    assert_eq!(notes.keys(json!(["list", { "prefix": "%" }])), json!(["%"]));
    assert_eq!(notes.keys(json!(["list", { "after": "a", "limit": 1 }])), json!(["a\0b"]));
    assert_eq!(notes.keys(json!(["list", { "prefix": "a", "after": "a\0b", "reverse": true }])), json!(["a"]));
    for query in ["", "*", "pla*", "\"", "NOT x", "terms:x", "(", "\0", "^-+"] {
        assert_eq!(notes.ask(json!(["search", query])), json!([]), "{query}");
    }
}

#[test]
fn search_follows_changes_folds_case_and_stays_in_its_store() {
    let workspace = Workspace::new();
    let mut notes = Notes::open(&workspace);
    notes.host.evaluate(&["store"], "await ctx.store.open('other').set('theirs', 'café 猫')");
    notes.ask(json!(["set", "a", { "deep": [{ "text": "CAFÉ，养猫ＡＢＣ" }] }]));
    for query in ["cafe\u{301}", "猫", "abc"] {
        assert_eq!(notes.keys(json!(["search", query])), json!(["a"]), "{query}");
    }
    assert_eq!(notes.ask(json!(["search", "deep"])), json!([]));
    notes.ask(json!(["set", "a", "tea"]));
    assert_eq!(notes.ask(json!(["search", "café"])), json!([]));
    notes.ask(json!(["delete", "a"]));
    assert_eq!(notes.ask(json!(["search", "tea"])), json!([]));
}

#[test]
fn a_full_disk_fails_the_write_and_keeps_the_rest() {
    let workspace = Workspace::new();
    let mut command = workspace.command();
    let limit = libc::rlimit { rlim_cur: 256 << 10, rlim_max: 256 << 10 };
    // SAFETY: `setrlimit` is one system call, and so may be made between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            Ok(())
        })
    };
    let mut notes = Notes::on(Host::spawn(&mut command));
    notes.ask(json!(["set", "a", "kept"]));
    let refusal = notes.ask(json!(["set", "a", "x".repeat(400 << 10)]));
    expect(&refusal, json!({ "failed": "$string", "message": { "$contains": [FILE, "disk"] } }));
    assert_eq!(notes.ask(json!(["get", "a"])), "kept");
    assert_eq!(notes.ask(json!(["set", "b", "fits"])), Value::Null);
}

#[test]
fn a_damaged_foreign_or_newer_file_is_named_and_left_alone() {
    let sample = fs::read(repository("tests/stored/plugin-store-1.sqlite")).unwrap();
    let changed_by = |statement: &str| {
        let workspace = Workspace::new();
        database(workspace.write(FILE, &sample)).execute_batch(statement).unwrap();
        fs::read(workspace.path().join(FILE)).unwrap()
    };
    let cases = [
        (b"x".to_vec(), "STORE_DAMAGED"),
        (b"some notes that are no database".repeat(100), "STORE_DAMAGED"),
        (sample[..5000].to_vec(), "STORE_DAMAGED"),
        (changed_by("PRAGMA user_version = 0"), "STORE_DAMAGED"),
        (changed_by("PRAGMA user_version = 2"), "STORE_NEWER"),
    ];
    for (bytes, code) in cases {
        let workspace = Workspace::new();
        let mut notes = Notes::open(workspace.write(FILE, &bytes));
        for call in [json!(["get", "a"]), json!(["set", "a", 1])] {
            expect(&notes.ask(call), json!({ "failed": code, "message": { "$contains": FILE } }));
        }
        assert!(fs::read(workspace.path().join(FILE)).unwrap() == bytes);
    }
}

#[test]
fn a_change_that_never_returns_is_interrupted_and_frees_the_lock() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "500"]);
    let run = host.start(
        "export const inject = ['store']
        export function apply(ctx) { harness.handle('spin', () => ctx.store.open('notes').update('count', () => { for (;;) {} })) }",
    );
    let id = host.begin_handler(&run, "spin", Value::Null);
    expect(&host.result(&id), json!({ "ok": false, "message": { "$contains": "500" } }));
    let mut notes = Notes::open(&workspace);
    assert_eq!(notes.host.handler(&notes.run, "count", Value::Null), 1);
}

#[test]
fn what_waits_and_what_is_read_count_against_the_plugins_memory() {
    let workspace = Workspace::new();
    let fill = "const notes = ctx.store.open('notes'), text = '.'.repeat(1 << 20)
        await Promise.all(Array.from({ length: 24 }, (_, key) => notes.set(`${key}`, text)))";
    workspace.host(&[]).evaluate(&["store"], fill);
    for body in [fill, "await ctx.store.open('notes').list()"] {
        let mut host = workspace.host(&["--plugin-memory-mb", "8"]);
        let run = host.start(&format!(
            "export const inject = ['store']
            export function apply(ctx) {{ harness.handle('it', async () => {{ {body} }}) }}"
        ));
        let id = host.begin_handler(&run, "it", Value::Null);
        expect(&host.result(&id), json!({ "ok": false, "message": { "$contains": "8 MB" } }));
    }
}

#[test]
fn writes_that_nobody_awaits_and_those_of_clean_up_are_made_before_the_host_ends() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    host.start(
        "export const inject = ['store']
        export function apply(ctx) {
          const notes = ctx.store.open('notes')
          notes.set('first', 1)
          return () => { notes.set('last', 2) }
        }",
    );
    assert!(host.finish().success());
    assert_eq!(Notes::open(&workspace).keys(json!(["list"])), json!(["first", "last"]));
}

#[test]
fn a_file_that_is_restored_under_a_running_host_is_read() {
    let workspace = Workspace::new();
    let mut notes = Notes::open(&workspace);
    notes.ask(json!(["set", "a", 1]));
    let copy = workspace.path().join("copy");
    fs::copy(repository("tests/stored/plugin-store-1.sqlite"), &copy).unwrap();
    fs::rename(copy, workspace.path().join(FILE)).unwrap();
    eventually("the copy is read", || notes.ask(json!(["get", "count"])) == 3);
}

#[test]
fn the_stored_file_of_format_1_opens() {
    let workspace = Workspace::new();
    workspace.write(FILE, fs::read(repository("tests/stored/plugin-store-1.sqlite")).unwrap());
    let mut notes = Notes::open(&workspace);
    let entries = json!([
        { "key": "count", "value": 3 },
        { "key": "note/1", "value": { "text": "明天去北京开会", "tags": ["Work", 1.5, null, true] } },
        { "key": "note/2", "value": "Renew the passport at the Café" },
    ]);
    assert_eq!(notes.ask(json!(["list"])), entries);
    for (query, key) in [("北京", "note/1"), ("会", "note/1"), ("work", "note/1"), ("CAFÉ", "note/2")] {
        assert_eq!(notes.keys(json!(["search", query])), json!([key]));
    }
    assert_eq!(notes.host.evaluate(&["store"], "return ctx.store.open('other').get('count')"), "apart");
    assert_eq!(notes.host.handler(&notes.run, "count", Value::Null), 4);
}
