//! ES modules, which a [`Loader`] supplies.
//!
//! The engine does not recover well from a loader that fails half way through a graph, or that runs scripts meanwhile.
//! So a whole graph is *prepared* first, in Rust, and what the engine then asks for is only looked up.

use std::{
    cell::{OnceCell, RefCell},
    collections::{HashMap, HashSet},
    ffi::{CStr, CString, c_char, c_int, c_void},
    ptr,
    rc::Rc,
};

use rquickjs_sys as q;

use super::{
    CallOptions, Charge, Compiled, HostError, JsResult, Realm, Throw, Value, compile, intrinsics, native,
    object::status, runtime, stack,
};
use crate::base::tasks::LocalFuture;

/// What the names of the host's own modules begin with. Their frames are left out of stacks.
pub const HOST_FILES: &str = "<host>/";
const INTRINSICS: &str = "host:intrinsics";

/// Where a realm's modules come from. Its methods run in that realm, and may run its scripts.
pub trait Loader {
    /// The name of the module that `importer` means by `specifier`.
    fn resolve(&self, specifier: &str, importer: &str) -> JsResult<String>;

    /// It is asked once for each name, unless it fails.
    fn load(&self, name: &str) -> JsResult<Module>;

    /// What has to be done before `specifier` can be resolved, such as a download. Only `import` waits for it.
    fn fetch(&self, _specifier: &str, _importer: &str) -> Option<Fetching> {
        None
    }

    /// What may have been called at a place in one of its sources, the likeliest first. Both numbers count from 1.
    fn callees_at(&self, _file: &str, _line: usize, _column: usize) -> Vec<String> {
        Vec::new()
    }
}

pub type Fetching = LocalFuture<'static, Result<(), HostError>>;

#[derive(Clone)]
pub enum Module {
    /// Compiled under the module's name. The properties of `meta` go to its `import.meta`.
    Code { compiled: Rc<Compiled>, meta: Value },
    /// An object, each of whose own enumerable properties is an export.
    Exports(Value),
}

/// The modules of one runtime.
#[derive(Default)]
pub(super) struct Registry {
    loader: RefCell<Option<Rc<dyn Loader>>>,
    by_name: RefCell<HashMap<String, Rc<Record>>>,
    /// The modules of the graphs that are being evaluated further up the stack.
    in_evaluation: RefCell<Vec<HashSet<String>>>,
}

struct Record {
    /// Until the engine has made its own record of it.
    module: RefCell<Option<(Module, Charge)>>,
    /// Those of its static imports. `None` if it has no code.
    specifiers: Option<Vec<String>>,
    /// The name for each specifier, once all of them have been resolved.
    imports: OnceCell<HashMap<String, String>>,
    /// The engine's own record, which it owns.
    definition: OnceCell<*mut q::JSModuleDef>,
}

/// A graph that is being loaded, in the order in which its modules will run.
pub(super) struct Preparation {
    pending: Vec<String>,
    with_code: HashSet<String>,
}

pub(super) enum Step {
    Done,
    More,
    Wait(Fetching),
}

impl Registry {
    pub fn clear(&self) {
        self.loader.take();
        self.by_name.take();
    }

    fn find(&self, name: &str) -> Option<Rc<Record>> {
        self.by_name.borrow().get(name).cloned()
    }

    pub fn loader(&self) -> JsResult<Rc<dyn Loader>> {
        self.loader.borrow().clone().ok_or_else(|| Throw::error("there are no modules here"))
    }

    pub fn resolve(&self, specifier: &str, importer: &str) -> JsResult<String> {
        if specifier == INTRINSICS && importer.starts_with(HOST_FILES) {
            return Ok(INTRINSICS.into());
        }
        self.loader()?.resolve(specifier, importer)
    }

    /// Keeps the first module of a name, which loading may have added itself.
    fn add(&self, name: &str, module: Module) -> JsResult<Rc<Record>> {
        let (specifiers, bytes) = match &module {
            Module::Code { compiled, .. } => (Some(compiled.imports.clone()), compiled.bytecode.len()),
            Module::Exports(_) => (None, 0),
        };
        let module = Some((module, Realm::charge(bytes)?)).into();
        let record = Rc::new(Record { module, specifiers, imports: OnceCell::new(), definition: OnceCell::new() });
        Ok(self.by_name.borrow_mut().entry(name.into()).or_insert(record).clone())
    }

    fn load(&self, name: &str) -> JsResult<Rc<Record>> {
        match self.find(name) {
            Some(record) => Ok(record),
            None if name == INTRINSICS => self.add(name, Module::Exports(intrinsics::exports())),
            None => self.add(name, self.loader()?.load(name)?),
        }
    }
}

impl Preparation {
    pub fn of(root: &str) -> Self {
        Self { pending: vec![root.into()], with_code: HashSet::new() }
    }

