//! Reading, replacing and following whole files, in ways that work in iSH.

use std::{
    fs::{File, Permissions},
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::Path,
    time::Duration,
};

use tempfile::NamedTempFile;

const POLL: Duration = Duration::from_millis(250);
/// An editor may save in several writes, so a change counts once nothing has moved for this long.
const STILL: Duration = Duration::from_millis(100);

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

/// A finished, synced file named `PREFIX…` that can be renamed over `path`. It lies in the same folder, because iSH
/// cannot rename into or out of the workspace.
pub fn stage(path: &Path, prefix: &str, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix(prefix).tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// One round of watching by content: iSH accepts inotify watches but never fires them, and keeps modification times
/// in whole seconds. Gives what `read` has settled on, if that `is_new`.
pub async fn poll_change<T: PartialEq>(read: impl Fn() -> T, is_new: impl Fn(&T) -> bool) -> Option<T> {
    tokio::time::sleep(POLL).await;
    let mut seen = Some(read()).filter(is_new)?;
    loop {
        tokio::time::sleep(STILL).await;
        if std::mem::replace(&mut seen, read()) == seen {
            return Some(seen);
        }
    }
}
