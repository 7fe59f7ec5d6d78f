//! The declaration of the plugin API agrees with the reference page and with the live objects, both ways.

use std::{collections::BTreeSet, fs, path::Path};

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Host, Workspace, expect, printed, read, repository};

const ALL_GRANTS: [&str; 2] = ["--allow", "fs,shell,web"];

/// The globals of the language itself, which the declaration leaves to TypeScript's own library.
const STANDARD: &str = "AggregateError Array ArrayBuffer AsyncDisposableStack Atomics BigInt BigInt64Array \
    BigUint64Array Boolean DataView Date DisposableStack Error EvalError FinalizationRegistry Float16Array \
    Float32Array Float64Array Function Infinity Int16Array Int32Array Int8Array InternalError Intl Iterator JSON Map \
    Math NaN Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set SharedArrayBuffer String \
    SuppressedError Symbol SyntaxError TypeError URIError Uint16Array Uint32Array Uint8Array Uint8ClampedArray \
    WeakMap WeakRef WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval globalThis isFinite \
    isNaN parseFloat parseInt undefined unescape";

type Names = BTreeSet<String>;

fn captures(pattern: &str, text: &str) -> Names {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn members(types: &str, interface: &str) -> Names {
    let head = format!("\ninterface {interface} {{");
    let bodies = types.split(&head).skip(1).map(|rest| rest.split("\n}").next().unwrap());
    captures(r"(?m:^)  '?([a-zA-Z/-]+)'?[(<:?]", &String::from_iter(bodies))
}

fn names(list: &Value) -> Names {
    serde_json::from_value(list.clone()).unwrap()
}

pub fn query(host: &mut Host, provider: &str, input: Value) -> Value {
    let method = if provider == "Service" { "listService".into() } else { format!("list{provider}s") };
    let mut result = host.tool(
        "cordis_inspect_query",
        json!({ "platform": "host", "provider": provider, "method": method, "input": input }),
    );
    assert_eq!(result["isError"], false, "{result}");
    result["value"]["data"].take()
}

#[test]
fn the_reference_page_is_the_declaration() {
    assert!(
        read("docs/api.md") == printed(&["types", "--markdown"]),
        "run: cargo run -- types --markdown > docs/api.md"
    );
}

#[test]
fn every_object_has_exactly_its_declared_members() {
    let workspace = Workspace::new();
    let types = printed(&["types"]);
    let mut host = workspace.host(&ALL_GRANTS);
    let listed = query(&mut host, "Service", json!({}))["services"].take();
    let keys = Vec::from_iter(listed.as_array().unwrap().iter().map(|service| service["key"].as_str().unwrap()));
    host.start("return ctx => { ctx.provide('calls', { }); ctx.tools.register(harness.defineTool({ name: 'probe', description: 'A probe.', execute: (_, exec) => Object.keys(exec) })) }");
    assert_eq!(names(&host.tool("probe", json!({}))["value"]), members(&types, "ToolExecution"));

    let services = keys.iter().map(|key| {
        (captures(&format!(r"\n  {key}: ([A-Za-z]+Service)\n"), &types).pop_first().unwrap(), format!("ctx.{key}"))
    });
    let others = [
        ("Harness", "harness"),
        ("Session", "ctx.sessions.get('s1')"),
        ("SettingsScope", "ctx.settings.register('probe', { type: 'object' })"),
        ("ShellProcess", "ctx.shell.start({ command: 'true' })"),
        (
            "SubprocessHandle",
            "ctx.subprocess.spawn({ argv: ['true'], stdio: { stdin: 'pipe', stdout: 'pipe', stderr: 'pipe' }, graceMs: 1 })",
        ),
    ];
    for (interface, object) in services.chain(others.map(|(interface, object)| (interface.into(), object.into()))) {
        let live = host.evaluate(&keys, &format!("return Object.getOwnPropertyNames({object})"));
        assert_eq!(names(&live), members(&types, &interface), "{interface}");
    }

    // A proxy has no list of keys, so it is asked about every word of the declaration.
    let words = json!(captures("([a-zA-Z]+)", &types));
    assert_eq!(
        names(&host.evaluate(&keys, &format!("return {words}.filter(word => word in ctx)"))),
        members(&types, "Context")
    );
}

#[test]
fn the_globals_are_exactly_the_declared_ones() {
    let workspace = Workspace::new();
    for grants in [&[][..], &ALL_GRANTS] {
        let mut host = workspace.host(grants);
        // Some names of Node exist only to throw a hint.
        let usable = "return Object.getOwnPropertyNames(globalThis).filter(name => {
            try { return globalThis[name] !== undefined && (!['require', 'fetch'].includes(name) || void globalThis[name]('x:')?.catch(() => {}) || true) } catch { return false } })";
        let mut live = names(&host.evaluate(&[], usable));
        live.retain(|name| !STANDARD.split(' ').any(|standard| standard == name));
        live.insert("ctx".into());
        let builtins = query(&mut host, "Builtin", json!({}))["builtins"].take();
        assert_eq!(
            live,
            builtins.as_array().unwrap().iter().map(|builtin| builtin["name"].as_str().unwrap().to_owned()).collect()
        );
    }
}

