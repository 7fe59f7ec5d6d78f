//! What one run imports: the host's modules, its own files, and libraries.
//!
//! A file's module is named by its real path.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    rc::{Rc, Weak},
};

use url::Url;

use super::{
    Entry, OwnFiles, cache, callee,
    code::{Code, Shape},
    commonjs, npm,
    reach::Reach,
    resolve::{Found, Resolver, Style},
};
use crate::{
    base::{config::Config, text},
    builtins::{self, HostModules},
    cordis::Kind,
    engine::{Cause, Fault, Fetching, HOST_FILES, HostError, JsResult, Loader, Module, Throw, Value},
    os::files,
};

const MAX_FILE_BYTES: usize = 16 << 20;
const MAX_SPECIFIER_BYTES: usize = 4096;
/// Each search takes a process, so a plugin that keeps failing gets the engine's own words.
const MAX_CALLEE_SEARCHES: usize = 32;
/// What the host's `node:module` imports.
const REQUIRE: &str = "host:require";

pub struct Imports {
    this: Weak<Self>,
    host: HostModules,
    /// An installed package has none.
    entry: Option<(Entry, Shape)>,
    own_files: Rc<OwnFiles>,
    /// Made at the first import of a file.
    disk: OnceCell<Box<(Reach, Resolver)>>,
    /// The files that have been resolved, and so may be loaded, each with whether it is known to be a module.
    admitted: RefCell<HashMap<String, bool>>,
    callee_searches: Cell<usize>,
    /// The specifiers whose downloads have begun and not ended.
    downloading: Rc<RefCell<Vec<String>>>,
}

impl Imports {
    pub fn of_entry(host: HostModules, entry: Entry, shape: Shape, own_files: Rc<OwnFiles>) -> Rc<Self> {
        Self::new(host, Some((entry, shape)), own_files)
    }

    pub fn of_tree(host: HostModules, root: PathBuf) -> Rc<Self> {
        let imports = Self::new(host, None, Rc::default());
        _ = imports.disk.set(with_resolver(Reach::Tree(root)));
        imports
    }

    fn new(host: HostModules, entry: Option<(Entry, Shape)>, own_files: Rc<OwnFiles>) -> Rc<Self> {
        Rc::new_cyclic(|this| Self {
            this: this.clone(),
            host,
            entry,
            own_files,
            disk: OnceCell::new(),
            admitted: RefCell::default(),
            callee_searches: 0.into(),
            downloading: Rc::default(),
        })
    }

    /// The name of the module that `importer` means by `specifier`.
    pub fn locate(&self, specifier: &str, importer: &str, style: Style) -> JsResult<String> {
        let refuse = |code, why: &str| self.failure(specifier, importer, why).with("code", code);
        if self.kind() == Kind::FunctionBody {
            let why = "a function body has no modules; write a module, with `export default`";
            return Err(refuse("ERR_MODULE_NOT_FOUND", why).into());
        }
        if let Some(name) = builtins::module_name(specifier) {
            return Ok(name);
        }
        if specifier.len() > MAX_SPECIFIER_BYTES {
            return Err(refuse("ERR_INVALID_MODULE_SPECIFIER", "it is too long").into());
        }
        let (reach, resolver) = self.disk()?;
        let mut from =
            Path::new(importer).parent().filter(|from| from.is_absolute()).unwrap_or(reach.home()).to_owned();
        let mut path = path_of_url(specifier).unwrap_or_else(|| specifier.into());
        if let Some(library) = self.library(specifier) {
            let library = library.map_err(|why| refuse("ERR_INVALID_MODULE_SPECIFIER", &why))?;
            path = library.path.clone();
            if let Some(name) = library.host_module() {
                return Ok(name);
            }
            from = library.installed(self.config()).map_err(|why| refuse("ERR_MODULE_NOT_FOUND", &why.to_string()))?;
        }
        let found = resolver.resolve(&from, &path, style);
        let is_installed = found.as_ref().is_ok_and(|found| reach.refusal(&from, &found.file).is_none());
        if !is_installed && let Some(name) = builtins::fallback_name(specifier) {
            return Ok(name);
        }
        let Found { file, is_module } = found.map_err(|not_found| {
            if !path.starts_with('.') {
                return refuse(not_found.code, &self.with_advice(&not_found.why, specifier));
            }
            let within_reach = not_found.missing.iter().filter(|file| reach.refusal(&from, file).is_none());
            within_reach.for_each(|file| self.own_files.note(file, read(file).ok().as_deref()));
            refuse(not_found.code, &not_found.why)
        })?;
        if let Some(why) = reach.refusal(&from, &file) {
            return Err(refuse("ERR_ACCESS_DENIED", why).into());
        }
        let name = file.to_str().ok_or_else(|| refuse("ERR_INVALID_MODULE_SPECIFIER", "its path is not UTF-8"))?;
        self.admitted.borrow_mut().insert(name.into(), is_module);
        Ok(name.into())
    }

