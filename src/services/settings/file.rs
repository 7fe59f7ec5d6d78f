//! `settings.yaml` on disk: its lock, and replacing it so that a crash leaves the old file or the new one.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crate::{
    base::config::HOST_FOLDER,
    os::{files, following, process, workspace},
    yaml,
};

pub const MAX_BYTES: usize = 4 << 20;
const TEMPORARY: &str = ".settings.yaml.new-";
const FIRST_RETRY: Duration = Duration::from_millis(20);
const SLOWEST_RETRY: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(2);
/// No write takes this long, so an older lock names a process that only happens to have its holder's id.
const MAX_LOCK_AGE: Duration = Duration::from_secs(60);
/// An editor that saves in place empties the file first, so an empty file must stay so for longer before it counts.
const STILL_IF_EMPTY: Duration = Duration::from_millis(500);
/// How long an editor that saves again and again is waited for, and one that holds the emptied file open.
const BUSY_PATIENCE: Duration = Duration::from_secs(1);
const EMPTIED_PATIENCE: Duration = Duration::from_secs(4);

pub struct SettingsFile {
    pub path: PathBuf,
    folder: PathBuf,
}

/// Why the file cannot be used. It never quotes the text, which may hold secrets.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FileError {
    #[error("{0}")]
    Io(String),
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    #[error("another process holds its lock")]
    Locked,
    #[error("another program has emptied it and has not finished saving")]
    BeingSaved,
    #[error("it keeps changing")]
    KeepsChanging,
    #[error("it would be larger than 4 MiB")]
    TooLarge,
}

pub type Text = Result<String, FileError>;

/// The right to replace the file, until it is dropped.
pub struct Lock<'a>(&'a SettingsFile);

impl SettingsFile {
    pub fn new(workspace: &Path) -> Self {
        let folder = workspace.join(HOST_FOLDER);
        Self { path: folder.join("settings.yaml"), folder }
    }

    pub fn read(&self) -> Text {
        read(&self.path)
    }

    /// Whether an editor is between emptying the file and writing it, as far as the system can tell.
    pub fn is_being_saved(&self) -> bool {
        self.is_empty() && files::is_open_for_writing(&self.path)
    }

    /// The text, once no editor is in the middle of saving it. If it is still `known`, there is no wait.
    pub async fn read_settled(&self, is_known: impl Fn(&Text) -> bool) -> Result<Text, FileError> {
        let mut text = self.read();
        if is_known(&text) && !self.is_being_saved() {
            return Ok(text);
        }
        let began = Instant::now();
        let mut moved = began;
        loop {
            tokio::time::sleep(following::STILL).await;
            let again = self.read();
            if again != text {
                text = again;
                moved = Instant::now();
            }
            let is_settled = if self.is_empty() {
                moved.elapsed() >= STILL_IF_EMPTY && !self.is_being_saved()
            } else {
                moved.elapsed() >= following::STILL || (began.elapsed() >= BUSY_PATIENCE && text.as_deref() != Ok(""))
            };
            if is_settled {
                return Ok(text);
            }
            if began.elapsed() >= EMPTIED_PATIENCE {
                return Err(FileError::BeingSaved);
            }
        }
    }

    /// A lock file and not `flock`, which other writers of this file do not use and iSH reports wrongly.
    pub async fn lock(&self) -> Result<Lock<'_>, FileError> {
        let deadline = Instant::now() + PATIENCE;
        let mut pause = FIRST_RETRY;
        loop {
            if let Some(lock) = self.try_lock()? {
                return Ok(lock);
            }
            if Instant::now() >= deadline {
                return Err(FileError::Locked);
            }
            // The lock is judged after the pause, since a live writer's is empty for a moment too.
            tokio::time::sleep(pause).await;
            pause = SLOWEST_RETRY.min(pause * 2);
            if is_stale(&self.lock_path()) {
                self.clear_up_after_crash();
            }
        }
    }

    pub fn try_lock(&self) -> io::Result<Option<Lock<'_>>> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut file = match File::options().write(true).create_new(true).mode(0o600).open(self.lock_path()) {
            Ok(file) => file,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            Err(error) => return Err(error),
        };
        let lock = Lock(self);
        file.write_all(format!("{}\n", std::process::id()).as_bytes())?;
        Ok(Some(lock))
    }

    fn is_empty(&self) -> bool {
        self.path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
    }

    fn lock_path(&self) -> PathBuf {
        self.path.with_added_extension("lock")
    }

    fn clear_up_after_crash(&self) {
        let leftovers = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for leftover in leftovers.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(TEMPORARY.as_bytes()))
        {
            _ = fs::remove_file(leftover.path());
        }
        _ = fs::remove_file(self.lock_path());
    }
}

impl Lock<'_> {
    /// Puts `new` in the place of `old`, and gives `false` if the file no longer has that. Returns once the text is on
    /// disk: the app kills the host without warning. A link to the file stays a link.
    pub fn replace(&self, old: &str, new: &str) -> io::Result<bool> {
        let path = workspace::real_path(&self.0.path)?;
        let staged = files::stage(&path, TEMPORARY, new.as_bytes())?;
        if !files::replace_if(staged, &path, |found| read(found).as_deref() == Ok(old))? {
            return Ok(false);
        }
        // The new file is in place, so a folder that cannot be synced does not make the write a failure.
        _ = path.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(true)
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        _ = fs::remove_file(self.0.lock_path());
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

/// A missing file reads as an empty one.
fn read(path: &Path) -> Text {
    match files::read_text(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        outcome => Ok(outcome?),
    }
}

fn is_stale(lock: &Path) -> bool {
    let age = lock.metadata().and_then(|lock| lock.modified()).ok().and_then(|time| time.elapsed().ok());
    if age.is_some_and(|age| age > MAX_LOCK_AGE) {
        return true;
    }
    let Ok(holder) = files::read(lock, 4096) else { return false };
    match String::from_utf8_lossy(&holder).trim().parse::<libc::pid_t>() {
        // This process writes once at a time, so a lock with its id was left by an earlier one that had the same.
        Ok(pid @ 1..) => pid as u32 == std::process::id() || !process::exists(pid),
        _ => true,
    }
}
