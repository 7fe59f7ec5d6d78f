//! The process from outside: its stdio, its options, its signals and its threads.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    os::{
        fd::{FromRawFd, OwnedFd},
        unix::net::UnixStream,
    },
    process::Stdio,
    ptr, thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{Host, Workspace, eventually, expect, read};

const PING: &str = r#"{"jsonrpc":"2.0","method":"ping"}"#;

#[test]
fn a_last_line_without_a_newline_is_answered_in_silence() {
    let workspace = Workspace::new();
    workspace.write("in", PING);
    let missing = workspace.path().join("missing");
    let input = File::open(workspace.path().join("in")).unwrap();
    let output = workspace.command().env("HARNESS_MOBILE_WORKSPACE", &missing).stdin(input).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty() && !missing.exists(), "{output:?}");
    expect(&serde_json::from_slice(&output.stdout).unwrap(), json!({ "id": null, "result": { "protocolVersion": 1 } }));
}

#[test]
fn bytes_that_are_not_utf8_are_read_as_replacement_characters() {
    let mut host = Workspace::new().host(&[]);
    host.write(b"{\"jsonrpc\":\"2.0\",\"id\":\"a\xff\xfeb\",\"method\":\"ping\"}\n");
    expect(&host.other_frame(), json!({ "id": "a\u{fffd}\u{fffd}b", "result": "$any" }));
}

#[test]
fn a_file_of_requests_may_start_with_a_byte_order_mark() {
    let mut host = Workspace::new().host(&[]);
    host.write(format!("\u{feff}{PING}\r\n"));
    expect(&host.other_frame(), json!({ "result": "$any" }));
}

#[test]
fn stdio_may_be_one_socket() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let ends = [theirs.try_clone().unwrap(), theirs].map(OwnedFd::from);
    let [stdin, stdout] = ends;
    let workspace = Workspace::new();
    let mut process = workspace.command().stdin(stdin).stdout(stdout).spawn().unwrap();
    writeln!(ours, "{PING}").unwrap();
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    assert!(BufReader::new(ours).lines().next().unwrap().unwrap().contains("protocolVersion"));
    assert!(process.wait().unwrap().success());
}

#[test]
fn on_a_terminal_it_says_what_it_waits_for() {
    let mut keyboard = 0;
    let mut terminal = 0;
    // SAFETY: the first two pointers are to integers, and the others may be null. Nothing else owns the descriptors.
    let (mut keyboard, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut keyboard, &mut terminal, ptr::null_mut(), ptr::null_mut(), ptr::null_mut()), 0);
        (File::from_raw_fd(keyboard), File::from_raw_fd(terminal))
    };
    let workspace = Workspace::new();
    let process = workspace.command().stdin(terminal).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    write!(keyboard, "{PING}\n{PING}\n\x04").unwrap();
    let output = process.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.contains("JSON-RPC") && stderr.lines().count() == 1, "{stderr}");
    assert_eq!(output.stdout.lines().count(), 2);
}

#[test]
fn a_bad_option_or_variable_is_named() {
    let workspace = Workspace::new();
    let variables =
        ["CORDIS_HOST_VM_TIMEOUT_MS", "CORDIS_HOST_PLUGIN_MEMORY_MB", "CORDIS_HOST_ALLOW", "CORDIS_HOST_LOG"];
    let by_variable = variables.map(|name| (name, workspace.command().env(name, "soon").output()));
    let by_flag = ["--call-timeout-ms", "--allow", "--unheard-of"]
        .map(|name| (name, workspace.command().args([name, "0"]).output()));
    for (name, output) in by_variable.into_iter().chain(by_flag) {
        let output = output.unwrap();
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(name),
            "{name}: {output:?}"
        );
    }
    assert!(workspace.command().envs(variables.map(|name| (name, ""))).output().unwrap().status.success());
}

#[test]
fn the_hosts_own_log_has_no_params() {
    let workspace = Workspace::new();
    let mut host = Host::spawn(workspace.command().env("CORDIS_HOST_LOG", "debug"));
    host.call("inventory", json!({ "extra": "private words" }));
    eventually("the request is logged", || host.stderr().contains("inventory"));
    assert!(!host.stderr().contains("private"));
}

#[test]
fn the_manifest_is_in_step_with_the_crate_and_with_ping() {
    let ping = Workspace::new().host(&[]).call("ping", json!({}));
    assert_eq!(ping["hostVersion"], env!("CARGO_PKG_VERSION"));
    let want = json!({
        "schemaVersion": 1, "hostVersion": ping["hostVersion"], "protocolVersion": ping["protocolVersion"],
        "entrypoint": "$string", "primaryRegistry": { "$contains": "https://" }, "mirrors": [], "packages": [],
    });
    expect(&serde_json::from_str(&read("manifest.json")).unwrap(), want);
}

#[test]
fn sigterm_runs_the_disposers_and_waits_for_none_that_hangs() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    host.start("return () => () => console.log('swept up')");
    host.start("return () => () => new Promise(() => {})");
    host.signal(libc::SIGTERM);
    assert!(host.wait().success());
    eventually("the disposer's line is read", || host.stderr().contains("swept up"));
}

