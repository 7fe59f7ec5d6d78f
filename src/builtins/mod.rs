//! What plugins have besides the language and the services: the web's globals and the host's modules.
//!
//! Each is one file and one row of a table, and costs nothing until a plugin first touches it.

mod dsh;
mod node;
mod row;
mod web;

use std::rc::Rc;

use row::{Builtin, Code};

use crate::{
    base::config::Config,
    cordis::{Fiber, Kind},
    engine::{HOST_FILES, JsResult, Loader, Module, Realm, Throw, Value},
    os::workspace,
};

/// Under [`HOST_FILES`], the modules as plugins import them. Each is only the exports of a row that has run already, so
/// no plugin's graph shares a script with the host's, and its top level can still read a global that has yet to load.
const IMPORTS: &str = "import/";

fn table() -> impl Iterator<Item = &'static Builtin> {
    [web::ROWS, node::ROWS, dsh::ROWS].into_iter().flatten()
}

/// Gives the current realm its globals.
pub fn install(kind: Kind) -> JsResult<()> {
    add_globals(|row| row.globals);
    if kind.is_module() {
        add_globals(|row| row.module_globals);
    }
    table().filter_map(|row| row.install).try_for_each(|install| install())
}

fn add_globals(names_of: fn(&'static Builtin) -> &'static [&'static str]) {
    Realm::lazy_globals(table().flat_map(names_of).copied(), move |name| {
        let row = table().find(|row| names_of(row).contains(&name)).expect("the name is from the table");
        Realm::import_host(row.path)?.get(name)
    });
}

/// The name of the host's module that a plugin means by `specifier`, if it means one.
pub fn module_name(specifier: &str) -> Option<String> {
    let name = match row_named(specifier) {
        Some(row) => row.names[0].to_owned(),
        None if dsh::manifest(specifier).is_some() => specifier.to_owned(),
        None => format!("node:{}", node::catalog::module_meant_by(specifier)?),
    };
    Some(format!("{HOST_FILES}{IMPORTS}{name}"))
}

/// Like [`module_name`], for a bare name that is not installed.
pub fn fallback_name(specifier: &str) -> Option<String> {
    if specifier == "schemastery" { module_name("@deepseek-ai/schemastery") } else { None }
}

fn row_named(specifier: &str) -> Option<&'static Builtin> {
    let is_meant = |name: &&str| *name == specifier || name.strip_prefix("node:") == Some(specifier);
    table().find(|row| row.names.iter().any(is_meant))
}

/// Their part of the plugin API.
pub fn declarations(config: &Config) -> impl Iterator<Item = &'static str> {
    table().filter(|row| row.grant.is_none_or(|grant| config.grants.contains(&grant))).map(|row| row.declaration)
}

/// The host's own modules, as one run gets them.
pub struct HostModules {
    /// What their natives start ends with this.
    pub lifetime: Rc<Fiber>,
}

impl Loader for HostModules {
    fn resolve(&self, specifier: &str, importer: &str) -> JsResult<String> {
        let Some(importer) = importer.strip_prefix(HOST_FILES) else {
            return Err(Throw::error(format!("{specifier:?} cannot be imported: a function body has no modules")));
        };
        let path = workspace::absolute(&std::path::Path::new("/").join(importer).join(".."), specifier.as_ref());
        Ok(format!("{HOST_FILES}{}", path.to_string_lossy().trim_start_matches('/')))
    }

    fn load(&self, name: &str) -> JsResult<Module> {
        if let Some(specifier) = name.strip_prefix(HOST_FILES).and_then(|path| path.strip_prefix(IMPORTS)) {
            return exports_of(specifier, &self.lifetime).map(Module::Exports);
        }
        let row = table().find(|row| name.strip_prefix(HOST_FILES) == Some(row.path));
        let row = row.ok_or_else(|| Throw::error(format!("the host has no module {name}")))?;
        match row.code {
            Code::Script(source) => Module::of_host(row.path, source),
            Code::Natives(exports) => exports(&self.lifetime).map(Module::Exports),
        }
    }
}

/// What a plugin gets by importing `specifier`. As in Node, each member of a default export is an export too.
fn exports_of(specifier: &str, lifetime: &Fiber) -> JsResult<Value> {
    if let Some(manifest) = dsh::manifest(specifier) {
        return Ok(Value::object().with("default", manifest()));
    }
    let row = row_named(specifier);
    let missing_grant = row.and_then(|row| row.grant).filter(|&grant| !lifetime.is_granted(grant));
    let (default, holder) = match row {
        Some(row) if missing_grant.is_none() => {
            let namespace = Realm::import_host(row.path)?;
            let default = namespace.get("default")?.defined();
            (default.clone(), default.unwrap_or(namespace))
        }
        _ => {
            let stand_in = node::catalog::stand_in(specifier, missing_grant)?;
            (Some(stand_in.clone()), stand_in)
        }
    };
    let exports = Value::inheriting(&Value::NULL);
    for name in holder.keys()? {
        exports.define(&name, holder.get(&name)?);
    }
    Ok(exports.with_some("default", default))
}
