//! `ctx.store` with a usual number of notes, and with ten times as many.

use serde_json::json;

use crate::{Workload, subject::Subject};

pub const ALL: &[Workload] = &[
    ("store get among 5,000 notes, µs", |host| cost(host, 5_000, "get")),
    ("store get among 50,000 notes, µs", |host| cost(host, 50_000, "get")),
    ("store set among 5,000 notes, µs", |host| cost(host, 5_000, "set")),
    ("store set among 50,000 notes, µs", |host| cost(host, 50_000, "set")),
    ("store search for a rare word, 5,000 notes, µs", |host| cost(host, 5_000, "search")),
    ("store search for a rare word, 50,000 notes, µs", |host| cost(host, 50_000, "search")),
];

const NOTES_PER_FILL: usize = 1000;

/// A note has twenty common words, a Chinese sentence and one word of its own. Each call picks another note.
const PLUGIN: &str = "
    const word = (note, place) => 'word' + (note * 31 + place * 977) % 2000
    const text = note => `${Array.from({ length: 20 }, (_, place) => word(note, place)).join(' ')} 明天去北京开会 rare${note}`
    export const inject = ['store']
    export function apply(ctx) {
      const notes = ctx.store.open('notes')
      const save = note => notes.set(`note/${note}`, { text: text(note) })
      let count = 0
      let turn = 0
      const pick = () => ++turn * 7919 % count
      harness.handle('fill', async more => { await Promise.all(Array.from({ length: more }, () => save(count++))) })
      harness.handle('get', async () => (await notes.get(`note/${pick()}`)).text.length > 0)
      harness.handle('set', () => save(pick()).then(() => true))
      harness.handle('search', async () => (await notes.search(`rare${pick()}`)).length === 1)
    }";

/// Of a whole request. It is CPU time, so the wait for the disk is not in it.
fn cost(host: &mut Subject, notes: usize, method: &str) -> f64 {
    let mut params = host.start(PLUGIN);
    params["target"] = "handler".into();
    params["method"] = "fill".into();
    params["arguments"] = NOTES_PER_FILL.into();
    for _ in 0..notes / NOTES_PER_FILL {
        host.call("invoke", params.clone());
    }
    params["method"] = method.into();
    let frame = host.invoke(params, json!(true));
    host.cost(500, |host| _ = host.send(&frame))
}
