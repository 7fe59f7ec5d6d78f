//! The names of all of Node's modules and their exports, so that those which the host lacks can be imported too.

use std::rc::Rc;

use crate::{
    base::config::Grant,
    cordis::Fiber,
    engine::{JsResult, Realm, Value},
};

const EXPORTS: &str = include_str!("exports.txt");

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("moduleNames", |_| Ok(Value::array(modules().map(|(name, _)| name.into()))))
        .method("exportsOf", |args| args[0].with_str(|specifier| find(specifier).map(|(_, exports)| exports)))
        .method("importScript", |args| Realm::import_host(&args.string(0, "the path")?))
        .method("importModule", |args| {
            let name = args[0].with_str(crate::builtins::module_name)?;
            name.map(|name| Realm::import(&name)?.get("default")).transpose()
        }))
}

/// The module's name, without `node:`.
pub fn module_meant_by(specifier: &str) -> Option<&'static str> {
    find(specifier).map(|(name, _)| name.trim_start_matches("node:"))
}

/// A module whose every function throws, because the host lacks it or the run lacks `grant`.
pub fn stand_in(specifier: &str, grant: Option<Grant>) -> JsResult<Value> {
    let name = specifier.trim_start_matches("node:");
    Realm::import_host("node/missing.js")?.get("standIn")?.apply(&[name.into(), grant.map(Grant::name).into()])
}

/// The newest modules are listed with `node:`, and cannot be imported without it.
fn find(specifier: &str) -> Option<(&'static str, &'static str)> {
    let bare = specifier.strip_prefix("node:").filter(|bare| !bare.starts_with("node:"));
    modules().find(|(name, _)| *name == specifier || Some(*name) == bare)
}

fn modules() -> impl Iterator<Item = (&'static str, &'static str)> {
    EXPORTS.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once(' ').unwrap_or((line, "")))
}
