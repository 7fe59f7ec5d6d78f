//! Which files a run's paths may name, and which of those it may open.

use std::{
    fs::{File, Metadata},
    io,
    os::{
        fd::AsFd,
        unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
};

use rustix::fs::{OFlags, fcntl_setfl};

use crate::{
    base::config::HOST_FOLDER,
    builtins::node::errno::{failure, refusal},
    engine::HostError,
    os::workspace::Boundary,
};

/// The flags that a plugin may choose, besides the kind of access.
const CHOSEN_FLAGS: libc::c_int =
    libc::O_CREAT | libc::O_EXCL | libc::O_TRUNC | libc::O_APPEND | libc::O_DIRECTORY | libc::O_NOFOLLOW | libc::O_SYNC;

pub enum Reach {
    /// What `ctx.fs` reaches.
    Workspace(Boundary),
    /// Relative paths start from this folder.
    Everywhere(&'static Path),
}

impl Reach {
    /// The path to use for what `path` leads to.
    pub fn target(&self, path: &Path) -> Result<PathBuf, HostError> {
        self.confine(path, Boundary::confine)
    }

    /// The same, where a link is meant itself.
    pub fn entry(&self, path: &Path) -> Result<PathBuf, HostError> {
        self.confine(path, Boundary::confine_entry)
    }

    /// Refuses to move, remove or lock a folder on which the host's own depends.
    pub fn changeable(&self, real: PathBuf) -> Result<PathBuf, HostError> {
        match self {
            Self::Workspace(boundary) if boundary.bears_hosts(&real) => {
                Err(refusal(libc::EACCES, "the host's own folder lies in it"))
            }
            _ => Ok(real),
        }
    }

    /// A package that walks the workspace would take the host's files, its own among them, for the user's.
    pub fn hides(&self, real: &Path) -> bool {
        match self {
            Self::Workspace(boundary) => boundary.is_hosts(real),
            Self::Everywhere(workspace) => real.ends_with(HOST_FOLDER) && real.parent() == Some(workspace),
        }
    }

    pub fn open(&self, path: &Path, flags: libc::c_int, mode: u32) -> Result<File, HostError> {
        let has = |flag| flags & flag == flag;
        let must_be_new = has(libc::O_CREAT | libc::O_EXCL);
        let real = if must_be_new || has(libc::O_NOFOLLOW) { self.entry(path)? } else { self.target(path)? };
        // iSH follows a link and opens a file whatever these flags say, so they are enforced here.
        let error_number = match real.symlink_metadata() {
            Ok(_) if must_be_new => Some(libc::EEXIST),
            Ok(entry) if entry.is_symlink() && has(libc::O_NOFOLLOW) => Some(libc::ELOOP),
            Ok(entry) if entry.is_file() && has(libc::O_DIRECTORY) => Some(libc::ENOTDIR),
            _ => None,
        };
        if let Some(number) = error_number {
            return Err(failure(&io::Error::from_raw_os_error(number)));
        }
        if real.metadata().is_ok_and(|file| !may_open(&file)) {
            return Err(refusal(libc::EACCES, "pipes, sockets and the host's own streams cannot be opened"));
        }
        let access = flags & (libc::O_WRONLY | libc::O_RDWR);
        let file = File::options()
            .read(access != libc::O_WRONLY)
            .write(access != libc::O_RDONLY)
            .custom_flags(flags & CHOSEN_FLAGS | libc::O_NONBLOCK | libc::O_NOCTTY)
            .mode(mode)
            .open(real)
            .map_err(|error| failure(&error))?;
        // iSH forgets O_APPEND when it is given with O_NONBLOCK.
        if has(libc::O_APPEND) {
            fcntl_setfl(&file, OFlags::APPEND | OFlags::NONBLOCK).map_err(|error| failure(&error.into()))?;
        }
        Ok(file)
    }

    fn confine(
        &self,
        path: &Path,
        rule: fn(&Boundary, &Path) -> io::Result<Option<PathBuf>>,
    ) -> Result<PathBuf, HostError> {
        if path.as_os_str().is_empty() {
            return Err(failure(&io::Error::from_raw_os_error(libc::ENOENT)));
        }
        match self {
            Self::Everywhere(folder) => Ok(folder.join(path)),
            Self::Workspace(boundary) => rule(boundary, path).map_err(|error| failure(&error))?.ok_or_else(|| {
                refusal(libc::EACCES, "a plugin reaches only the workspace, and not the host's own folder in it")
            }),
        }
    }
}

/// A pipe could make the host wait, and its standard streams carry the protocol.
fn may_open(file: &Metadata) -> bool {
    let is_same = |stream: std::os::fd::BorrowedFd| {
        let stream = stream.try_clone_to_owned().and_then(|stream| File::from(stream).metadata());
        stream.is_ok_and(|stream| (stream.dev(), stream.ino()) == (file.dev(), file.ino()))
    };
    let kind = file.file_type();
    !kind.is_fifo() && !kind.is_socket() && !is_same(io::stdin().as_fd()) && !is_same(io::stdout().as_fd())
}
