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
    os::{files, process, workspace},
};

pub const MAX_BYTES: usize = 4 << 20;
const TEMPORARY: &str = ".settings.yaml.new-";
const FIRST_RETRY: Duration = Duration::from_millis(20);
const SLOWEST_RETRY: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(2);

pub struct SettingsFile {
    pub path: PathBuf,
    folder: PathBuf,
}

/// The right to replace the file, until it is dropped.
pub struct Lock<'a>(&'a SettingsFile);

impl SettingsFile {
    pub fn new(workspace: &Path) -> Self {
        let folder = workspace.join(HOST_FOLDER);
        Self { path: folder.join("settings.yaml"), folder }
    }

    /// A missing file reads as an empty one.
    pub fn read(&self) -> Result<String, String> {
        match files::read_text(&self.path, MAX_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            outcome => outcome.map_err(|error| error.to_string()),
        }
    }

    /// A lock file and not `flock`, which other writers of this file do not use and iSH reports wrongly.
    pub async fn lock(&self) -> io::Result<Lock<'_>> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let deadline = Instant::now() + PATIENCE;
        let mut pause = FIRST_RETRY;
        loop {
            match File::options().write(true).create_new(true).mode(0o600).open(self.lock_path()) {
                Ok(mut file) => {
                    let lock = Lock(self);
                    return file.write_all(format!("{}\n", std::process::id()).as_bytes()).map(|()| lock);
                }
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                Err(_) if Instant::now() >= deadline => return Err(io::Error::other("another process holds its lock")),
                Err(_) => {}
            }
            // The lock is judged after the pause, since a live writer's is empty for a moment too.
            tokio::time::sleep(pause).await;
            pause = SLOWEST_RETRY.min(pause * 2);
            if files::read(&self.lock_path(), 4096).is_ok_and(|holder| is_stale(&String::from_utf8_lossy(&holder))) {
                self.clear_up_after_crash();
            }
        }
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
    /// Returns once the text is on disk: the app kills the host without warning. A link to the file stays a link.
    pub fn replace(&self, text: &str) -> io::Result<()> {
        let path = workspace::real_path(&self.0.path)?;
        files::stage(&path, TEMPORARY, text.as_bytes(), 0o600)?.persist(&path)?;
        // The new file is in place, so a folder that cannot be synced does not make the write a failure.
        _ = path.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        _ = fs::remove_file(self.0.lock_path());
    }
}

/// This process writes once at a time, so a lock with its own id was left by an earlier one that had the same id.
fn is_stale(holder: &str) -> bool {
    let pid = holder.trim().parse::<libc::pid_t>().ok().filter(|&pid| pid > 0 && pid as u32 != std::process::id());
    !pid.is_some_and(process::exists)
}
