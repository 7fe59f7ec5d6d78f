//! One row of the table of built-ins.

use std::rc::Rc;

use crate::{
    base::config::Grant,
    cordis::Fiber,
    engine::{JsResult, Value},
};

/// One of the host's modules. They import one another by relative paths, and `host:intrinsics` for the built-ins that
/// a plugin might have replaced.
pub struct Builtin {
    /// Its file, from `src/builtins`.
    pub path: &'static str,
    pub code: Code,
    /// The exports that are also globals.
    pub globals: &'static [&'static str],
    /// Those that are globals in modules only. There they take the place of any others of their names.
    pub module_globals: &'static [&'static str],
    /// The specifiers by which plugins import it. One that begins with `node:` may also be given without that.
    pub names: &'static [&'static str],
    /// Its part of the plugin API.
    pub declaration: &'static str,
    /// Without this grant it is left out of the API, and its functions refuse.
    pub grant: Option<Grant>,
    /// Runs in every new realm, for what cannot wait until the module is imported.
    pub install: Option<fn() -> JsResult<()>>,
}

/// Gives an object of exports. What they start is an effect of the fiber, which lasts as long as the run.
pub type Natives = fn(&Rc<Fiber>) -> JsResult<Value>;

pub enum Code {
    Script(&'static str),
    /// Scripts import it by the name of its Rust file, and find its types in `NAME.d.rs.ts`.
    Natives(Natives),
}

/// The row of a `.js` file.
macro_rules! script {
    ($path:literal) => {
        $crate::builtins::row::Builtin::new(
            $path,
            $crate::builtins::row::Code::Script(include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/src/builtins/",
                $path
            ))),
        )
    };
}
pub(super) use script;

/// The row of a `.rs` file.
pub const fn natives(path: &'static str, exports: Natives) -> Builtin {
    Builtin::new(path, Code::Natives(exports))
}

impl Builtin {
    pub const fn new(path: &'static str, code: Code) -> Self {
        Self { path, code, globals: &[], module_globals: &[], names: &[], declaration: "", grant: None, install: None }
    }

    pub const fn globals(self, globals: &'static [&'static str]) -> Self {
        Self { globals, ..self }
    }

    pub const fn module_globals(self, module_globals: &'static [&'static str]) -> Self {
        Self { module_globals, ..self }
    }

    pub const fn named(self, names: &'static [&'static str]) -> Self {
        Self { names, ..self }
    }

    pub const fn declared(self, declaration: &'static str) -> Self {
        Self { declaration, ..self }
    }

    pub const fn needing(self, grant: Grant) -> Self {
        Self { grant: Some(grant), ..self }
    }

    pub const fn installing(self, install: fn() -> JsResult<()>) -> Self {
        Self { install: Some(install), ..self }
    }
}
