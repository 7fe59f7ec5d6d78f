//! `ctx.sessionQuery`: copies of parts of a session's log, and searches in it.

use std::{iter, rc::Rc};

use serde::Deserialize;
use serde_json::json;

use super::sessions::{Log, Session, Sessions};
use crate::{
    cordis::{Fiber, HostService},
    engine::{HostError, JsResult, Realm, Throw, Value},
    json::{Json, Raw},
};

const DECLARATION: &str = include_str!("session_query.d.ts");

const MAX_WINDOW: usize = 50;

pub struct SessionQuery(pub &'static Sessions);

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Filter {
    Seq { from: Option<f64>, to: Option<f64> },
    Time { from: Option<f64>, to: Option<f64> },
    Type { values: Vec<String> },
    Surface { values: Vec<String> },
    Text { text: String },
}

impl HostService for SessionQuery {
    fn key(&self) -> &'static str {
        "sessionQuery"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, _: &Rc<Fiber>) -> JsResult<Value> {
        Ok(Value::object()
            .async_method("readSurface", |args| {
                let session = self.session(&args[0])?;
                let log = session.log.borrow();
                let result =
                    json!({ "session": session.header, "capturedThroughSeq": log.events.len().checked_sub(1) });
                Ok(Value::from(&result).with("events", copies(&log, log.surface.iter().copied())?))
            })
            .async_method("readSession", |args| {
                let session = self.session(&args[0])?;
                let log = session.log.borrow();
                Ok(Value::object().with("session", &session.header).with("events", copies(&log, 0..log.events.len())?))
            })
            .async_method("listSessions", |_| {
                let entry =
                    |session: &Rc<Session>| json!({ "header": session.header, "live": true, "persisted": false });
                Ok(Value::from(&Json::from_iter(self.0.all().iter().rev().map(entry))))
            })
            .async_method("listEvents", |args| {
                let session = self.session(&args[0])?;
                let seqs = 0..session.log.borrow().events.len();
                Ok(Value::array(seqs.map(|seq| Value::from(&record(&session, seq)))))
            })
            .async_method("readEvent", |args| self.read_event(&args[0]))
            .async_method("traceEvent", |args| {
                self.target(&args[0]).map(|(session, seq)| Value::from(&trace(&session, seq)))
            })
            .async_method("readTitle", |args| Ok(title(&self.session(&args[0])?.log.borrow())))
            .async_method("filterEvents", |args| filter_events(&*self.session(&args[0])?, &args[1])))
    }
}

impl SessionQuery {
    fn session(&self, id: &Value) -> JsResult<Rc<Session>> {
        self.0.named(id).ok_or_else(|| failure("SESSION_NOT_FOUND", format!("there is no session {}", id.inspect())))
    }

    fn target(&self, query: &Value) -> JsResult<(Rc<Session>, usize)> {
        let session = self.session(&query.get("sessionId")?)?;
        let seq = query.get("seq")?;
        let found = whole(&seq).filter(|&seq| seq < session.log.borrow().events.len());
        Ok((
            session,
            found.ok_or_else(|| failure("EVENT_NOT_FOUND", format!("there is no event at seq {}", seq.inspect())))?,
        ))
    }

    fn read_event(&self, query: &Value) -> JsResult<Value> {
        let side = |key| {
            let count =
                query.get(key)?.defined().map_or(Some(0), |count| whole(&count)).filter(|&count| count <= MAX_WINDOW);
            count.ok_or_else(|| {
                failure("INVALID_WINDOW", format!("{key} must be a whole number from 0 to {MAX_WINDOW}"))
            })
        };
        let before = side("before")?;
        let after = side("after")?;
        let (session, seq) = self.target(query)?;
        let log = session.log.borrow();
        let start = seq.saturating_sub(before);
        let end = (seq + after).min(log.events.len() - 1);
        let result = Value::from(&json!({ "session": session.header, "startSeq": start, "endSeq": end }));
        Ok(result.with("target", copy(&log, seq)).with("events", copies(&log, start..=end)?))
    }
}

fn failure(code: &str, message: String) -> Throw {
    HostError::new("SessionQueryError", message).with("code", format!("SESSION_QUERY_{code}")).into()
}

fn whole(number: &Value) -> Option<usize> {
    crate::json::number(number.as_f64()?).as_u64().map(|whole| whole as usize)
}

fn copy(log: &Log, seq: usize) -> Value {
    Value::from(&log.envelope(seq)).with("data", Value::from_text(log.data_text(seq), false))
}

fn copies(log: &Log, seqs: impl Iterator<Item = usize>) -> JsResult<Value> {
    let events = seqs.map(|seq| Realm::check_running().map(|()| copy(log, seq)));
    Ok(Value::array(events.collect::<JsResult<Vec<_>>>()?))
}

fn record(session: &Session, seq: usize) -> Json {
    let event = &session.log.borrow().events[seq];
    let surface = match (event.is_message, event.hidden_by()) {
        (false, _) => "log-only",
        (true, Some(_)) => "shadowed",
        (true, None) => "current",
    };
    json!({ "sessionId": session.id, "seq": seq, "type": event.kind, "time": event.time, "surface": surface })
}

