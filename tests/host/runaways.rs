//! Every kind of runaway at every way into plugin code. Whether one is contained has depended on the depth of the stack,
//! so `.ci/run` also runs these on the release build and under qemu.

use serde_json::{Value, json};

use crate::support::{Host, Workspace, eventually, expect};

/// Each is one statement, which never ends by itself or takes far more than its share.
const RUNAWAYS: [(&str, &str); 12] = [
    ("a plain loop", "for (;;);"),
    ("a loop that swallows the interruption", "for (;;) new Promise(() => { for (;;); })"),
    ("a loop that catches", "for (;;) try { (function deeper() { deeper() })() } catch {}"),
    ("a chain that forks", "{ const fork = async () => { await 0; await Promise.all([fork(), fork()]) }; fork() }"),
    ("a loop of slow built-ins", "for (const many = new Array(2e5).fill(0);;) many.includes(1)"),
    ("a built-in that never polls", "{ const sparse = []; sparse[4e9] = 1; sparse.sort() }"),
    ("a built-in that takes years", "Array.prototype.reverse.call({ length: 2 ** 53 - 1 })"),
    ("a pattern that backtracks", "/(a+)+$/.test('a'.repeat(99) + '!')"),
    ("a loop of the host's own work", "for (const bytes = new Uint8Array(1e6);;) new TextDecoder('gbk').decode(bytes)"),
    (
        "a loop whose stack loops when it is read",
        "{ Object.defineProperty(Error.prototype, 'stack', { get() { queueMicrotask(() => { for (;;); }) } }); for (;;); }",
    ),
    ("a leak", "for (const kept = [];;) kept.push({ kept })"),
    ("a leak inside a built-in", "JSON.parse(`[${'[{}],'.repeat(1e6)}0]`)"),
];

/// The body of an `apply` that has `runaway()`, and how to set it off.
struct Door {
    apply: &'static str,
    open: fn(&mut Host, &Value) -> Value,
    /// What the reply has, if it is the runaway's caller that gets it.
    reply: fn() -> Value,
}

fn handler(host: &mut Host, run: &Value) -> Value {
    let id = host.begin_handler(run, "go", Value::Null);
    host.result(&id)
}

fn tool(host: &mut Host, _: &Value) -> Value {
    host.tool("go", json!({}))
}

fn failed_call() -> Value {
    json!({ "ok": false })
}

fn failed_tool() -> Value {
    json!({ "isError": true })
}

fn anything() -> Value {
    json!("$any")
}

fn contains_every_runaway(door: Door) {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "200", "--plugin-memory-mb", "16", "--allow", "fs"]);
    let neighbour = host.start("let count = 0; harness.handle('count', () => ++count); return () => {}");
    for (count, (kind, runaway)) in (1..).zip(RUNAWAYS) {
        // Through the model's tool, the source is evaluated on a deeper stack than later calls have.
        let source = format!(
            "const runaway = async () => {{ {runaway}; await new Promise(() => {{}}) }}
             return {{ inject: ['commands', 'systemPrompt', 'fs'], apply(ctx) {{ {} }} }}",
            door.apply
        );
        let plugin = json!({ "kind": "new", "idPrefix": "wild" });
        let definition =
            json!({ "plugin": plugin, "name": "n", "purpose": "p", "code": { "host": source }, "run": true });
        let defined = host.tool("cordis_define", definition);
        expect(&defined, json!({ "isError": false }));
        let run =
            json!({ "pluginId": defined["value"]["pluginId"], "pluginRunId": defined["value"]["run"]["pluginRunId"] });

        expect(&json!([kind, (door.open)(&mut host, &run)]), json!([kind, (door.reply)()]));
        eventually(&format!("{kind} was cut off"), || {
            let log =
                host.tool("cordis_inspect_self", json!({ "pluginId": run["pluginId"] }))["value"]["log"].to_string();
            log.contains("without yielding") || log.contains("MB of memory")
        });
        assert_eq!(host.handler(&neighbour, "count", Value::Null), count, "after {kind}");
        expect(&host.call("undefine", json!({ "pluginId": run["pluginId"] })), json!({ "ok": true }));
    }
}

macro_rules! doors {
    ($($name:ident: $apply:literal, $open:expr, $reply:expr;)+) => {$(
        #[test]
        fn $name() {
            contains_every_runaway(Door { apply: $apply, open: $open, reply: $reply });
        }
    )+};
}

