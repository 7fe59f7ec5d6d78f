//! Installed packages: starting with them, and staying responsive while one is unpacked.

use std::{
    fs,
    io::Write,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{
    Workload,
    subject::{Subject, frame},
};

pub const ALL: &[Workload] = &[
    ("10 packages: start to first contributions, ms", |host| with_ten_packages(host).age_ms()),
    ("10 packages: memory, MiB", |host| with_ten_packages(host).resident_mib()),
    ("slowest ping while 60 MB are unpacked, ms", slowest_ping),
];

const CODE: &str = "
    import { readFile } from 'node:fs/promises'
    import { join } from 'node:path'
    import { defineTool } from '@deepseek-ai/dsh-tools'
    import Schema from '@deepseek-ai/schemastery'
    export const Config = Schema.object({ folder: Schema.string().default('.') })
    export function apply(ctx, { folder }) {
      const parameters = { file: { type: 'string', required: true } }
      ctx.tools.register(defineTool({ name: 'NAME', description: 'Reads.', parameters, execute: ({ file }) => readFile(join(folder, file), 'utf8') }))
    }";

/// Puts an archive with `ballast` files of 1 MB where the app would, and gives the parameters that install it.
fn import(host: &Subject, name: &str, ballast: usize) -> Value {
    let path = host.workspace().join(".harness-mobile/plugin-imports/package.zip");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let manifest =
        json!({ "name": name, "version": "1.0.0", "type": "module", "dsh": { "bundle": { "patch": "patch.yml" } } });
    let mut archive = ZipWriter::new(fs::File::create(&path).unwrap());
    let mut add = |file: &str, contents: &[u8]| {
        archive.start_file(file, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
        archive.write_all(contents).unwrap();
    };
    add("package.json", manifest.to_string().as_bytes());
    add("patch.yml", format!("- insert: [{{id: {name}, name: {name}}}]").as_bytes());
    add("index.js", CODE.replace("NAME", name).as_bytes());
    (0..ballast).for_each(|index| add(&format!("data/{index}"), &vec![0; 1_000_000]));
    archive.finish().unwrap();
    json!({ "source": { "kind": "localZip", "location": path } })
}

fn with_ten_packages(host: &mut Subject) -> &mut Subject {
    for name in (0..10).map(|index| format!("package-{index}")) {
        let installed = host.call("plugin/install", import(host, &name, 0));
        host.call("plugin/set-enabled", json!({ "id": installed["plugin"]["id"], "enabled": true }));
    }
    host.restart();
    assert_eq!(host.call("contributions", json!({}))["tools"].as_array().unwrap().len(), 7 + 10);
    host
}

fn slowest_ping(host: &mut Subject) -> f64 {
    host.write(&frame("plugin/install", import(host, "large", 60)));
    let mut slowest = Duration::ZERO;
    loop {
        let began = Instant::now();
        let is_installed = host.call("ping", json!({})).get("plugin").is_some();
        slowest = slowest.max(began.elapsed());
        if is_installed {
            return slowest.as_secs_f64() * 1e3;
        }
        thread::sleep(Duration::from_millis(1));
    }
}
