//! A file's `version`, which changes whenever the file does. All of this blocks.
//!
//! Times alone do not tell: iSH keeps them in whole seconds, and Linux in ticks. So a version also has a hash of the
//! contents. A large file is spared that once it has been left alone for a while, since its next write must then move
//! its times, and listing a folder of videos should not read them.

use std::{
    collections::VecDeque,
    fs::Metadata,
    hash::{DefaultHasher, Hasher},
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::Path,
    sync::{Mutex, PoisonError},
};

use crate::os::{
    files::{self, SMALL_BYTES},
    following::RECENT,
};

const MAX_HASHED_BYTES: u64 = 64 << 20;
const MAX_REMEMBERED: usize = 1024;

/// The stamps of large files that were hashed for being recent. They stay hashed, so that age changes no version.
static HASHED: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

pub fn of(path: &Path, file: &Metadata) -> String {
    let stamp = stamp(file);
    if file.is_file() && (file.len() <= SMALL_BYTES || needs_hash(file, &stamp)) {
        with_hash(stamp, path)
    } else {
        stamp
    }
}

/// Whether the file is as it was at `version`, which an earlier process may have given.
pub fn is_current(version: &str, path: &Path, file: &Metadata) -> bool {
    let stamp = stamp(file);
    version == stamp || version == with_hash(stamp, path)
}

fn stamp(file: &Metadata) -> String {
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(|part| part.to_string());
    format!("{}:{}:{}:{}", file.dev(), file.ino(), file.len(), times.join(":"))
}

fn needs_hash(file: &Metadata, stamp: &str) -> bool {
    let mut hashed = HASHED.lock().unwrap_or_else(PoisonError::into_inner);
    if hashed.iter().any(|known| known == stamp) {
        return true;
    }
    let age = file.modified().ok().and_then(|time| time.elapsed().ok());
    if age.is_some_and(|age| age > RECENT) {
        return false;
    }
    hashed.push_front(stamp.into());
    hashed.truncate(MAX_REMEMBERED);
    true
}

/// A file that cannot be read has only its stamp.
fn with_hash(stamp: String, path: &Path) -> String {
    match hash(path) {
        Ok(hash) => format!("{stamp}:{hash:016x}"),
        Err(_) => stamp,
    }
}

fn hash(path: &Path) -> io::Result<u64> {
    let mut file = files::open_regular(path)?.take(MAX_HASHED_BYTES);
    let mut hasher = DefaultHasher::new();
    let mut buffer = [0; 32 << 10];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finish()),
            count => hasher.write(&buffer[..count]),
        }
    }
}
