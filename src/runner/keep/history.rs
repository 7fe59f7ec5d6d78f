//! The earlier versions of kept plugins, in `.history` beside them.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::os::staging;

const FOLDER: &str = ".history";
const KEPT_VERSIONS: usize = 10;

/// Moves the file or folder at `place`, which is the plugin `name`.
pub fn move_to(place: &Path, name: &str) -> io::Result<()> {
    fs::rename(place, next_slot(place, name)?)
}

/// Copies a file that is about to be replaced, so that there is no moment without one.
pub fn copy_to(file: &Path, name: &str) -> io::Result<()> {
    let slot = next_slot(file, name)?;
    fs::copy(file, &slot).map(drop).inspect_err(|_| _ = fs::remove_file(&slot))
}

/// `NAME.N.EXTENSION`, after making room for it.
fn next_slot(place: &Path, name: &str) -> io::Result<PathBuf> {
    let folder = place.with_file_name(FOLDER);
    fs::create_dir_all(&folder)?;
    let number_of = |file: &str| file.strip_prefix(name)?.strip_prefix('.')?.split('.').next()?.parse::<u32>().ok();
    let entries = fs::read_dir(&folder)?.flatten();
    let mut versions =
        Vec::from_iter(entries.filter_map(|entry| Some((number_of(entry.file_name().to_str()?)?, entry.path()))));
    versions.sort();
    for (_, old) in versions.iter().rev().skip(KEPT_VERSIONS - 1) {
        staging::remove_tree(old)?;
    }
    let number = versions.last().map_or(1, |(number, _)| u64::from(*number) + 1);
    let extension = place.file_name().and_then(|file| file.to_str()?.strip_prefix(name)).unwrap_or_default();
    Ok(folder.join(format!("{name}.{number}{extension}")))
}
