//! Noticing edits of files by looking at them now and then. iSH accepts inotify watches but never fires them.

use std::{
    fs::Metadata,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use super::clock;

/// With [`STILL`], an edit is taken in well within a second.
pub const INTERVAL: Duration = Duration::from_millis(400);
/// An editor may save in several writes, so a change counts once nothing has moved for this long.
pub const STILL: Duration = Duration::from_millis(100);
/// Times cannot tell two writes apart that are closer than this. iSH keeps whole seconds, and FAT even ones.
pub const RECENT: Duration = Duration::from_secs(3);

/// All who follow files look at the same moment, so the process wakes once for them.
pub async fn next_look() {
    let into_interval = clock::steady_time().as_millis() % INTERVAL.as_millis();
    tokio::time::sleep(INTERVAL - Duration::from_millis(into_interval as u64)).await;
}

/// Spares the reading of files that have long been left alone.
#[derive(Default)]
pub struct Stamps(Option<Vec<(PathBuf, Option<Stamp>)>>);

/// The device, the inode, the size, and the two times with their nanoseconds.
type Stamp = ([u64; 3], [i64; 4]);

impl Stamps {
    /// Whether any of the files may differ from what it was when this was last asked. The caller then reads them.
    pub fn may_have_changed(&mut self, paths: impl IntoIterator<Item = PathBuf>) -> bool {
        let mut is_any_recent = false;
        let stamp_of = |path: PathBuf| {
            let file = path.metadata().ok();
            is_any_recent |= file.as_ref().is_some_and(is_recent);
            (path, file.as_ref().map(stamp))
        };
        let present = Vec::from_iter(paths.into_iter().map(stamp_of));
        let is_same = self.0.as_ref() == Some(&present);
        self.0 = (!is_any_recent).then_some(present);
        !is_same
    }
}

fn stamp(file: &Metadata) -> Stamp {
    ([file.dev(), file.ino(), file.len()], [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()])
}

fn is_recent(file: &Metadata) -> bool {
    let long_ago = (SystemTime::now() - RECENT).duration_since(UNIX_EPOCH).unwrap_or_default();
    file.mtime().max(file.ctime()) >= long_ago.as_secs() as i64
}
