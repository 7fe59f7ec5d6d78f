//! What the host puts off or remembers to save time, which must not change any result.

use serde_json::{Value, json};

use crate::support::{Host, Workspace, expect};

/// Calls `handler` with arguments that are given as text, where `BIG` stands for a long list.
fn handle(host: &mut Host, handler: &str, arguments: &str) -> Value {
    let run = host.start(&format!("harness.handle('go', {handler}); return () => {{}}"));
    let params = json!({ "sessionId": host.session, "target": "handler", "method": "go", "arguments": "ARGUMENTS",
        "pluginId": run["pluginId"], "pluginRunId": run["pluginRunId"] });
    send_as_text(host, &params, &arguments.replace("BIG", &json!(vec![7; 400]).to_string()))
}

fn send_as_text(host: &mut Host, params: &Value, arguments: &str) -> Value {
    let frame = json!({ "jsonrpc": "2.0", "id": "text", "method": "invoke", "params": params }).to_string();
    host.write(frame.replace("\"ARGUMENTS\"", arguments) + "\n");
    host.result("text")["value"].take()
}

#[test]
fn large_arguments_are_a_plain_object_in_whatever_order_they_are_read() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    let arguments =
        r#"{"a":{"n":1},"list":BIG,"twice":1,"inner":{"x":[],"list":BIG},"__proto__":5,"twice":2,"\ufffd":3}"#;
    let keys = ["a", "list", "twice", "inner", "__proto__", "\u{fffd}"];
    let cases = [
        ("(args) => (args.inner, args.twice, Object.keys(args))", json!(keys)),
        (
            "(args) => { const { a } = args; a.n++; return [a === args.a, a === { ...args }.a, args.a.n] }",
            json!([true, true, 2]),
        ),
        ("(args) => [args.twice, args.__proto__, args['\\ufffd'], '\\ud800' in args]", json!([2, 5, 3, false])),
        (
            "(args) => [args.none, Symbol.iterator in args, args.no, args.nor, args.nix, args.a]",
            json!([null, false, null, null, null, { "n": 1 }]),
        ),
        (
            "(args) => { args.a; delete args.a; args.twice = 9; args.more = 1; return [args.a, args.twice, Object.keys(args).at(-1)] }",
            json!([null, 9, "more"]),
        ),
        (
            "(args) => { const { x } = args.inner; Object.freeze(args.inner); return [x === args.inner.x, Reflect.set(args.inner, 'x', 1), args.inner.list.length] }",
            json!([true, false, 400]),
        ),
        (
            "(args) => { Object.preventExtensions(args); return [args.twice, Reflect.set(args, 'more', 1), Object.keys(args).length] }",
            json!([2, false, 6]),
        ),
        ("(args) => (args.inner.list, structuredClone(args).inner.x)", json!([])),
    ];
    for (handler, wanted) in cases {
        assert_eq!(handle(&mut host, handler, arguments), wanted, "{handler}");
    }
}

#[test]
fn a_cycle_through_large_arguments_is_collected() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--plugin-memory-mb", "8"]);
    let run = host.start("harness.handle('go', (args) => { args.a.back = args; return 1 }); return () => {}");
    for _ in 0..100 {
        assert_eq!(host.handler(&run, "go", json!({ "a": {}, "text": "x".repeat(200_000) })), 1);
    }
}

#[test]
fn large_arguments_that_are_read_and_kept_count_once() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--plugin-memory-mb", "8"]);
    let run = host
        .start("const kept = []; harness.handle('go', (args) => kept.push(args) && args.text.length); return () => {}");
    for _ in 0..30 {
        assert_eq!(host.handler(&run, "go", json!({ "n": 1, "text": "x".repeat(200_000) })), 200_000);
    }
}

#[test]
fn a_tools_arguments_are_frozen_and_the_last_of_a_repeated_key_counts() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    host.start(
        "return (ctx) => ctx.tools.register({ name: 'go', description: 'd', parameters: { n: { type: 'integer' } },
           execute: (args) => [args.n, args.in[0].n, [args, args.in, args.in[0]].every(Object.isFrozen)] })",
    );
    let params = json!({ "sessionId": host.session, "target": "tool", "name": "go", "arguments": "ARGUMENTS" });
    for arguments in [r#"{"n":2,"in":[{"n":4}]}"#, r#"{"n":"one","n":2,"in":[{"n":3,"n":4}]}"#] {
        assert_eq!(send_as_text(&mut host, &params, arguments), json!([2, 4, true]), "{arguments}");
    }
}

