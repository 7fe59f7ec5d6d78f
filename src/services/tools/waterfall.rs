//! The listeners of one stage of a call, each of which gets the rest as `next`.
//!
//! A faulty listener fails the call of a plugin's tool, and is named. For the host's own tools it is passed over, since
//! they are the way to be rid of it.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
    time::Instant,
};

use serde_json::json;

use super::{
    ToolResult,
    call::Execution,
    decision::{self, Malformed},
};
use crate::{
    base::tasks::{self, Latch, LocalFuture},
    cordis::{Listener, Owned},
    engine::{Cause, Fault, JsResult, Throw, Value},
    json::Json,
};

pub const POST: &str = "tools/post-execute";

/// Before one of the host's tools, a listener may take this fraction of the time that is left.
const PATIENCE_DIVISOR: u32 = 4;

type Answer = Result<Json, Fault>;

pub enum Stage {
    Pre,
    Execute,
    Post(Box<ToolResult>),
}

pub struct Waterfall {
    execution: Rc<Execution>,
    stage: Stage,
    event: &'static str,
    seats: Vec<Seat>,
    /// The tool's own result, which is not rendered again if the listeners pass it on unchanged.
    pub innermost: RefCell<Option<ToolResult>>,
    /// The plugin of the innermost listener that gave a malformed answer. Those around it only pass that on.
    culprit: RefCell<Option<Rc<str>>>,
    /// Likewise the latest fault of a listener, named already.
    fault: RefCell<Option<Fault>>,
}

struct Seat {
    listener: Rc<Listener>,
    /// For one of the host's tools: its latest call of `next`, so that passing it over does not run the tool twice.
    rest: RefCell<Option<Latch<Answer>>>,
    is_passed_over: Cell<bool>,
}

impl Waterfall {
    /// `None` if nobody listens.
    pub fn new(execution: &Rc<Execution>, stage: Stage) -> Option<Rc<Self>> {
        let event = match stage {
            Stage::Pre => "tools/pre-execute",
            Stage::Execute => "tools/execute",
            Stage::Post(_) => POST,
        };
        let listeners = execution.tools.cordis.events.listeners(event);
        if listeners.is_empty() {
            return None;
        }
        let seat = |listener| Seat { listener, rest: None.into(), is_passed_over: false.into() };
        Some(Rc::new(Self {
            execution: execution.clone(),
            stage,
            event,
            seats: listeners.into_iter().map(seat).collect(),
            innermost: None.into(),
            culprit: None.into(),
            fault: None.into(),
        }))
    }

