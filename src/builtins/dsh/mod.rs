//! The `@deepseek-ai` modules that packages import, whatever version they ask for.

use super::row::{Builtin, script};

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
