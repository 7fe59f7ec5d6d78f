//! Random overlapping lifecycle calls, over faulty plugins that depend on one another.

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::support::{Host, Workspace, expect};

const SLOTS: usize = 4;
const FAULTS: [&str; 9] = [
    "",
    "",
    "throw new Error('broken')",
    "for (;;) {}",
    "await new Promise(() => {})",
    "await new Promise(resolve => setTimeout(resolve, 3))",
    "const hoard = []; for (;;) hoard.push(new Uint8Array(1 << 20))",
    "setTimeout(() => { for (;;) {} }, 1)",
    "Promise.reject(new Error('stray'))",
];

#[derive(Clone, Debug)]
enum Step {
    /// `place` is where the fault lies: the body, `apply`, a tool, a listener or a disposer.
    Define {
        fault: &'static str,
        place: usize,
        needs: Option<usize>,
    },
    Restart,
    Call,
    Stop,
    Undefine,
    /// Waits for all replies so far.
    Settle,
}

fn step() -> impl Strategy<Value = Step> {
    let define = (prop::sample::select(&FAULTS[..]), 0..5usize, prop::option::of(0..SLOTS));
    prop_oneof![
        6 => define.prop_map(|(fault, place, needs)| Step::Define { fault, place, needs }),
        2 => Just(Step::Restart),
        3 => Just(Step::Call),
        1 => Just(Step::Stop),
        1 => Just(Step::Undefine),
        2 => Just(Step::Settle),
    ]
}

/// A plugin that registers one of everything.
fn source(slot: usize, fault: &str, place: usize, needs: Option<usize>) -> String {
    let [body, apply, tool, listener, disposer] = [0, 1, 2, 3, 4].map(|here| if here == place { fault } else { "" });
    let needs = needs.map_or("timer".into(), |other| format!("shared{other}"));
    format!(
        "{{ {body} }}
         harness.handle('work', () => null)
         return {{ inject: ['commands', 'settings', 'skills', 'systemPrompt', '{needs}'], async apply(ctx) {{
           ctx.provide('shared{slot}', {{ use() {{}} }})
           ctx.tools.register(harness.defineTool({{ name: 'tool{slot}', description: 'A tool.', async execute() {{ {tool} }} }}))
           ctx.commands.register({{ name: 'command{slot}', description: 'A command.', handler: () => 'done' }})
           ctx.settings.register('settings{slot}', {{ type: 'object' }})
           ctx.skills.register({{ name: 'skill{slot}', description: 'A skill.', content: 'Text.' }})
           ctx.systemPrompt.section({{ name: 'section{slot}', order: 1, text: 'Text.' }})
           ctx.on('tools/change', async () => {{ {listener} }})
           ctx.on('session/created', () => console.log('still listening'))
           ctx.effect(() => async () => {{ {disposer} }})
           ;{apply}
         }} }}"
    )
}

/// All that is registered, without the revision.
fn registered(host: &mut Host) -> Value {
    let mut all = host.call("contributions", json!({}));
    all["revision"].take();
    let probe = "return [await ctx.skills.list(), [0, 1, 2, 3].map(slot => ctx.get('shared' + slot) ?? null)]";
    json!([
        all,
        host.call("settings/describe", json!({})),
        host.call("inventory", json!({}))["entries"],
        host.evaluate(&["skills"], probe)
    ])
}

fn play(steps: Vec<(usize, Step)>) {
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--vm-timeout-ms", "30", "--call-timeout-ms", "120", "--plugin-memory-mb", "8"]);
    // The parameters that run each slot's newest package.
    let mut slots: [Option<Value>; SLOTS] = Default::default();
    let mut pending = Vec::new();
    host.call("contributions", json!({}));
    for (slot, step) in steps {
        let (tool, arguments) = match (step, slots[slot].clone()) {
            (Step::Define { fault, place, needs }, known) => {
                let plugin = known.map_or(
                    json!({ "kind": "new", "idPrefix": "slot" }),
                    |ids| json!({ "kind": "existing", "pluginId": ids["pluginId"] }),
                );
                let code = json!({ "host": source(slot, fault, place, needs) });
                let receipt =
                    host.call("define", json!({ "plugin": plugin, "name": "A", "purpose": "B", "code": code }));
                ("cordis_run".into(), slots[slot].insert(receipt).clone())
            }
            (Step::Settle, _) | (_, None) => {
                pending.drain(..).for_each(|id: String| _ = host.result(&id));
                continue;
            }
            (Step::Restart, Some(ids)) => ("cordis_run".into(), ids),
            (Step::Call, _) => (format!("tool{slot}"), json!({})),
            (Step::Stop, Some(ids)) => ("cordis_stop".into(), ids),
            (Step::Undefine, _) => ("cordis_undefine".into(), slots[slot].take().unwrap()),
        };
        pending.push(host.begin("invoke", json!({ "target": "tool", "name": tool, "arguments": arguments })));
        pending.push(host.begin("contributions", json!({})));
    }
    for ids in slots.into_iter().flatten() {
        expect(&host.call("undefine", ids), json!({ "ok": true }));
    }
    pending.iter().for_each(|id| _ = host.result(id));

    host.session = "newcomer".into();
    assert_eq!(registered(&mut host), registered(&mut Workspace::new().host(&[])));
    assert!(host.finish().success() && host.unclaimed.is_empty(), "{:?}", host.unclaimed);
    assert!(!host.stderr().contains("still listening") && !host.stderr().contains("panicked"), "{}", host.stderr());
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, max_shrink_iters: 60, ..Config::default() })]

    #[test]
    fn every_request_is_answered_once_and_nothing_is_left(steps in vec((0..SLOTS, step()), 5..40)) {
        play(steps);
    }
}
