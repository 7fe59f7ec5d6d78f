//! `ctx.agents`: each session's agent, and whose tool call is running.

use std::rc::Rc;

use super::sessions::{Session, Sessions};
use crate::{
    cordis::{Fiber, HostService},
    engine::{Activity, JsResult, Throw, Value},
};

const DECLARATION: &str = include_str!("agents.d.ts");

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
