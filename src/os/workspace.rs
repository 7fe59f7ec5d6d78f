//! The boundary around the workspace: which paths lie inside it once every link is followed.

use std::{
    io::{self, ErrorKind},
    path::{Component, Path, PathBuf},
    sync::{PoisonError, RwLock},
};

use crate::base::config::HOST_FOLDER;

/// Linux's own limit.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// A rename can put a link into a path that another thread has checked and is about to use.
static LAYOUT: RwLock<()> = RwLock::new(());

/// Runs `work`, which checks paths and then uses them, while no plugin renames anything.
pub fn while_still<T>(work: impl FnOnce() -> T) -> T {
    let _held = LAYOUT.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

/// Runs a plugin's rename while nothing runs under [`while_still`].
pub fn rearranging<T>(work: impl FnOnce() -> T) -> T {
    let _held = LAYOUT.write().unwrap_or_else(PoisonError::into_inner);
    work()
}

pub struct Boundary {
    root: PathBuf,
    host_folder: PathBuf,
}

impl Boundary {
    /// The boundary as the file system has it at this moment.
    pub fn of(workspace: &Path) -> io::Result<Self> {
        let root = real_path(workspace)?;
        Ok(Self { host_folder: real_path(&root.join(HOST_FOLDER))?, root })
    }

    /// The real path of `path`, which need not exist, or `None` if that is outside the boundary.
    pub fn confine(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let real = real_path(&absolute(&self.root, path))?;
        Ok(self.holds(&real).then_some(real))
    }

    /// Like [`confine`](Self::confine), but a link at the end of the path is meant itself.
    pub fn confine_entry(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let path = absolute(&self.root, path);
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return self.confine(&path) };
        let entry = real_path(folder)?.join(name);
        if self.holds(&entry) {
            return Ok(Some(entry));
        }
        // The workspace itself may be named by a link.
        Ok(self.confine(&path)?.filter(|real| self.is_root(real)))
    }

    /// Whether moving or removing `real` would take the host's folder with it.
    pub fn bears_hosts(&self, real: &Path) -> bool {
        self.is_root(real) || self.host_folder.starts_with(real)
    }

    pub fn is_root(&self, real: &Path) -> bool {
        real == self.root
    }

    pub fn holds(&self, real: &Path) -> bool {
        real.starts_with(&self.root) && !self.is_hosts(real)
    }

    /// In any case of its letters, since the phone's file system may not tell them apart.
    pub fn is_hosts(&self, real: &Path) -> bool {
        let first = real.strip_prefix(&self.root).ok().and_then(|inside| inside.iter().next());
        real.starts_with(&self.host_folder) || first.is_some_and(|name| name.eq_ignore_ascii_case(HOST_FOLDER))
    }
}

/// `path` as seen from `base`, with `.` and `..` folded as text.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let mut folded = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::ParentDir => _ = folded.pop(),
            other => folded.push(other),
        }
    }
    folded
}

/// An absolute path with every link followed, a broken one too. What does not exist is kept as it is.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return Err(ErrorKind::InvalidFilename.into());
    }
    let mut links_left = MAX_LINKS;
    follow(PathBuf::new(), path, &mut links_left)
}

fn follow(mut real: PathBuf, path: &Path, links_left: &mut usize) -> io::Result<PathBuf> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            other => real.push(other),
        }
        if let Ok(target) = real.read_link() {
            *links_left = links_left.checked_sub(1).ok_or(io::Error::from_raw_os_error(libc::ELOOP))?;
            real.pop();
            real = follow(real, &target, links_left)?;
        }
    }
    Ok(real)
}
