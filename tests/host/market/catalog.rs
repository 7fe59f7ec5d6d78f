use std::sync::{Arc, Mutex};

use serde_json::json;

use super::FOLDER;
use crate::{
    server::{Server, respond},
    support::{Host, Workspace, expect},
};

fn host_with(workspace: &Workspace, list: &Arc<Mutex<String>>) -> Host {
    let list = list.clone();
    let server = Server::http(move |_, stream| respond(stream, "200 OK", "", &*list.lock().unwrap()));
    workspace.host(&["--catalog-url", &server.url("/list.md")])
}

fn list_of(count: usize, description: &str) -> Arc<Mutex<String>> {
    let lines = (0..count).map(|n| format!("- [Plugin {n}](https://github.com/demo/p{n}) — {description}\n"));
    Mutex::new(format!("\u{feff}### 记忆\r\n{}", String::from_iter(lines))).into()
}

#[test]
fn two_thousand_items_arrive_whole() {
    let description = "记".repeat(200);
    let catalog = host_with(&Workspace::new(), &list_of(2000, &description)).call("market/catalog", json!({}));
    let items = catalog["items"].as_array().unwrap();
    assert_eq!(items.len(), 2000);
    for (n, item) in items.iter().enumerate() {
        expect(item, json!({ "id": format!("demo/p{n}"), "description": description, "category": "记忆" }));
    }
}

#[test]
fn descriptions_are_shortened_before_an_item_is_left_out() {
    let catalog = host_with(&Workspace::new(), &list_of(2200, &"记".repeat(600))).call("market/catalog", json!({}));
    assert_eq!(catalog["items"].as_array().unwrap().len(), 2200);
    assert_eq!(catalog["items"][2199]["description"], "记".repeat(300));
}

#[test]
fn an_old_copy_is_refreshed_and_serves_as_stale_when_the_list_is_no_list() {
    let workspace = Workspace::new();
    let list = list_of(1, "First.");
    let mut host = host_with(&workspace, &list);
    let first = host.call("market/catalog", json!({}));
    let cache = format!("{FOLDER}/market-cache.json");
    let aged =
        workspace.read(&cache).unwrap().replace(first["fetchedAt"].as_str().unwrap(), "2020-01-01T00:00:00.000Z");
    workspace.write(&cache, aged);

    *list.lock().unwrap() = "<html>Log in to use this network</html>".into();
    expect(&host.call("market/catalog", json!({})), json!({ "stale": true, "items": [{ "description": "First." }] }));
    *list.lock().unwrap() = list_of(1, "Second.").lock().unwrap().clone();
    expect(&host.call("market/catalog", json!({})), json!({ "stale": false, "items": [{ "description": "Second." }] }));
}

#[test]
fn a_list_past_its_limit_is_refused() {
    let mut host = host_with(&Workspace::new(), &list_of(5000, &"x".repeat(1000)));
    let id = host.send("market/catalog", json!({}));
    expect(&host.reply(&id), json!({ "error": { "code": -32010, "data": { "reason": "download-limit" } } }));
}
