//! What one plugin's mistakes do to another whose service it uses.

use serde_json::{Value, json};

use crate::support::{Host, Workspace, eventually, expect};

const BUSY: &str = "const busy = () => { for (let step = 0; step < 5e4; step++); }";

/// A provider of the service `kit`, which has `members`.
fn provide(host: &mut Host, members: &str) -> Value {
    host.start(&format!(
        "{BUSY}; let count = 0; harness.handle('count', () => ++count)
         export default ctx => {{ ctx.provide('kit', {{ {members} }}) }}"
    ))
}

/// The reply of a new plugin's handler, whose `body` has `kit`.
fn consume(host: &mut Host, body: &str) -> Value {
    let run = host.start(&format!(
        "export default ctx => {{ harness.handle('go', async () => {{ const kit = ctx.get('kit'); {body} }}) }}"
    ));
    let id = host.begin_handler(&run, "go", Value::Null);
    host.result(&id)
}

/// What the consumer's call gives, once it is plain that the provider still has its variables.
fn outcome_beside_a_whole_provider(options: &[&str], members: &str, body: &str) -> Value {
    let workspace = Workspace::new();
    let mut host = workspace.host(options);
    let provider = provide(&mut host, members);
    assert_eq!(host.handler(&provider, "count", Value::Null), 1);
    let outcome = consume(&mut host, body);
    assert_eq!(host.handler(&provider, "count", Value::Null), 2, "after {body}");
    outcome
}

#[test]
fn a_flood_of_async_calls_ends_and_is_the_callers_fault() {
    let members = "async spin() { await 0; for (;;); }, async work() { await 0; busy(); busy(); busy() },
        async bounce(back) { await 0; return back() }";
    for body in [
        "for (;;) try { await kit.spin() } catch {}",
        "for (;;) try { await kit.work() } catch {}",
        "await Promise.allSettled(Array.from({ length: 200 }, () => kit.spin()))",
        "await Promise.all(Array.from({ length: 250 }, () => kit.work()).flatMap(first => [first, again(first)]))
         async function again(first) { await first; for (;;) await kit.work().catch(() => {}) }",
        "const back = async () => { await 0; return kit.bounce(back).catch(back) }; await back()",
    ] {
        let outcome = outcome_beside_a_whole_provider(&["--vm-timeout-ms", "300"], members, body);
        expect(&json!([body, outcome]), json!([body, { "ok": false, "code": "timeout" }]));
    }
}

#[test]
fn work_that_a_flood_has_left_behind_does_not_stop_the_provider() {
    let members = "note() { queueMicrotask(() => { for (let round = 0; round < 40; round++) busy() }) }";
    let body = "for (let count = 0; count < 250; count++) kit.note(); await new Promise(() => {})";
    expect(&outcome_beside_a_whole_provider(&["--vm-timeout-ms", "300"], members, body), json!({ "code": "timeout" }));
}

#[test]
fn a_few_tries_of_a_looping_method_are_not_held_against_the_caller() {
    let body = "let failed = 0; while (failed < 3) await kit.spin().catch(() => failed++); return failed";
    let outcome =
        outcome_beside_a_whole_provider(&["--vm-timeout-ms", "500"], "async spin() { await 0; for (;;); }", body);
    expect(&outcome, json!({ "ok": true, "value": 3 }));
}

#[test]
fn one_looping_call_cuts_off_no_other_that_is_under_way() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "500"]);
    provide(
        &mut host,
        "spin() { for (;;); }, jobs: [],
         async slow() { await 0; for (const end = Date.now() + 100; Date.now() < end;); return 'slow' },
         async work() { for (;;) { await new Promise(wake => { this.wake = wake }); this.jobs.pop()('queued') } },
         queue() { this.worker ??= this.work(); return new Promise(done => { this.jobs.push(done); this.wake() }) }",
    );
    // The worker goes on from the call of a plugin that is gone by then.
    let first = host.start("export default async ctx => { await ctx.get('kit').queue() }");
    host.call("undefine", json!({ "pluginId": first["pluginId"] }));
    let body = "const calls = [kit.slow(), kit.queue()]; try { kit.spin() } catch {} return Promise.all(calls)";
    expect(&consume(&mut host, body), json!({ "value": ["slow", "queued"] }));
}

#[test]
fn a_promise_that_was_passed_on_fails_with_the_call_that_made_it() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "300"]);
    provide(&mut host, "async spin() { await 0; for (;;); }");
    host.start("return ctx => { ctx.provide('relay', { pass: () => ctx.get('kit').spin() }) }");
    expect(&consume(&mut host, "await ctx.get('relay').pass()"), json!({ "code": "timeout" }));
}

#[test]
fn a_leak_into_the_providers_list_fails_the_one_who_writes() {
    let body = "const { rows } = kit
        try { for (;;) rows.push('x'.repeat(1e4) + rows.length) } finally { rows.length = 0 }";
    let outcome = outcome_beside_a_whole_provider(&["--plugin-memory-mb", "16"], "rows: []", body);
    expect(&outcome, json!({ "code": "out-of-memory" }));
}

#[test]
fn a_chain_of_promises_that_is_too_long_to_cross_is_an_error() {
    let members = "chain() {
        let next = null
        for (let count = 0; count < 1e5; count++) next = Object.assign(Promise.resolve(), { next })
        return { next }
    }";
    let body = "try { kit.chain().next } catch (error) { return error.name }";
    expect(
        &outcome_beside_a_whole_provider(&["--vm-timeout-ms", "60000"], members, body),
        json!({ "value": "RangeError" }),
    );
}

