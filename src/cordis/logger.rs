//! `ctx.logger`, which writes to the plugin's log as `console` does.

use std::rc::Rc;

use super::Owner;
use crate::{
    base::text,
    engine::{JsResult, Realm, Value},
    firewall,
};

const LEVELS: [&str; 4] = ["info", "warn", "error", "debug"];
const MAX_CHARACTERS: usize = 100_000;

/// Each line begins with `prefix`. Called with a name, the logger gives another.
pub(super) fn logger(owner: &Rc<Owner>, prefix: Rc<str>) -> Value {
    let named = owner.clone();
    let logger_for = Value::function("logger", move |args| {
        let prefix = args[0].as_string().map(|name| format!("[{}] ", text::cut(&name, 80)));
        Ok(logger(&named, prefix.unwrap_or_default().into()))
    });
    LEVELS.into_iter().fold(logger_for, |logger, level| {
        let owner = owner.clone();
        let prefix = prefix.clone();
        logger.method(level, move |args| log_line(args.all).map(|line| owner.log(level, &format!("{prefix}{line}"))))
    })
}

/// `values` as one line of the log.
pub fn log_line(values: &[Value]) -> JsResult<String> {
    // A credential that straddles this cut is far behind the one that is shown.
    const READ_CHARACTERS: usize = 4 * MAX_CHARACTERS;
    let mut line = String::new();
    for (index, value) in values.iter().enumerate() {
        Realm::check_running()?;
        if line.len() > READ_CHARACTERS {
            break;
        }
        if index > 0 {
            line.push(' ');
        }
        if value.is_string() {
            value.with_str(|text| line += &text::cut(text, READ_CHARACTERS))?;
        } else {
            line += &value.inspect();
        }
    }
    // Blanked before it is cut, or half a credential could slip through.
    Ok(text::cut(&firewall::redact(&line), MAX_CHARACTERS).into())
}