    /// Loads one more module into the current realm. Unless it `may_wait`, what has not been fetched is missing.
    pub fn step(&mut self, may_wait: bool) -> JsResult<Step> {
        let runtime = runtime::current();
        let modules = &runtime.modules;
        let Some(name) = self.pending.pop() else { return Ok(Step::Done) };
        Realm::check_running()?;
        let record = modules.load(&name)?;
        let Some(specifiers) = &record.specifiers else { return Ok(Step::More) };
        if record.imports.get().is_none() {
            let loader = modules.loader()?;
            if may_wait && let Some(fetching) = specifiers.iter().find_map(|specifier| loader.fetch(specifier, &name)) {
                self.pending.push(name);
                return Ok(Step::Wait(fetching));
            }
            let resolve = |specifier: &String| Ok((specifier.clone(), modules.resolve(specifier, &name)?));
            _ = record.imports.set(specifiers.iter().map(resolve).collect::<JsResult<_>>()?);
        }
        if self.with_code.insert(name) {
            let imports = record.imports.get().expect("they have just been resolved");
            self.pending.extend(specifiers.iter().rev().map(|specifier| imports[specifier].clone()));
        }
        Ok(Step::More)
    }

    /// Loads all the rest, and gives the names of the graph's modules that have code.
    fn finish(mut self) -> JsResult<HashSet<String>> {
        while let Step::More = self.step(false)? {}
        Ok(self.with_code)
    }
}

impl Realm {
    pub fn set_loader(&self, loader: Rc<dyn Loader>) {
        self.runtime().modules.loader.replace(Some(loader));
    }

    /// Starts a module in the current realm. Once the promise is fulfilled, its namespace is complete.
    pub(super) fn start_module(name: &str) -> JsResult<Value> {
        let runtime = runtime::current();
        let modules = &runtime.modules;
        let graph = Preparation::of(name).finish()?;
        // The engine cannot evaluate a module that depends on one which is in the middle of its own evaluation.
        if modules.in_evaluation.borrow().iter().any(|outer| !outer.is_disjoint(&graph)) {
            let message =
                format!("{name} cannot be required while modules that it shares with its importer are starting");
            return Err(HostError::new("Error", message).with("code", "ERR_REQUIRE_CYCLE_MODULE").into());
        }
        let definition = definition_of(name)?;
        let module = q::JS_MKPTR(q::JS_TAG_MODULE, definition.cast());
        // SAFETY: the context and the module are live.
        status(runtime.run(|context| unsafe { q::JS_ResolveModule(context, module) })?)?;
        modules.in_evaluation.borrow_mut().push(graph);
        let promise = compile::evaluate(Value::lent(module));
        modules.in_evaluation.borrow_mut().pop();
        promise.inspect(Value::mark_handled)
    }

    /// The namespace of a module, which must not be waiting for anything.
    pub fn import(name: &str) -> JsResult<Value> {
        Self::cached(&format!("module {name}"), || {
            let Some(outcome) = Self::start_module(name)?.settlement() else {
                let message = format!("{name} uses await at its top level, so it has to be imported and not required");
                return Err(HostError::new("Error", message).with("code", "ERR_REQUIRE_ASYNC_MODULE").into());
            };
            outcome?;
            Self::namespace(name)
        })
    }

    /// The module has been started.
    pub(super) fn namespace(name: &str) -> JsResult<Value> {
        let definition = definition_of(name)?;
        // SAFETY: the context and the module are live, and it has been linked.
        Value::run(|context| unsafe { q::JS_GetModuleNamespace(context, definition) })
    }

    /// The namespace of the host's own module at `path`, which the loader knows under [`HOST_FILES`].
    ///
    /// A module that was cut off stays broken for good, so this has a budget and some stack of its own.
    pub fn import_host(path: &str) -> JsResult<Value> {
        Self::cached(path, || {
            let import = || Self::import(&format!("{HOST_FILES}{path}"));
            Ok(stack::with_reserve(|| Self::current().call(&CallOptions::default(), import))?)
        })
    }
}

/// A module of the host's that stands alone, and whose default export is a function of its natives.
pub struct Glue {
    pub name: &'static str,
    pub source: &'static str,
}

impl Glue {
    /// What the default export makes of `natives`, once for each realm.
    pub fn load(&self, natives: impl FnOnce() -> Value) -> JsResult<Value> {
        Realm::cached(&format!("glue {}", self.name), || {
            let module = Module::of_host(self.name, self.source)?;
            runtime::current().modules.add(&format!("{HOST_FILES}{}", self.name), module)?;
            Realm::import_host(self.name)?.get("default")?.apply(&[natives()])
        })
    }
}

impl Module {
    /// One of the host's own, which is compiled once for all realms.
    pub fn of_host(path: &'static str, source: &str) -> JsResult<Self> {
        thread_local! {
            static COMPILED: RefCell<HashMap<&'static str, Rc<Compiled>>> = RefCell::default();
        }
        let compiled = match COMPILED.with_borrow(|all| all.get(path).cloned()) {
            Some(known) => known,
            None => Rc::new(compile::compile(source, &format!("{HOST_FILES}{path}"), compile::Goal::Module)?),
        };
        COMPILED.with_borrow_mut(|all| all.insert(path, compiled.clone()));
        Ok(Self::Code { compiled, meta: Value::UNDEFINED })
    }
}

