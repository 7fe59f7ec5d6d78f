//! Sessions: the host's copy of each conversation's log, and `ctx.sessions`.

mod log;
mod surface;
mod sync;
mod view;

use std::{
    cell::RefCell,
    rc::Rc,
    time::{SystemTime, UNIX_EPOCH},
};

use indexmap::IndexMap;
pub use log::Log;
use serde_json::json;
pub use sync::{SyncError, SyncedEvent};

use crate::{
    cordis::{Cordis, Fiber, HostService},
    engine::{JsResult, Value},
    json::Json,
};

const DECLARATION: &str = include_str!("sessions.d.ts");

pub struct Sessions {
    cordis: &'static Cordis,
    by_id: RefCell<IndexMap<Rc<str>, Rc<Session>>>,
}

/// It holds no JavaScript value: each realm caches its own view of it.
pub struct Session {
    pub id: Rc<str>,
    pub header: Json,
    pub log: RefCell<Log>,
}

impl HostService for Sessions {
    fn key(&self) -> &'static str {
        "sessions"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, _: &Rc<Fiber>) -> JsResult<Value> {
        Ok(Value::object()
            .method("get", |args| self.named(&args[0]).map(|session| session.view()).transpose())
            .method("list", |_| self.list(Session::view)))
    }
}

impl Sessions {
    pub fn new(cordis: &'static Cordis) -> Self {
        Self { cordis, by_id: RefCell::default() }
    }

    /// The session, which is made if this is the first use of its id.
    pub fn open(&self, id: &str) -> Rc<Session> {
        self.find(id).unwrap_or_else(|| {
            let cwd = self.cordis.config.workspace.to_string_lossy();
            let header = json!({ "version": 0, "id": id, "createdAt": now_ms(), "cwd": cwd });
            let session = Rc::new(Session { id: id.into(), header, log: RefCell::default() });
            self.by_id.borrow_mut().insert(session.id.clone(), session.clone());
            self.cordis.events.emit("session/created", || Ok(vec![session.view()?]));
            self.cordis.events.emit("agent/created", || Ok(vec![Value::object().with("agent", session.agent()?)]));
            session
        })
    }

    pub fn find(&self, id: &str) -> Option<Rc<Session>> {
        self.by_id.borrow().get(id).cloned()
    }

    /// The session whose id a plugin gave.
    pub fn named(&self, id: &Value) -> Option<Rc<Session>> {
        self.find(&id.as_string()?)
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Rc<Session>> {
        self.by_id.borrow().values().cloned().collect()
    }

    /// An array with what `view` makes of each session.
    pub fn list(&self, view: fn(&Rc<Session>) -> JsResult<Value>) -> JsResult<Value> {
        Ok(Value::array(self.all().iter().map(view).collect::<JsResult<Vec<_>>>()?))
    }
}

fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as u64)
}
