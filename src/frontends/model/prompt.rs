//! The host's two sections of the prompt. With the tools' schemas they must stay within 8,000 characters.

use crate::runner::Runner;

const GUIDE: &str = include_str!("prompt/guide.md");
const FOR_APP: &str = include_str!("prompt/app.md");
const FOR_MCP: &str = include_str!("prompt/mcp.md");
const POLICY: &str = include_str!("prompt/policy.md");

pub fn install(runner: &Runner) {
    let services = Vec::from_iter(runner.cordis.services.mounted().iter().map(|service| service.key())).join(", ");
    let for_client = if runner.cordis.config.serves_app() { FOR_APP } else { FOR_MCP };
    let guide = format!("{GUIDE}\nThe services of this host: {services}.\n\n{for_client}");
    runner.services.prompt.add_section("tool:cordis", 115.0, guide.trim_end());
    runner.services.prompt.add_section("mobile:cordis-host-policy", 116.0, POLICY.trim_end());
}