/// The engine's record of a prepared module, which is made if need be.
fn definition_of(name: &str) -> JsResult<*mut q::JSModuleDef> {
    let runtime = runtime::current();
    let record = runtime.modules.find(name).ok_or_else(|| Throw::error(format!("{name} has not been loaded")))?;
    if let Some(&known) = record.definition.get() {
        return Ok(known);
    }
    let module = record.module.borrow().as_ref().map(|(module, _)| module.clone());
    let definition = match module.expect("it is kept until there is a definition") {
        Module::Code { compiled, meta } => read_code(&compiled, &meta)?,
        Module::Exports(exports) => declare_exports(name, &exports)?,
    };
    record.module.take();
    Ok(*record.definition.get_or_init(|| definition))
}

fn read_code(compiled: &Compiled, meta: &Value) -> JsResult<*mut q::JSModuleDef> {
    // Reading a module reads its imports too, and a failure in a cycle would leave the others pointing at nothing.
    let module = compiled.read().inspect_err(|_| super::limits::abandon_current())?;
    let definition = module.at_home().map_or(ptr::null_mut(), |(_, raw)| {
        // SAFETY: the value is a module, whose payload is the engine's record.
        unsafe { q::JS_VALUE_GET_PTR(raw) }.cast::<q::JSModuleDef>()
    });
    if meta.is_object() {
        // SAFETY: the context and the module are live.
        let own_meta = Value::run(|context| unsafe { q::JS_GetImportMeta(context, definition) })?;
        for key in meta.keys()? {
            own_meta.define(&key, meta.get(&key)?);
        }
    }
    Ok(definition)
}

fn declare_exports(name: &str, exports: &Value) -> JsResult<*mut q::JSModuleDef> {
    let runtime = runtime::current();
    let name = CString::new(name).map_err(Throw::type_error)?;
    let name = name.as_ptr();
    // SAFETY: the context is live, and the engine copies the name.
    let definition = runtime.run(|context| unsafe { q::JS_NewCModule(context, name, Some(fill_exports)) })?;
    if definition.is_null() {
        return Err(Throw::pending());
    }
    let held = exports.clone().into_raw();
    // SAFETY: the context and the module are live, and the engine takes over the value.
    runtime.run(|context| unsafe { q::JS_SetModulePrivateValue(context, definition, held) })?;
    for key in export_names(exports)? {
        let key = key.as_ptr();
        // SAFETY: the context and the module are live, and the engine copies the name.
        status(runtime.run(|context| unsafe { q::JS_AddModuleExport(context, definition, key) })?)?;
    }
    Ok(definition)
}

fn export_names(exports: &Value) -> JsResult<Vec<CString>> {
    Ok(exports.keys()?.into_iter().filter_map(|key| CString::new(key).ok()).collect())
}

unsafe extern "C" fn fill_exports(_: *mut q::JSContext, definition: *mut q::JSModuleDef) -> c_int {
    native::callback(-1, || {
        // SAFETY: the context and the module are live.
        let exports = Value::run(|context| unsafe { q::JS_GetModulePrivateValue(context, definition) })?;
        for key in export_names(&exports)? {
            let value = exports.get(&key.to_string_lossy())?.into_raw();
            let key = key.as_ptr();
            // SAFETY: the engine takes over the value, and passes over a name that was not declared.
            runtime::current().run(|context| unsafe { q::JS_SetModuleExport(context, definition, key, value) })?;
        }
        Ok(0)
    })
}

/// The engine's hook for a specifier. Only the compiler meets one that has not been prepared.
pub(super) unsafe extern "C" fn resolve(
    _: *mut q::JSContext,
    importer: *const c_char,
    specifier: *const c_char,
    _: *mut c_void,
) -> *mut c_char {
    native::callback(ptr::null_mut(), || {
        // SAFETY: the engine passes two strings.
        let [importer, specifier] = [importer, specifier].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
        let runtime = runtime::current();
        let modules = &runtime.modules;
        let prepared = modules.find(&importer).and_then(|record| record.imports.get()?.get(&*specifier).cloned());
        let name = match prepared {
            Some(name) => name,
            None => {
                let name = modules.resolve(&specifier, &importer)?;
                modules.load(&name)?;
                name
            }
        };
        let name = CString::new(name).map_err(Throw::type_error)?;
        let name = name.as_ptr();
        // SAFETY: the context is live. The engine frees the copy.
        runtime.run(|context| unsafe { q::js_strdup(context, name) })
    })
}

/// The engine's hook for a name that it has no module of.
pub(super) unsafe extern "C" fn instantiate(
    _: *mut q::JSContext,
    name: *const c_char,
    _: *mut c_void,
) -> *mut q::JSModuleDef {
    // SAFETY: the engine passes a string.
    native::callback(ptr::null_mut(), || definition_of(&unsafe { CStr::from_ptr(name) }.to_string_lossy()))
}
