//! `check --watch`: waiting for a file to be saved. It needs inotify, so it hears nothing in iSH.

use std::{
    io,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use crate::{base::tasks, os::workspace};

/// One save can be several events.
const STILL: Duration = Duration::from_millis(60);

pub struct Saves {
    heard: Arc<Notify>,
    _watcher: RecommendedWatcher,
}

impl Saves {
    /// Watches the files' folders, because many editors save by renaming another file over the old one.
    pub fn of(files: &[PathBuf]) -> io::Result<Self> {
        let files = files
            .iter()
            .map(|file| workspace::real_path(&std::path::absolute(file)?))
            .collect::<io::Result<Vec<_>>>()?;
        let heard = Arc::new(Notify::new());
        let watched = files.clone();
        let hear = heard.clone();
        let is_save = move |event: Event| {
            !matches!(event.kind, EventKind::Access(_)) && event.paths.iter().any(|path| watched.contains(path))
        };
        let on_event = move |event: notify::Result<Event>| {
            if event.is_ok_and(&is_save) {
                hear.notify_one();
            }
        };
        #[expect(clippy::disallowed_methods, reason = "this is for a desk, and never runs in the daemon")]
        let mut watcher = notify::recommended_watcher(on_event).map_err(io::Error::other)?;
        for folder in files.iter().filter_map(|file| file.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive).map_err(io::Error::other)?;
        }
        Ok(Self { heard, _watcher: watcher })
    }

    pub async fn next(&mut self) {
        self.heard.notified().await;
        while tasks::before(Instant::now() + STILL, self.heard.notified()).await.is_some() {}
    }
}
