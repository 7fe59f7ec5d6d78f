//! The globals that ordinary code reaches for. Each is built when a plugin first touches it.

mod abort;
mod declaration;
mod encoding;
mod intl;
mod url;

pub use abort::{AbortSource, Watch, abort_reason, aborted, dom_exception};
pub use declaration::DECLARATION;

use super::{Args, Glue, JsResult, Realm, Throw, Value};
use crate::{base::text, firewall};

const MAX_CONSOLE_CHARACTERS: usize = 100_000;

const CLONE: Glue = Glue { name: "clone.js", source: include_str!("clone.js") };
const CRYPTO: Glue = Glue { name: "crypto.js", source: include_str!("crypto.js") };
const FINALIZATION: Glue = Glue { name: "finalization.js", source: include_str!("finalization.js") };

pub(super) fn install() -> JsResult<()> {
    Realm::lazy_global("console", console);
    Realm::lazy_global("require", || Ok(Value::function("require", require)));
    Realm::lazy_global("structuredClone", || CLONE.load(|| Value::UNDEFINED));
    Realm::lazy_global("crypto", || CRYPTO.load(randomness));
    Realm::lazy_global("FinalizationRegistry", || FINALIZATION.load(|| Value::UNDEFINED));
    abort::install();
    encoding::install();
    url::install();
    intl::install()
}

/// Makes each of `names` a global that comes from what `module` gives.
fn export(names: &[&'static str], module: fn() -> JsResult<Value>) {
    names.iter().for_each(|&name| Realm::lazy_global(name, move || module()?.get(name)));
}

fn console() -> JsResult<Value> {
    Ok(["log", "info", "warn", "error", "debug"].into_iter().fold(Value::object(), |console, level| {
        console.method(level, move |args| {
            let mut line = String::new();
            for (index, value) in args.all.iter().enumerate() {
                if line.len() > 4 * MAX_CONSOLE_CHARACTERS {
                    break;
                }
                line.extend((index > 0).then_some(' '));
                line += &value.as_string().unwrap_or_else(|| value.inspect());
            }
            // Blanked before it is cut, or half a credential could slip through.
            Realm::current().tenant().log(level, &text::cut(&firewall::redact(&line), MAX_CONSOLE_CHARACTERS));
            Ok(())
        })
    }))
}

fn require(_: &Args) -> JsResult<()> {
    Err(Throw::error(
        "require is not available: a plugin has no modules. Use the host's services through inject; \
         cordis_inspect_query (Service, listService) lists those that exist",
    ))
}

fn randomness() -> Value {
    Value::object().method("uuid", |_| Ok(uuid::Uuid::new_v4().to_string())).method("bytes", |args| {
        let mut bytes = vec![0; (args[0].coerce_number()? as usize).min(1 << 16)];
        getrandom::fill(&mut bytes).map_err(Throw::error)?;
        Ok(Value::bytes(&bytes))
    })
}
