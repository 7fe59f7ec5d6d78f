//! What an archive says that it holds. All of it is judged before a byte is unpacked.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    io::{BufRead, BufReader, Seek},
};

use zip::ZipArchive;

use crate::{
    base::text,
    market::{
        error::{MarketError, Reason},
        source,
    },
};

pub const MAX_NAME: usize = 2048;
const MAX_FILES: usize = 4096;
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_TOTAL_BYTES: u64 = 256 << 20;
/// Folders have entries too.
const MAX_ENTRIES: usize = 50_000;
const ENTRY_SIGNATURE: &[u8] = b"PK\x01\x02";

pub type Zip<'a> = ZipArchive<BufReader<&'a File>>;

/// Files and links by their paths.
pub type Members = BTreeMap<String, Member>;

#[derive(Clone, Copy)]
pub struct Member {
    pub index: usize,
    pub size: u64,
    pub is_link: bool,
    pub is_executable: bool,
}

/// Counts files against the limits.
#[derive(Default)]
pub struct Tally {
    files: usize,
    bytes: u64,
}

pub fn open(file: &File) -> Result<Zip<'_>, MarketError> {
    // The library reads the whole directory into memory, so its entries are counted first, roughly.
    let mut reader = BufReader::with_capacity(64 << 10, file);
    reader.rewind()?;
    let mut entries = 0;
    while let piece @ [_, ..] = reader.fill_buf()? {
        entries += memchr::memmem::find_iter(piece, ENTRY_SIGNATURE).count();
        let length = piece.len();
        reader.consume(length);
    }
    if entries > MAX_ENTRIES {
        return Err(Reason::ZipLimit.with(format!("the archive has more than {MAX_ENTRIES} entries")));
    }
    ZipArchive::new(BufReader::new(file)).map_err(invalid)
}

/// What lies in `subpath`, or in the whole archive, without the top folder that everything shares.
pub fn select(zip: &Zip, subpath: Option<&str>) -> Result<Members, MarketError> {
    let mut members = list(zip)?;
    members.retain(|path, _| !is_litter(path));
    let first = members.keys().next().ok_or_else(|| invalid("it has no files"))?;
    if let Some((top, _)) = first.split_once('/')
        && below(&members, top).count() == members.len()
    {
        members = below(&members, top).filter(|(path, _)| !is_litter(path)).map(owned).collect();
    }
    if let Some(subpath) = subpath {
        members = below(&members, subpath).map(owned).collect();
        if members.is_empty() {
            return Err(Reason::InvalidSource.with(format!("the repository has no folder {subpath:?}")));
        }
    }
    check_distinct(&members)?;
    Ok(members)
}

/// What lies in `folder`, at any depth, with paths from there. The top folder is `""`.
pub fn below<'a>(members: &'a Members, folder: &str) -> impl Iterator<Item = (&'a str, Member)> + use<'a> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    members.range(prefix.clone()..).map_while(move |(path, member)| Some((path.strip_prefix(&prefix)?, *member)))
}

pub fn invalid(why: impl ToString) -> MarketError {
    Reason::InvalidZip.with(format!("the archive is refused: {}", why.to_string()))
}

fn list(zip: &Zip) -> Result<Members, MarketError> {
    if zip.has_duplicate_names() {
        return Err(invalid("it has one name twice"));
    }
    let mut tally = Tally::default();
    let mut members = Members::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_data(index).map_err(invalid)?;
        let name = entry.name().map_err(invalid)?;
        let refuse = |why: &str| invalid(format!("{:?} {why}", text::cut(&name, 200)));
        let path = name.strip_suffix('/').unwrap_or(&name);
        let has_odd_part = path.split('/').any(|part| matches!(part, "" | "." | ".."));
        if text::utf16_len(path) > MAX_NAME || !source::is_relative(path) || has_odd_part {
            return Err(refuse("is not a plain path within it"));
        }
        if entry.encrypted() {
            return Err(refuse("is encrypted"));
        }
        let mode = entry.unix_mode().unwrap_or(0);
        let is_link = match mode & libc::S_IFMT {
            libc::S_IFDIR => continue,
            0 | libc::S_IFREG if name.ends_with('/') => continue,
            0 | libc::S_IFREG => false,
            libc::S_IFLNK => true,
            _ => return Err(refuse("is neither a file, a folder nor a link")),
        };
        tally.add(entry.size())?;
        members.insert(path.into(), Member { index, size: entry.size(), is_link, is_executable: mode & 0o100 != 0 });
    }
    Ok(members)
}

/// What the Finder adds.
fn is_litter(path: &str) -> bool {
    path.starts_with("__MACOSX/") || path.rsplit('/').next() == Some(".DS_Store")
}

fn owned((path, member): (&str, Member)) -> (String, Member) {
    (path.into(), member)
}

/// The phone's file system may not tell the cases of a letter apart.
fn check_distinct(members: &Members) -> Result<(), MarketError> {
    let mut paths = HashSet::new();
    if let Some(twin) = members.keys().find(|path| !paths.insert(path.to_lowercase())) {
        return Err(invalid(format!("{twin:?} differs from another path only in case")));
    }
    match members.keys().find(|path| below(members, path).next().is_some()) {
        Some(path) => Err(invalid(format!("{path:?} is both a file and a folder"))),
        None => Ok(()),
    }
}

impl Tally {
    pub fn add(&mut self, size: u64) -> Result<(), MarketError> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(size);
        let excess = if self.files > MAX_FILES {
            "more than 4,096 files"
        } else if size > MAX_FILE_BYTES {
            "a file of more than 64 MiB"
        } else if self.bytes > MAX_TOTAL_BYTES {
            "more than 256 MiB"
        } else {
            return Ok(());
        };
        Err(Reason::ZipLimit.with(format!("the archive unpacks to {excess}")))
    }
}
