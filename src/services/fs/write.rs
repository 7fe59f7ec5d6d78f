//! Writing and editing a file, each by renaming a finished copy into place. All of this blocks.

use std::{
    fs::{self, Metadata},
    sync::atomic::{AtomicBool, Ordering},
};

use super::{
    error::{FsResult, aborted, failure, not_text},
    place::Place,
    version,
};
use crate::{base::text, os::files};

/// From this size on, a write does not report the old content.
const MAX_BEFORE_BYTES: usize = 10 << 20;
/// The line ends in this many characters decide which kind an edited file gets.
const SAMPLED_CHARACTERS: usize = 4096;

pub enum Guard {
    None,
    Absent,
    Version(String),
}

pub enum Change {
    Write(String),
    Edit { old: String, new: String, everywhere: bool },
}

/// Both texts have LF for CRLF.
pub struct Written {
    pub existed: bool,
    pub version: String,
    pub before: Option<String>,
    pub after: String,
}

impl Place {
    /// An edited text may have `limit` bytes.
    pub fn change(&self, change: Change, guard: &Guard, limit: usize, abort: &AtomicBool) -> FsResult<Written> {
        let existing = self.metadata()?;
        self.check(existing.as_ref(), guard, matches!(change, Change::Edit { .. }))?;
        let (stored, before, after) = match change {
            Change::Write(content) => {
                let old =
                    (content.len() < MAX_BEFORE_BYTES).then(|| self.read_text(MAX_BEFORE_BYTES - 1).ok()).flatten();
                let after = with_lf(&content);
                (content, old.map(|old| with_lf(text::without_bom(&old))), after)
            }
            Change::Edit { old, new, everywhere } => {
                let file = self.read_text(limit)?;
                if file.contains('\0') {
                    return Err(not_text(&self.shown));
                }
                let before = with_lf(text::without_bom(&file));
                let after = self.replace(&before, &with_lf(&old), &with_lf(&new), everywhere, limit)?;
                (in_style_of(&file, &after), Some(before), after)
            }
        };

        let folder = self.real.parent().map_or(Ok(()), fs::create_dir_all);
        let staged = folder.and_then(|()| files::stage(&self.real, ".cordis-", stored.as_bytes()));
        let staged = staged.map_err(|error| self.io(error))?;
        if abort.load(Ordering::Relaxed) {
            return Err(aborted(&self.shown));
        }
        // Syncing takes long enough for an editor to have saved meanwhile.
        self.check(self.metadata()?.as_ref(), guard, false)?;
        staged.persist(&self.real).map_err(|error| self.io(error.error))?;
        let version = version::of(&self.real, &self.real.metadata().map_err(|error| self.io(error))?);
        Ok(Written { existed: existing.is_some(), version, before, after })
    }

    fn check(&self, existing: Option<&Metadata>, guard: &Guard, must_exist: bool) -> FsResult<()> {
        let stale = |why| Err(failure("FS_STALE_VERSION", &self.shown, why));
        match (existing, guard) {
            (Some(file), _) if !file.is_file() => Err(self.io(files::not_regular())),
            (None, _) if self.boundary.is_root(&self.real) => Err(self.io(files::not_regular())),
            (Some(_), Guard::Absent) => Err(failure("FS_NOT_OBSERVED", &self.shown, "it exists already")),
            (Some(file), Guard::Version(expected)) if !version::is_current(expected, &self.real, file) => {
                stale("it has changed since that version")
            }
            (None, _) if must_exist || matches!(guard, Guard::Version(_)) => stale("it does not exist"),
            _ => Ok(()),
        }
    }

    fn replace(&self, text: &str, old: &str, new: &str, everywhere: bool, limit: usize) -> FsResult<String> {
        let (code, why) = match if old.is_empty() { 0 } else { text.matches(old).count() } {
            0 => ("FS_EDIT_NOT_FOUND", "oldString does not occur in it".into()),
            count @ 2.. if !everywhere => {
                ("FS_AMBIGUOUS_EDIT", format!("oldString occurs {count} times; extend it, or set replaceAll"))
            }
            count if (text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len())) > limit => {
                ("FS_TOO_LARGE", "the result would not fit in the plugin's memory".into())
            }
            _ => return Ok(text.replace(old, new)),
        };
        Err(failure(code, &self.shown, why))
    }
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// `text` with the byte order mark and the line ends that `file` has.
fn in_style_of(file: &str, text: &str) -> String {
    let (bom, body) = file.split_at(file.len() - text::without_bom(file).len());
    let sample = String::from_iter(body.chars().take(SAMPLED_CHARACTERS));
    let is_crlf = 2 * sample.matches("\r\n").count() > sample.matches('\n').count();
    [bom, &text.replace('\n', if is_crlf { "\r\n" } else { "\n" })].concat()
}
