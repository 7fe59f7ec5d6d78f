//! The stored credentials, which are known by their values and so are blanked out whatever their shape.

use std::{
    borrow::Cow,
    cell::RefCell,
    collections::VecDeque,
    time::{Duration, Instant},
};

use memchr::memmem::Finder;

use super::{REDACTED, app_hits, refuses_text};
use crate::json::Json;

/// A shorter value would be found in ordinary text.
const MIN_CHARACTERS: usize = 8;
/// A plugin may still hold a value that has been replaced or removed. This many stay hidden.
const MAX_FORMER: usize = 64;

/// The members of a reply whose whole contents are a plugin's own.
const PAYLOADS: [&str; 4] = ["value", "structuredContent", "meta", "additionalContexts"];
/// The ids that the host gives out, which its own tools repeat in their values.
const IDS: [&str; 6] = ["pluginId", "packageId", "pluginRunId", "currentPackageId", "nextPackageId", "sessionId"];
/// The members that a client reads as names, outside of a payload.
const NAMES: [&str; 19] = [
    "id",
    "name",
    "ns",
    "key",
    "type",
    "kind",
    "status",
    "code",
    "required",
    "handlers",
    "method",
    "methods",
    "provides",
    "waitingFor",
    "agentId",
    "protocolVersion",
    "supportedVersions",
    "resultType",
    "io.modelcontextprotocol/subscriptionId",
];

thread_local! {
    static KNOWN: RefCell<Known> = RefCell::default();
}

#[derive(Default)]
struct Known {
    source: Option<Source>,
    current: Vec<String>,
    former: VecDeque<String>,
    /// One for each spelling of each value.
    finders: Vec<Finder<'static>>,
}

struct Source {
    read: Box<dyn Fn() -> Option<Vec<String>>>,
    period: Duration,
    read_at: Option<Instant>,
}

/// Has the values read when text is about to leave, at most once a `period`. `None` leaves them as they were.
pub fn follow(period: Duration, read: impl Fn() -> Option<Vec<String>> + 'static) {
    KNOWN.with_borrow_mut(|known| known.source = Some(Source { read: Box::new(read), period, read_at: None }));
}

/// Takes all the values that are stored now.
pub fn learn(values: Vec<String>) {
    KNOWN.with_borrow_mut(|known| known.learn(values));
}

/// Whether a text holds any. It may be JSON that the host has written.
pub fn occur_in(text: &str) -> bool {
    with_finders(|finders| finders.iter().any(|finder| finder.find(text.as_bytes()).is_some()))
}

pub fn hide(text: &str) -> Cow<'_, str> {
    let mut spans = Vec::new();
    with_finders(|finders| {
        for finder in finders {
            spans.extend(finder.find_iter(text.as_bytes()).map(|start| (start, start + finder.needle().len())));
        }
    });
    if spans.is_empty() {
        return text.into();
    }
    // One value may be part of another, or overlap it.
    spans.sort_unstable();
    let mut hidden = String::new();
    let mut done = 0;
    for (start, end) in spans {
        if start >= done {
            hidden.extend([&text[done..start], REDACTED]);
        }
        done = done.max(end);
    }
    hidden.push_str(&text[done..]);
    hidden.into()
}

pub fn hide_in_place(text: &mut String) {
    if let Cow::Owned(hidden) = hide(text) {
        *text = hidden;
    }
}

/// Hides them in the strings of a reply. Keys, ids and names stay, unless a plugin gives a whole credential as one, or a firewall would
/// stop the reply for it.
pub fn hide_in_reply(reply: &mut Json) {
    hide_under("", false, reply);
}

fn hide_under(key: &str, is_payload: bool, value: &mut Json) {
    match value {
        Json::String(text) => {
            let is_name = IDS.contains(&key) || (!is_payload && NAMES.contains(&key));
            if !is_name
                || (is_payload && hide(text) == REDACTED)
                || refuses_text(text)
                || app_hits(text).next().is_some()
            {
                hide_in_place(text);
            }
        }
        Json::Array(items) => items.iter_mut().for_each(|item| hide_under(key, is_payload, item)),
        Json::Object(members) => {
            for (key, member) in members {
                hide_under(key, is_payload || PAYLOADS.contains(&key.as_str()), member);
            }
        }
        _ => {}
    }
}

fn with_finders<T>(read: impl FnOnce(&[Finder]) -> T) -> T {
    KNOWN.with(|known| match known.try_borrow_mut() {
        Ok(mut known) => {
            known.refresh();
            read(&known.finders)
        }
        // The message of a panic in here is on its way to stderr.
        Err(_) => read(&[]),
    })
}

impl Known {
    fn refresh(&mut self) {
        let Some(source) = &mut self.source else { return };
        if source.read_at.is_some_and(|read_at| read_at.elapsed() < source.period) {
            return;
        }
        source.read_at = Some(Instant::now());
        if let Some(values) = (source.read)() {
            self.learn(values);
        }
    }

    fn learn(&mut self, mut values: Vec<String>) {
        values.retain(|value| value.chars().count() >= MIN_CHARACTERS);
        if values == self.current {
            return;
        }
        let previous = std::mem::replace(&mut self.current, values);
        self.former.extend(previous);
        self.former.retain(|value| !self.current.contains(value));
        self.former.drain(..self.former.len().saturating_sub(MAX_FORMER));
        let all = self.current.iter().chain(&self.former).flat_map(|value| spellings(value));
        self.finders = all.map(|spelling| Finder::new(&spelling).into_owned()).collect();
    }
}

/// A value as it is, inside JSON, and inside JSON that is itself a string of a reply.
fn spellings(value: &str) -> Vec<String> {
    let escape = |text: &str| {
        let quoted = Json::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let mut spellings = vec![value.to_owned(), escape(value), escape(&escape(value))];
    spellings.dedup();
    spellings
}
