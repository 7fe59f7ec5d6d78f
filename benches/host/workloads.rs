//! What the app does, at its usual sizes.

use serde_json::{Value, json};

use crate::{
    Workload,
    subject::{Subject, frame},
};

pub const ALL: &[Workload] = &[
    ("start to first reply, ms", |host| {
        host.call("ping", json!({}));
        host.age_ms()
    }),
    ("start to first tool result, ms", |host| {
        first_tool(host, 1);
        host.age_ms()
    }),
    ("memory, 1 plugin, MiB", |host| memory(host, 1)),
    ("memory, 200 plugins, MiB", |host| memory(host, 200)),
    ("tool call, µs", |host| tool_call(host, 1)),
    ("a call from one plugin to another, µs", call_between_plugins),
    ("llm/stream, 2 KB, µs", |host| stream(host, 1000, 1, 1)),
    ("llm/stream, 150 KB, µs", |host| stream(host, 100, 110, 40)),
    ("memory/recall, 120 KB, all read, µs", |host| recall(host, 120)),
    ("refresh, 20 plugins, µs", refresh),
    ("context/sync, 128 events, µs", |host| sync(host, &mut 0, 30, 128)),
    ("define, run, undefine, µs", |host| lifecycle(host, 100)),
    ("pure JavaScript, µs", |host| handler(host, 20, "compute", json!({ "n": 20_000 }), json!(1009))),
];

const PROSE: &str =
    "Reading \"src/main.rs\" on disk, the task list shows 3 items.\nNext: run the tests, then report. 好的，继续。 ";

fn first_tool(host: &mut Subject, plugins: usize) -> String {
    host.start_plugins(plugins);
    let params = json!({ "target": "tool", "name": "count_1", "arguments": { "text": PROSE } });
    host.invoke(params, json!({ "words": PROSE.split(' ').count() }))
}

fn memory(host: &mut Subject, plugins: usize) -> f64 {
    host.start_plugins(plugins);
    host.call("contributions", json!({}));
    host.resident_mib()
}

pub fn tool_call(host: &mut Subject, plugins: usize) -> f64 {
    let frame = first_tool(host, plugins);
    host.cost(400, |host| _ = host.send(&frame))
}

fn call_between_plugins(host: &mut Subject) -> f64 {
    const CALLS: usize = 1000;
    host.start("return ctx => { ctx.provide('words', { count: text => text.split(' ').length }) }");
    let mut params = host.start(
        "return { inject: ['words'], apply(ctx) { harness.handle('sum', ({ calls }) => {
          let sum = 0
          for (let call = 0; call < calls; call++) sum += ctx.words.count('one two three')
          return sum
        }) } }",
    );
    params["target"] = "handler".into();
    params["method"] = "sum".into();
    params["arguments"] = json!({ "calls": CALLS });
    let frame = host.invoke(params, (3 * CALLS).into());
    host.cost(40, |host| _ = host.send(&frame)) / CALLS as f64
}

fn handler(host: &mut Subject, count: usize, method: &str, arguments: Value, value: Value) -> f64 {
    let mut params = host.start_plugins(1);
    (params["target"], params["method"], params["arguments"]) = ("handler".into(), method.into(), arguments);
    host.invoke(params.clone(), value);
    let frames = Vec::from_iter((0..count as u64).map(|mut seed| frame("invoke", shuffled(params.clone(), &mut seed))));
    let mut frames = frames.iter().cycle();
    host.cost(count, |host| _ = host.send(frames.next().unwrap()))
}

/// The app does not sort keys, so no two of its frames need be alike.
fn shuffled(value: Value, seed: &mut u64) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| shuffled(item, seed)).collect(),
        Value::Object(members) => {
            let mut members = Vec::from_iter(members.into_iter().map(|(key, member)| (key, shuffled(member, seed))));
            *seed += 1;
            members.sort_by_cached_key(|(key, _)| xxhash_rust::xxh3::xxh3_64_with_seed(key.as_bytes(), *seed));
            members.into_iter().collect()
        }
        plain => plain,
    }
}

fn messages(count: usize) -> Value {
    let message = |n: usize| {
        let role = ["user", "assistant"][n % 2];
        let time = 1.7e12 + n as f64 + 0.5;
        json!({ "id": format!("m-{n}"), "role": role, "content": PROSE.repeat(8), "createdAtMilliseconds": time, "toolCalls": [] })
    };
    (0..count).map(message).collect()
}

/// The app repeats the whole model request with every token.
pub fn stream(host: &mut Subject, count: usize, message_count: usize, tool_count: usize) -> f64 {
    let field = json!({ "type": "string", "description": PROSE });
    let parameters = json!({ "type": "object", "properties": { "path": field, "query": field } });
    let tools = (0..tool_count)
        .map(|n| json!({ "name": format!("tool_{n}"), "description": PROSE.repeat(3), "parameters": parameters }));
    let request = json!({
        "configuration": { "model": "m" },
        "systemPrompt": PROSE.repeat(2 * tool_count),
        "messages": messages(message_count),
        "tools": Value::from_iter(tools),
    });
    let text = |text| json!({ "kind": "text", "text": text });
    let arguments =
        json!({ "checkpoint": "llm/stream", "phase": "event", "request": request, "event": text("the colour red") });
    handler(host, count, "llm/stream", arguments, json!({ "kind": "replace", "event": text("the color red") }))
}

pub fn recall(host: &mut Subject, count: usize) -> f64 {
    let value = json!({ "kind": "next", "size": count * 8 * PROSE.chars().count() });
    handler(host, 100, "memory/recall", json!({ "messages": messages(count) }), value)
}

/// What the app asks at the start of each run of its agent.
fn refresh(host: &mut Subject) -> f64 {
    host.start_plugins(20);
    host.cost(50, |host| {
        host.call("context/sync", json!({ "startingAtSeq": 0, "events": [] }));
        for method in ["ping", "inventory", "settings/describe", "contributions", "contributions"] {
            host.call(method, json!({}));
        }
    })
}

pub fn event(seq: usize) -> Value {
    let content = json!([{ "type": "text", "text": PROSE.repeat(3) }]);
    let data = json!({ "id": format!("m-{seq}"), "role": "user", "source": { "kind": "user" }, "content": content });
    json!({ "seq": seq, "type": "user/message", "time": 0, "surfaceOp": "append", "data": data })
}

/// `held` is the length of the log.
pub fn sync(host: &mut Subject, held: &mut usize, batches: usize, size: usize) -> f64 {
    host.cost(batches, |host| {
        host.call(
            "context/sync",
            json!({ "startingAtSeq": *held, "events": Value::from_iter((*held..*held + size).map(event)) }),
        );
        *held += size;
    })
}

pub fn lifecycle(host: &mut Subject, cycles: usize) -> f64 {
    host.cost(cycles, |host| {
        let ids = host.start_plugins(1);
        host.call("undefine", ids);
    })
}
