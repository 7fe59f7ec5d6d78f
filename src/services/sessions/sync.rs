//! Taking in a batch of events. It is checked whole before any of it is stored.

use std::{borrow::Cow, rc::Rc};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Log, Session, Sessions, now_ms,
    surface::{self, Placement},
};
use crate::{
    engine,
    json::{Kind, Raw},
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SyncedEvent {
    seq: usize,
    #[serde(rename = "type")]
    kind: String,
    /// An object.
    data: Raw,
    surface_op: Option<Raw>,
    source_event_seqs: Option<Raw>,
}

pub enum SyncError {
    /// The batch leaves a gap or contradicts the log, which has this many events.
    Sequence(usize),
    Malformed(String),
    Refused(String),
}

/// The events of a batch that the log does not have yet.
pub struct Batch {
    session: Rc<Session>,
    fresh: Vec<(SyncedEvent, Option<Placement>)>,
}

impl Session {
    /// The app's syncs overlap, so a batch may begin with events that the log holds already.
    pub fn check_batch(self: &Rc<Self>, first_seq: usize, events: &[Raw]) -> Result<Batch, SyncError> {
        let log = self.log.borrow();
        let held = log.events.len();
        if first_seq > held {
            return Err(SyncError::Sequence(held));
        }
        let mut fresh = Vec::with_capacity(events.len());
        for (index, event) in events.iter().enumerate() {
            let malformed = |why: &str| SyncError::Malformed(format!("events[{index}]{why}"));
            let event: SyncedEvent = event
                .parse()
                .map_err(|error| SyncError::Malformed(error.within(format_args!("events[{index}]")).to_string()))?;
            if event.seq != first_seq + index {
                return Err(malformed(&format!(".seq must be {}", first_seq + index)));
            } else if event.data.kind() != Kind::Object {
                return Err(malformed(".data must be an object"));
            } else if event.seq >= held {
                fresh.push((event, None));
            } else if !log.holds(&event) {
                return Err(SyncError::Sequence(held));
            }
        }
        place(&log, &mut fresh).map_err(SyncError::Refused)?;
        Ok(Batch { session: self.clone(), fresh })
    }
}

impl Sessions {
    /// Stores the batch and tells the listeners. Gives the number of new events.
    pub fn commit(&self, Batch { session, fresh }: Batch) -> usize {
        let count = fresh.len();
        let time = now_ms();
        let is_heard = !self.cordis.events.listeners("session/event").is_empty();
        engine::in_one_turn(|| {
            for (event, placement) in fresh {
                session.log.borrow_mut().append(&event.kind, event.data.text(), time, placement);
                if is_heard {
                    self.cordis.events.emit("session/event", || Ok(vec![session.view()?, session.event(event.seq)]));
                }
            }
        });
        count
    }
}

impl Log {
    fn holds(&self, event: &SyncedEvent) -> bool {
        // The app writes keys in any order.
        let same_data =
            || self.data_text(event.seq) == event.data.text() || self.data(event.seq).to_json() == event.data.to_json();
        *self.events[event.seq].kind == event.kind && same_data()
    }
}

/// Finds each message's place, by the surface as the events before it will have left it.
fn place(log: &Log, fresh: &mut [(SyncedEvent, Option<Placement>)]) -> Result<(), String> {
    let held = log.events.len();
    // The surface is copied only for a batch that has a replace.
    let mut surface = Cow::Borrowed(&log.surface[..]);
    let mut appended = Vec::new();
    for index in 0..fresh.len() {
        let event = &fresh[index].0;
        let op = event.surface_op.as_ref();
        let sources = event.source_event_seqs.as_ref();
        let in_event = |why: String| format!("the event at seq {}: {why}", event.seq);
        let Some(mut placement) = Placement::read(&event.kind, event.seq, op, sources).map_err(in_event)? else {
            continue;
        };
        if placement.replace.is_none() {
            appended.push(event.seq);
        } else {
            surface.to_mut().append(&mut appended);
            placement.locate(&surface).map_err(in_event)?;
            let replaces_its_twin = match placement.hidden[..] {
                [seq] if seq < held => {
                    &*log.events[seq].kind == "tool/result" && surface::is_same_result(&log.data(seq), &event.data)
                }
                [seq] => {
                    fresh[seq - held].0.kind == "tool/result"
                        && surface::is_same_result(&fresh[seq - held].0.data, &event.data)
                }
                _ => false,
            };
            if event.kind == "tool/result" && !replaces_its_twin {
                return Err(in_event(
                    "a tool/result may replace only one tool/result, and change only its content".into(),
                ));
            }
            placement.apply(surface.to_mut(), event.seq);
        }
        fresh[index].1 = Some(placement);
    }
    Ok(())
}
