//! What is installed outlives kills, a full disk, a damaged registry and new releases.

use std::{
    fs,
    os::unix::process::CommandExt,
    sync::{Mutex, mpsc},
};

use serde_json::json;

use super::{FOLDER, Files, begin_import, install, install_and_enable, names_in, package, with};
use crate::{
    server::{Server, respond},
    support::{self, Host, Workspace, eventually, expect, zip},
};

const PARTS: usize = 200;

/// It starts only if all of its many files are there, and of its own version.
fn many_files(version: &str) -> Files {
    let mut files = package(version, json!({}));
    for part in 0..PARTS {
        files[2].1 += &format!("\nimport p{part} from './parts/{part}.js'; if (p{part} !== '{version}') throw 1");
        files.push((format!("parts/{part}.js"), format!("export default '{version}'")));
    }
    files
}

fn count_files(folder: &std::path::Path) -> usize {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| if entry.path().is_dir() { count_files(&entry.path()) } else { 1 }).sum()
}

#[test]
fn a_kill_at_any_moment_of_an_update_leaves_one_whole_version() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    install_and_enable(&workspace, &mut host, many_files("0"));
    let folder = workspace.path().join(FOLDER);
    let mut current = "0".to_owned();
    let mut outcomes = Vec::new();
    for round in 1..=21 {
        let version = round.to_string();
        let is_saved = || {
            workspace.read(&format!("{FOLDER}/registry.json")).unwrap().contains(&format!("\"version\":\"{version}\""))
        };
        // While it unpacks, when it has its place, while it is being saved, and while the old one is deleted.
        let has_come = || match round % 7 {
            step @ 0..4 => count_files(&folder.join("staging")) >= step * PARTS / 3,
            4 => names_in(&workspace, "plugins").len() > 1,
            5 => names_in(&workspace, "").iter().any(|name| name.starts_with(".new-")),
            _ => false,
        };
        begin_import(&workspace, &mut host, "plugin/install", &zip(many_files(&version)));
        let deadline = std::time::Instant::now() + support::PATIENCE;
        while !has_come() && !is_saved() {
            assert!(std::time::Instant::now() < deadline, "{}", host.stderr());
        }
        drop(host);

        host = workspace.host(&[]);
        let listed = host.call("plugin/list", json!({}));
        expect(&listed, json!({ "plugins": [{ "state": "enabled", "lastError": "$absent" }] }));
        let found = listed["plugins"][0]["version"].as_str().unwrap().to_owned();
        assert!(found == current || found == version, "{found}");
        assert_eq!(host.tool("which", json!({}))["value"], found);
        host.call("plugin/cache-clear", json!({}));
        assert_eq!(names_in(&workspace, "plugins").len(), 1);
        outcomes.push(found == version);
        current = found;
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
}

#[test]
fn a_full_disk_leaves_the_old_version_running() {
    let workspace = Workspace::new();
    install_and_enable(&workspace, &mut workspace.host(&[]), package("1", json!({})));
    let mut command = workspace.command();
    let limit = libc::rlimit { rlim_cur: 20_000, rlim_max: 20_000 };
    // SAFETY: `setrlimit` may be called between fork and exec.
    unsafe {
        command.pre_exec(move || {
            if libc::setrlimit(libc::RLIMIT_FSIZE, &limit) == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
        });
    }
    let mut host = Host::spawn(&mut command);

    let large_file = with(package("2", json!({})), "large.txt", &"x".repeat(30_000));
    // Its files fit, but the registry does not, so this one fails after it has started.
    let patch = format!("- insert: [{{id: main, name: one, config: [&a {}, *a, *a]}}]", "x".repeat(10_000));
    for files in [large_file, with(package("3", json!({})), "patch.yml", &patch)] {
        let reply = install(&workspace, &mut host, &zip(files));
        expect(
            &reply,
            json!({ "error": { "code": -32010, "message": { "$contains": "too large" }, "data": "$absent" } }),
        );
        assert_eq!(host.tool("which", json!({}))["value"], "1");
        expect(&host.call("plugin/list", json!({})), json!({ "plugins": [{ "version": "1", "state": "enabled" }] }));
        assert_eq!(names_in(&workspace, "plugins").len(), 1);
    }
}