#[test]
fn children_die_with_the_host() {
    for ends_by_signal in [false, true] {
        let workspace = Workspace::new();
        let mut host = workspace.host(&["--allow", "shell"]);
        host.start("return { inject: ['shell'], apply(ctx) { ctx.shell.start({ command: 'sleep 600 & echo $! >pid; wait' }) } }");
        eventually("the child has started", || workspace.read("pid").is_some_and(|pid| pid.ends_with('\n')));
        let stat = format!("/proc/{}/stat", workspace.read("pid").unwrap().trim());
        let is_alive = || fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z "));
        assert!(is_alive());
        if ends_by_signal {
            host.signal(libc::SIGTERM)
        } else {
            host.close_stdin()
        }
        assert!(host.wait().success());
        eventually("the grandchild is dead", || !is_alive());
    }
}

#[test]
fn unread_stderr_neither_blocks_nor_grows_the_host() {
    let workspace = Workspace::new();
    let mut host = Host::with_stderr_unread(&mut workspace.command());
    let run = host.start("const line = 'x'.repeat(10000); harness.handle('megabyte', () => { for (let i = 0; i < 100; i++) console.log(line) }); return () => {}");
    let mut resident_after = |megabytes| {
        (0..megabytes).for_each(|_| _ = host.handler(&run, "megabyte", Value::Null));
        host.status("VmRSS")
    };
    let before = resident_after(5);
    let after = resident_after(100);
    assert!(after < before + 2048, "it grew from {before} to {after} KiB");

    let stderr = BufReader::new(host.process.stderr.take().unwrap());
    assert!(stderr.lines().any(|line| line.unwrap().contains("dropped")));
}

#[test]
fn a_suspension_longer_than_the_budget_fails_no_call() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "1000"]);
    // It spins until it sees the clock jump, so it is surely in mid-call when it is stopped.
    let run = host.start(
        "harness.handle('spin', () => {
           let last = Date.now()
           console.log('spinning')
           for (let now = last; now - last < 1500; now = Date.now()) last = now
           for (let i = 0; i < 100000; i++) Math.sqrt(i)
           return 'done'
         })
         return () => {}",
    );
    let call = host.begin_handler(&run, "spin", Value::Null);
    eventually("the handler runs", || host.stderr().contains("spinning"));
    host.signal(libc::SIGSTOP);
    thread::sleep(Duration::from_secs(2));
    host.signal(libc::SIGCONT);
    expect(&host.result(&call), json!({ "ok": true, "value": "done" }));
}

#[test]
fn a_flood_of_waiting_requests_is_refused_but_stop_gets_through() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    let run = host.start("let free; const held = new Promise(resolve => { free = resolve }); harness.handle('wait', () => held); return () => free");
    let calls = Vec::from_iter((0..4100).map(|_| host.begin_handler(&run, "wait", Value::Null)));
    expect(&host.reply(&calls[4099]), json!({ "error": { "data": { "reason": "busy" } } }));
    expect(&host.call("stop", json!({ "pluginId": run["pluginId"] })), json!({ "ok": true }));
    assert!(host.finish().success());
    assert_eq!(host.unclaimed.len(), calls.len() - 1);
}

/// iSH ends a process in which a thread waits on a futex for three minutes.
#[test]
fn an_idle_host_has_one_thread_whatever_it_has_done() {
    let workspace = Workspace::new();
    workspace.write("plugins/standing.js", "return () => {}");
    let mut host = workspace.host(&["--allow", "fs,shell,web", "--plugins", "plugins"]);
    let server = crate::server::Server::http(|_, stream| crate::server::respond(stream, "200 OK", "", "hi"));
    let body = format!(
        "await ctx.fs.writeText(await ctx.fs.resolve('a'), 'text')
         await ctx.settings.register('idle', {{ type: 'object' }}).update({{ n: 1 }})
         return [(await ctx.shell.run({{ command: 'cat a' }})).stdout.text, await (await fetch('{}')).text()]",
        server.url("/").replace("127.0.0.1", "localhost")
    );
    assert_eq!(host.evaluate(&["fs", "shell", "settings"], &body), json!(["text", "hi"]));
    eventually("one thread is left", || host.status("Threads") == 1);
    eventually("it sleeps", || host.proc_file("stat").contains(") S "));
    assert!(!host.proc_file("wchan").contains("futex"));
}

/// iSH ends a process that sits in epoll for a minute, which is also this test's patience.
#[test]
fn an_idle_host_wakes_regularly() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    host.call("ping", json!({}));
    eventually("it sleeps", || host.proc_file("stat").contains(") S "));
    let sleeps = host.status("voluntary_ctxt_switches");
    eventually("it has woken twice", || host.status("voluntary_ctxt_switches") >= sleeps + 2);
}

#[test]
fn the_list_of_hot_code_still_names_our_functions() {
    use object::{Object, ObjectSymbol};
    let binary = std::fs::read(crate::support::BINARY).unwrap();
    let binary = object::File::parse(&*binary).unwrap();
    let varying = regex::Regex::new(r"(Cs)[0-9A-Za-z]{8,11}_|(B)[0-9A-Za-z]{1,2}_").unwrap();
    let names = binary.symbols().filter_map(|symbol| symbol.name().ok().filter(|name| name.contains("cordis_host")));
    let present = std::collections::HashSet::<_>::from_iter(names.map(|name| varying.replace_all(name, "$1$2*_")));
    let list = crate::support::read("hot-code.txt");
    let ours = Vec::from_iter(list.lines().filter(|name| name.contains("cordis_host")));
    let gone = ours.iter().filter(|name| !present.contains(**name)).count();
    assert!(gone < ours.len() / 10, "{gone} of {} are gone; run scripts/hot_code.sh", ours.len());
}
