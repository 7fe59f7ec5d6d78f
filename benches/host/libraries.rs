//! Real libraries, and everyday work on text. The libraries come from `npm ci --prefix tests/node`.

use std::{fs, path::Path, process::Command};

use serde_json::json;

use crate::{Workload, subject::Subject};

pub const TEXT: &[Workload] = &[
    ("text: a pattern at the start, µs", |host| {
        on_log(host, r"log.split('\n', 200).filter((_, n) => /^#{1,6} /.test(log.slice(n))).length", 0)
    }),
    ("text: three absent patterns, µs", |host| {
        on_log(host, r"[/rm\s+-rf/, /\bsudo\b/i, /FATAL|PANIC/].filter(it => it.test(log)).length", 0)
    }),
    ("text: replace by a pattern, µs", |host| on_log(host, r"log.replace(/\b\d{3}\b/g, '***').length", 288_000)),
    ("text: split by a pattern, µs", |host| on_log(host, r"log.split(/\r?\n/).length", 8001)),
    ("text: four absent words, µs", |host| {
        on_log(host, "['needle', 'fatal', 'denied', '错误'].filter(it => log.includes(it)).length", 0)
    }),
];

pub const LIBRARIES: &[Workload] = &[
    ("marked, µs", |host| library(host, "marked")),
    ("js-yaml, µs", |host| library(host, "js-yaml")),
    ("papaparse, µs", |host| library(host, "papaparse")),
    ("minisearch, µs", |host| library(host, "minisearch")),
    ("diff, µs", |host| library(host, "diff")),
    ("zod, µs", |host| library(host, "zod")),
    ("importing zod: first start, µs", |host| starts_with_zod(host).0),
    ("importing zod: second start, µs", |host| starts_with_zod(host).1),
];

/// The log has 288,000 characters.
fn on_log(host: &mut Subject, work: &str, value: usize) -> f64 {
    let log = r"const log = 'GET /notes 200 in 12 ms, 好 and more\n'.repeat(8000)";
    let mut params = host.start(&format!("{log}; harness.handle('work', () => {work}); return () => {{}}"));
    (params["target"], params["method"]) = ("handler".into(), "work".into());
    let frame = host.invoke(params, value.into());
    host.cost(8, |host| _ = host.send(&frame))
}

fn library(host: &mut Subject, name: &str) -> f64 {
    install(host, name);
    let mut params = host.start(include_str!("libraries.mjs"));
    (params["target"], params["method"], params["arguments"]) = ("handler".into(), "work".into(), name.into());
    let frame = host.invoke(params, json!(true));
    host.cost(8, |host| _ = host.send(&frame))
}

fn starts_with_zod(host: &mut Subject) -> (f64, f64) {
    install(host, "zod");
    let mut start = || {
        let before = host.cpu_us();
        host.start("import { z } from 'zod'; export default () => { z.string().parse('a') }");
        host.cpu_us() - before
    };
    (start(), start())
}

fn install(host: &Subject, name: &str) {
    let from = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/node/node_modules").join(name);
    let to = host.workspace().join("node_modules");
    fs::create_dir_all(&to).unwrap();
    assert!(
        Command::new("cp").arg("-R").args([from, to]).status().unwrap().success(),
        "run: npm ci --prefix tests/node"
    );
}
