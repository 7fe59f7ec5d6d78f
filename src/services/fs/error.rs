//! The failures of `fs`, each with the code that plugins branch on.

use std::{
    fmt::Display,
    io::{self, ErrorKind},
    path::Path,
};

use crate::engine::HostError;

pub type FsResult<T> = Result<T, HostError>;

pub fn failure(code: &str, path: &Path, why: impl Display) -> HostError {
    HostError::new("FsError", format!("{}: {why}", path.display())).with("code", code)
}

pub fn of_io(path: &Path, error: io::Error) -> HostError {
    let code = match error.kind() {
        _ if is_absent(&error) => "FS_NOT_FOUND",
        ErrorKind::PermissionDenied => "FS_PERMISSION_DENIED",
        ErrorKind::FileTooLarge => "FS_TOO_LARGE",
        ErrorKind::InvalidInput if error.get_ref().is_some() => "FS_NOT_REGULAR_FILE",
        _ => "FS_IO_ERROR",
    };
    failure(code, path, error)
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

pub fn aborted(path: &Path) -> HostError {
    failure("FS_ABORTED", path, "the operation was aborted")
}

pub fn not_text(path: &Path) -> HostError {
    failure("FS_NOT_TEXT", path, "it is not UTF-8 text; use readBytes")
}
