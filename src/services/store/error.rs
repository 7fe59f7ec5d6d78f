//! How the store fails, each way with a code that plugins can branch on.

use std::{io, path::Path};

use rusqlite::ErrorCode;

use crate::engine::{HostError, Throw};

/// A failure of the file. It undoes the whole transaction.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("another process holds its lock")]
    Locked,
    #[error("it is damaged ({0}); restore it or move it away")]
    Damaged(String),
    #[error("it has format {0}, which needs a newer cordis-host")]
    Newer(i32),
    #[error("the disk is full, or the file has reached its 2 GiB")]
    Full,
    #[error("{0}")]
    Io(String),
}

/// Why one operation has no result.
pub enum Failure {
    /// It has changed nothing, and the others of its transaction go on.
    Refused(Throw),
    File(FileError),
}

impl FileError {
    pub fn about(&self, path: &Path) -> HostError {
        let code = match self {
            Self::Locked => "STORE_LOCKED",
            Self::Damaged(_) => "STORE_DAMAGED",
            Self::Newer(_) => "STORE_NEWER",
            Self::Full => "STORE_FULL",
            Self::Io(_) => "STORE_IO_ERROR",
        };
        coded(code, format!("{} cannot be used: {self}. Nothing was changed", path.display()))
    }
}

pub fn coded(code: &str, message: String) -> HostError {
    HostError::new("StoreError", message).with("code", code)
}

impl From<rusqlite::Error> for FileError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::DiskFull) => Self::Full,
            // The statements are fixed, so one that does not fit the tables or their contents tells of damage too.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Io(error.to_string()),
        }
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl From<Throw> for Failure {
    fn from(throw: Throw) -> Self {
        Self::Refused(throw)
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::File(error)
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self::File(error.into())
    }
}
