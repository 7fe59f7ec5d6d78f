//! How cost grows with the work: each pair is a usual size and a far larger one.

use serde_json::json;

use crate::{
    Workload,
    subject::Subject,
    workloads::{event, lifecycle, recall, stream, sync, tool_call},
};

pub const ALL: &[Workload] = &[
    ("tool call among 1 plugin, µs", |host| tool_call(host, 1)),
    ("tool call among 2,000 plugins, µs", |host| tool_call(host, 2000)),
    ("define, run, undefine among 1 plugin, µs", |host| lifecycle_among(host, 1)),
    ("define, run, undefine among 2,000 plugins, µs", |host| lifecycle_among(host, 2000)),
    ("stop among 1 plugin, µs", |host| stop_among(host, 1)),
    ("stop among 2,000 plugins, µs", |host| stop_among(host, 2000)),
    ("contributions of 200 plugins, µs", |host| contributions(host, 200)),
    ("contributions of 2,000 plugins, µs", |host| contributions(host, 2000)),
    ("context/sync, 50 events, µs", |host| sync(host, &mut 0, 100, 50)),
    ("context/sync, 500 events, µs", |host| sync(host, &mut 0, 20, 500)),
    ("llm/stream, 50 KB, µs", |host| stream(host, 200, 36, 13)),
    ("llm/stream, 500 KB, µs", |host| stream(host, 50, 360, 130)),
    ("memory/recall, 50 KB, µs", |host| recall(host, 48)),
    ("memory/recall, 500 KB, µs", |host| recall(host, 480)),
    ("100,000 events: memory / their JSON", |host| long_log(host).0),
    ("100,000 events: cost of the last batches / the first", |host| long_log(host).1),
    ("5,000 cycles of define, run, undefine: growth, MiB", |host| {
        lifecycle(host, 500);
        let warm = host.resident_mib();
        lifecycle(host, 5000);
        host.resident_mib() - warm
    }),
];

fn lifecycle_among(host: &mut Subject, plugins: usize) -> f64 {
    host.start_plugins(plugins);
    lifecycle(host, 1000)
}

/// Each stop is followed by a `ping`, so that it includes freeing the heap.
fn stop_among(host: &mut Subject, plugins: usize) -> f64 {
    const STOPS: usize = 500;
    host.start_plugins(plugins);
    let mut total = 0.0;
    for _ in 0..STOPS {
        let ids = host.start_plugins(1);
        let before = host.cpu_us();
        host.call("stop", ids.clone());
        host.call("ping", json!({}));
        total += host.cpu_us() - before;
        host.call("undefine", ids);
    }
    total / STOPS as f64
}

fn contributions(host: &mut Subject, plugins: usize) -> f64 {
    host.start_plugins(plugins);
    host.cost(20, |host| _ = host.call("contributions", json!({})))
}

fn long_log(host: &mut Subject) -> (f64, f64) {
    host.call("ping", json!({}));
    let empty = host.resident_mib();
    let mut held = 0;
    let first = sync(host, &mut held, 50, 128);
    while held < 93_000 {
        sync(host, &mut held, 1, 128);
    }
    let last = sync(host, &mut held, 50, 128);
    let json_bytes: usize = (0..held).map(|seq| event(seq).to_string().len()).sum();
    ((host.resident_mib() - empty) * f64::from(1 << 20) / json_bytes as f64, last / first)
}
