//! `ctx.agents`: each session's agent, and whose tool call is running.

use std::rc::Rc;

use super::sessions::{Session, Sessions};
use crate::{
    cordis::{Fiber, HostService},
    engine::{Activity, JsResult, Throw, Value},
};

const DECLARATION: &str = r#"
/** One agent for each session, and the initiator: the agent whose tool call is running. */
interface AgentsService {
  /** The agent of a session. */
  get(id: string): Agent | undefined
  /** All agents, oldest first. */
  list(): Agent[]
  /** The same as `list`. */
  roots(): Agent[]
  /** The initiator. It follows `await`, `then` and timers. Handlers and commands start with none. */
  currentInitiator(): Agent | undefined
  /** The initiator; throws if there is none. */
  requireInitiator(): Agent
  /** Runs `work` with `agent` as the initiator. */
  withInitiator<Result>(agent: Agent, work: () => Result): Result
  /** Runs `work` with no initiator. */
  withoutInitiator<Result>(work: () => Result): Result
}
/** The agent of a session. Its loop runs in the client, so a plugin can read its session but cannot steer it. */
type Agent = { id: string; session: Session; status: 'idle' }
"#;

pub struct Agents(pub &'static Sessions);

impl HostService for Agents {
    fn key(&self) -> &'static str {
        "agents"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, _: &Rc<Fiber>) -> JsResult<Value> {
        Ok(Value::object()
            .method("get", |args| self.0.named(&args[0]).map(|session| session.agent()).transpose())
            .method("list", |_| self.0.list(Session::agent))
            .method("roots", |_| self.0.list(Session::agent))
            .method("currentInitiator", |_| self.initiator().map(|session| session.agent()).transpose())
            .method("requireInitiator", |_| {
                self.initiator().ok_or_else(|| Throw::error("there is no initiator outside a tool call"))?.agent()
            })
            .method("withInitiator", |args| {
                let session = self
                    .0
                    .named(&args[0].get("id")?)
                    .ok_or_else(|| Throw::type_error("withInitiator takes an agent first"))?;
                Activity::with_initiator(Some(session.id.clone()), || args[1].apply(&[]))
            })
            .method("withoutInitiator", |args| Activity::with_initiator(None, || args[0].apply(&[]))))
    }
}

impl Agents {
    fn initiator(&self) -> Option<Rc<Session>> {
        self.0.find(&Activity::current()?.ambient.initiator?)
    }
}
