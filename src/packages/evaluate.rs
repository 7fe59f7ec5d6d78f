//! Running a package's code in a new run, which gives that its plugins.

use std::{path::PathBuf, rc::Rc, time::Instant};

use super::{Entry, OwnFiles, code::Shape, loader::Imports, resolve::Style};
use crate::{
    builtins::{self, HostModules},
    cordis::{Plugin, Run},
    engine::{self, CallOptions, Cause, Fault, Goal, JsResult, Realm, Throw, Value},
    json::Json,
    os::workspace,
};

/// An object with this key stands for the value of the JavaScript under it. The Node host stores it so too.
pub const EXPRESSION_KEY: &str = "__jsExpr";

#[derive(Clone)]
pub enum Program {
    Entry(Entry, Rc<OwnFiles>),
    Tree(Rc<Tree>),
}

/// An installed package.
pub struct Tree {
    /// The real path of the folder that it may import from.
    pub root: PathBuf,
    pub entries: Vec<TreeEntry>,
}

/// One plugin of an installed package.
pub struct TreeEntry {
    /// Its file, or why it has none.
    pub file: Result<PathBuf, String>,
    /// With `config`, `inject` and `disabled`, each of which may be missing.
    pub options: Json,
}

impl Program {
    /// Gives `run` its globals, runs the code, and mounts the plugins that it gives. None is applied yet.
    pub async fn evaluate(&self, run: &Run, deadline: Instant) -> Result<(), Fault> {
        let host = HostModules { lifetime: run.lifetime.clone() };
        let options = CallOptions::until(deadline);
        match self {
            Self::Entry(entry, own_files) => {
                let code = entry.code().map_err(|error| Fault::new(Cause::Threw, &error.message))?;
                let imports = Imports::of_entry(host, entry.clone(), code.shape, own_files.clone());
                prepare(run, imports.clone())?;
                let plugin = if code.shape == Shape::Module {
                    let import = || Realm::import_later(entry.name(code.shape));
                    let outcome = run.realm.settle(&options, import, |namespace| Plugin::exported(&namespace)).await;
                    outcome.map_err(|fault| imports.explain(fault))?
                } else {
                    let call = || code.compiled.run()?.apply(&[]);
                    run.realm.settle(&options, call, |returned| Plugin::returned(&returned)).await?
                };
                run.mount(plugin);
            }
            Self::Tree(tree) => {
                let imports = Imports::of_tree(host, tree.root.clone());
                prepare(run, imports.clone())?;
                for entry in &tree.entries {
                    entry.mount(run, &imports, &options).await?;
                }
            }
        }
        Ok(())
    }
}

fn prepare(run: &Run, imports: Rc<Imports>) -> Result<(), Fault> {
    run.realm.set_loader(imports);
    run.realm.call(&CallOptions::default(), || builtins::install(run.owner().kind))
}

impl TreeEntry {
    async fn mount(&self, run: &Run, imports: &Imports, call: &CallOptions) -> Result<(), Fault> {
        let read = || {
            let options = evaluate_options(&self.options)?;
            Ok((options.get("disabled")?.is_truthy(), options))
        };
        let (is_disabled, options) = run.realm.call(call, read)?;
        if is_disabled {
            return Ok(());
        }
        let import = || {
            let file = self.file.as_ref().map_err(Throw::error)?;
            Realm::import_later(imports.locate(&file.to_string_lossy(), "the package", Style::Import)?)
        };
        let finish = |namespace| {
            let plugin = Plugin::exported(&namespace)?.injecting(&options.get("inject")?)?;
            Ok(plugin.configured(options.get("config")?))
        };
        run.mount(run.realm.settle(call, import, finish).await?);
        Ok(())
    }
}

fn evaluate_options(options: &Json) -> JsResult<Value> {
    if let Some(source) = options[EXPRESSION_KEY].as_str() {
        return evaluate_expression(source);
    }
    match options {
        Json::Array(items) => Ok(Value::array(items.iter().map(evaluate_options).collect::<JsResult<Vec<_>>>()?)),
        Json::Object(members) => members
            .iter()
            .try_fold(Value::object(), |object, (key, member)| Ok(object.with(key, evaluate_options(member)?))),
        plain => Ok(Value::from(plain)),
    }
}

fn evaluate_expression(source: &str) -> JsResult<Value> {
    let compiled = engine::compile(&format!("dshHomePath => ({source}\n)"), "patch.js", Goal::Script);
    let compiled = compiled.map_err(|error| Throw::error(format!("the expression {source:?}: {}", error.message)))?;
    let home_path = Value::function("dshHomePath", |args| {
        let home = Realm::globals().get("process")?.get("env")?.get("DSH_HOME")?.coerce_string()?;
        let parts: Vec<_> = args.all.iter().map(Value::coerce_string).collect::<JsResult<_>>()?;
        let path = workspace::absolute(home.as_ref(), format!("./{}", parts.join("/")).as_ref());
        Ok(path.to_string_lossy().into_owned())
    });
    compiled.run()?.apply(&[home_path])
}