doors! {
    in_a_handler: "harness.handle('go', runaway)", handler, failed_call;
    in_a_tool: "ctx.tools.register(harness.defineTool({ name: 'go', description: 'Goes.', execute: runaway }))", tool, failed_tool;
    in_a_command: "ctx.commands.register({ name: 'go', description: 'Goes.', handler: runaway })",
        |host, _| host.call("command/execute", json!({ "name": "go", "commandId": "c" })), failed_call;
    in_a_prompt_provider: "ctx.systemPrompt.section({ name: 'wild', order: 1, text() { runaway(); return '' } })",
        |host, _| host.call("contributions", json!({})), anything;
    in_a_tool_listener: "ctx.on('tools/pre-execute', (exec, next) => exec.name === 'go' ? runaway() : next())", tool, failed_tool;
    in_an_observer: "ctx.on('tools/result', exec => { if (exec.name === 'go') runaway() })", tool, anything;
    in_a_timer: "harness.handle('go', () => { setTimeout(runaway) })", handler, anything;
    after_a_timer: "harness.handle('go', () => new Promise(resolve => setTimeout(resolve)).then(runaway))", handler, failed_call;
    after_file_work: "harness.handle('go', () => ctx.fs.resolve('.').then(runaway))", handler, failed_call;
    in_a_disposer: "return runaway", |host, run| host.call("stop", json!({ "pluginId": run["pluginId"] })), anything;
    in_a_getter: "harness.handle('go', () => ({ get value() { runaway(); return 1 } }))", handler, anything;
    in_another_plugins_call: "ctx.provide('wild', { runaway })", |host, _| {
        let caught = host.evaluate(&[], "try { await ctx.get('wild').runaway() } catch (error) { return error.message }");
        json!({ "caught": caught })
    }, || json!({ "caught": { "$contains": "plugin wild-" } });
}

/// Nothing can stop these natives, and each of them would take minutes or gigabytes without its bound.
#[test]
fn the_hosts_own_work_on_huge_input_is_bounded() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "60000"]);
    let before = host.status("VmHWM");
    let parameters = "Array.from({ length: 2e5 }, (_, number) => `;p${number}=1`).join('')";
    for (body, want) in [
        (
            &*format!(
                "(await new Response('', {{ headers: {{ 'content-type': 'a/b' + {parameters} }} }}).blob()).type"
            ),
            json!(""),
        ),
        (r"('A' + '\u0f71'.repeat(1e5)).localeCompare('a' + '\u0f71'.repeat(1e5))", json!(1)),
        (r"('a'.repeat(2e7) + 'b').localeCompare('a'.repeat(2e7) + 'c')", json!(-1)),
        ("new URL('http://' + '中文.'.repeat(2e5))", json!("a URL may have 1 MiB, unless it begins with data:")),
        ("new URL('data:,' + 'a'.repeat(2e6)).pathname.length", json!(2_000_001)),
        ("Intl.getCanonicalLocales('en' + '-abcde'.repeat(200))", json!("a locale's name may have 1000 characters")),
        (
            "console.log(Array(100).fill([new Error('x'.repeat(5e6)), { ['x'.repeat(5e6)]: 1 }])) ?? 'logged'",
            json!("logged"),
        ),
    ] {
        assert_eq!(
            host.evaluate(&[], &format!("try {{ return {body} }} catch (error) {{ return error.message }}")),
            want
        );
    }
    assert!(host.status("VmHWM") - before < 300 << 10, "it took {} KiB", host.status("VmHWM"));
}

/// The engine frees a symbol's weak entries by recursion.
#[test]
fn a_long_chain_of_weakly_held_symbols_is_freed() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "100000", "--plugin-memory-mb", "512"]);
    host.start("return (ctx) => { ctx.provide('lender', { WeakMap }) }");
    for class in ["WeakMap", "ctx.get('lender').WeakMap"] {
        let chain = format!(
            "const links = new ({class})()
             let first = Symbol(), last = first
             for (let count = 0; count < 5e5; count++) links.set(last, last = Symbol())
             const end = new WeakRef(last)
             first = last = undefined
             return end.deref() === undefined"
        );
        assert_eq!(host.evaluate(&[], &chain), true);
    }
    let first = "const key = Symbol(), set = new WeakSet([key]); WeakMap; return set.has(key)";
    assert_eq!(host.evaluate(&[], first), true);
    let uses = "const key = Symbol(), map = new WeakMap([[key, 1], [Symbol.iterator, 2]]), set = new WeakSet([key])
        let refusal
        try { map.set(Symbol.for('kept'), 3) } catch (error) { refusal = error.name }
        return [map.get(key), map.get(Symbol.iterator), map.has(Symbol()), map.has(Symbol.for('kept')), refusal,
            set.has(key), map.delete(key), map.getOrInsertComputed(key, (given) => given === key), map.set.length]";
    assert_eq!(host.evaluate(&[], uses), json!([1, 2, false, false, "TypeError", true, true, true, 2]));
}

