//! The built-ins that look inside their argument, and so would take a wrapper for an ordinary object. A realm has them
//! replaced when it first receives an object. Later would be too late: `new Date(other.when)` finds `Date` first.

use crate::engine::{Args, Glue, JsResult, Value, membrane::crossing};

const GLUE: Glue = Glue { name: "constructors.js", source: include_str!("constructors.js") };

pub(super) fn replace() -> JsResult<()> {
    GLUE.load(natives).map(drop)
}

fn natives() -> Value {
    Value::object()
        .method("isView", |args| Ok(args[0].is_view()))
        .method("foreignKind", |args| Ok(args[0].is_foreign().then(|| args[0].kind())))
        .method("timeOf", |args| args[0].call_intrinsic("Date.prototype.getTime", &[]))
        .method("viewAtHome", view_at_home)
}

/// `viewAtHome(className, buffer, ...rest)` makes the view in the buffer's own realm, so that both share its bytes.
fn view_at_home(args: &Args) -> JsResult<Value> {
    let class = args[0].coerce_string()?;
    let buffer = args[1].original();
    let Some(home) = buffer.home() else { return Ok(Value::UNDEFINED) };
    crossing::visit(home, || Value::built_in_class(&class)?.construct(&args.all[1..]))
}
