//! A session's events, stored compactly: they are many, and rarely read.

use std::{collections::HashSet, rc::Rc};

use serde_json::json;

use super::surface::Placement;
use crate::json::{Document, Json, Raw};

#[derive(Default)]
pub struct Log {
    pub events: Vec<Event>,
    /// The seqs of the messages that the model sees, in its order.
    pub surface: Vec<usize>,
    pub replacements: usize,
    /// Every `type` so far, so that events share them.
    kinds: HashSet<Rc<str>>,
    /// The `data` of all events, end to end. Pages are never moved, so the last batch costs what the first did.
    pages: Vec<String>,
}

pub struct Event {
    pub kind: Rc<str>,
    pub time: u64,
    page: u32,
    start: u32,
    end: u32,
    /// Whether it is one of the three kinds of message, which have a `surfaceOp`.
    pub is_message: bool,
    pub links: Option<Box<Links>>,
}

/// What only some messages have.
#[derive(Default)]
pub struct Links {
    /// The `start` and `end` of a replace.
    pub replace: Option<(usize, usize)>,
    pub sources: Option<Box<[usize]>>,
    pub hid: Box<[usize]>,
    pub hidden_by: Option<usize>,
}

const PAGE_BYTES: usize = 256 << 10;

impl Log {
    pub(super) fn append(&mut self, kind: &str, data: &str, time: u64, placement: Option<Placement>) {
        let seq = self.events.len();
        let kind = self.shared_kind(kind);
        if self.pages.last().is_none_or(|page| page.capacity() - page.len() < data.len()) {
            // Small at first, since most sessions stay short.
            let capacity = (4096 << self.pages.len().min(16)).min(PAGE_BYTES).max(data.len());
            self.pages.last_mut().map(String::shrink_to_fit);
            self.pages.push(String::with_capacity(capacity));
        }
        let page = self.pages.len() - 1;
        let start = self.pages[page].len();
        self.pages[page].push_str(data);

        let is_message = placement.is_some();
        let links = placement.and_then(|placement| {
            placement.apply(&mut self.surface, seq);
            self.replacements += usize::from(placement.replace.is_some());
            for &hidden in &placement.hidden {
                self.events[hidden].links.get_or_insert_default().hidden_by = Some(seq);
            }
            let Placement { replace, sources, hidden, .. } = placement;
            (replace.is_some() || sources.is_some())
                .then(|| Links { replace, sources, hid: hidden.into(), hidden_by: None }.into())
        });
        let end = (start + data.len()) as u32;
        let start = start as u32;
        let page = page as u32;
        self.events.push(Event { kind, time, page, start, end, is_message, links });
    }

    fn shared_kind(&mut self, kind: &str) -> Rc<str> {
        let latest = self.events.last().map(|event| &event.kind).filter(|latest| ***latest == *kind);
        latest.or_else(|| self.kinds.get(kind)).cloned().unwrap_or_else(|| {
            let kind = Rc::<str>::from(kind);
            self.kinds.insert(kind.clone());
            kind
        })
    }

    /// The text of an event's `data`.
    pub fn data_text(&self, seq: usize) -> &str {
        let event = &self.events[seq];
        &self.pages[event.page as usize][event.start as usize..event.end as usize]
    }

    pub fn data(&self, seq: usize) -> Raw {
        Document::trusted(self.data_text(seq).into())
    }

    /// The seq of the last event of this type.
    pub fn last(&self, kind: &str) -> Option<usize> {
        self.events.iter().rposition(|event| &*event.kind == kind)
    }

    /// The event as plugins see it, with `null` for its `data`.
    pub fn envelope(&self, seq: usize) -> Json {
        let event = &self.events[seq];
        let mut envelope = json!({ "type": event.kind, "seq": seq, "time": event.time, "data": null });
        let links = event.links.as_deref();
        if event.is_message {
            envelope["surfaceOp"] = match links.and_then(|links| links.replace) {
                Some((start, end)) => json!({ "op": "replace", "start": start, "end": end }),
                None => "append".into(),
            };
        }
        if let Some(sources) = links.and_then(|links| links.sources.as_deref()) {
            envelope["sourceEventSeqs"] = sources.into();
        }
        envelope
    }

    /// The message of a message event.
    pub fn message(&self, seq: usize) -> Option<Raw> {
        if &*self.events[seq].kind == "user/message" { Some(self.data(seq)) } else { self.data(seq).get("message") }
    }
}

impl Event {
    pub fn hidden_by(&self) -> Option<usize> {
        self.links.as_ref()?.hidden_by
    }

    pub fn sources(&self) -> &[usize] {
        self.links.as_ref().and_then(|links| links.sources.as_deref()).unwrap_or_default()
    }
}