#[test]
fn validating_ends_at_the_budget() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "200"]);
    let source = "return (ctx) => ctx.tools.register({ name: 'go', description: 'd', execute: () => 'ran',
        parameters: { type: 'object', properties: { text: { type: 'string', pattern: '^ok$|a' + '[ab]'.repeat(230) + 'c' } } } })";
    // The first schema with a pattern also sets up the validator, which in an emulator may take a whole budget.
    let params = host.define(source);
    eventually("it has started", || host.call("run", params.clone())["ok"] == true);
    // Without a period, so that the automaton never meets one of its states twice.
    let text = String::from_iter(
        (0..400_000_u32).map(|at| if (at * 7).isqrt().count_ones() % 2 == at.count_ones() % 2 { 'a' } else { 'b' }),
    );
    let refusal = json!({ "error": { "message": { "$contains": "patterns took more than 200 ms" } } });
    expect(&host.tool("go", json!({ "text": text })), refusal);
    expect(&host.tool("go", json!({ "text": "ok" })), json!({ "value": "ran" }));
}

#[test]
fn sigterm_ends_a_built_in_that_never_polls() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "86400000", "--call-timeout-ms", "86400000"]);
    let run = host.start(
        "harness.handle('go', () => { console.log('begun'); [].sort.call({ length: 2 ** 53 - 1 }) }); return () => {}",
    );
    host.begin_handler(&run, "go", Value::Null);
    eventually("the call had begun", || host.stderr().contains("begun"));
    host.signal(libc::SIGTERM);
    assert!(host.wait().success());
}

#[test]
fn the_limits_hold_whatever_the_parent_did_to_the_signals() {
    use std::os::unix::process::CommandExt;
    let workspace = Workspace::new();
    let mut command = workspace.command();
    // SAFETY: these calls are async-signal-safe, and the set is initialised before it is used.
    unsafe {
        command.pre_exec(|| {
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::sigprocmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
            for signal in [libc::SIGALRM, libc::SIGCHLD, libc::SIGHUP] {
                libc::signal(signal, libc::SIG_IGN);
            }
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 1000, rlim_max: 1000 });
            Ok(())
        });
    }
    let mut host = Host::spawn(command.args(["--vm-timeout-ms", "200", "--allow", "shell,fs"]));
    assert_eq!(host.evaluate(&["shell"], "return (await ctx.shell.run({ command: 'exit 3' })).exitCode"), 3);
    host.signal(libc::SIGHUP);
    let write = "return ctx.fs.writeText(await ctx.fs.resolve('long'), 'a'.repeat(2000)).catch(error => error.code)";
    assert_eq!(host.evaluate(&["fs"], write), "FS_TOO_LARGE");
    let run = host.start("harness.handle('go', () => [].sort.call({ length: 2 ** 53 - 1 })); return () => {}");
    expect(&handler(&mut host, &run), json!({ "code": "timeout" }));
}

#[test]
fn a_request_that_has_waited_out_its_time_is_not_begun() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--call-timeout-ms", "300"]);
    let run = host.start("let begun = 0; harness.handle('go', () => { for (begun++;;); }); harness.handle('begun', () => begun); return () => {}");
    let params = json!({ "sessionId": "s1", "target": "handler", "pluginId": run["pluginId"], "pluginRunId": run["pluginRunId"], "method": "go" });
    host.write(format!("{}\n", json!({ "jsonrpc": "2.0", "method": "invoke", "params": params })).repeat(10));
    for _ in 0..10 {
        expect(&host.other_frame(), json!({ "result": { "code": "timeout" } }));
    }
    assert_eq!(host.handler(&run, "begun", Value::Null), 1);
}
