//! `npm:` imports from a registry that misbehaves, and what has been stored of them.

use std::{
    fs,
    io::Write,
    sync::{Mutex, mpsc},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::{
    server::{Request, Server, respond},
    support::{self, Host, Workspace, expect},
};

const LIBRARIES: &str = ".harness-mobile/npm";
const PLUGIN: &str = "import word from 'npm:word@^1'; harness.handle('it', () => word); export default () => {}";

/// `index.js`, followed by a header that says that a file of `size` is to come.
fn tarball(size: Option<u64>) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let code = b"module.exports = 'hello'";
    let mut header = tar::Header::new_gnu();
    header.set_size(code.len() as u64);
    archive.append_data(&mut header, "package/index.js", &code[..]).unwrap();
    if let Some(size) = size {
        header.set_size(size);
        archive.append_data(&mut header, "package/large", &[][..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// It vouches for `tarball`, and `send` answers the request for that.
fn registry(tarball: &[u8], send: impl Fn(&mut dyn Write) -> std::io::Result<()> + Send + Sync + 'static) -> Server {
    let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(tarball)));
    Server::http(move |request: &Request, stream| {
        if request.path.ends_with(".tgz") {
            return send(stream);
        }
        let host = request.head.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
        let dist = json!({ "tarball": format!("http://{host}/word.tgz"), "integrity": integrity });
        let release = json!({ "name": "word", "version": "1.0.0", "dist": dist });
        respond(stream, "200 OK", "", json!({ "name": "word", "versions": { "1.0.0": release } }).to_string())
    })
}

fn serving(tarball: Vec<u8>) -> Server {
    registry(&tarball.clone(), move |stream| respond(stream, "200 OK", "", &tarball))
}

fn run(host: &mut Host) -> Value {
    let params = host.define(PLUGIN);
    host.call("run", params)
}

fn stored(workspace: &Workspace) -> usize {
    fs::read_dir(workspace.path().join(LIBRARIES)).into_iter().flatten().count()
}

#[test]
fn a_bad_registry_or_archive_is_named_and_leaves_nothing() {
    let cases = [
        ("status 503", Server::http(|_, stream| respond(stream, "503 Down", "", ""))),
        ("is broken", Server::http(|_, stream| respond(stream, "200 OK", "", "<html>"))),
        ("integrity", registry(&tarball(None), |stream| respond(stream, "200 OK", "", tarball(Some(0))))),
        ("256 MiB", serving(tarball(Some(300 << 20)))),
        ("is refused", serving(tarball(Some(1 << 20)))),
    ];
    for (cause, registry) in cases {
        let workspace = Workspace::new();
        let outcome = run(&mut workspace.host(&["--npm-registry", &registry.url("")]));
        expect(&outcome, json!({ "ok": false, "message": { "$contains": [cause, "npm:word"] } }));
        assert_eq!(stored(&workspace), 0, "{cause}");
    }
}

#[test]
fn a_download_that_stalls_or_is_killed_leaves_no_half_of_a_package() {
    let (stalled, has_stalled) = mpsc::channel();
    let (_hold, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let stalling = registry(&tarball(None), move |stream| {
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: 1000\r\n\r\nhalf")?;
        stalled.send(()).unwrap();
        _ = held.lock().unwrap().recv();
        Ok(())
    });
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--npm-registry", &stalling.url("")]);
    let params = host.define(PLUGIN);
    host.begin("run", params);
    has_stalled.recv_timeout(support::PATIENCE).unwrap();
    drop(host);

    let outcome = run(&mut workspace.host(&["--npm-registry", &stalling.url(""), "--call-timeout-ms", "1000"]));
    expect(&outcome, json!({ "ok": false, "message": { "$contains": "npm:word" } }));

    let mut host = workspace.host(&["--npm-registry", &serving(tarball(None)).url("")]);
    let started = run(&mut host);
    assert_eq!(host.handler(&started, "it", Value::Null), "hello");
    assert_eq!(stored(&workspace), 1);
}

#[test]
fn what_release_2_1_0_downloaded_needs_no_registry() {
    let workspace = Workspace::new();
    fs::create_dir(workspace.path().join(".harness-mobile")).unwrap();
    support::copy_folder(&support::repository("tests/stored/npm-2.1.0"), &workspace.path().join(LIBRARIES));
    let mut host = workspace.host(&[]);
    let started = host.start(PLUGIN);
    assert_eq!(host.handler(&started, "it", Value::Null), "hello");
}
