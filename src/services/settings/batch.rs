//! One write to disk, for all the writes of a namespace that wait together. Each of them is still judged by itself, and
//! has a revision and events of its own.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use super::{
    Change, Namespace, Settings, WriteError, Writer,
    file::{FileError, MAX_BYTES},
    namespace::Resolved,
    queue::{Outcome, Write},
};
use crate::{
    json::{self, Json, Members},
    yaml,
};

/// Every write's value is held until the file is on disk, and no request is served meanwhile. So a batch ends when its
/// sections have this size, or when it has taken this long.
const MAX_BATCH_BYTES: usize = 2 << 20;
const MAX_BATCH_TIME: Duration = Duration::from_millis(200);

/// How often a batch is made again on top of an edit.
const ATTEMPTS: usize = 10;

/// What one write would come to: a new section and its value, no change, or a refusal.
type Verdict = Result<Option<(Json, Resolved)>, WriteError>;

/// The namespace as the earlier writes of the batch would leave it.
struct Draft {
    section: Json,
    revision: u64,
    /// The section is a hand edit that the schema has refused, so no revision has shown it to any writer.
    is_refused_edit: bool,
}

impl Settings {
    /// Gives at least the oldest write that waits its outcome.
    pub(super) async fn write_batch(&self, namespace: &Namespace) {
        let mut steps = Vec::new();
        let Err(error) = self.try_batch(namespace, &mut steps).await else { return };
        let mut failed = Vec::from_iter(steps.into_iter().map(|(write, _)| write));
        if failed.is_empty() {
            failed.extend(namespace.writes.borrow().iter().cloned());
        }
        for write in failed {
            write.outcome.set(Outcome::Ended(Err(self.rejection(&error))));
        }
    }

    /// After an error, `steps` has the writes that were tried.
    async fn try_batch(&self, namespace: &Namespace, steps: &mut Vec<(Rc<Write>, Verdict)>) -> Result<(), FileError> {
        let mut lock = None;
        for _ in 0..ATTEMPTS {
            self.catch_up().await?;
            namespace.follow(self.store.section(&namespace.name));
            let text = self.store.valid_text();
            *steps = self.plan(namespace, text.as_ref().err());
            if let Some((section, _)) = steps.iter().rev().find_map(|(_, verdict)| verdict.as_ref().ok()?.as_ref()) {
                let text = text?;
                let edited = yaml::write(&text, &namespace.name, section)?;
                if edited.len() > MAX_BYTES {
                    return Err(FileError::TooLarge);
                }
                if lock.is_none() {
                    lock = self.store.file.try_lock()?;
                }
                let Some(held) = &lock else {
                    // After this wait the file may have changed, and writes may have been cancelled.
                    lock = Some(self.store.file.lock().await?);
                    continue;
                };
                if !held.replace(&text, &edited)? {
                    continue;
                }
                self.store.record(edited, &namespace.name, section.clone());
            }
            drop(lock);
            self.commit(namespace, std::mem::take(steps));
            return Ok(());
        }
        Err(FileError::KeepsChanging)
    }

    fn plan(&self, namespace: &Namespace, defect: Option<&FileError>) -> Vec<(Rc<Write>, Verdict)> {
        let mut draft = Draft::of(namespace);
        let mut steps = Vec::new();
        let mut bytes = 0;
        let began = Instant::now();
        // By index, because the schema is plugin code and may ask for further writes.
        for index in 0.. {
            let Some(write) = namespace.writes.borrow().get(index).cloned() else { break };
            if !write.is_due() {
                continue;
            }
            // A client's write goes alone: it is checked against the stored secrets, and answered with the view.
            let is_alone = write.writer == Writer::Client;
            if is_alone && !steps.is_empty() {
                break;
            }
            let verdict = self.judge(namespace, &write, &draft, defect);
            if let Ok(Some((section, _))) = &verdict {
                bytes += json::encoded_len(section);
                draft = Draft { section: section.clone(), revision: draft.revision + 1, is_refused_edit: false };
            }
            steps.push((write, verdict));
            if is_alone || bytes > MAX_BATCH_BYTES || began.elapsed() > MAX_BATCH_TIME {
                break;
            }
        }
        steps
    }

    /// The order of the checks is part of the protocol.
    fn judge(&self, namespace: &Namespace, write: &Write, draft: &Draft, defect: Option<&FileError>) -> Verdict {
        if write.writer == Writer::Client
            && let Some(secret) = write.change.touched(&namespace.secrets())
        {
            return Err(WriteError::Secret(secret.join(".")));
        }
        if write.expected.is_some_and(|expected| expected != draft.revision) {
            return Err(WriteError::Conflict(draft.revision));
        }
        if let Some(defect) = defect {
            return Err(self.rejection(defect));
        }
        if draft.is_refused_edit && matches!(write.change, Change::Replace(_)) {
            return Err(WriteError::Rejected(format!(
                "the section {} has a hand edit that its schema refuses, and replace would erase it; correct the file, \
                 or use update or mutate",
                namespace.name
            )));
        }
        let mut section = draft.section.clone();
        if section.is_object() {
            section = write.change.apply(section);
        }
        let resolved = namespace.resolve(Some(&section)).map_err(|fault| WriteError::Rejected(fault.message))?;
        Ok(if section == draft.section { None } else { Some((section, resolved)) })
    }

    fn commit(&self, namespace: &Namespace, steps: Vec<(Rc<Write>, Verdict)>) {
        for (write, verdict) in steps {
            let result = verdict.map(|change| {
                if let Some((section, resolved)) = change {
                    namespace.commit(Some(section), resolved, "update");
                }
            });
            write.outcome.set(Outcome::Ended(result));
        }
        // The writer may be a plugin that has since been replaced.
        if let Some(heir) = self.find(&namespace.name) {
            heir.follow(self.store.section(&heir.name));
        }
    }

    fn rejection(&self, error: &FileError) -> WriteError {
        WriteError::Rejected(format!("{}: {error}", self.store.file.path.display()))
    }
}

impl Draft {
    fn of(namespace: &Namespace) -> Self {
        let state = namespace.state.borrow();
        Self {
            section: state.stored.clone().unwrap_or_else(|| Members::new().into()),
            revision: state.revision,
            // A refused deletion leaves nothing to erase.
            is_refused_edit: state.stored != state.accepted
                && state.stored.as_ref().is_some_and(|edit| *edit != Json::from(Members::new())),
        }
    }
}
