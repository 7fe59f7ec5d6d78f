//! Compiled code, kept so that a source is parsed once: the latest entries in memory, and imported files on disk.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::code::{Code, Shape, SyntaxError};
use crate::{
    base::config::{Config, HOST_FOLDER},
    engine::{self, Compiled},
    os::{files, staging},
};

/// Enough for a definition to be found again when it is run.
const ENTRIES_IN_MEMORY: usize = 4;
/// A folder that has grown past this is emptied.
const MAX_DISK_BYTES: u64 = 128 << 20;
const MAX_FILE_BYTES: usize = 64 << 20;
/// It is part of every fingerprint, so a file of another format or build is simply not found.
const FORMAT: &str = concat!("2 ", env!("CARGO_PKG_VERSION"));

thread_local! {
    static LATEST: RefCell<VecDeque<(u128, Code)>> = const { RefCell::new(VecDeque::new()) };
    static HAS_MADE_ROOM: Cell<bool> = const { Cell::new(false) };
}

/// The first line of a file. The bytecode follows.
#[derive(Serialize, Deserialize)]
struct Head {
    shape: Shape,
    is_typescript: bool,
    imports: Vec<String>,
}

pub fn fingerprint(parts: &[&str]) -> u128 {
    let mut hasher = Xxh3Default::new();
    for part in [FORMAT, engine::engine_version(), std::env::consts::ARCH].iter().chain(parts) {
        hasher.update(&part.len().to_le_bytes());
        hasher.update(part.as_bytes());
    }
    hasher.digest128()
}

pub fn in_memory(key: u128, compile: impl FnOnce() -> Result<Code, SyntaxError>) -> Result<Code, SyntaxError> {
    if let Some(known) = LATEST.with_borrow(|latest| latest.iter().find(|(other, _)| *other == key).cloned()) {
        return Ok(known.1);
    }
    let code = compile()?;
    LATEST.with_borrow_mut(|latest| {
        latest.truncate(ENTRIES_IN_MEMORY - 1);
        latest.push_front((key, code.clone()));
    });
    Ok(code)
}

/// Each path has one file, so an edit replaces the old code. A cache that cannot be used only costs time.
pub fn on_disk(
    config: &Config,
    path: &Path,
    key: u128,
    compile: impl FnOnce() -> Result<Code, SyntaxError>,
) -> Result<Code, SyntaxError> {
    let folder = folder(config);
    let file = folder.join(format!("{:032x}", xxh3_128(path.as_os_str().as_encoded_bytes())));
    if let Some(known) = read(&file, key) {
        return Ok(known);
    }
    let code = compile()?;
    if let Err(why) = make_room(&folder).and_then(|()| write(&file, key, &code)) {
        tracing::debug!(%why, "compiled code is not cached");
    }
    Ok(code)
}

fn folder(config: &Config) -> PathBuf {
    config.workspace.join(HOST_FOLDER).join("compiled")
}

/// The engine trusts bytecode, so this seal must rule out a file that is torn, damaged or of another source.
fn seal(key: u128, contents: &[u8]) -> [u8; 16] {
    (key ^ xxh3_128(contents)).to_le_bytes()
}

fn read(file: &Path, key: u128) -> Option<Code> {
    let bytes = files::read(file, MAX_FILE_BYTES).ok()?;
    let (contents, found) = bytes.split_last_chunk()?;
    if *found != seal(key, contents) {
        return None;
    }
    let (head, bytecode) = contents.split_at(memchr::memchr(b'\n', contents)? + 1);
    let Head { shape, is_typescript, imports } = serde_json::from_slice(head).ok()?;
    Some(Code { shape, is_typescript, compiled: Compiled { bytecode: bytecode.into(), imports }.into() })
}

fn write(file: &Path, key: u128, code: &Code) -> io::Result<()> {
    let head = Head { shape: code.shape, is_typescript: code.is_typescript, imports: code.compiled.imports.clone() };
    let mut bytes = serde_json::to_vec(&head)?;
    bytes.push(b'\n');
    bytes.extend_from_slice(&code.compiled.bytecode);
    bytes.extend(seal(key, &bytes));
    // A new file, so that no link in its place is followed.
    _ = fs::remove_file(file);
    fs::File::create_new(file)?.write_all(&bytes)
}

fn make_room(folder: &Path) -> io::Result<()> {
    if !HAS_MADE_ROOM.replace(true) {
        let sizes =
            fs::read_dir(folder).into_iter().flatten().filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len()));
        if sizes.sum::<u64>() > MAX_DISK_BYTES {
            staging::remove_tree(folder)?;
        }
    }
    staging::create_private_folder(folder)
}
