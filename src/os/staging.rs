//! Making a whole folder appear at once, so that no failure and no kill leaves half of it.

use std::{
    fs::{self, DirBuilder},
    io::{self, ErrorKind},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use super::process;

const PREFIX: &str = ".partial-";

/// A scratch folder, which goes when this is dropped. If the process is killed, the next one in that place removes it.
pub struct Staging(PathBuf);

impl Staging {
    pub fn new(parent: &Path) -> io::Result<Self> {
        create_private_folder(parent)?;
        for entry in fs::read_dir(parent)?.flatten() {
            if maker_of(&entry.file_name().to_string_lossy()).is_some_and(|maker| !process::exists(maker)) {
                _ = remove_tree(&entry.path());
            }
        }
        let prefix = format!("{PREFIX}{}-", std::process::id());
        Ok(Self(tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?.keep()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        _ = remove_tree(&self.0);
    }
}

fn maker_of(name: &str) -> Option<libc::pid_t> {
    name.strip_prefix(PREFIX)?.split_once('-')?.0.parse().ok()
}

/// With its parents. Only the user can enter those that are new.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Removes a file, a link or a folder, and gives whether there was one. The library's function fails in iSH.
pub fn remove_tree(path: &Path) -> io::Result<bool> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        Err(error) => return Err(error),
        Ok(metadata) if metadata.is_dir() => {
            for entry in Vec::from_iter(fs::read_dir(path)?) {
                remove_tree(&entry?.path())?;
            }
            fs::remove_dir(path)?;
        }
        Ok(_) => fs::remove_file(path)?,
    }
    Ok(true)
}
