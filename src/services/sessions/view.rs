//! A session and its agent as objects of the current realm.

use std::rc::Rc;

use serde_json::json;

use super::Session;
use crate::{
    cordis::Owned,
    engine::{JsResult, Realm, Value},
    json::{Json, Raw},
};

/// Larger `data` stays in the log until a plugin reads it.
const LAZY_BYTES: usize = 1024;

impl Session {
    pub fn agent(self: &Rc<Self>) -> JsResult<Value> {
        Realm::cached(&format!("agent {}", self.id), || {
            let agent = Value::object()
                .with("id", &*self.id)
                .with("session", self.view()?)
                .with("status", "idle")
                .with("options", Value::object())
                .with("inbox", &json!({ "nextTurn": [], "nextStep": [], "hasPending": false }))
                .async_method("whenIdle", |_| Ok(()));
            // The agent loop is the client's, so there is nothing for these to act on.
            Ok(["send", "followup", "steer", "inject", "cancel"]
                .iter()
                .fold(agent, |agent, name| agent.method(name, |_| Ok(()))))
        })
    }

    pub fn view(self: &Rc<Self>) -> JsResult<Value> {
        Realm::cached(&format!("session {}", self.id), || {
            let [events, seq, surface, messages, context, header] = [(); 6].map(|()| self.clone());
            Ok(Value::object()
                .with("id", &*self.id)
                .with("header", Value::frozen_from(&self.header))
                .getter("events", move || events.events())
                .getter("seq", move || Ok(seq.log.borrow().events.len()))
                .getter("surface", move || {
                    let log = surface.log.borrow();
                    Ok(Value::from(&json!({ "nodes": log.surface, "replaceGeneration": log.replacements })))
                })
                .method("deriveMessages", move |_| Ok(messages.messages()))
                .method("requestContext", move |_| {
                    Ok(context.last_data("request/context").map(|data| Value::from_text(data.text(), true)))
                })
                .method("requestHeader", move |_| Ok(header.request_header())))
        })
    }

    /// One event, frozen.
    pub(super) fn event(self: &Rc<Self>, seq: usize) -> Value {
        let log = self.log.borrow();
        let envelope = log.envelope(seq);
        let fields = envelope.as_object().into_iter().flatten();
        let event = fields.fold(Value::object(), |event, (key, value)| event.with(key, Value::frozen_from(value)));
        if log.data_text(seq).len() < LAZY_BYTES {
            return event.with("data", Value::from_text(log.data_text(seq), true)).frozen();
        }
        let session = self.clone();
        event
            .with("data", Value::later(move || Ok(Value::from_text(session.log.borrow().data_text(seq), true))))
            .frozen()
            .into_lazy()
    }

    /// A frozen array of the log. Events that an earlier read has built are reused.
    fn events(self: &Rc<Self>) -> JsResult<Value> {
        let cache = Realm::cached(&format!("events {}", self.id), || {
            Ok(Value::object().with("latest", Value::array([]).frozen()))
        })?;
        let known = cache.get("latest")?;
        let length = self.log.borrow().events.len();
        if known.get("length")?.as_f64() == Some(length as f64) {
            return Ok(known);
        }
        let mut events = known.items()?.collect::<JsResult<Vec<_>>>()?;
        for seq in events.len()..length {
            Realm::check_running()?;
            events.push(self.event(seq));
        }
        let events = Value::array(events).frozen();
        Realm::check_running()?;
        // The cache is the host's idea, so it must not be what keeps a plugin over its limit.
        let owner = Realm::current().owner();
        let is_roomy = owner.memory_bytes() < owner.memory_left();
        cache.define("latest", if is_roomy { events.clone() } else { Value::array([]).frozen() });
        Ok(events)
    }

    fn messages(&self) -> Value {
        let log = self.log.borrow();
        let is_blank = |message: &Raw| message.get("content").is_some_and(|content| content.items().next().is_none());
        let shown = |&seq: &usize| {
            log.message(seq).filter(|message| &*log.events[seq].kind != "assistant/message" || !is_blank(message))
        };
        Value::array(log.surface.iter().filter_map(shown).map(|message| Value::from_text(message.text(), true)))
    }

    fn request_header(&self) -> Option<Value> {
        let header = self.last_data("request/header")?.get("header")?;
        let known = header.members().filter(|(key, _)| matches!(&**key, "config" | "system" | "tools"));
        Some(Value::frozen_from(&Json::from_iter(known.map(|(key, value)| (key, value.to_json())))))
    }

    fn last_data(&self, kind: &str) -> Option<Raw> {
        let log = self.log.borrow();
        Some(log.data(log.last(kind)?))
    }
}