#[test]
fn a_damaged_or_newer_registry_is_left_alone_and_can_be_mended() {
    let workspace = Workspace::new();
    install_and_enable(&workspace, &mut workspace.host(&[]), package("1", json!({})));
    let path = format!("{FOLDER}/registry.json");
    let good = workspace.read(&path).unwrap();
    for bad in [good[..40].into(), String::new(), good.replace("\"schemaVersion\":1", "\"schemaVersion\":2")] {
        workspace.write(&path, &bad);
        let mut host = workspace.host(&[]);
        let refusal =
            json!({ "error": { "message": { "$contains": "registry.json" }, "data": { "reason": "startup-failed" } } });
        for method in ["plugin/list", "market/catalog", "plugin/cache-clear", "plugin/uninstall"] {
            let id = host.send(method, json!({ "id": "one" }));
            expect(&host.reply(&id), refusal.clone());
        }
        expect(&install(&workspace, &mut host, &zip(package("2", json!({})))), refusal);
        assert_eq!(workspace.read(&path).unwrap(), bad);

        workspace.write(&path, format!("\u{feff}{good}\r\n"));
        expect(&host.call("plugin/list", json!({})), json!({ "plugins": [{ "state": "enabled" }] }));
    }
}

#[test]
fn ending_the_host_while_a_package_starts_does_not_disable_it() {
    let workspace = Workspace::new();
    let code = "import fs from 'node:fs'
        export default async () => { if (fs.existsSync('slow')) { fs.writeFileSync('began', ''); await new Promise(() => {}) } }";
    install_and_enable(&workspace, &mut workspace.host(&[]), with(package("1", json!({})), "index.js", code));
    let mut host = workspace.write("slow", "").host(&[]);
    eventually("it has begun", || workspace.read("began").is_some());
    host.call("ping", json!({}));
    assert!(host.finish().success());
    assert!(workspace.read(&format!("{FOLDER}/registry.json")).unwrap().contains("\"enabled\":true"));
}

#[test]
fn a_download_outlasts_the_call_timeout_and_holds_up_no_other_request() {
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    let server = Server::http(move |_, stream| {
        released.lock().unwrap().recv().unwrap();
        respond(stream, "200 OK", "", zip(package("1", json!({}))))
    });
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--archive-url", &server.url(""), "--call-timeout-ms", "300"]);
    let installing = host.send("plugin/install", json!({ "source": { "kind": "github", "location": "demo/one" } }));
    let run = host.start("harness.handle('never', () => new Promise(() => {})); return () => {}");
    let waiting = host.begin_handler(&run, "never", json!(null));
    expect(&host.result(&waiting), json!({ "code": "timeout" }));
    release.send(()).unwrap();
    expect(&host.result(&installing), json!({ "plugin": { "id": "one" } }));
}

#[test]
fn a_renamed_package_takes_the_place_of_the_one_from_its_repository() {
    let names = Mutex::new(vec!["two", "two", "one"]);
    let server = Server::http(move |_, stream| {
        let name = names.lock().unwrap().pop().unwrap();
        let files = package(name, json!({ "name": name }));
        respond(stream, "200 OK", "", zip(with(files, "patch.yml", &format!("- insert: [{{id: main, name: {name}}}]"))))
    });
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--archive-url", &server.url("")]);
    let source = json!({ "kind": "market", "location": "demo/it" });
    host.call("plugin/install", json!({ "source": source }));
    host.call("plugin/set-enabled", json!({ "id": "one", "enabled": true }));
    let id = host.send("plugin/install", json!({ "source": source }));
    expect(&host.reply(&id), json!({ "error": { "data": { "reason": "already-installed" } } }));
    host.call("plugin/install", json!({ "source": source, "replace": true }));
    expect(&host.call("plugin/list", json!({})), json!({ "plugins": [{ "id": "two", "state": "enabled" }] }));
    assert_eq!(host.tool("which", json!({}))["value"], "two");
}

#[test]
fn what_release_2_1_0_installed_still_runs() {
    let workspace = Workspace::new();
    fs::create_dir(workspace.path().join(".harness-mobile")).unwrap();
    support::copy_folder(&support::repository("tests/stored/market-2.1.0"), &workspace.path().join(FOLDER));
    let mut host = workspace.host(&[]);
    let source = json!({ "kind": "github", "repositoryKey": "demo/greeter", "ref": "HEAD" });
    let plugin = json!({ "id": "greeter", "version": "1.2.0", "state": "enabled", "license": "MIT", "source": source });
    expect(&host.call("plugin/list", json!({})), json!({ "plugins": [plugin] }));
    assert_eq!(host.tool("greet", json!({}))["value"], "HELLO 3");
}
