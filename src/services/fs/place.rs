//! A path that has been checked against the boundary, and reading what is there. All of this blocks.

use std::{
    fs::{self, Metadata},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use serde::Serialize;

use super::{
    error::{FsResult, failure, is_absent, not_text, of_io},
    version,
};
use crate::{
    base::text,
    engine::HostError,
    os::{files, workspace::Boundary},
};

/// A NUL this early means that a file is not text.
const SNIFFED_BYTES: usize = 8192;
const PIECE_BYTES: u64 = 256 << 10;
const MAX_ENTRIES: usize = 100_000;

/// A file as plugins name it. They can make one by hand, so it proves nothing.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub target_key: String,
    pub display_path: String,
}

pub struct Place {
    pub boundary: Boundary,
    pub real: PathBuf,
    pub shown: PathBuf,
}

#[derive(Serialize)]
pub struct Stat {
    pub version: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub size: u64,
}

#[derive(Serialize)]
pub struct FolderEntry {
    name: String,
    #[serde(rename = "type")]
    kind: &'static str,
    target: Target,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
}

impl Target {
    pub fn new(real: &Path, shown: &Path) -> Self {
        Self { target_key: real.to_string_lossy().into(), display_path: shown.to_string_lossy().into() }
    }

    pub fn shown(&self) -> &Path {
        self.display_path.as_ref()
    }
}

impl Place {
    pub fn of(workspace: &Path, target: &Target) -> FsResult<Self> {
        let shown = target.shown().to_owned();
        let boundary = Boundary::of(workspace).map_err(|error| of_io(&shown, error))?;
        let real = boundary.confine(target.target_key.as_ref()).map_err(|error| of_io(&shown, error))?;
        let why = "fs reaches only the workspace, and not the host's own folder in it";
        Ok(Self { real: real.ok_or_else(|| failure("FS_SANDBOX_DENIED", &shown, why))?, shown, boundary })
    }

    pub fn io(&self, error: io::Error) -> HostError {
        of_io(&self.shown, error)
    }

    pub fn target(&self) -> FsResult<Target> {
        match self.real.metadata() {
            Err(error) if error.kind() == ErrorKind::NotADirectory => Err(self.io(error)),
            _ => Ok(Target::new(&self.real, &self.shown)),
        }
    }

    pub fn metadata(&self) -> FsResult<Option<Metadata>> {
        self.if_present(self.real.metadata())
    }

    pub fn stat(&self) -> FsResult<Option<Stat>> {
        Ok(self.metadata()?.map(|file| Stat::of(&self.real, &file)))
    }

    /// What this folder's entry `name` is itself, even if it is a link that leads out of the boundary.
    pub fn lstat(&self, name: &Path) -> FsResult<Option<Stat>> {
        let path = self.real.join(name);
        if !self.boundary.holds(&path) {
            return Err(failure("FS_SANDBOX_DENIED", &self.shown, "that is the host's own folder"));
        }
        Ok(self.if_present(path.symlink_metadata())?.map(|file| Stat::of(&path, &file)))
    }

    pub fn list(&self) -> FsResult<Vec<FolderEntry>> {
        if self.metadata()?.is_some_and(|metadata| !metadata.is_dir()) {
            return Err(failure("FS_NOT_DIRECTORY", &self.shown, "it is not a folder"));
        }
        let children = fs::read_dir(&self.real)
            .and_then(|children| children.take(MAX_ENTRIES + 1).collect::<io::Result<Vec<_>>>());
        let children = children.map_err(|error| self.io(error))?;
        if children.len() > MAX_ENTRIES {
            return Err(failure("FS_TOO_LARGE", &self.shown, format!("it has more than {MAX_ENTRIES} entries")));
        }
        let entry = |child: &fs::DirEntry| {
            let is_link = child.file_type().ok().is_none_or(|kind| kind.is_symlink());
            let real = if is_link { self.boundary.confine(&child.path()).ok().flatten() } else { Some(child.path()) };
            let stat = real.as_ref().and_then(|real| Some(Stat::of(real, &real.metadata().ok()?)));
            FolderEntry {
                name: child.file_name().to_string_lossy().into(),
                kind: stat.as_ref().map_or("other", |stat| stat.kind),
                target: Target::new(&real.unwrap_or_else(|| child.path()), &self.shown.join(child.file_name())),
                size: stat.as_ref().filter(|stat| stat.kind == "file").map(|stat| stat.size),
                version: stat.map(|stat| stat.version),
            }
        };
        let mut entries =
            Vec::from_iter(children.iter().filter(|child| !self.boundary.is_hosts(&child.path())).map(entry));
        entries.sort_by(|left, right| crate::base::collation::compare(&left.name, &right.name));
        Ok(entries)
    }

    pub fn read(&self, limit: usize) -> FsResult<Vec<u8>> {
        files::read(&self.real, limit).map_err(|error| self.io(error))
    }

    /// With its byte order mark, if it has one.
    pub fn read_text(&self, limit: usize) -> FsResult<String> {
        let bytes = self.read(limit)?;
        if has_early_nul(&bytes, 0) {
            return Err(not_text(&self.shown));
        }
        String::from_utf8(bytes).map_err(|_| not_text(&self.shown))
    }

    /// The whole characters that begin at `offset`, and the offset of the next piece unless this is the last.
    /// No descriptor is held between pieces, so `inode` tells whether it is still the same file.
    pub fn read_piece(&self, offset: u64, inode: &OnceLock<u64>) -> FsResult<(String, Option<u64>)> {
        let mut bytes = Vec::new();
        let mut file = files::open_regular(&self.real).map_err(|error| self.io(error))?;
        let found = file.metadata().map_err(|error| self.io(error))?.ino();
        if *inode.get_or_init(|| found) != found {
            return Err(failure("FS_STALE_VERSION", &self.shown, "it was replaced while it was being read"));
        }
        let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(PIECE_BYTES).read_to_end(&mut bytes));
        let is_last = (read.map_err(|error| self.io(error))? as u64) < PIECE_BYTES;
        if let Err(error) = str::from_utf8(&bytes)
            && error.error_len().is_none()
            && !is_last
        {
            bytes.truncate(error.valid_up_to());
        }
        let next = (!is_last).then_some(offset + bytes.len() as u64);
        let piece = str::from_utf8(&bytes).ok().filter(|_| !has_early_nul(&bytes, offset as usize));
        let piece = piece.ok_or_else(|| not_text(&self.shown))?;
        Ok((if offset == 0 { text::without_bom(piece) } else { piece }.into(), next))
    }

    fn if_present(&self, metadata: io::Result<Metadata>) -> FsResult<Option<Metadata>> {
        match metadata {
            Err(error) if is_absent(&error) => Ok(None),
            other => other.map(Some).map_err(|error| self.io(error)),
        }
    }
}

impl Stat {
    fn of(path: &Path, file: &Metadata) -> Self {
        let kinds = [(file.is_file(), "file"), (file.is_dir(), "directory"), (file.is_symlink(), "symlink")];
        Self {
            version: version::of(path, file),
            kind: kinds.into_iter().find(|(is_it, _)| *is_it).map_or("other", |(_, kind)| kind),
            size: file.len(),
        }
    }
}

fn has_early_nul(bytes: &[u8], offset: usize) -> bool {
    bytes.iter().take(SNIFFED_BYTES.saturating_sub(offset)).any(|&byte| byte == 0)
}
