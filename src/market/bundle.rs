//! Finding the package in an unpacked archive, and judging what its `package.json` says.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    archive::Unpacked,
    error::{MarketError, Reason},
    native_client,
    patch::{self, Entry},
    source, words,
};
use crate::{
    base::text,
    firewall,
    json::{Json, Members},
    os::files,
    packages::{self, npm},
};

const MANIFEST: &str = "package.json";
const MAX_DEPTH: usize = 6;
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_DEPENDENCIES: usize = 128;
/// Ranges that begin like this lead elsewhere than to the registry.
const OTHER_PLACES: [&str; 12] =
    ["file:", "link:", "workspace:", "portal:", "git+", "git:", "http:", "https:", "github:", "./", "../", "/"];

pub struct Bundle {
    /// The package's folder.
    pub root: PathBuf,
    pub id: String,
    pub name: String,
    pub version: String,
    pub description: Option<String>,
    pub license: Option<String>,
    pub dependencies: BTreeMap<String, String>,
    pub optional_dependencies: BTreeMap<String, String>,
    pub entries: Vec<Entry>,
    pub native_client: Option<Members>,
}

impl Bundle {
    /// It blocks.
    pub fn find(tree: &Unpacked) -> Result<Self, MarketError> {
        let (path, manifest) = choose_manifest(tree)?;
        let root = tree.path(path.trim_end_matches(MANIFEST)).canonicalize()?;
        let name = manifest["name"].as_str().unwrap_or_default();
        let id =
            id_of(name).ok_or_else(|| invalid("name must be a lower-case npm name that gives an id of 1 to 80"))?;
        let dependencies = read_dependencies(&manifest, "dependencies")?;
        let optional_dependencies = read_dependencies(&manifest, "optionalDependencies")?;
        read_dependencies(&manifest, "peerDependencies")?;

        let patch = read_named_file(&root, &manifest["dsh"]["bundle"]["patch"]);
        let entries = patch::apply(&patch.map_err(|why| invalid(format!("dsh.bundle.patch {why}")))?)?;
        let tidy =
            |field: &Json, limit| field.as_str().map(|text| words::tidy(text, limit)).filter(|it| !it.is_empty());
        let mut bundle = Self {
            id,
            name: name.into(),
            version: tidy(&manifest["version"], 80).unwrap_or_else(|| "0.0.0".into()),
            description: tidy(&manifest["description"], 600),
            license: tidy(manifest["license"].get("type").unwrap_or(&manifest["license"]), 120),
            dependencies,
            optional_dependencies,
            entries,
            native_client: None,
            root,
        };
        bundle.check_entries(|entry| entry.package() == name, Reason::MissingEntrypoint)?;
        if let Some(declared) = manifest["dsh"].get("nativeClient") {
            let manifest = read_named_file(&bundle.root, &declared["manifest"]);
            bundle.native_client = Some(native_client::normalise(declared, manifest, &bundle.entries)?);
        }
        Ok(bundle)
    }

    /// That those entries have a file to run.
    pub fn check_entries(&self, is_meant: impl Fn(&Entry) -> bool, reason: Reason) -> Result<(), MarketError> {
        for entry in self.entries.iter().filter(|entry| is_meant(entry)) {
            packages::find_entry(&self.root, &self.name, &entry.name)
                .map_err(|why| reason.with(format!("the entry {:?} cannot run {}: {why}", entry.id, entry.name)))?;
        }
        Ok(())
    }
}

pub fn is_manifest(path: &str) -> bool {
    let mut names = path.rsplit('/');
    names.next() == Some(MANIFEST)
        && names.clone().count() <= MAX_DEPTH
        && names.all(|folder| !matches!(folder, "node_modules" | ".git"))
}

pub fn is_bundle(manifest: &Json) -> bool {
    manifest["dsh"]["bundle"].is_object()
}

pub fn read_manifest(tree: &Unpacked, path: &str) -> Result<Json, MarketError> {
    let refuse = |why: &dyn ToString| Reason::InvalidManifest.with(format!("{path} is broken: {}", why.to_string()));
    let text = files::read_text(&tree.path(path), MAX_TEXT_BYTES).map_err(|why| refuse(&why))?;
    serde_json::from_str(text::without_bom(&text)).map_err(|why| refuse(&why))
}

/// The one at the top, or else the only one.
fn choose_manifest(tree: &Unpacked) -> Result<(&str, Json), MarketError> {
    let mut bundles = Vec::new();
    for path in tree.files.iter().filter(|path| is_manifest(path)) {
        if is_bundle(&read_manifest(tree, path)?) {
            bundles.push(path.as_str());
        }
    }
    let path = match bundles[..] {
        _ if bundles.contains(&MANIFEST) => MANIFEST,
        [only] => only,
        [] => return Err(Reason::InvalidManifest.with("no package.json in the archive has a dsh.bundle")),
        _ => {
            let message = format!("the archive has several plugins; name the folder of one: {}", bundles.join(", "));
            return Err(Reason::AmbiguousBundle.with(message));
        }
    };
    Ok((path, read_manifest(tree, path)?))
}

fn id_of(name: &str) -> Option<String> {
    if !npm::is_package_name(name) || name.len() > 214 || name.contains(char::is_uppercase) {
        return None;
    }
    let flat = name.replace('@', "").replace('/', "--");
    let id = Vec::from_iter(flat.split(['.', '~']).filter(|part| !part.is_empty())).join("-");
    let id = id.trim_matches('-');
    let is_usable = text::is_name(id, "_-", 80) && !id.starts_with('_');
    (is_usable && !firewall::refuses_text(id) && !firewall::refuses_text(name)).then(|| id.into())
}

fn read_dependencies(manifest: &Json, field: &str) -> Result<BTreeMap<String, String>, MarketError> {
    let listed = match &manifest[field] {
        Json::Null => return Ok(BTreeMap::new()),
        Json::Object(listed) => listed,
        _ => return Err(invalid(format!("{field} must map names to ranges"))),
    };
    if listed.len() > MAX_DEPENDENCIES {
        return Err(Reason::DependencyLimit.with(format!("{field} lists more than {MAX_DEPENDENCIES} packages")));
    }
    let read = |(name, range): (&String, &Json)| {
        let range = range.as_str().unwrap_or_default().trim();
        if !npm::is_package_name(name) || !(1..=300).contains(&text::utf16_len(range)) {
            return Err(invalid(format!("{:?} in {field} is not a package with a range", text::cut(name, 220))));
        }
        // Nothing is fetched for a module of the host's own, so its range leads nowhere.
        if !npm::is_provided(name) && OTHER_PLACES.iter().any(|start| range.to_lowercase().starts_with(start)) {
            return Err(Reason::UnsafeDependency.with(format!("{name} would come from {range:?}, not from a registry")));
        }
        Ok((name.clone(), range.into()))
    };
    listed.iter().map(read).collect()
}

/// The text of a file that the manifest names. The error continues a sentence about that field.
fn read_named_file(root: &Path, path: &Json) -> Result<String, String> {
    let path = path.as_str().and_then(|path| source::safe_path(path).ok());
    let path = path.ok_or("must be the path of a file within the package")?;
    let text = files::read_text(&root.join(&path), MAX_TEXT_BYTES);
    Ok(text::without_bom(&text.map_err(|why| format!("names {path}, which cannot be read: {why}"))?).into())
}

fn invalid(why: impl ToString) -> MarketError {
    Reason::InvalidManifest.with(format!("in package.json, {}", why.to_string()))
}
