//! Effects written by a plugin: `ctx.effect`, and what `apply` returns.

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use super::{Fiber, fiber::Undo};
use crate::{
    base::tasks::{self, Latch},
    engine::{Activity, CallOptions, Fault, JsResult, Realm, Throw, Value},
};

/// One looping disposer can use up its fiber's time, so the others still start for this long afterwards.
const OVERTIME: Duration = Duration::from_secs(2);

/// The disposers that one setup has given so far.
pub struct Disposers {
    fiber: Rc<Fiber>,
    realm: Realm,
    list: RefCell<Vec<Value>>,
}

/// What is left of a setup after its synchronous part.
enum Rest {
    Promise(Value),
    AsyncIterator(Value),
}

/// `ctx.effect(setup)`.
pub fn create(fiber: &Rc<Fiber>, setup: &Value) -> JsResult<Value> {
    fiber.check_open()?;
    let disposers = Disposers::new(fiber.clone(), Realm::current());
    let rest =
        setup.apply(&[]).and_then(|result| disposers.collect(&result)).inspect_err(|_| drop(disposers.dispose()))?;

    let set_up = Latch::default();
    let id = fiber.add_async(disposers.clone().undo_after(set_up.clone()));
    let ready = match rest {
        None => {
            set_up.set(());
            Value::settled(Ok(fiber.disposer(id)))?
        }
        Some(rest) => {
            let fiber = fiber.clone();
            let thrown = Rc::new(RefCell::new(None));
            let options =
                CallOptions { ambient: Activity::current().map(|now| now.ambient).unwrap_or_default(), deadline: None };
            let finishing = async move {
                let outcome = disposers.finish(rest, &options, &thrown).await;
                set_up.set(());
                let fiber = &disposers.fiber;
                outcome.map_err(|fault| {
                    fiber.dispose(id);
                    thrown.take().map_or_else(|| Throw::from(fault), Throw::Value)
                })
            };
            Value::promise(finishing, move |outcome| outcome.map(|()| fiber.disposer(id)))?
        }
    };
    let then = Value::function_holding("then", vec![ready], |args| args.held[0].invoke("then", args.all));
    Ok(fiber.disposer(id).with("then", then))
}

impl Disposers {
    pub fn new(fiber: Rc<Fiber>, realm: Realm) -> Rc<Self> {
        Rc::new(Self { fiber, realm, list: RefCell::default() })
    }

    /// Runs `apply` and all the rest of it. Its promise is awaited as part of the same call, so that a limit passed
    /// after an `await` fails that call.
    pub async fn set_up(&self, options: &CallOptions, apply: impl FnOnce() -> JsResult<Value>) -> Result<(), Fault> {
        let start = || {
            let result = apply()?;
            // The disposer of `ctx.effect` is a thenable too, but is not to be awaited.
            if result.is_function() { self.push(&result).map(Value::from) } else { Ok(result) }
        };
        match self.while_useful(self.realm.settle(options, start, |result| self.collect(&result))).await {
            Some(Ok(Some(rest))) => self.finish(rest, options, &RefCell::default()).await,
            Some(Err(fault)) => Err(fault),
            _ => Ok(()),
        }
    }

    /// Takes in what a setup returned.
    fn collect(&self, result: &Value) -> JsResult<Option<Rest>> {
        if result.is_function() || !result.is_object() {
            self.push(result)?;
        } else if result.is_thenable()? {
            result.mark_handled();
            return Ok(Some(Rest::Promise(result.clone())));
        } else if let Some(iterator) = result.iterator(false)? {
            while self.step(&iterator.invoke("next", &[])?)? {}
        } else if let Some(iterator) = result.iterator(true)? {
            return Ok(Some(Rest::AsyncIterator(iterator)));
        } else {
            self.push(result)?;
        }
        Ok(None)
    }

    /// Awaits the rest of a setup. What it throws is put in `thrown`.
    async fn finish(&self, rest: Rest, options: &CallOptions, thrown: &RefCell<Option<Value>>) -> Result<(), Fault> {
        let keep_error = |outcome: JsResult<bool>| {
            outcome.map_err(|throw| Throw::Value(thrown.borrow_mut().insert(throw.into_value()).clone()))
        };
        let steps = async {
            match &rest {
                Rest::Promise(promise) => {
                    let take = |result: JsResult<Value>| {
                        keep_error(result.and_then(|result| self.push(&result)).map(|()| false))
                    };
                    self.realm.settle_either(options, || Ok(promise.clone()), take).await?;
                }
                Rest::AsyncIterator(iterator) => {
                    let take = |step: JsResult<Value>| keep_error(step.and_then(|step| self.step(&step)));
                    // Each step is a turn with a budget of its own, so an endless generator must not keep the loop.
                    for count in 1_u64.. {
                        if !self.realm.settle_either(options, || iterator.invoke("next", &[]), take).await?
                            || !self.fiber.is_open()
                        {
                            break;
                        }
                        if count.is_multiple_of(64) {
                            tasks::yield_to_io().await;
                        }
                    }
                }
            }
            Ok(())
        };
        self.while_useful(steps).await.unwrap_or(Ok(()))
    }

    /// Gives up on a setup once its fiber has had all its time to unload.
    async fn while_useful<T>(&self, setup: impl Future<Output = T>) -> Option<T> {
        tasks::unless(async { tokio::time::sleep_until(self.fiber.closing.wait().await.into()).await }, setup).await
    }

    /// An undo that waits for the setup to end, and then disposes.
    fn undo_after(self: Rc<Self>, set_up: Latch) -> Undo {
        Box::new(move || {
            Some(tasks::start_shared(async move {
                set_up.wait().await;
                self.dispose().wait().await;
            }))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.list.borrow().is_empty()
    }

    /// Calls the disposers in reverse, awaiting each that gives a promise. One that fails is logged.
    pub fn dispose(self: &Rc<Self>) -> Latch {
        let this = self.clone();
        tasks::start_shared(async move {
            let own_time = || Instant::now() + this.fiber.cordis.dispose_timeout.get();
            let deadline = this.fiber.closing.get().copied().unwrap_or_else(own_time);
            let is_of_use = |_: &Value| !this.realm.is_lost() && Instant::now() < deadline + OVERTIME;
            for disposer in this.list.take().into_iter().rev().take_while(is_of_use) {
                if let Err(fault) =
                    this.realm.settle(&CallOptions::until(deadline), || disposer.apply(&[]), |_| Ok(())).await
                {
                    this.fiber.owner.report("a disposer failed", fault);
                }
            }
        })
    }

    /// Gives `false` at the iterator's end.
    fn step(&self, step: &Value) -> JsResult<bool> {
        self.push(&step.get("value")?)?;
        Ok(!step.get("done")?.is_truthy())
    }

    fn push(&self, disposer: &Value) -> JsResult<()> {
        const MAX_DISPOSERS: usize = 10_000;
        if disposer.is_nullish() {
            return Ok(());
        }
        if !disposer.is_function() {
            return Err(Throw::type_error(format!(
                "apply and effects may return only a disposer function or nothing, not {}; put braces around the body",
                crate::base::text::cut(&disposer.inspect(), 80)
            )));
        }
        if self.list.borrow().len() >= MAX_DISPOSERS {
            return Err(Throw::range_error(format!("an effect may give {MAX_DISPOSERS} disposers")));
        }
        self.fiber.adopt(disposer);
        self.list.borrow_mut().push(disposer.clone());
        Ok(())
    }
}
