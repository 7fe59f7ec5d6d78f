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
        let keeps_link = flags & (libc::O_NOFOLLOW | libc::O_EXCL) != 0;
        let real = if keeps_link { self.entry(path)? } else { self.target(path)? };
        if real.metadata().is_ok_and(|file| !may_open(&file)) {
            return Err(refusal(libc::EACCES, "pipes, sockets and the host's own streams cannot be opened"));
        }
        let access = flags & (libc::O_WRONLY | libc::O_RDWR);
        File::options()
            .read(access != libc::O_WRONLY)
            .write(access != libc::O_RDONLY)
            .custom_flags(flags & CHOSEN_FLAGS | libc::O_NONBLOCK | libc::O_NOCTTY)
            .mode(mode)
            .open(real)
            .map_err(|error| failure(&error))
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
