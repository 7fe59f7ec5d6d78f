//! The natives of `node:fs`: one system call at a time, made at once or in its turn. Scripts build the rest from them.

mod call;
mod descriptors;
mod reach;

use std::{rc::Rc, sync::Arc};

use call::{Answer, Call, Scope};
use descriptors::Descriptors;

use super::errno;
use crate::{
    base::{config::Grant, tasks},
    cordis::{Fiber, Kind, Queue},
    engine::{Args, JsResult, Realm, Throw, Value},
};

/// One at a time, so that they take effect in the order in which they were asked for.
const CALLS: Queue = Queue { what: "calls of node:fs", width: 1 };
const ADVICE: &str = "it was waiting for a file, which holds up every plugin: use node:fs/promises";

/// The files as one run has them.
struct Files {
    fiber: Rc<Fiber>,
    descriptors: Arc<Descriptors>,
}

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    if !lifetime.is_granted(Grant::Fs) {
        return Err(Throw::error("files need the operator's --allow fs"));
    }
    let files = Rc::new(Files { fiber: lifetime.clone(), descriptors: Arc::default() });
    let descriptors = files.descriptors.clone();
    let closed = lifetime.closed();
    tasks::spawn(async move {
        closed.await;
        descriptors.close_all();
    });
    let later = files.clone();
    Ok(Value::object()
        .method("callNow", move |args| files.call_now(args))
        .method("callLater", move |args| later.clone().call_later(args)))
}

impl Files {
    fn call_now(&self, args: &Args) -> JsResult<Value> {
        self.fiber.check_in_use()?;
        let (call, data) = read_call(args)?;
        let scope = self.scope();
        to_value(Realm::count_wait(ADVICE, || call.make(&scope, &data))??)
    }

    fn call_later(self: Rc<Self>, args: &Args) -> JsResult<Value> {
        let (call, data) = read_call(args)?;
        let charge = self.fiber.owner.charge(data.len())?;
        let ticket = self.fiber.join(&CALLS)?;
        let calling = async move {
            let _held = (ticket.turn().await?, charge);
            let scope = self.scope();
            if call.is_small(&scope, &data) {
                tasks::yield_to_io().await;
                return call.make(&scope, &data);
            }
            tasks::on_thread(move || call.make(&scope, &data)).await.map_err(|error| errno::failure(&error))?
        };
        Value::promise(calling, |answer| to_value(answer?))
    }

    fn scope(&self) -> Scope {
        let owner = &self.fiber.owner;
        Scope {
            workspace: &self.fiber.cordis.config.workspace,
            is_confined: owner.kind != Kind::Installed,
            descriptors: self.descriptors.clone(),
            max_bytes: owner.memory_left() / 2,
        }
    }
}

/// The call, and the bytes that it is to write.
fn read_call(args: &Args) -> JsResult<(Call, Vec<u8>)> {
    let call = serde_json::from_value(args[0].to_json("the call")?).map_err(Throw::type_error)?;
    Ok((call, args[1].as_bytes().unwrap_or_default()))
}

fn to_value(answer: Answer) -> JsResult<Value> {
    Ok(match answer {
        Answer::Nothing => Value::UNDEFINED,
        Answer::Number(number) => number.into(),
        Answer::Numbers(numbers) => Value::array(numbers.into_iter().map(Value::from)),
        Answer::Path(path) => (*path.to_string_lossy()).into(),
        Answer::Bytes(bytes) => Value::bytes(&bytes),
        Answer::Entries(entries) => Value::from_serde(&entries),
    })
}
