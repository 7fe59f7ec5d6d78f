//! The `@deepseek-ai` modules that packages import, whatever version they ask for.

use super::row::{Builtin, script};
use crate::engine::Value;

pub const ROWS: &[Builtin] = &[
    script!("dsh/schema-check.js"),
    script!("dsh/schema-text.js"),
    script!("dsh/schemastery.js").named(&["@deepseek-ai/schemastery"]).declared(include_str!("schemastery.api.d.ts")),
    script!("dsh/cordis.js").named(&["@deepseek-ai/cordis"]).declared(include_str!("cordis.api.d.ts")),
    script!("dsh/tools.js").named(&["@deepseek-ai/dsh-tools"]).declared(include_str!("tools.api.d.ts")),
    script!("dsh/llm.js").named(&["@deepseek-ai/dsh-llm"]).declared(include_str!("llm.api.d.ts")),
    script!("dsh/settings.js").named(&["@deepseek-ai/dsh-settings"]).declared(include_str!("settings.api.d.ts")),
    script!("dsh/session.js").named(&["@deepseek-ai/dsh-session"]).declared(include_str!("session.api.d.ts")),
];

/// The `package.json` that `specifier` names, if it is that of one of these. Packages read its version, and get the
/// one that the module is compared with in the tests.
pub fn manifest(specifier: &str) -> Option<impl FnOnce() -> Value> {
    let name =
        specifier.strip_suffix("/package.json").filter(|name| ROWS.iter().any(|row| row.names.contains(name)))?;
    let version = match name {
        "@deepseek-ai/schemastery" => "3.18.4",
        "@deepseek-ai/cordis" => "4.0.4",
        _ => "0.1.0-rc.8",
    };
    Some(move || Value::object().with("name", name).with("version", version))
}