fn trace(session: &Session, seq: usize) -> Json {
    let events = &session.log.borrow().events;
    let chain = Vec::from_iter(iter::successors(events[seq].hidden_by(), |&seq| events[seq].hidden_by()));
    let mut trace = json!({
        "session": session.header,
        "target": record(session, seq),
        "replacementChain": chain,
        "replacedEventSeqs": events[seq].links.as_ref().map_or(&[][..], |links| &links.hid),
        "sourceEventSeqs": events[seq].sources(),
        "derivedEventSeqs": Vec::from_iter((seq..events.len()).filter(|&later| events[later].sources().contains(&seq))),
    });
    if let Some(&first) = chain.first() {
        trace["replacedBy"] = first.into();
    }
    trace
}

fn title(log: &Log) -> Option<Value> {
    let seq = log.last("session/title")?;
    let data = log.data(seq);
    let fields = data.members().filter(|(key, _)| matches!(&**key, "title" | "messageSeqs" | "source"));
    let title =
        fields.fold(Value::object(), |title, (key, value)| title.with(&key, Value::from_text(value.text(), false)));
    Some(title.with("eventSeq", seq).with("updatedAt", log.events[seq].time as f64))
}

fn filter_events(session: &Session, filters: &Value) -> JsResult<Value> {
    let invalid = |why: &dyn std::fmt::Display| failure("INVALID_FILTER", format!("the filters are invalid: {why}"));
    let filters = filters.to_json("filters").map_err(|throw| invalid(&throw.into_fault().message))?;
    let filters: Vec<Filter> = Raw::from(&filters).parse().map_err(|why| invalid(&why))?;
    filters.iter().try_for_each(Filter::check).map_err(|why| invalid(&why))?;
    let log = session.log.borrow();
    let mut found = Vec::new();
    for seq in 0..log.events.len() {
        Realm::check_running()?;
        let record = record(session, seq);
        let text = text_of(&log.events[seq].kind, &log.data(seq).to_json());
        if !text.is_empty() && filters.iter().all(|filter| filter.passes(&record, &text)) {
            found.push(Value::from(&record).with("text", text));
        }
    }
    Ok(Value::array(found))
}

impl Filter {
    fn check(&self) -> Result<(), &'static str> {
        match self {
            Self::Seq { from: Some(from), to: Some(to) } | Self::Time { from: Some(from), to: Some(to) }
                if from > to =>
            {
                Err("from lies after to")
            }
            Self::Surface { values }
                if !values.iter().all(|value| matches!(value.as_str(), "current" | "shadowed" | "log-only")) =>
            {
                Err("a surface is current, shadowed or log-only")
            }
            Self::Text { text } if text.trim().is_empty() => Err("the text is blank"),
            _ => Ok(()),
        }
    }

    fn passes(&self, record: &Json, text: &str) -> bool {
        let within = |key: &str, from: &Option<f64>, to: &Option<f64>| {
            record[key]
                .as_f64()
                .is_some_and(|value| from.is_none_or(|from| from <= value) && to.is_none_or(|to| value <= to))
        };
        let folded = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
        match self {
            Self::Seq { from, to } => within("seq", from, to),
            Self::Time { from, to } => within("time", from, to),
            Self::Type { values } => values.iter().any(|value| record["type"] == **value),
            Self::Surface { values } => values.iter().any(|value| record["surface"] == **value),
            Self::Text { text: wanted } => folded(text).contains(&folded(wanted)),
        }
    }
}

/// The searchable text of an event.
fn text_of(kind: &str, data: &Json) -> String {
    let reason = &data["reason"];
    let parts = match kind {
        "user/message" => block_texts(&data["content"]),
        "assistant/message" => block_texts(&data["message"]["content"]),
        "tool/result" => {
            [block_texts(&data["message"]["content"]), vec![&data["error"]["name"], &data["error"]["code"]]].concat()
        }
        "tool/call" => vec![&data["name"], &data["arguments"]],
        "todo/write" => data["todos"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|todo| [&todo["status"], &todo["content"]])
            .collect(),
        "turn/end" => match reason["kind"].as_str() {
            Some("aborted" | "max-tokens" | "interrupted") => vec![&reason["kind"]],
            Some("error") => vec![&reason["kind"], &reason["error"]["message"]],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    Vec::from_iter(parts.into_iter().filter_map(Json::as_str).map(str::trim).filter(|part| !part.is_empty())).join("\n")
}

fn block_texts(content: &Json) -> Vec<&Json> {
    let texts = content.as_array().into_iter().flatten().flat_map(|block| match block["type"].as_str() {
        Some("text") => vec![&block["text"]],
        Some("tool-call") => vec![&block["name"], &block["arguments"]],
        Some("tool-result") => block_texts(&block["content"]),
        _ => Vec::new(),
    });
    texts.collect()
}
