//! `plugin-credentials.json`: its format, and changing it so that neither a crash nor a second writer loses anything.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder, File, Permissions},
    io::{self, ErrorKind},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rustix::{fs::FlockOperation, io::Errno};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    base::{config::HOST_FOLDER, text},
    json,
    os::{files, workspace},
};

pub const MAX_VALUE_BYTES: usize = 16 << 10;
/// Every value is looked for in all text that leaves the host.
const MAX_CREDENTIALS: usize = 256;
const MAX_FILE_BYTES: usize = 1 << 20;
const FORMAT: u64 = 1;
const TEMPORARY: &str = ".plugin-credentials.json.new-";
const RETRY: Duration = Duration::from_millis(10);
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// Values by name.
pub type Stored = BTreeMap<String, String>;

#[derive(Clone)]
pub struct CredentialsFile {
    pub path: PathBuf,
}

/// None of them quotes a value or the file's text.
#[derive(Debug, thiserror::Error)]
pub enum CredentialError {
    #[error("a credential's name must be 1 to 128 letters, digits or _, and may not begin with a digit")]
    BadName,
    #[error("a credential's value must be text of 1 to {MAX_VALUE_BYTES} bytes")]
    BadValue,
    #[error("{} cannot be used: {why}. Nothing was changed", path.display())]
    File { path: PathBuf, why: FileError },
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("it is damaged at line {line}, column {column}")]
    Damaged { line: usize, column: usize },
    #[error("it has format {0}, and this cordis-host knows only format {FORMAT}")]
    OtherFormat(u64),
    #[error("it may hold {MAX_CREDENTIALS} credentials and 1 MiB")]
    Full,
    #[error("another process holds its lock")]
    Locked,
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

/// An unknown member is an error, since writing the file again would lose it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    version: u64,
    credentials: Stored,
}

pub fn check_name(name: &str) -> Result<(), CredentialError> {
    let is_fit = text::is_name(name, "_", 128) && !name.starts_with(|first: char| first.is_ascii_digit());
    if is_fit { Ok(()) } else { Err(CredentialError::BadName) }
}

impl CredentialsFile {
    pub fn new(workspace: &Path) -> Self {
        Self { path: workspace.join(HOST_FOLDER).join("plugin-credentials.json") }
    }

    /// A missing or blank file has none.
    pub fn read(&self) -> Result<Stored, CredentialError> {
        self.parse().map_err(|why| self.failure(why))
    }

    pub async fn set(&self, name: &str, value: &str) -> Result<(), CredentialError> {
        check_name(name)?;
        if !(1..=MAX_VALUE_BYTES).contains(&value.len()) {
            return Err(CredentialError::BadValue);
        }
        self.change(name, Some(value)).await.map(drop).map_err(|why| self.failure(why))
    }

    /// Gives whether it was there.
    pub async fn remove(&self, name: &str) -> Result<bool, CredentialError> {
        check_name(name)?;
        if !self.read()?.contains_key(name) {
            return Ok(false);
        }
        self.change(name, None).await.map_err(|why| self.failure(why))
    }

    /// Gives whether the name was there before.
    async fn change(&self, name: &str, value: Option<&str>) -> Result<bool, FileError> {
        let _lock = self.lock().await?;
        let mut credentials = self.parse()?;
        let old = match value {
            Some(value) => credentials.insert(name.into(), value.into()),
            None => credentials.remove(name),
        };
        let has_too_many = old.is_none() && credentials.len() > MAX_CREDENTIALS;
        let text = format!("{:#}\n", json::to_json(Contents { version: FORMAT, credentials }));
        if has_too_many || text.len() > MAX_FILE_BYTES {
            return Err(FileError::Full);
        }
        self.replace(&text)?;
        Ok(old.is_some())
    }

    fn parse(&self) -> Result<Stored, FileError> {
        let text = match files::read_text(&self.path, MAX_FILE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Stored::new()),
            text => text?,
        };
        let text = text::without_bom(&text);
        if text.trim().is_empty() {
            return Ok(Stored::new());
        }
        match from_text::<Header>(text)?.version {
            FORMAT => Ok(from_text::<Contents>(text)?.credentials),
            other => Err(FileError::OtherFormat(other)),
        }
    }

    /// A record lock, which ends with its process and, unlike `flock`, works in iSH. It does not tell two tasks of
    /// one process apart, so its holder must not wait.
    async fn lock(&self) -> Result<File, FileError> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder_of(&self.path))?;
        let path = self.path.with_added_extension("lock");
        let file = File::options().read(true).append(true).create(true).mode(0o600).open(path)?;
        let deadline = Instant::now() + LOCK_PATIENCE;
        loop {
            match rustix::fs::fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
                Ok(()) => return Ok(file),
                Err(Errno::AGAIN | Errno::ACCESS) if Instant::now() < deadline => tokio::time::sleep(RETRY).await,
                Err(Errno::AGAIN | Errno::ACCESS) => return Err(FileError::Locked),
                Err(error) => return Err(io::Error::from(error).into()),
            }
        }
    }

    /// A link to the file stays a link.
    fn replace(&self, text: &str) -> io::Result<()> {
        let path = workspace::real_path(&self.path)?;
        // What a killed writer has left holds values that may since have been removed.
        for entry in fs::read_dir(folder_of(&path))?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(TEMPORARY.as_bytes()) {
                _ = fs::remove_file(entry.path());
            }
        }
        // The staged file takes the mode of the old one, which somebody may have widened.
        _ = fs::set_permissions(&path, Permissions::from_mode(0o600));
        files::stage(&path, TEMPORARY, text.as_bytes())?.persist(&path)?;
        // The new file is in place, so a folder that cannot be synced does not make the write a failure.
        _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
        Ok(())
    }

    fn failure(&self, why: FileError) -> CredentialError {
        CredentialError::File { path: self.path.clone(), why }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The parser's own message may quote a value.
fn from_text<T: DeserializeOwned>(text: &str) -> Result<T, FileError> {
    serde_json::from_str(text).map_err(|error| FileError::Damaged { line: error.line(), column: error.column() })
}
