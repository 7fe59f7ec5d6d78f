//! What plugins have besides the language and the services: the web's globals and the host's modules.
//!
//! Each is one file and one row of a table, and costs nothing until a plugin first touches it.

mod row;
mod web;

use std::rc::Rc;

use row::{Builtin, Code};

use crate::{
    base::config::Config,
    cordis::{Fiber, Kind},
    engine::{HOST_FILES, JsResult, Loader, Module, Realm, Throw},
    os::workspace,
};

fn table() -> impl Iterator<Item = &'static Builtin> {
    [web::ROWS].into_iter().flatten()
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
    let is_meant = |name: &&str| *name == specifier || name.strip_prefix("node:") == Some(specifier);
    let row = table().find(|row| row.names.iter().any(is_meant))?;
    Some(format!("{HOST_FILES}{}", row.path))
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
        let row = table().find(|row| name.strip_prefix(HOST_FILES) == Some(row.path));
        let row = row.ok_or_else(|| Throw::error(format!("the host has no module {name}")))?;
        match row.code {
            Code::Script(source) => Module::of_host(row.path, source),
            Code::Natives(exports) => exports(&self.lifetime).map(Module::Exports),
        }
    }
}
