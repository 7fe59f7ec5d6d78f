//! The host's sections of the prompt. The app's, with the tools' schemas, must stay within 8,000 characters. An MCP
//! client's must stay within 1,500, since some keep only 2,048 and standing plugins' text comes after it.

use crate::{base::text, firewall, runner::Runner};

const GUIDE: &str = include_str!("prompt/guide.md");
const FOR_APP: &str = include_str!("prompt/app.md");
const POLICY: &str = include_str!("prompt/policy.md");
const FOR_MCP: &str = include_str!("prompt/mcp.md");

const KEEPING: &str = "- A plugin is lost at a restart. If the user wants it to last, define it with keep: NAME once it \
    works, and in each later fix. cordis_undefine with forget: true removes it.\n";
const NO_KEEPING: &str =
    "- A plugin is lost at a restart. Save its source in the workspace, to define it again with code.hostFile.\n";
const LIBRARIES: &str = "- Import a library as in: import { parse } from 'npm:yaml@2'\n";
const NO_LIBRARIES: &str = "- Libraries come only from the workspace's node_modules.\n";

pub fn install(runner: &Runner) {
    let prompt = runner.services.prompt;
    let this_host = about_this_host(runner);
    if runner.cordis.config.serves_app() {
        prompt.add_section("tool:cordis", 115.0, format!("{GUIDE}{this_host}\n\n{FOR_APP}").trim_end());
        prompt.add_section("mobile:cordis-host-policy", 116.0, POLICY.trim_end());
    } else {
        let workspace = text::cut(&runner.cordis.config.workspace.to_string_lossy(), 120).replace("{{", "{ {");
        let guide = FOR_MCP.replace("WORKSPACE", &firewall::redact(&workspace));
        prompt.add_section("tool:cordis", 115.0, &format!("{guide}{this_host}"));
    }
}

/// What depends on the operator's options.
fn about_this_host(runner: &Runner) -> String {
    let config = &runner.cordis.config;
    let keeping = if config.plugins.is_some() { KEEPING } else { NO_KEEPING };
    let libraries = if config.npm_registry.is_some() { LIBRARIES } else { NO_LIBRARIES };
    let services = Vec::from_iter(runner.cordis.services.mounted().iter().map(|service| service.key())).join(", ");
    format!("{libraries}{keeping}\nThe services of this host: {services}.")
}
