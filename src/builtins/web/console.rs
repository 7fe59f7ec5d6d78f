//! `console`, which writes to the plugin's log.

use std::rc::Rc;

use crate::{
    base::text,
    cordis::Fiber,
    engine::{JsResult, Realm, Value},
    firewall,
};

const MAX_CHARACTERS: usize = 100_000;

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let add_method = |console: Value, level| {
        let owner = lifetime.owner.clone();
        console.method(level, move |args| line_of(args.all).map(|line| owner.log(level, &line)))
    };
    let console = ["log", "info", "warn", "error", "debug"].into_iter().fold(Value::object(), add_method);
    Ok(Value::object().with("console", console))
}

fn line_of(values: &[Value]) -> JsResult<String> {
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