#[test]
fn the_late_built_ins_come_whatever_has_become_of_their_globals() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    host.start("return (ctx) => { ctx.provide('lender', { day: new Date(0), pairs: new Map([[1, 2]]) }) }");
    let cases = [
        (
            "Object.freeze(globalThis)
             return [new Map([[1, 2]]).get(1), new Date(5).getTime(), new WeakRef(Set).deref() === Set]",
            json!([2, 5, true]),
        ),
        (
            "globalThis.Set = 'mine'; delete globalThis.WeakSet
             return [new Map().size, Set, typeof WeakSet, Object.keys(globalThis).includes('Map')]",
            json!([0, "mine", "undefined", false]),
        ),
        (
            "globalThis.Date = 'mine'
             const { day, pairs } = ctx.get('lender'), copy = structuredClone(day)
             return [Date, pairs instanceof Map, copy.toLocaleDateString('zh-CN', { timeZone: 'UTC' })]",
            json!(["mine", true, "1970/1/1"]),
        ),
        (
            "Object.freeze(Object.prototype); Object.freeze(Function.prototype); Object.freeze(Iterator.prototype)
             return [...new Set([1, 1]), String(new Map()), Date.name]",
            json!([1, "[object Map]", "Date"]),
        ),
        (
            "Object.defineProperty(globalThis, 'Atomics', { value: 'mine', configurable: false }); Object.freeze(globalThis)
             return [Atomics, Uint8Array.fromHex('0102').toBase64(), new DataView(new ArrayBuffer(3)).byteLength]",
            json!(["mine", "AQI=", 3]),
        ),
        (
            "const original = Array.prototype.toString
             Object.defineProperty(Array.prototype, 'toString', { get() { throw new Error('it was read') } })
             return [Int16Array.prototype.toString === original, Atomics.add(Int32Array.of(4), 0, 1), [] instanceof Array,
                     Object.getPrototypeOf(JSON.parse('[]').map(String)) === Array.prototype, (0, eval)('this') === globalThis]",
            json!([true, 4, true, true, true]),
        ),
        (
            "delete globalThis.Uint8Array
             const bytes = new TextEncoder().encode('a')
             return [typeof Uint8Array, bytes.toHex(), bytes.buffer instanceof ArrayBuffer]",
            json!(["undefined", "61", true]),
        ),
        (
            "for (const name of Object.getOwnPropertyNames(Reflect)) Reflect[name] = () => { throw new Error(name) }
             const heir = Object.create(ctx.get('lender'))
             return ['day' in heir, heir.pairs.get(1), new URLSearchParams({ a: 1 }).size]",
            json!([true, 2, 1]),
        ),
        ("const heir = Object.create(globalThis); heir.Set = 1; return [heir.Set, typeof Set]", json!([1, "function"])),
    ];
    for (body, wanted) in cases {
        assert_eq!(host.evaluate(&[], body), wanted, "{body}");
    }
}

#[test]
fn a_repeated_refresh_shows_what_plugins_have_changed_by_themselves() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    host.start("return { inject: ['later'], apply() {} }");
    let run = host.start(
        "return (ctx) => {
           let undo = []
           harness.handle('turn', () => {
             undo = undo.length ? undo.flatMap((dispose) => (dispose(), [])) : [
               harness.handle('added', () => {}),
               ctx.provide('later', {}),
               ctx.tools.register({ name: 'added', description: 'd', execute() {} }),
             ]
           })
         }",
    );
    for is_added in [false, true, false, true] {
        for _ in 0..2 {
            let offers = host.call("contributions", json!({}));
            let has =
                |list: &str, key: &str| offers[list].as_array().unwrap().iter().any(|entry| entry[key] == "added");
            let is_running = host.call("inventory", json!({}))["entries"][0]["latestRun"]["status"] == "running";
            assert_eq!([has("handlers", "method"), has("tools", "name"), is_running], [is_added; 3]);
        }
        let id = host.send("inventory", json!({ "sessionId": "another" }));
        expect(&host.result(&id), json!({ "entries": [] }));
        host.handler(&run, "turn", Value::Null);
    }
}