#[test]
fn an_idle_plugins_garbage_takes_nothing_of_the_shared_memory() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--plugin-memory-mb", "32", "--memory-mb", "48"]);
    for _ in 0..3 {
        let litter = "const cycle = []; cycle.push(cycle); while (cycle.length < 220) cycle.push(new Uint8Array(1e5))";
        assert_eq!(host.evaluate(&[], &format!("{litter}; return cycle.length")), 220);
    }
    assert_eq!(host.evaluate(&[], "return new Uint8Array(6e6).length"), 6_000_000);
}

#[test]
fn another_plugins_object_is_a_weak_key_for_as_long_as_it_lives() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--plugin-memory-mb", "16", "--vm-timeout-ms", "60000"]);
    provide(
        &mut host,
        "kept: {}, fresh() { const cycle = {}; return cycle.self = cycle }, seen: new WeakSet(),
         note(object) { this.seen.add(object) }, knows(object) { return this.seen.has(object) }",
    );
    let body = "const [map, own, reference] = [new WeakMap([[kit.kept, 1]]), {}, new WeakRef(kit.kept)]
        kit.note(own)
        await new Promise(resolve => setTimeout(resolve))
        // Together these would pass the limit, if they outlived their keys.
        for (let count = 0; count < 400; count++) map.set(kit.fresh(), new Uint8Array(1e5))
        return [map.get(kit.kept), reference.deref() === kit.kept, kit.knows(own), kit.knows({}), map.delete(kit.kept), map.has(kit.kept)]";
    expect(&consume(&mut host, body), json!({ "value": [1, true, true, false, true, false] }));
}

#[test]
fn a_weak_map_does_not_keep_a_stopped_provider() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--memory-mb", "32"]);
    let consumer = host.start(
        "const memo = new WeakMap()
         return ctx => { harness.handle('use', () => { const { part } = ctx.get('kit'); memo.set(part, { part }) }) }",
    );
    for _ in 0..20 {
        let provider = provide(&mut host, "ballast: new Uint8Array(4e6), part: {}");
        host.handler(&consumer, "use", Value::Null);
        host.call("undefine", json!({ "pluginId": provider["pluginId"] }));
    }
}

#[test]
fn another_plugins_bytes_and_dates_work_in_nodes_modules_and_in_comparisons() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&[]);
    provide(
        &mut host,
        "bytes: new Uint8Array([97, 98, 99]), buffer: Buffer.alloc(1), when: new Date(0), isDate: it => it.constructor === Date",
    );
    let body = "const { createHash } = await import('node:crypto'), { gzipSync, gunzipSync } = await import('node:zlib')
        const md5 = data => createHash('md5').update(data).digest('hex')
        return [
            md5(kit.bytes) === md5('abc'), `${gunzipSync(gzipSync(kit.bytes.buffer))}`, `${Buffer.from(kit.bytes.buffer, 1)}`,
            [...new Uint8Array(kit.bytes.subarray(1))], Buffer.from('hi').copy(kit.bytes), [...kit.bytes],
            kit.when.constructor === Date, kit.bytes.constructor === Uint8Array, kit.isDate(new Date()),
            Buffer.isBuffer(kit.buffer), kit.buffer instanceof Buffer, Buffer.isBuffer(kit.bytes),
        ]";
    let want = json!([true, "abc", "bc", [98, 99], 2, [104, 105, 99], true, true, true, true, true, false]);
    expect(&consume(&mut host, body), json!({ "value": want }));
}

#[test]
fn a_policy_whose_provider_is_stopped_asks_until_that_is_back() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "200"]);
    let rules = "harness.handle('break', () => { setTimeout(() => { for (;;); }) })
        return ctx => { ctx.provide('rules', { verdict: () => 'deny' }) }";
    let provider = host.start(rules);
    let policy = host.start(
        "return { inject: ['rules'], apply(ctx) { ctx.provide('sandbox', { preExecute: () => ({ kind: ctx.rules.verdict() }) }) } }",
    );
    let decision = |host: &mut Host| {
        let (id, run) = (&policy["pluginId"], &policy["pluginRunId"]);
        let params = json!({ "target": "service", "service": "sandbox", "method": "preExecute", "pluginId": id, "pluginRunId": run });
        host.call("invoke", params)["value"]["kind"].clone()
    };
    assert_eq!(decision(&mut host), "deny");
    host.handler(&provider, "break", Value::Null);
    eventually("the policy asks", || decision(&mut host) == "ask");
    let listed = json!({ "services": [{ "name": "sandbox", "methods": ["preExecute"] }] });
    expect(&host.call("contributions", json!({})), listed);
    host.start(rules);
    eventually("the policy decides again", || decision(&mut host) == "deny");
}

#[test]
fn a_policy_that_withdraws_is_gone_whatever_has_happened_to_others() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "200"]);
    let policy =
        host.start("return ctx => { harness.handle('withdraw', ctx.provide('sandbox', { preExecute() {} })) }");
    let other = host.start("harness.handle('break', () => { setTimeout(() => { for (;;); }) }); return ctx => { ctx.provide('other', {}) }");
    host.handler(&other, "break", Value::Null);
    eventually("the other was stopped", || host.stderr().contains("has stopped the plugin"));
    host.call("ping", json!({}));
    host.handler(&policy, "withdraw", Value::Null);
    assert_eq!(host.call("contributions", json!({}))["services"], json!([]));
}

#[test]
fn the_first_tool_call_is_judged_by_a_standing_plugin_that_is_slow_to_start() {
    let workspace = Workspace::new();
    let policy = "await new Promise(resolve => setTimeout(resolve, 200))
        export default ctx => { ctx.tools.guard(() => 'not today') }";
    let mut host = workspace.write("plugins/policy.js", policy).host(&["--plugins", "plugins"]);
    expect(&host.tool("cordis_inspect_list", json!({})), json!({ "error": { "message": "not today" } }));
}
