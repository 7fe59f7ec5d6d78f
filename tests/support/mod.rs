//! Driving the real binary through pipes.

#![allow(dead_code, reason = "each test binary uses a part")]

mod host;
mod matcher;

use std::{
    env, fs,
    io::{Cursor, Write},
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

pub use host::Host;
pub use matcher::Matcher;
use serde_json::Value;
use tempfile::TempDir;

/// No test measures speed, so this only ends a test that would hang.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const BINARY: &str = env!("CARGO_BIN_EXE_cordis-host");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// What the binary prints for a subcommand such as `schema`.
pub fn printed(arguments: &[&str]) -> String {
    let output = Command::new(BINARY).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Repeats `attempt` until it succeeds, or gives its last error.
pub fn retry<T, E>(mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => thread::sleep(Duration::from_millis(20)),
            outcome => return outcome,
        }
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    assert!(retry(|| holds().then_some(()).ok_or(())).is_ok(), "it never came true that {what}");
}

/// Checks `got` with a matcher, as scenarios do.
#[track_caller]
pub fn expect(got: &Value, want: Value) {
    if let Err(why) = Matcher::default().check(&want, Some(got), "") {
        panic!("{why}\nin {got:.2000}", got = got.to_string());
    }
}

/// An archive of `files`, whose names are not checked.
pub fn zip(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        archive.start_file(name.as_ref(), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub struct Workspace(TempDir);

impl Workspace {
    pub const SETTINGS: &str = ".harness-mobile/settings.yaml";

    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path().join(name)).ok()
    }

    /// `HOST_UNDER_TEST` names another command to test, such as an emulator and a binary.
    pub fn command(&self) -> Command {
        let other = env::var("HOST_UNDER_TEST").ok();
        let words = other.as_deref().map_or(vec![BINARY], |other| other.split(' ').collect());
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.path()).env_clear().env("PATH", env::var_os("PATH").unwrap());
        command.env("HOME", self.path()).env("HARNESS_MOBILE_WORKSPACE", self.path());
        command
    }

    pub fn host(&self, arguments: &[&str]) -> Host {
        Host::spawn(self.command().args(arguments))
    }
}
