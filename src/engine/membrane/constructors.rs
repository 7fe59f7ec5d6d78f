//! The built-ins that look inside their argument or hold it weakly, and so cannot take a wrapper. A realm has them
//! replaced when it first receives an object. Later would be too late: `new Date(other.when)` finds `Date` first.

use super::{built_ins, crossing, weak_keys};
use crate::engine::{Glue, JsResult, Realm, Value};

const GLUE: Glue = Glue { name: "constructors.js", source: include_str!("constructors.js") };

impl Realm {
    /// Has them replaced now in the current realm, since `new Date(ctx.other.when)` finds `Date` before anything crosses.
    pub fn expect_foreign_objects() -> JsResult<()> {
        replace()
    }
}

pub(super) fn replace() -> JsResult<()> {
    GLUE.load(natives)?;
    weak_keys::adapt_methods()
}

fn natives() -> Value {
    Value::object()
        .method("isView", |args| Ok(args[0].is_view()))
        .method("foreignKind", |args| Ok(args[0].is_foreign().then(|| args[0].kind())))
        .method("timeOf", |args| args[0].call_intrinsic("Date.prototype.getTime", &[]))
        .method("noteReplaced", |args| built_ins::note_replaced(&args[0], &args[1]))
        .method("copyBuffer", |args| Value::bytes(&args[0].as_bytes().unwrap_or_default()).get("buffer"))
        .method("constructAtHome", |args| {
            Value::construct_at_home(&args[0].coerce_string()?, args.all.get(1..).unwrap_or_default())
        })
}

impl Value {
    /// Constructs a built-in class in the realm of the first of `args`. A view then shares the bytes of any realm's buffer.
    pub fn construct_at_home(class: &str, args: &[Value]) -> JsResult<Value> {
        let subject = args.first().map(Value::original).unwrap_or_default();
        let Some(home) = subject.home() else { return Ok(Value::UNDEFINED) };
        crossing::visit(home, || Value::built_in_class(class)?.construct(args))
    }
}