    /// The text of a file that has been resolved.
    pub fn text(&self, name: &str) -> JsResult<Rc<str>> {
        if let Some((entry, _)) = self.entry_named(name) {
            return Ok(entry.source.clone());
        }
        if !self.admitted.borrow().contains_key(name) {
            return Err(Throw::error(format!("{name} has not been resolved")));
        }
        let text = read(name.as_ref());
        self.own_files.note(name.as_ref(), text.as_deref().ok());
        Ok(text.map_err(|why| Throw::error(format!("{name} cannot be read: {why}")))?.into())
    }

    pub fn code(&self, name: &str) -> JsResult<Code> {
        let code = match self.entry_named(name) {
            Some((entry, _)) => entry.code(),
            None if name.ends_with(".node") => {
                return Err(Throw::error(format!("{name} is a native addon, which this host cannot run")));
            }
            None => {
                let source = self.text(name)?;
                let is_module = self.admitted.borrow()[name];
                let key = cache::fingerprint(&[name, &is_module.to_string(), &source]);
                cache::on_disk(self.config(), name.as_ref(), key, || Code::of_file(&source, name.as_ref(), is_module))
            }
        };
        code.map_err(|error| HostError::new("SyntaxError", format!("{name}:{}: {}", error.line, error.message)).into())
    }

    /// Adds to a failed import what the engine does not say: the download that took too long, or a way out.
    pub fn explain(&self, mut fault: Fault) -> Fault {
        if fault.message.contains("Could not find export 'default'") {
            fault.message += "; it has only named exports, so write import { name } or import * as name";
        }
        match self.downloading.borrow().first() {
            Some(specifier) if fault.cause == Cause::Timeout => {
                Fault::new(Cause::Timeout, &format!("the registry did not deliver {specifier:?} in time"))
            }
            _ => fault,
        }
    }

    fn import_meta(&self, name: &str) -> Value {
        let file = self.config().workspace.join(name);
        let imports = self.rc();
        let importer = name.to_owned();
        Value::object()
            .with("url", url_of(&file))
            .with("filename", &*file.to_string_lossy())
            .with("dirname", &*file.parent().unwrap_or(&file).to_string_lossy())
            .method("resolve", move |args| {
                let specifier = args.string(0, "the specifier")?;
                let name = imports.locate(&specifier, &importer, Style::Import)?;
                Ok(if name.starts_with(HOST_FILES) { specifier } else { url_of(name.as_ref()) })
            })
    }

    fn entry_named(&self, name: &str) -> Option<&(Entry, Shape)> {
        self.entry.as_ref().filter(|(entry, shape)| entry.name(*shape) == name)
    }

    /// An installed package has what its manifest names, and no `npm:`.
    fn library(&self, specifier: &str) -> Option<Result<npm::Library, String>> {
        specifier.strip_prefix("npm:").filter(|_| self.kind() == Kind::Module).map(npm::Library::parse)
    }

