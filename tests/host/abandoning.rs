//! Runs are abandoned at random moments, amid calls between plugins. The others lose nothing, and nothing is left over.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::support::{Host, Workspace, expect};

/// A hop notes itself, makes garbage that refers to its neighbours' values, and passes the rest of the route on. The
/// last one dies where it is told to, in a built-in that never polls, wherever in it the alarm lands.
const RELAY: &str = "
    const state = { hops: 0, latest: undefined, ballast: new Uint8Array(2 << 20).fill(1) }
    const die = () => [].sort.call({ length: 2 ** 53 - 1 })
    return ctx => {
      const hop = (route, baggage, back) => {
        state.hops++
        const cycle = { baggage, bytes: new Uint8Array(99), state }
        state.latest = cycle.self = cycle
        const [step, ...rest] = route
        if (!step) return back()
        if (step.dies) return die()
        const next = ctx.get(`relay${step.to}`)
        const pass = () => next.hop(rest, { from: NUMBER, state, list: [NUMBER] }, step.callsBack ? () => back() : back)
        return step.waits ? Promise.resolve().then(pass) : pass()
      }
      ctx.provide('relayNUMBER', { hop })
      harness.handle('go', async route => hop(route, null, () => 'arrived'))
      harness.handle('hops', () => state.hops)
    }";

const RELAYS: usize = 4;

struct Relays {
    host: Host,
    runs: Vec<Value>,
    hops: [u64; RELAYS],
}

impl Relays {
    fn send(&mut self, first: usize, route: Vec<Value>) -> Value {
        let id = self.host.begin_handler(&self.runs[first], "go", route.into());
        self.host.result(&id)
    }

    fn round(&mut self, random: &mut TestRng) {
        let first = random.random_range(0..RELAYS);
        let mut last = first;
        let mut route = Vec::new();
        self.hops[first] += 1;
        for _ in 0..random.random_range(0..6) {
            last = random.random_range(0..RELAYS);
            self.hops[last] += 1;
            route.push(json!({ "to": last, "waits": random.random_bool(0.4), "callsBack": random.random_bool(0.5) }));
        }
        if random.random_bool(0.3) {
            route.push(json!({ "dies": true }));
            expect(&self.send(first, route), json!({ "code": "timeout" }));
            self.hops[last] = 0;
        } else {
            expect(&self.send(first, route), json!({ "ok": true, "value": "arrived" }));
        }
        for (run, hops) in self.runs.iter().zip(self.hops) {
            assert_eq!(self.host.handler(run, "hops", Value::Null), hops);
        }
    }
}

#[test]
fn neighbours_keep_their_state_and_the_process_its_size() {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "50"]);
    let runs = (0..RELAYS).map(|number| host.start(&RELAY.replace("NUMBER", &number.to_string()))).collect();
    let mut relays = Relays { host, runs, hops: [0; RELAYS] };
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);

    (0..20).for_each(|_| relays.round(&mut random));
    let warm_kib = relays.host.status("VmHWM");
    (0..80).for_each(|_| relays.round(&mut random));
    assert!(relays.host.stderr().matches("starts afresh").count() > 20);
    // Each abandoned heap has more than 2 MiB.
    let growth_kib = relays.host.status("VmHWM").saturating_sub(warm_kib);
    assert!(growth_kib < 6 << 10, "the process grew by {growth_kib} KiB");
}

#[test]
fn stopped_plugins_that_hold_one_anothers_values_are_freed() {
    let workspace = Workspace::new();
    // Room for about twenty heaps, so that any that stay soon fail a start.
    let mut host = workspace.host(&["--memory-mb", "4"]);
    host.start(
        "return ctx => { ctx.provide('sink', { take(value) { const garbage = { value }; garbage.self = garbage } }) }",
    );
    for _ in 0..100 {
        let provider = host.start("return ctx => { ctx.provide('box', { items: [] }) }");
        let consumer = host.start(
            "return { inject: ['box', 'sink'], apply({ box, sink }) { globalThis.kept = box; box.items.push(() => box); sink.take({}) } }",
        );
        for run in [consumer, provider] {
            host.call("undefine", json!({ "pluginId": run["pluginId"] }));
        }
    }
}
