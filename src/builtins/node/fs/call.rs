//! The calls that `node:fs` is made of. Each blocks, and none does more than a bounded amount of work.

use std::{
    fs::{self, DirBuilder, File, FileTimes, Metadata, Permissions},
    io::{self, Read, Seek, SeekFrom, Write},
    os::unix::fs::{DirBuilderExt, FileExt, FileTypeExt, MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use serde::Deserialize;

use super::{descriptors::Descriptors, reach::Reach};
use crate::{
    builtins::node::errno::{failure, refusal},
    engine::HostError,
    os::{
        files::SMALL_BYTES,
        process,
        workspace::{self, Boundary},
    },
};

const COPIED_BYTES: u64 = 8 << 20;
/// What one entry of a folder costs the plugin besides its name, roughly.
const ENTRY_BYTES: usize = 128;
/// No plugin makes a file that runs with its owner's rights.
const MODE_BITS: u32 = 0o1777;

#[derive(Deserialize)]
#[serde(tag = "syscall", rename_all = "camelCase")]
pub enum Call {
    Open {
        path: PathBuf,
        flags: i32,
        mode: u32,
    },
    Close {
        fd: u32,
    },
    Read {
        fd: u32,
        length: usize,
        position: Option<u64>,
    },
    Write {
        fd: u32,
        position: Option<u64>,
    },
    ReadFile {
        file: Source,
        flags: i32,
    },
    WriteFile {
        file: Source,
        flags: i32,
        mode: u32,
        flush: bool,
    },
    /// Copies the piece at `offset`, and gives the offset of the next unless it was the last.
    Copyfile {
        path: PathBuf,
        dest: PathBuf,
        offset: u64,
        exclusive: bool,
    },
    Ftruncate {
        file: Source,
        length: u64,
    },
    Fsync {
        fd: u32,
    },
    Utime {
        file: Source,
        times: [f64; 2],
    },
    Chmod {
        path: PathBuf,
        mode: u32,
    },
    Fchmod {
        fd: u32,
        mode: u32,
    },
    Stat {
        path: PathBuf,
    },
    Lstat {
        path: PathBuf,
    },
    Fstat {
        fd: u32,
    },
    Access {
        path: PathBuf,
        mode: u32,
    },
    Realpath {
        path: PathBuf,
    },
    Readlink {
        path: PathBuf,
    },
    Scandir {
        path: PathBuf,
    },
    Mkdir {
        path: PathBuf,
        mode: u32,
    },
    Rmdir {
        path: PathBuf,
    },
    Unlink {
        path: PathBuf,
    },
    Rename {
        path: PathBuf,
        dest: PathBuf,
    },
    Symlink {
        path: PathBuf,
        dest: PathBuf,
    },
    Link {
        path: PathBuf,
        dest: PathBuf,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Source {
    Open(u32),
    Path(PathBuf),
}

pub enum Answer {
    Nothing,
    Number(f64),
    Numbers(Vec<f64>),
    Path(PathBuf),
    Bytes(Vec<u8>),
    /// Each name with the bits of its type.
    Entries(Vec<(String, u32)>),
}

/// What one call may use.
pub struct Scope {
    pub workspace: &'static Path,
    pub is_confined: bool,
    pub descriptors: Arc<Descriptors>,
    /// The most that an answer may take.
    pub max_bytes: usize,
}

/// Lets `?` take the system's errors and the host's refusals alike.
struct Failed(HostError);

impl From<io::Error> for Failed {
    fn from(error: io::Error) -> Self {
        Self(failure(&error))
    }
}

impl From<HostError> for Failed {
    fn from(error: HostError) -> Self {
        Self(error)
    }
}

impl Call {
    /// Whether it is over sooner than a thread would have started on the phone.
    pub fn is_small(&self, scope: &Scope, data: &[u8]) -> bool {
        let size_of = |path: &Path| scope.workspace.join(path).metadata().map_or(0, |file| file.len());
        let bytes = match self {
            Self::Fsync { .. } | Self::WriteFile { flush: true, .. } => return false,
            Self::ReadFile { file: Source::Open(fd), .. } => {
                scope.descriptors.get(*fd).map_or(0, |file| file.metadata().map_or(0, |file| file.len()))
            }
            Self::ReadFile { file: Source::Path(path), .. } | Self::Copyfile { path, .. } | Self::Scandir { path } => {
                size_of(path)
            }
            Self::Read { length, .. } => *length as u64,
            _ => data.len() as u64,
        };
        bytes <= SMALL_BYTES
    }

    /// `data` is what a write is to write.
    pub fn make(self, scope: &Scope, data: &[u8]) -> Result<Answer, HostError> {
        let rearranges = matches!(self, Self::Rename { .. });
        let work = || {
            let reach = match scope.is_confined {
                true => Reach::Workspace(Boundary::of(scope.workspace)?),
                false => Reach::Everywhere(scope.workspace),
            };
            self.make_within(&reach, scope, data)
        };
        let outcome = if rearranges { workspace::rearranging(work) } else { workspace::while_still(work) };
        outcome.map_err(|Failed(error)| error)
    }

    fn make_within(self, reach: &Reach, scope: &Scope, data: &[u8]) -> Result<Answer, Failed> {
        let descriptors = &scope.descriptors;
        let open = |file, flags, mode| match file {
            Source::Open(fd) => descriptors.get(fd),
            Source::Path(path) => reach.open(&path, flags, mode & MODE_BITS).map(Arc::new),
        };
        let permissions = |mode| Permissions::from_mode(mode & MODE_BITS);
        match self {
            Self::Open { path, flags, mode } => {
                return Ok(Answer::Number(descriptors.add(|| reach.open(&path, flags, mode & MODE_BITS))?.into()));
            }
            Self::Read { fd, length, position } => {
                return read(&*descriptors.get(fd)?, length.min(scope.max_bytes.max(1)), position);
            }
            Self::ReadFile { file, flags } => return read_to_end(&*open(file, flags, 0o666)?, scope.max_bytes),
            Self::Copyfile { path, dest, offset, exclusive } => return copy(reach, &path, &dest, offset, exclusive),
            Self::Stat { path } => return Ok(describe(&reach.target(&path)?.metadata()?)),
            Self::Lstat { path } => return Ok(describe(&reach.entry(&path)?.symlink_metadata()?)),
            Self::Fstat { fd } => return Ok(describe(&descriptors.get(fd)?.metadata()?)),
            Self::Realpath { path } => {
                let found = reach.target(&path)?;
                found.metadata()?;
                return Ok(Answer::Path(workspace::real_path(&found)?));
            }
            Self::Readlink { path } => return Ok(Answer::Path(reach.entry(&path)?.read_link()?)),
            Self::Scandir { path } => return list(reach, &reach.target(&path)?, scope.max_bytes),
            Self::Close { fd } => descriptors.close(fd)?,
            Self::Write { fd, position: Some(position) } => descriptors.get(fd)?.write_all_at(data, position)?,
            Self::Write { fd, position: None } => descriptors.get(fd)?.write_all(data)?,
            Self::WriteFile { file, flags, mode, flush } => {
                let mut file = open(file, flags, mode)?;
                file.write_all(data)?;
                if flush {
                    file.sync_all()?;
                }
            }
            Self::Ftruncate { file, length } => open(file, libc::O_WRONLY, 0)?.set_len(length)?,
            Self::Fsync { fd } => descriptors.get(fd)?.sync_all()?,
            Self::Utime { file, times: [accessed, modified] } => {
                let times = FileTimes::new().set_accessed(moment(accessed)?).set_modified(moment(modified)?);
                open(file, libc::O_RDONLY, 0)?.set_times(times)?;
            }
            Self::Chmod { path, mode } => {
                fs::set_permissions(reach.changeable(reach.target(&path)?)?, permissions(mode))?;
            }
            Self::Fchmod { fd, mode } => {
                let file = descriptors.get(fd)?;
                if scope.is_confined && file.metadata()?.is_dir() {
                    return Err(refusal(libc::EACCES, "the mode of a folder is changed by its path").into());
                }
                file.set_permissions(permissions(mode))?;
            }
            Self::Access { path, mode } => check_access(&reach.target(&path)?.metadata()?, mode)?,
            Self::Mkdir { path, mode } => DirBuilder::new().mode(mode & MODE_BITS).create(reach.entry(&path)?)?,
            Self::Rmdir { path } => fs::remove_dir(reach.changeable(reach.entry(&path)?)?)?,
            Self::Unlink { path } => fs::remove_file(reach.entry(&path)?)?,
            Self::Rename { path, dest } => {
                fs::rename(reach.changeable(reach.entry(&path)?)?, reach.changeable(reach.entry(&dest)?)?)?;
            }
            Self::Symlink { .. } | Self::Link { .. } if scope.is_confined => {
                return Err(refusal(libc::EACCES, "a plugin cannot make links").into());
            }
            Self::Symlink { path, dest } => std::os::unix::fs::symlink(path, reach.entry(&dest)?)?,
            Self::Link { path, dest } => fs::hard_link(reach.entry(&path)?, reach.entry(&dest)?)?,
        }
        Ok(Answer::Nothing)
    }
}

fn read(mut file: &File, length: usize, position: Option<u64>) -> Result<Answer, Failed> {
    let mut bytes = vec![0; length];
    let count = match position {
        Some(position) => file.read_at(&mut bytes, position)?,
        None => file.read(&mut bytes)?,
    };
    bytes.truncate(count);
    Ok(Answer::Bytes(bytes))
}

fn read_to_end(file: &File, limit: usize) -> Result<Answer, Failed> {
    let size = file.metadata()?.len() as usize;
    if size <= limit {
        let mut bytes = Vec::with_capacity(size);
        if file.take(limit as u64 + 1).read_to_end(&mut bytes)? <= limit {
            return Ok(Answer::Bytes(bytes));
        }
    }
    let why = "the file does not fit in the plugin's memory; use createReadStream";
    Err(HostError::new("RangeError", why).with("code", "ERR_FS_FILE_TOO_LARGE").into())
}

/// No descriptor is held between pieces, so any number of copies can be under way.
fn copy(reach: &Reach, from: &Path, to: &Path, offset: u64, is_exclusive: bool) -> Result<Answer, Failed> {
    let mut source = reach.open(from, libc::O_RDONLY, 0)?;
    let original = source.metadata()?;
    if !original.is_file() {
        return Err(io::Error::from_raw_os_error(if original.is_dir() { libc::EISDIR } else { libc::EINVAL }).into());
    }
    let creation = if is_exclusive && offset == 0 { libc::O_CREAT | libc::O_EXCL } else { libc::O_CREAT };
    let mut copy = reach.open(to, libc::O_WRONLY | creation, 0o600)?;
    let existing = copy.metadata()?;
    if (existing.dev(), existing.ino()) == (original.dev(), original.ino()) {
        return Ok(Answer::Nothing);
    }
    copy.set_len(offset)?;
    copy.seek(SeekFrom::Start(offset))?;
    source.seek(SeekFrom::Start(offset))?;
    // Plain reads and writes, where `io::copy` would try calls that an emulator may lack.
    let mut piece = Vec::new();
    let count = source.take(COPIED_BYTES).read_to_end(&mut piece)? as u64;
    copy.write_all(&piece)?;
    if count == COPIED_BYTES {
        return Ok(Answer::Number((offset + count) as f64));
    }
    copy.set_permissions(Permissions::from_mode(original.mode() & MODE_BITS))?;
    Ok(Answer::Nothing)
}

fn list(reach: &Reach, folder: &Path, mut room: usize) -> Result<Answer, Failed> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let too_many = || refusal(libc::ENOMEM, "the folder's entries do not fit in the plugin's memory");
        room = room.checked_sub(name.len() + ENTRY_BYTES).ok_or_else(too_many)?;
        if !reach.hides(&entry.path()) {
            entries.push((name, entry.file_type().map_or(0, type_bits)));
        }
    }
    entries.sort_unstable();
    Ok(Answer::Entries(entries))
}

fn type_bits(kind: fs::FileType) -> u32 {
    let kinds = [
        (kind.is_file(), libc::S_IFREG),
        (kind.is_dir(), libc::S_IFDIR),
        (kind.is_symlink(), libc::S_IFLNK),
        (kind.is_fifo(), libc::S_IFIFO),
        (kind.is_socket(), libc::S_IFSOCK),
        (kind.is_char_device(), libc::S_IFCHR),
    ];
    kinds.into_iter().find(|(is_it, _)| *is_it).map_or(libc::S_IFBLK, |(_, bits)| bits)
}

/// The fields of `Stats` in their order, each time as seconds and nanoseconds.
fn describe(file: &Metadata) -> Answer {
    let born = file.created().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    let born =
        born.map_or([file.ctime(), file.ctime_nsec()], |born| [born.as_secs() as i64, born.subsec_nanos().into()]);
    let [mode, user, group] = [file.mode(), file.uid(), file.gid()].map(u64::from);
    let counts = [
        file.dev(),
        mode,
        file.nlink(),
        user,
        group,
        file.rdev(),
        file.blksize(),
        file.ino(),
        file.size(),
        file.blocks(),
    ];
    let times =
        [[file.atime(), file.atime_nsec()], [file.mtime(), file.mtime_nsec()], [file.ctime(), file.ctime_nsec()]];
    let times = times.into_iter().chain([born]).flatten().map(|part| part as f64);
    Answer::Numbers(counts.into_iter().map(|count| count as f64).chain(times).collect())
}

/// By the file's mode, for the host's user and its main group.
fn check_access(file: &Metadata, wanted: u32) -> io::Result<()> {
    let (user, group) = process::identity();
    let allowed = match file.mode() {
        mode if user == 0 => 0o6 | u32::from(file.is_dir() || mode & 0o111 != 0),
        mode if user == file.uid() => mode >> 6,
        mode if group == file.gid() => mode >> 3,
        mode => mode,
    };
    if wanted & 0o7 & !allowed == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::EACCES)) }
}

fn moment(seconds: f64) -> io::Result<SystemTime> {
    // A number of this size is exact only to about a microsecond.
    let distance = Duration::from_micros((seconds.abs() * 1e6).round() as u64);
    let epoch = SystemTime::UNIX_EPOCH;
    let moment = if seconds < 0.0 { epoch.checked_sub(distance) } else { epoch.checked_add(distance) };
    moment.ok_or_else(|| io::ErrorKind::InvalidInput.into())
}
