//! What Linux shows of the rules that `docs/ios.md` has for children and files.

use std::{
    fs::{self, File},
    os::{
        fd::AsRawFd,
        unix::fs::{MetadataExt, PermissionsExt, chown},
    },
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use crate::support::{Workspace, expect};

const FILES: &str = "return { inject: ['fs'], apply({ fs }) {
    harness.handle('versions', async name => [(await fs.stat(await fs.resolve(name))).version, (await fs.listDir(await fs.resolve('.')))[0].version])
    harness.handle('write', async ({ name, version }) => fs.writeText(await fs.resolve(name), 'new', version && { kind: 'replaceIfVersion', version })
        .then(() => 'written', error => error.code))
} }";

/// What the shell `script` prints, and how it ends, when it is terminated after its first output. Its grace is longer
/// than any test waits, so only its pipes can end it.
fn terminated(script: &str, stdin: &str, prepare: &str) -> Value {
    let body = format!(
        "const child = ctx.subprocess.spawn({{ argv: ['sh', '-c', {script:?}], graceMs: 600000,
            stdio: {{ stdin: {stdin}, stdout: 'pipe', stderr: 'pipe' }} }})
        let said = ''
        await new Promise(resolve => child.stderr.setEncoding('utf8').on('data', text => resolve(said += text)))
        {prepare}
        child.terminate()
        return [(await child.done).exitCode, said]"
    );
    Workspace::new().host(&["--allow", "shell"]).evaluate(&["subprocess"], &body)
}

#[test]
fn a_terminated_child_gets_the_signal_and_then_the_end_of_its_input() {
    let script = "trap 'echo signal >&2' TERM; (trap '' TERM; echo ready >&2; cat); echo end >&2";
    assert_eq!(terminated(script, "'pipe'", ""), json!([0, "ready\nsignal\nend\n"]));
    // A child that the signal can end never sees its input end first.
    assert_eq!(terminated("echo ready >&2; read line; echo end >&2", "'pipe'", ""), json!([null, "ready\n"]));
}

#[test]
fn a_write_in_flight_does_not_keep_a_terminated_childs_input_open() {
    let script = "trap '' TERM; echo ready >&2; sleep 0.5; [ $(wc -c) -lt 4000000 ]";
    let large = "'x'.repeat(4e6)";
    assert_eq!(
        terminated(script, "'pipe'", &format!("child.stdin.write({large}); await new Promise(setImmediate)"))[0],
        0
    );
    assert_eq!(terminated(script, &format!("{{ data: {large} }}"), "")[0], 0);
}

#[test]
fn a_terminated_childs_unread_output_is_drained() {
    let script = "trap '' TERM; echo ready >&2; head -c 2000000 /dev/zero; echo end >&2";
    assert_eq!(terminated(script, "'ignore'", ""), json!([0, "ready\nend\n"]));
}

/// Linux moves a file's times only at the first write to a mapped page, so a second is as invisible as in iSH.
#[test]
fn a_version_follows_the_contents_when_the_times_stand_still() {
    for size in [10, 1 << 20] {
        let workspace = Workspace::new();
        let path = workspace.write("a.txt", "x".repeat(size)).path().join("a.txt");
        let mut host = workspace.host(&["--allow", "fs"]);
        let run = host.start(FILES);
        let file = File::options().read(true).write(true).open(path).unwrap();
        // SAFETY: the mapping is new, and the file has `size` bytes.
        let bytes =
            unsafe { libc::mmap(std::ptr::null_mut(), size, libc::PROT_WRITE, libc::MAP_SHARED, file.as_raw_fd(), 0) };
        assert_ne!(bytes, libc::MAP_FAILED);
        // SAFETY: the byte lies within the mapping, which is never undone.
        let put = |byte| unsafe { bytes.cast::<u8>().add(size / 2).write_volatile(byte) };

        put(b'1');
        file.set_modified(SystemTime::now() + Duration::from_secs(600)).unwrap();
        let first = host.handler(&run, "versions", json!("a.txt"));
        assert_eq!(first[0], first[1]);
        put(b'2');
        let second = host.handler(&run, "versions", json!("a.txt"));
        assert_ne!(first[0], second[0]);
        assert_eq!(host.handler(&run, "write", json!({ "name": "a.txt", "version": first[0] })), "FS_STALE_VERSION");
        assert_eq!(host.handler(&run, "write", json!({ "name": "a.txt", "version": second[0] })), "written");
    }
}