    /// The answer of the listeners from `first` on.
    pub fn from(self: Rc<Self>, first: usize) -> LocalFuture<'static, Answer> {
        Box::pin(async move {
            let Some(index) = (first..self.seats.len()).find(|&index| self.seats[index].listener.is_live()) else {
                return Ok(self.end().await);
            };
            if !self.execution.is_builtin() {
                let answer = self.ask(index).await?;
                self.is_well_formed(index, &answer);
                return Ok(answer);
            }
            match tasks::unless(self.impatience(index), self.ask(index)).await {
                Some(Ok(answer)) if self.is_well_formed(index, &answer) => return Ok(answer),
                Some(_) => {}
                None => self.report(index, "it did not answer in time"),
            }
            self.seats[index].is_passed_over.set(true);
            self.rest(index).await
        })
    }

    /// The message for a malformed answer of the whole stage.
    pub fn blame(&self, why: &Malformed) -> String {
        format!("{} {why}", self.describe(&self.culprit.take().unwrap_or_default()))
    }

    async fn ask(self: &Rc<Self>, index: usize) -> Answer {
        let listener = &self.seats[index].listener;
        let start = || {
            let mut arguments = vec![self.execution.view()];
            if let Stage::Post(result) = &self.stage {
                arguments.push(Value::frozen_from(result));
            }
            arguments.push(Self::next(Rc::downgrade(self), index));
            listener.call(&arguments)
        };
        let has_thrown = Cell::new(false);
        let finish = |outcome: JsResult<Value>| {
            let answer = outcome.inspect_err(|_| has_thrown.set(true))?;
            if answer.is_nullish() {
                return Err(Throw::type_error("it returned nothing; return next()"));
            }
            answer.to_json("the decision")
        };
        let answer = listener.realm.settle_either(&self.execution.options(), start, finish).await;
        answer.map_err(|fault| self.named(index, fault, has_thrown.get()))
    }

    /// What a plugin threw keeps its message, so its name goes in the stack.
    fn named(&self, index: usize, mut fault: Fault, was_thrown: bool) -> Fault {
        if let Some(inner) = self.fault.borrow().as_ref().filter(|inner| inner.message == fault.message) {
            return inner.clone();
        }
        self.report(index, &fault);
        let listener = self.describe(&self.plugin_id(index));
        if was_thrown && fault.cause == Cause::Threw {
            fault.stack = Some(format!("{fault}\n    in {listener}"));
        } else {
            fault.message = format!("{listener} failed: {}", fault.message);
        }
        self.fault.replace(Some(fault.clone()));
        fault
    }

    /// Logs an answer that is not.
    fn is_well_formed(&self, index: usize, answer: &Json) -> bool {
        let defect = match &self.stage {
            Stage::Pre => decision::denial(&self.execution.request.name, answer).err(),
            Stage::Execute => decision::own_error(answer).err(),
            Stage::Post(result) => decision::review(result, answer).err(),
        };
        let Some(why) = defect else {
            self.culprit.take();
            return true;
        };
        if self.execution.is_builtin() || self.culprit.borrow().is_none() {
            self.culprit.replace(Some(self.plugin_id(index)));
            self.report(index, format_args!("it {why}"));
        }
        false
    }

    /// Resolves when a listener has had its share of the time. Waiting for `next` does not count against it.
    async fn impatience(&self, index: usize) {
        let rest = || self.seats[index].rest.borrow().clone();
        loop {
            if let Some(rest) = rest() {
                _ = rest.wait().await;
            }
            let had_called_next = rest().is_some();
            let left = self.execution.request.deadline.saturating_duration_since(Instant::now());
            tokio::time::sleep(left / PATIENCE_DIVISOR).await;
            if rest().is_none_or(|rest| had_called_next && rest.is_set()) {
                return;
            }
        }
    }

    fn next(waterfall: Weak<Self>, index: usize) -> Value {
        Value::function("next", move |_| {
            let waterfall =
                waterfall.upgrade().ok_or_else(|| Throw::error("next() was called after the call had ended"))?;
            Value::promise(waterfall.rest(index), |answer| Ok(Value::frozen_from(&answer?)))
        })
    }

    /// The answer of the listeners after `index`.
    async fn rest(self: Rc<Self>, index: usize) -> Answer {
        if !self.execution.is_builtin() {
            return self.from(index + 1).await;
        }
        let seat = &self.seats[index];
        let earlier = seat.rest.borrow().clone();
        let rest = match earlier {
            Some(rest) if seat.is_passed_over.get() => rest,
            _ => tasks::start_shared(self.clone().from(index + 1)),
        };
        seat.rest.replace(Some(rest.clone()));
        rest.wait().await
    }

    async fn end(&self) -> Json {
        match self.stage {
            Stage::Pre => json!({ "kind": "allow" }),
            Stage::Post(_) => json!({ "kind": "accept" }),
            Stage::Execute => {
                let result = self.execution.execute().await;
                self.innermost.borrow_mut().insert(result).to_json()
            }
        }
    }

    fn report(&self, index: usize, why: impl std::fmt::Display) {
        self.seats[index].listener.realm.owner().report(&format!("a listener of {} failed", self.event), why);
    }

    fn plugin_id(&self, index: usize) -> Rc<str> {
        self.seats[index].listener.realm.owner().journal.plugin_id.clone()
    }

    fn describe(&self, plugin_id: &str) -> String {
        format!("the {} listener of plugin {plugin_id}", self.event)
    }
}
