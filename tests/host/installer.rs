//! `install.sh`, with nothing but BusyBox on its path.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::{Command, Output},
    sync::{Arc, Mutex},
};

use serde_json::Value;

use crate::{
    server::{Server, respond},
    support::{BINARY, Workspace, read},
};

const INSTALLED: &str = "prefix/bin/cordis-host";

struct Guest(Workspace);

/// A small stand-in for the file that is shipped, which runs the real binary.
fn launcher(label: &str) -> String {
    format!("#!/bin/sh\n# {label}\nexec '{BINARY}' \"$@\"\n")
}

impl Guest {
    fn new() -> Self {
        let guest = Self(Workspace::new());
        guest.0.write("staged/install.sh", read("install.sh"));
        fs::create_dir(guest.0.path().join("bin")).unwrap();
        guest.shell("busybox --install -s bin");
        guest
    }

    fn shell(&self, script: &str) -> String {
        let output = Command::new("sh").args(["-c", script]).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Stages a manifest that vouches for `binary`.
    fn promise(&self, binary: &str) {
        self.0.write("promised", binary);
        let mut manifest: Value = serde_json::from_str(&read("manifest.json")).unwrap();
        manifest["sha256"] = self.shell("sha256sum promised")[..64].into();
        self.0.write("staged/manifest.json", format!("{manifest:#}"));
    }

    fn stage(&self, binary: &str) {
        self.promise(binary);
        self.0.write("staged/cordis-host", binary);
    }

    fn install(&self, arguments: &[&str]) -> Output {
        let bin = self.0.path().join("bin");
        let mut command = Command::new(bin.join("sh"));
        command.env_clear().env("PATH", bin).env("SSL_CERT_FILE", "roots.pem").env("CURL_CA_BUNDLE", "roots.pem");
        command
            .current_dir(self.0.path())
            .args(["staged/install.sh", "--prefix", "prefix"])
            .args(arguments)
            .output()
            .unwrap()
    }

    #[track_caller]
    fn assert_outcome(&self, output: Output, status: i32, installed: &str) {
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        assert_eq!(self.0.read(INSTALLED).unwrap(), installed);
        assert_eq!(fs::metadata(self.0.path().join(INSTALLED)).unwrap().permissions().mode() & 0o777, 0o755);
        assert_eq!(self.shell("ls -A prefix/bin"), "cordis-host\n");
    }
}

#[test]
#[ignore = "needs busybox"]
fn a_staged_binary_is_installed_again_and_again_but_never_a_bad_one() {
    let guest = Guest::new();
    let good = launcher("first");
    guest.stage(&good);
    guest.assert_outcome(guest.install(&[]), 0, &good);
    guest.assert_outcome(
        guest.install(&["--registry", "https://127.0.0.1:1", "--mirror", "https://127.0.0.1:1"]),
        0,
        &good,
    );

    guest.0.write("staged/cordis-host", launcher("tampered"));
    guest.assert_outcome(guest.install(&[]), 1, &good);
    guest.stage(&format!("#!/bin/sh\n'{BINARY}' | sed s/2026-10/2026-01/\n"));
    guest.assert_outcome(guest.install(&[]), 1, &good);

    guest.stage(&launcher("second"));
    guest.assert_outcome(guest.install(&[]), 0, &launcher("second"));
}

#[test]
#[ignore = "needs busybox"]
fn plain_http_and_other_bad_arguments_exit_64() {
    let guest = Guest::new();
    guest.stage(&launcher("first"));
    for arguments in
        [&["--registry", "http://127.0.0.1:1"][..], &["--mirror", "http://127.0.0.1:1"], &["--mirror"], &["--fast"]]
    {
        assert_eq!(guest.install(arguments).status.code(), Some(64), "{arguments:?}");
    }
    assert_eq!(guest.0.read(INSTALLED), None);
}

#[test]
#[ignore = "needs busybox, openssl and curl"]
fn the_mirror_is_asked_only_when_the_registry_fails() {
    // BusyBox's wget leaves TLS to a helper.
    for program in ["openssl", "curl"] {
        let guest = Guest::new();
        let good = launcher("downloaded");
        let asked = Arc::new(Mutex::new(Vec::new()));
        let served = good.clone();
        let log = asked.clone();
        let server = Server::https("localhost", move |request, stream| {
            log.lock().unwrap().push(request.path.replace("/cordis-host", ""));
            match &*request.path {
                "/good/cordis-host" => respond(stream, "200 OK", "", &served),
                "/tampered/cordis-host" => respond(stream, "200 OK", "", launcher("tampered")),
                _ => respond(stream, "404 Not Found", "", ""),
            }
        });
        guest.shell(&format!("ln -s \"$(command -v {program})\" bin/"));
        guest.0.write("roots.pem", &server.certificate);
        guest.promise(&good);
        // BusyBox cannot verify an address that has a port.
        let url = |path| server.url(path).replace("127.0.0.1", "localhost");
        for (registry, mirror, status, requests) in [
            ("/gone", "/good", 0, 2),
            ("/good", "/gone", 0, 1),
            ("/tampered", "/good", 0, 2),
            ("/gone", "/tampered", 1, 2),
        ] {
            let output = guest.install(&["--registry", &url(registry), "--mirror", &url(mirror)]);
            guest.assert_outcome(output, status, &good);
            assert_eq!(std::mem::take(&mut *asked.lock().unwrap()), [registry, mirror][..requests]);
        }
    }
}
