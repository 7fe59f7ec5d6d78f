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

const DECLARATION: &str = r#"
/** The conversations that the host has been told of. A tool finds its own at `exec.agent.session`. */
interface SessionsService {
  /** One session. */
  get(id: string): Session | undefined
  /** All sessions, oldest first. */
  list(): Session[]
}
/** A read-only copy of one conversation's log, as far as the client has synced it. */
interface Session {
  /** The client's id for it. */
  id: string
  /** When the host first saw it, and the workspace. */
  header: SessionHeader
  /** The whole log as it is now, frozen. */
  events: readonly SessionEvent[]
  /** The length of the log. */
  seq: number
  /** The seqs of the messages that the model sees now, and how often some were replaced by a compaction. */
  surface: { nodes: number[]; replaceGeneration: number }
  /** The messages that the model sees now. A tool's result has the role `user` and the source kind `tool`. */
  deriveMessages(): SessionMessage[]
  /** The provider and model of the last request. */
  requestContext(): Record<string, any> | undefined
  /** The settings, system prompt and tools of the last request. */
  requestHeader(): { config: Record<string, any>; system?: string; tools?: ToolSchema[] } | undefined
}
/** `createdAt` is in ms since 1970. */
type SessionHeader = { version: 0; id: string; createdAt: number; cwd: string }
/** An entry of the log. `type` is an open set. The `data` of `user/message` is a SessionMessage; that of `assistant/message` and `tool/result` has one as `message`; that of `tool/call` is `{callId, name, arguments}`. Others are `turn/start`, `turn/end`, `step/start`, `step/end` and `session/title`. */
type SessionEvent = { type: string; seq: number; time: number; data: any; surfaceOp?: 'append' | { op: 'replace'; start: number; end: number }; sourceEventSeqs?: number[] }
/** A message of a session. `source.kind` is `user` for what the person typed, `model`, `tool`, `plugin` and so on. */
type SessionMessage = { id: string; role: 'user' | 'assistant'; source: { kind: string }; content: MessageBlock[] }
/** A part of a message. */
type MessageBlock = { type: 'text' | 'reasoning'; text: string } | { type: 'tool-call'; id: string; name: string; arguments: string } | { type: 'tool-result'; toolCallId: string; isError: boolean; content: MessageBlock[] }
/** The events that `ctx.on` can hear. */
interface Events {
  /** A session id is used for the first time. */
  'session/created'(session: Session): void
  /** Follows `session/created`. */
  'agent/created'(created: { agent: Agent }): void
  /** The client has synced one more entry of a session's log. */
  'session/event'(session: Session, event: SessionEvent): void
}
"#;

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
