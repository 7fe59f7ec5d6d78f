//! Node's way from a specifier to a file.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use oxc_resolver::{
    FileMetadata, FileSystem, FileSystemOs, ModuleType, ResolveContext, ResolveError, ResolveOptions, ResolverGeneric,
};

use crate::{base::text, os::files};

const MAX_MANIFEST_BYTES: usize = 1 << 20;
/// What may be left out of a specifier.
const EXTENSIONS: [&str; 6] = [".js", ".json", ".mjs", ".cjs", ".ts", ".mts"];
/// TypeScript is imported by the name that it would have once it is built.
const STAND_INS: [(&str, &str); 3] = [(".js", ".ts"), (".mjs", ".mts"), (".cjs", ".cts")];

/// Packages can give each of these another file.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Import,
    Require,
}

pub struct Found {
    /// A real path.
    pub file: PathBuf,
    /// By its extension, or by its package's `type`.
    pub is_module: bool,
}

pub struct NotFound {
    pub why: String,
    /// Node's name for the cause.
    pub code: &'static str,
    /// The paths that were tried.
    pub missing: Vec<PathBuf>,
}

/// It remembers what it has seen of the disk, so each run has its own.
pub struct Resolver {
    import: ResolverGeneric<Manifests>,
    require: ResolverGeneric<Manifests>,
}

impl Resolver {
    /// A `package.json` outside the folders of `territory` is passed over.
    pub fn new(territory: Vec<PathBuf>) -> Self {
        let import = ResolverGeneric::new_with_file_system(Manifests { territory }, options("import"));
        Self { require: import.clone_with_options(options("require")), import }
    }

    pub fn resolve(&self, from: &Path, specifier: &str, style: Style) -> Result<Found, NotFound> {
        let resolver = if style == Style::Import { &self.import } else { &self.require };
        let mut context = ResolveContext::default();
        // A file may have been made since the disk was last looked at.
        let resolution = resolver.resolve(from, specifier).or_else(|_| {
            resolver.clear_cache();
            resolver.resolve_with_context(from, specifier, None, &mut context)
        });
        match resolution {
            Ok(found) => {
                Ok(Found { is_module: found.module_type() == Some(ModuleType::Module), file: found.into_path_buf() })
            }
            Err(error) => Err(NotFound::new(error, style, context.missing_dependencies.into_iter().collect())),
        }
    }
}

/// The file that `specifier` names for the package at `root`, which is called `name`. Where a package was never built,
/// its source stands in.
pub fn find_entry(root: &Path, name: &str, specifier: &str) -> Result<PathBuf, String> {
    let resolver = Resolver::new(vec![root.into()]);
    let own_path = specifier.strip_prefix(name).filter(|path| path.is_empty() || path.starts_with('/'));
    let mut missing = Vec::new();
    let mut why = String::new();
    // A package can name itself only if it has `exports`.
    for specifier in [Some(specifier.to_owned()), own_path.map(|path| format!(".{path}"))].into_iter().flatten() {
        match resolver.resolve(root, &specifier, Style::Import) {
            Ok(found) if found.file.starts_with(root) => return Ok(found.file),
            Ok(_) => {}
            Err(not_found) => {
                missing.extend(not_found.missing);
                why = not_found.why;
            }
        }
        missing.sort();
        if let Some(source) = missing.iter().find_map(|built| source_of(root, built)) {
            return Ok(source);
        }
    }
    Err(why)
}

fn source_of(root: &Path, built: &Path) -> Option<PathBuf> {
    let inside = ["lib", "dist"].iter().find_map(|folder| built.strip_prefix(root.join(folder)).ok())?;
    let source = root.join("src").join(inside.strip_prefix("src").unwrap_or(inside));
    ["ts", "mts", "js", "mjs"].iter().map(|extension| source.with_extension(extension)).find(|file| file.is_file())
}

fn options(condition: &str) -> ResolveOptions {
    let stand_in = |(built, source): (&str, &str)| (built.into(), vec![built.into(), source.into()]);
    ResolveOptions {
        condition_names: ["node", condition, "module-sync"].map(String::from).into(),
        extensions: EXTENSIONS.map(String::from).into(),
        extension_alias: STAND_INS.map(stand_in).into(),
        module_type: true,
        node_path: false,
        ..ResolveOptions::default()
    }
}

impl NotFound {
    fn new(error: ResolveError, style: Style, missing: Vec<PathBuf>) -> Self {
        let (code, why) = match error {
            ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..) => {
                let code = if style == Style::Import { "ERR_MODULE_NOT_FOUND" } else { "MODULE_NOT_FOUND" };
                (code, "there is no such file or package".into())
            }
            ResolveError::Json(error) => {
                ("ERR_INVALID_PACKAGE_CONFIG", format!("{} is broken: {}", error.path.display(), error.message))
            }
            ResolveError::PackagePathNotExported { .. } => ("ERR_PACKAGE_PATH_NOT_EXPORTED", error.to_string()),
            other => ("ERR_INVALID_MODULE_SPECIFIER", other.to_string()),
        };
        Self { why, code, missing }
    }
}

/// The disk, of which the resolver reads only files called `package.json`.
struct Manifests {
    territory: Vec<PathBuf>,
}

impl Manifests {
    fn check(&self, path: &Path) -> io::Result<()> {
        let is_foreign =
            path.ends_with("package.json") && !self.territory.iter().any(|folder| path.starts_with(folder));
        if is_foreign { Err(ErrorKind::NotFound.into()) } else { Ok(()) }
    }
}

impl FileSystem for Manifests {
    fn new() -> Self {
        Self { territory: Vec::new() }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        self.check(path)?;
        Ok(text::without_bom(&files::read_text(path, MAX_MANIFEST_BYTES)?).into())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.check(path)?;
        FileSystemOs::metadata(path)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.check(path)?;
        FileSystemOs::symlink_metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        FileSystemOs::read_link(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }
}
