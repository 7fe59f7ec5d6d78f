//! Reading and replacing whole files, in ways that work in iSH.

use std::{
    ffi::CString,
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Read, Write},
    os::{
        fd::AsRawFd,
        unix::{
            ffi::OsStrExt,
            fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown},
        },
    },
    path::Path,
};

use tempfile::NamedTempFile;

use super::staging;

/// Reading or writing this much is over sooner than a thread would have started on the phone.
pub const SMALL_BYTES: u64 = 64 << 10;

const NEW_FILE_MODE: u32 = 0o600;
/// The `libc` crate has no name for it on every target.
const F_SETSIG: libc::c_int = 10;

/// Opens a regular file. Anything else is `InvalidInput`, and a pipe cannot make the caller wait.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(not_regular()) }
}

pub fn not_regular() -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, "it is not a regular file")
}

/// All of a regular file. One of more than `limit` bytes is `FileTooLarge`.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = open_regular(path)?;
    let mut bytes = Vec::with_capacity(limit.min(file.metadata()?.len() as usize));
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it has more than {limit} bytes")));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: usize) -> io::Result<String> {
    String::from_utf8(read(path, limit)?).map_err(|_| io::Error::new(ErrorKind::InvalidData, "it is not UTF-8"))
}

/// A finished, synced file named `PREFIX…` that can be renamed over `path`, with the owner and mode of what is there.
/// It lies in the same folder, because iSH cannot rename into or out of the workspace.
pub fn stage(path: &Path, prefix: &str, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut staged = tempfile::Builder::new().prefix(prefix).tempfile_in(path.parent().unwrap_or(path))?;
    staged.write_all(bytes)?;
    let file = staged.as_file();
    let mut mode = NEW_FILE_MODE;
    if let Ok(old) = path.metadata() {
        // Only root may give a file away, but a member of its group can keep that. The mode comes second, because a
        // change of owner clears some of its bits.
        _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
        mode = old.mode();
    }
    file.set_permissions(Permissions::from_mode(mode))?;
    file.sync_all()?;
    Ok(staged)
}

/// Replaces one of the host's own files in one step, and makes its folder if need be.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    staging::create_private_folder(path.parent().unwrap_or(path))?;
    Ok(stage(path, ".new-", bytes)?.into_temp_path().persist(path)?)
}

/// Renames `staged` over `path`, unless another program has saved that since the caller read it. Gives whether it did.
/// `is_as_read` judges the file at a path, which may be missing.
pub fn replace_if(staged: NamedTempFile, path: &Path, is_as_read: impl Fn(&Path) -> bool) -> io::Result<bool> {
    let staged = staged.into_temp_path();
    if !is_as_read(path) {
        return Ok(false);
    }
    // A save can still come between that look and the rename. An exchange keeps what it displaces, for a second look.
    let exists = path.exists();
    match rename_with(if exists { libc::RENAME_EXCHANGE } else { libc::RENAME_NOREPLACE }, &staged, path) {
        Ok(()) if !exists || is_as_read(&staged) => Ok(true),
        Ok(()) => fs::rename(&staged, path).map(|()| false),
        Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => Ok(false),
        // iSH and some file systems have only the plain rename.
        Err(_) => fs::rename(&staged, path).map(|()| true),
    }
}

/// Whether any process has the file open for writing. `false` where the system cannot tell, as in iSH.
pub fn is_open_for_writing(path: &Path) -> bool {
    let Ok(file) = open_regular(path) else { return false };
    // A read lease is refused while there is a writer, and ends when `file` is closed. A writer that comes in between
    // raises a signal, which must be one that is ignored by default.
    // SAFETY: both calls take integers only, and the descriptor is open.
    let is_refused = unsafe {
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) != 0
    };
    is_refused && io::Error::last_os_error().kind() == ErrorKind::WouldBlock
}

fn rename_with(flag: libc::c_uint, from: &Path, to: &Path) -> io::Result<()> {
    let from = CString::new(from.as_os_str().as_bytes())?;
    let to = CString::new(to.as_os_str().as_bytes())?;
    // SAFETY: both strings end in NUL and outlive the call. It is made by number because musl has no wrapper.
    let answer =
        unsafe { libc::syscall(libc::SYS_renameat2, libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), flag) };
    if answer == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
