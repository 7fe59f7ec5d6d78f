//! A session and its agent as objects of the current realm.

use std::rc::Rc;

use serde_json::json;

use super::Session;
use crate::{
    cordis::Owned,
    engine::{Args, JsResult, Realm, Value},
    json::{self, Json, Raw},
};

/// Larger `data` stays in the log until a plugin reads it.
const LAZY_BYTES: usize = 1024;

/// The agent's loop is the client's, so there is nothing for these methods to act on.
const STEERING: [&str; 5] = ["send", "followup", "steer", "inject", "cancel"];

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
            Ok(STEERING.into_iter().fold(agent, |agent, name| agent.method(name, move |_| say_that_it_is_idle(name))))
        })
    }

    pub fn view(self: &Rc<Self>) -> JsResult<Value> {
        Realm::cached(&format!("session {}", self.id), || {
            let getter = |read: fn(&Rc<Self>) -> JsResult<Value>| {
                let session = self.clone();
                move || read(&session)
            };
            let method = |call: fn(&Rc<Self>, &Args) -> JsResult<Value>| {
                let session = self.clone();
                move |args: &Args| call(&session, args)
            };
            Ok(Value::object()
                .with("id", &*self.id)
                .with("header", Value::frozen_from(&self.header))
                .getter("events", getter(Self::events))
                .getter("seq", getter(|session| Ok(session.length().into())))
                .getter("surface", getter(|session| Ok(session.surface())))
                .method("snapshotEvents", method(Self::snapshot))
                .method("ownEvents", method(|session, _| session.events()))
                .method("eventAt", method(|session, args| Ok(session.event_at(&args[0]))))
                .method("deriveMessages", method(|session, _| Ok(session.messages())))
                .method("requestContext", method(|session, _| Ok(session.request_context().into())))
                .method("requestHeader", method(|session, _| Ok(session.request_header().into()))))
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
        let length = self.length();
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

    /// `snapshotEvents(from, to)`, which leaves out `to`.
    fn snapshot(self: &Rc<Self>, args: &Args) -> JsResult<Value> {
        let length = self.length();
        let from = args[0].as_f64().map_or(0, |seq| seq as usize);
        let to = args[1].as_f64().map_or(length, |seq| length.min(seq as usize));
        if from == 0 && to == length {
            return self.events();
        }
        let mut events = Vec::new();
        for seq in from..to {
            Realm::check_running()?;
            events.push(self.event(seq));
        }
        Ok(Value::array(events).frozen())
    }

    fn event_at(self: &Rc<Self>, seq: &Value) -> Value {
        match seq.as_f64().and_then(|seq| json::number(seq).as_u64()) {
            Some(seq) if seq < self.length() as u64 => self.event(seq as usize),
            _ => Value::UNDEFINED,
        }
    }

    fn length(&self) -> usize {
        self.log.borrow().events.len()
    }

    fn surface(&self) -> Value {
        let log = self.log.borrow();
        Value::from(&json!({ "nodes": log.surface, "replaceGeneration": log.replacements }))
    }

    fn request_context(&self) -> Option<Value> {
        Some(Value::from_text(self.last_data("request/context")?.text(), true))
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

/// Once for each run.
fn say_that_it_is_idle(method: &str) -> JsResult<()> {
    Realm::cached("told of the idle agent", || {
        let text = format!(
            "agent.{method} did nothing. The agent's loop runs in the client, so these have no effect here: {}",
            STEERING.join(", ")
        );
        Realm::current().owner().log("warn", &text);
        Ok(Value::object())
    })?;
    Ok(())
}