    fn disk(&self) -> JsResult<&(Reach, Resolver)> {
        if self.disk.get().is_none() {
            let file = self.entry.as_ref().and_then(|(entry, _)| entry.path.as_deref());
            _ = self.disk.set(with_resolver(Reach::of_plugin(self.config(), file).map_err(Throw::error)?));
        }
        Ok(self.disk.get().expect("it has just been made"))
    }

    fn with_advice(&self, why: &str, specifier: &str) -> String {
        let is_bare = self.kind() == Kind::Module && npm::Library::parse(specifier).is_ok();
        match self.config().npm_registry {
            Some(_) if is_bare => format!("{why}. To have it downloaded, import 'npm:{specifier}'"),
            _ => why.into(),
        }
    }

    fn failure(&self, specifier: &str, importer: &str, why: &str) -> HostError {
        HostError::new("Error", format!("{:?} cannot be imported by {importer}: {why}", text::cut(specifier, 200)))
    }

    fn rc(&self) -> Rc<Self> {
        self.this.upgrade().expect("it is in use")
    }

    fn kind(&self) -> Kind {
        self.host.lifetime.owner.kind
    }

    fn config(&self) -> &'static Config {
        &self.host.lifetime.cordis.config
    }
}

impl Loader for Imports {
    fn resolve(&self, specifier: &str, importer: &str) -> JsResult<String> {
        match importer.starts_with(HOST_FILES) {
            true if specifier == REQUIRE => Ok(REQUIRE.into()),
            true => self.host.resolve(specifier, importer),
            false => self.locate(specifier, importer, Style::Import),
        }
    }

    fn load(&self, name: &str) -> JsResult<Module> {
        if name.starts_with(HOST_FILES) {
            return self.host.load(name);
        }
        if name == REQUIRE {
            return commonjs::module(&self.rc());
        }
        if name.ends_with(".json") {
            return commonjs::import(&self.rc(), name, None);
        }
        let code = self.code(name)?;
        match code.shape {
            Shape::Module => Ok(Module::Code { compiled: code.compiled, meta: self.import_meta(name) }),
            _ => commonjs::import(&self.rc(), name, Some(code)),
        }
    }

    fn fetch(&self, specifier: &str, importer: &str) -> Option<Fetching> {
        let config = self.config();
        let library = self.library(specifier)?.ok()?;
        if library.host_module().is_some() || library.installed(config).is_ok() {
            return None;
        }
        let preface = self.failure(specifier, importer, "").message;
        let (downloading, specifier) = (self.downloading.clone(), specifier.to_owned());
        Some(Box::pin(async move {
            downloading.borrow_mut().push(specifier.clone());
            let outcome = library.install(config).await;
            downloading.borrow_mut().retain(|other| *other != specifier);
            outcome.map_err(|why| HostError::new("Error", format!("{preface}{why}")))
        }))
    }

    fn callees_at(&self, file: &str, line: usize, column: usize) -> Vec<String> {
        let search = || {
            let code = self.code(file).ok()?;
            let javascript = code.javascript(&self.text(file).ok()?)?;
            Some(callee::callees_at(&javascript, code.shape == Shape::Module, line, column))
        };
        self.callee_searches.update(|count| count + 1);
        if self.callee_searches.get() > MAX_CALLEE_SEARCHES { Vec::new() } else { search().unwrap_or_default() }
    }
}

pub fn read(file: &Path) -> io::Result<String> {
    Ok(text::without_bom(&String::from_utf8_lossy(&files::read(file, MAX_FILE_BYTES)?)).into())
}

pub fn path_of_url(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| url.scheme() == "file")?;
    url.to_file_path().ok()?.into_os_string().into_string().ok()
}

fn url_of(file: &Path) -> String {
    Url::from_file_path(file).map(String::from).unwrap_or_default()
}

fn with_resolver(reach: Reach) -> Box<(Reach, Resolver)> {
    let resolver = Resolver::new(reach.territory());
    Box::new((reach, resolver))
}
