//! CommonJS and JSON: the natives of `commonjs.js`, and how a module imports such a file.

use std::rc::Rc;

use super::{
    code::{Code, Shape},
    loader::{self, Imports},
    resolve::Style,
};
use crate::{
    engine::{Glue, HOST_FILES, JsResult, Module, Realm, Throw, Value},
    os::workspace,
};

const GLUE: Glue = Glue { name: "commonjs.js", source: include_str!("commonjs.js") };

/// The module that has `createRequire`.
pub fn module(imports: &Rc<Imports>) -> JsResult<Module> {
    glue(imports).map(Module::Exports)
}

/// Runs the file at once, since only then are its names known. JSON has no `code`.
pub fn import(imports: &Rc<Imports>, name: &str, code: Option<Code>) -> JsResult<Module> {
    let function = code.map(|code| code.compiled.run()).transpose()?;
    glue(imports)?.invoke("namespaceOf", &[name.into(), function.into()]).map(Module::Exports)
}

fn glue(imports: &Rc<Imports>) -> JsResult<Value> {
    GLUE.load(|| {
        let locating = imports.clone();
        let loading = imports.clone();
        Value::object()
            .method("locate", move |args| {
                locating.locate(&args.string(0, "the specifier")?, &args.string(1, "the importer")?, Style::Require)
            })
            .method("load", move |args| load(&loading, &args.string(0, "the name")?))
            .method("pathOf", |args| {
                let given = args[0].coerce_string()?;
                let path = loader::path_of_url(&given).unwrap_or(given);
                if !path.starts_with('/') {
                    return Err(Throw::type_error("createRequire takes an absolute path or a file URL"));
                }
                let folded = workspace::absolute("/".as_ref(), path.as_ref());
                let file = if path.ends_with('/') { folded.join("index.js") } else { folded };
                Ok(file.to_string_lossy().into_owned())
            })
    })
}

/// Exactly one of `json`, `run` and `exports`.
fn load(imports: &Imports, name: &str) -> JsResult<Value> {
    if name.starts_with(HOST_FILES) {
        let namespace = Realm::import(name)?;
        return Ok(Value::object().with("exports", namespace.get("default")?.defined().unwrap_or(namespace)));
    }
    if name.ends_with(".json") {
        return Ok(Value::object().with("json", &*imports.text(name)?));
    }
    let code = imports.code(name)?;
    if code.shape == Shape::Module {
        return Ok(Value::object().with("exports", Realm::import(name)?));
    }
    Ok(Value::object().with("run", code.compiled.run()?))
}