#[test]
fn the_events_are_exactly_those_that_the_code_fires() {
    fn code_of(path: &Path) -> String {
        match fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| code_of(&entry.unwrap().path())).collect(),
            // It names the checkpoints, which are no events.
            Err(_) if path.ends_with("app.rs") => String::new(),
            Err(_) => fs::read_to_string(path).unwrap(),
        }
    }
    let code = ["src/services", "src/runner", "src/cordis"].map(|folder| code_of(&repository(folder))).concat();
    let mut fired =
        captures(r#""((?:tools|commands|skills|settings|system-prompt|cordis|agent|session)/[a-z-]+)""#, &code);
    // The type of an entry of a session's log.
    fired.remove("session/title");
    assert_eq!(fired, members(&printed(&["types"]), "Events"));
}

#[test]
fn every_item_of_the_catalogue_defines_its_types_and_passes_the_apps_firewall() {
    let workspace = Workspace::new();
    let types = printed(&["types"]);
    let mut host = workspace.host(&ALL_GRANTS);
    let declared = captures(r"\n(?:type|interface) ([A-Za-z]+)", &types);
    let mut items = vec![query(&mut host, "Builtin", json!({}))];
    for (provider, list, selector, key) in
        [("Service", "services", "service", "key"), ("Event", "events", "event", "name")]
    {
        for listed in query(&mut host, provider, json!({}))[list].as_array().unwrap() {
            items.push(query(&mut host, provider, json!({ selector: listed[key] })));
        }
    }
    for item in items {
        let text = item.to_string();
        let defined = captures(r#""name":"([A-Za-z]+)","declaration""#, &text);
        let mentioned = captures(r"(?:: |<|\| |& |=> |keyof )([A-Z][A-Za-z]+)", &text);
        assert_eq!(&(&mentioned & &declared) - &defined, Names::new(), "{text:.300}");
        assert_eq!(captures(r"((?:sk-|(?i-u:bearer) )[A-Za-z0-9_-]{12})", &text), Names::new());
    }
}

#[test]
fn the_prompt_and_the_schemas_fit_with_every_grant() {
    let contributions = Workspace::new().host(&ALL_GRANTS).call("contributions", json!({}));
    let sections = contributions["prompt"]["sections"].as_array().unwrap().iter();
    let prompt = String::from_iter(sections.map(|section| section["text"].as_str().unwrap()));
    let size = prompt.chars().count() + contributions["tools"].to_string().chars().count();
    assert!(size <= 8000, "they have {size} characters");
    expect(
        &prompt.into(),
        json!({ "$contains": ["cordis_define", "harness.handle", "credential", "shell"], "$lacks": "{{" }),
    );
}