#[test]
fn a_replaced_file_keeps_its_owner_and_mode() {
    let workspace = Workspace::new();
    let names = ["a.txt", Workspace::SETTINGS];
    let identity = |name| {
        let file = workspace.path().join(name).metadata().unwrap();
        (file.uid(), file.gid(), file.mode())
    };
    for name in names {
        let path = workspace.write(name, "other: 1\n").path().join(name);
        // Only root can make another's file. For anyone else this checks the mode.
        _ = chown(&path, Some(1234), Some(4321));
        fs::set_permissions(path, PermissionsExt::from_mode(0o640)).unwrap();
    }
    let before = names.map(identity);
    let body = "await ctx.fs.writeText(await ctx.fs.resolve('a.txt'), 'demo')
        await ctx.settings.register('demo', { type: 'object' }).update({ a: 1 })";
    workspace.host(&["--allow", "fs"]).evaluate(&["fs", "settings"], body);
    expect(&json!(names.map(|name| workspace.read(name))), json!(["demo", { "$contains": "demo" }]));
    assert_eq!(names.map(identity), before);
}

#[test]
fn no_flag_opens_a_link_that_leads_out_of_the_workspace() {
    let (workspace, outside) = (Workspace::new(), Workspace::new());
    outside.write("there", "private");
    for name in ["there", "absent"] {
        std::os::unix::fs::symlink(outside.path().join(name), workspace.path().join(name)).unwrap();
    }
    let mut host = workspace.host(&["--allow", "fs"]);
    let run = host.start(
        "import fs from 'node:fs'
        const { O_CREAT, O_EXCL, O_NOFOLLOW, O_RDONLY, O_WRONLY } = fs.constants
        const flags = [O_RDONLY, O_EXCL, O_NOFOLLOW, O_WRONLY | O_CREAT, O_WRONLY | O_CREAT | O_EXCL]
        harness.handle('open', name => flags.map(flag => { try { return fs.openSync(name, flag) } catch ({ code }) { return code } }))
        export default () => {}",
    );
    for name in ["there", "absent"] {
        assert_eq!(host.handler(&run, "open", name.into()), json!(["EACCES", "EACCES", "ELOOP", "EACCES", "EEXIST"]));
    }
    assert_eq!(outside.read("absent"), None);
}

/// The process's counts include those of its threads that have ended.
#[test]
fn only_large_files_are_read_and_written_on_a_thread() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--allow", "fs"]);
    let run = host.start(
        "import { readFile, writeFile } from 'node:fs/promises'
        export const inject = ['fs']
        export function apply({ fs }) {
            harness.handle('copy', async size => {
                await writeFile('a', 'x'.repeat(size))
                await fs.writeText(await fs.resolve('b'), await fs.readText(await fs.resolve('a')))
                return (await readFile('b')).length
            })
        }",
    );
    let mut bytes_moved_by_threads = |size: usize| {
        assert_eq!(host.handler(&run, "copy", size.into()), size);
        let moved = |file: &str| -> usize {
            let counts = host.proc_file(file);
            counts.lines().filter_map(|line| line.split_once("char: ")?.1.parse::<usize>().ok()).sum()
        };
        // The main thread's is read last, so whatever it does meanwhile cannot pass for another's.
        moved("io").saturating_sub(moved(&format!("task/{}/io", host.process.id())))
    };
    assert_eq!(bytes_moved_by_threads(60_000), 0);
    assert!(bytes_moved_by_threads(1_000_000) >= 3_000_000);
}
