//! Unpacking a package's tarball. Only plain files are made, and only inside its folder.

use std::{
    cell::Cell,
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::OpenOptionsExt,
    path::{Component, Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use flate2::read::MultiGzDecoder;

use super::NpmError;

const MAX_BYTES: u64 = 256 << 20;
const MAX_FILES: u64 = 100_000;
const BOUNDS: &str = "256 MiB or 100,000 files when it is unpacked";
/// What may lie between two files: headers and long names, which the library reads into memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// What all the archives of one install have taken so far.
#[derive(Default)]
pub struct Room {
    bytes: AtomicU64,
    files: AtomicU64,
}

pub fn unpack(name: &str, gzipped: &[u8], folder: &Path, room: &Room) -> Result<(), NpmError> {
    let refuse = |why: &dyn ToString| NpmError::BadArchive { name: name.into(), why: why.to_string() };
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed { inner: MultiGzDecoder::new(gzipped), allowance: &allowance });
    fs::create_dir_all(folder)?;
    for entry in archive.entries().map_err(|why| refuse(&why))? {
        let mut entry = entry.map_err(|why| refuse(&why))?;
        room.take(entry.size())?;
        allowance.set(entry.size() + MAX_HEADER_BYTES);
        let path = entry.path().map_err(|why| refuse(&why))?.into_owned();
        let inside = below_top(&path).ok_or_else(|| refuse(&format!("{path:?} lies outside its folder")))?;
        // npm passes over links too.
        if !entry.header().entry_type().is_file() || inside.as_os_str().is_empty() {
            continue;
        }
        let target = folder.join(inside);
        fs::create_dir_all(target.parent().unwrap_or(folder))?;
        let mode = 0o644 | entry.header().mode().unwrap_or(0) & 0o111;
        let mut file = File::options().write(true).create(true).truncate(true).mode(mode).open(&target)?;
        let copied = io::copy(&mut entry, &mut file).map_err(|why| match why.raw_os_error() {
            Some(_) => NpmError::Io(why),
            None => refuse(&why),
        })?;
        if copied != entry.size() {
            return Err(refuse(&"it ends in the middle of a file"));
        }
    }
    Ok(())
}

/// Everything lies in one top folder, which is mostly called `package`.
fn below_top(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.clone().all(|part| matches!(part, Component::Normal(_))).then(|| parts.skip(1).collect())
}

impl Room {
    fn take(&self, bytes: u64) -> Result<(), NpmError> {
        let bytes = bytes.min(MAX_BYTES + 1);
        let all_bytes = self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        let all_files = self.files.fetch_add(1, Ordering::Relaxed) + 1;
        if all_bytes > MAX_BYTES || all_files > MAX_FILES { Err(NpmError::TooMuch(BOUNDS)) } else { Ok(()) }
    }
}

/// A reader that fails once it has given its allowance.
struct Rationed<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is too large"))?);
        Ok(length)
    }
}
