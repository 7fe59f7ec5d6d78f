//! Which files of a folder are plugins.

use std::{
    collections::BTreeMap,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use crate::{packages::EXTENSIONS, runner::define};

/// Each is looked at a few times a second.
const MAX_FILES: usize = 256;

/// By the plugins' names.
pub type Files = BTreeMap<String, File>;

#[derive(Clone, PartialEq)]
pub struct File {
    pub path: PathBuf,
    /// Or why it has none.
    pub source: Result<String, String>,
}

impl File {
    pub fn read(path: PathBuf) -> Self {
        Self { source: define::read_source(&path), path }
    }
}

/// A folder that does not exist has no files. An error is about the folder as a whole.
pub fn read(folder: &Path) -> Result<Files, String> {
    Ok(list(folder)?.into_iter().map(|(name, path)| (name, File::read(path))).collect())
}

/// The name and the file of each plugin.
pub fn list(folder: &Path) -> Result<Vec<(String, PathBuf)>, String> {
    let unreadable =
        |why: &dyn std::fmt::Display| format!("the plugins in {} are not followed: {why}", folder.display());
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|why| unreadable(&why))?,
    };
    let mut found = Vec::from_iter(entries.flatten().filter_map(|entry| candidate(&entry)).take(MAX_FILES + 1));
    if found.len() > MAX_FILES {
        return Err(unreadable(&format_args!("there are more than {MAX_FILES}")));
    }
    found.sort();
    found.dedup_by(|later, earlier| later.0 == earlier.0);
    Ok(found.into_iter().map(|(name, _, path)| (name, path)).collect())
}

/// Every file and folder that would be the plugin `name`, the one that wins first.
pub fn places_of(folder: &Path, name: &str) -> Vec<PathBuf> {
    let files = EXTENSIONS.iter().map(|extension| folder.join(format!("{name}.{extension}")));
    let own_folder = folder.join(name);
    let own_folder = index_of(&own_folder).map(|_| own_folder);
    files.filter(|file| file.symlink_metadata().is_ok() && !file.is_dir()).chain(own_folder).collect()
}

/// What the file at `path` is called as a plugin.
pub fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// A plugin's name, its rank among others of that name, and its file. Names with a leading dot are editors' own.
fn candidate(entry: &fs::DirEntry) -> Option<(String, usize, PathBuf)> {
    let file_name = entry.file_name().to_string_lossy().into_owned();
    if file_name.starts_with('.') || file_name == "node_modules" {
        return None;
    }
    let path = entry.path();
    // Most entries say what they are, which saves a system call.
    if !entry.file_type().is_ok_and(|kind| kind.is_file()) && path.is_dir() {
        return Some((file_name, EXTENSIONS.len(), index_of(&path)?));
    }
    let (name, extension) = file_name.rsplit_once('.')?;
    let rank = EXTENSIONS.iter().position(|known| *known == extension)?;
    let is_declaration = name.ends_with(".d") && extension.ends_with("ts");
    (!is_declaration).then(|| (name.into(), rank, path))
}

fn index_of(folder: &Path) -> Option<PathBuf> {
    EXTENSIONS.iter().map(|extension| folder.join(format!("index.{extension}"))).find(|index| index.is_file())
}
