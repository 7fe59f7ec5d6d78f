//! The plugin API for people and editors: a `.d.ts`, and a page of the manual.

use std::fmt::Write;

use crate::{
    cordis::{
        HostService,
        declaration::{Api, Item, Kind},
    },
    runner::Runner,
};

const TYPESCRIPT_HEAD: &str = "\
// The plugin API of cordis-host, as printed by `cordis-host types`.
// Use it with the es2024 library alone: what a plugin has of the web and of Node is declared here.
";

const MARKDOWN_HEAD: &str = "\
# API reference

Everything that a plugin can use besides standard JavaScript. [Writing plugins](plugins.md) is the guide.

This page is the output of `cordis-host types --markdown`. To change it, edit the declaration beside the code.
";

pub fn typescript(runner: &Runner) -> String {
    let api = runner.api();
    let mut text = String::from(TYPESCRIPT_HEAD);
    api.items().for_each(|item| _ = write!(text, "\n{item}\n"));
    for module in api.modules() {
        _ = write!(text, "\n{module}\n");
        if let Some(bare) = module.name.strip_prefix("node:") {
            _ = writeln!(text, "declare module '{bare}' {{ import same = require('node:{bare}'); export = same }}");
        }
    }
    text += "\n/** A library from the registry. Its own types are not downloaded. */\ndeclare module 'npm:*'\n";
    text += "\n/** The services. Each but `tools` is there only if `inject` names it. */\ninterface Context {\n";
    for service in runner.cordis.services.mounted() {
        let interface = &api.interface_of(service.declaration()).head;
        _ = writeln!(text, "  /** {} */\n  {}: {}", interface.description(), service.key(), interface.name);
        for name in service.shortcuts() {
            _ = writeln!(text, "  {name}: {}['{name}']", interface.name);
        }
    }
    text + "}\n"
}

pub fn markdown(runner: &Runner) -> String {
    let api = runner.api();
    let mut page = Page { api, text: MARKDOWN_HEAD.into(), shown: Vec::new() };
    page.section(
        "The plugin, ctx and harness",
        ["CordisPlugin", "Context", "harness", "Harness", "Cleanup", "Disposer", "Json"],
    );
    for service in runner.cordis.services.mounted() {
        page.service(service);
    }
    page.section("Events", ["Events"]);
    page.with_types("Checkpoints", "Checkpoints");
    page.section("Globals", api.items().filter(|item| item.kind == Kind::Global).map(|item| &*item.head.name));
    page.section("Other types", api.items().map(|item| &*item.head.name));
    page.text += "\n## Modules\n\n`cordis-host types` has their declarations, and [Node's modules](node-modules.md) is the guide.\n\n";
    page.text += "| Module | What it has |\n| --- | --- |\n";
    api.modules().iter().for_each(|module| _ = writeln!(page.text, "| `{}` | {} |", module.name, module.description));
    page.text
}

/// Each item stands in the first section that asks for it.
struct Page<'a> {
    api: &'a Api,
    text: String,
    shown: Vec<&'a str>,
}

impl<'a> Page<'a> {
    fn service(&mut self, service: &dyn HostService) {
        let own = Api::of(service.declaration());
        let names = own.items().filter(|item| item.kind != Kind::Global && item.head.name != "Events");
        self.section(&format!("ctx.{}", service.key()), names.map(|item| &*item.head.name));
    }

    fn with_types(&mut self, title: &str, name: &'a str) {
        self.section(title, self.api.referenced([name], &[]).into_iter().map(|item| &*item.head.name));
    }

    fn section<'n>(&mut self, title: &str, names: impl IntoIterator<Item = &'n str>) {
        let items = names.into_iter().filter_map(|name| self.api.item(name));
        let fresh: Vec<&'a Item> = items.filter(|item| !self.shown.contains(&&*item.head.name)).collect();
        self.shown.extend(fresh.iter().map(|item| &*item.head.name));
        if !fresh.is_empty() {
            let code = Vec::from_iter(fresh.iter().map(ToString::to_string)).join("\n\n");
            _ = write!(self.text, "\n## {title}\n\n```ts\n{code}\n```\n");
        }
    }
}
