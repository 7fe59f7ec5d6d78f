//! Promises from Rust's side.

use std::{rc::Rc, time::Instant};

use rquickjs_sys as q;

use super::{Activity, JsResult, Realm, Throw, Value, atom::Atom, native::AlwaysRuns, runtime};
use crate::base::tasks;

/// What a promise that the host is working on costs it, roughly.
const PENDING_BYTES: usize = 1024;

/// Where a script was when it asked the host for something that takes time.
#[derive(Clone)]
pub struct Continuation {
    pub realm: Realm,
    pub activity: Activity,
}

impl Continuation {
    /// To be called from a native function.
    pub fn here() -> Self {
        Self { realm: Realm::current(), activity: Activity::current().expect("natives run inside the gate") }
    }

    /// Runs `code` as part of the same work. If it throws, that is reported as the failure of `what`.
    pub fn resume(&self, what: &str, code: impl FnOnce() -> JsResult<Value>) {
        self.activity.resume(what, code);
    }
}

impl Value {
    /// A promise that `work` settles, by way of `convert`, which runs in this realm. `work` starts at once.
    pub fn promise<T: 'static, V: Into<Value>>(
        work: impl Future<Output = T> + 'static,
        convert: impl FnOnce(T) -> JsResult<V> + 'static,
    ) -> JsResult<Self> {
        let here = Continuation::here();
        let charge = Realm::charge(PENDING_BYTES)?;
        let (promise, [resolve, reject]) = Self::deferred()?;
        tasks::start(async move {
            let outcome = work.await;
            while let Some(later) = here.activity.postponed_until().filter(|later| *later > Instant::now()) {
                tokio::time::sleep_until(later.into()).await;
            }
            drop(charge);
            here.resume("settling a promise", || match convert(outcome) {
                Ok(value) => resolve.apply(&[value.into()]),
                Err(throw) => reject.apply(&[throw.into_value()]),
            });
        });
        Ok(promise)
    }

    /// A promise that is settled already.
    pub fn settled(outcome: JsResult<impl Into<Value>>) -> JsResult<Self> {
        let is_rejected = outcome.is_err();
        let value = outcome.map_or_else(Throw::into_value, Into::into);
        // SAFETY: the context and the value are live.
        value.derive(|context, value| unsafe { q::JS_NewSettledPromise(context, is_rejected, value) })
    }

    /// Adds a method that gives a promise, and rejects it where `body` would throw.
    pub fn async_method<T: Into<Value>>(
        self,
        name: &str,
        body: impl Fn(&super::Args) -> JsResult<T> + 'static,
    ) -> Self {
        self.method(name, move |args| Self::settled(body(args)))
    }

    /// A pending promise, with its `resolve` and `reject` functions.
    pub fn deferred() -> JsResult<(Self, [Self; 2])> {
        let mut functions = [q::JS_UNDEFINED; 2];
        let out = functions.as_mut_ptr();
        // SAFETY: on success the engine has filled in two functions, which are taken over.
        let promise = Self::run(|context| unsafe { q::JS_NewPromiseCapability(context, out) })?;
        Ok((promise, functions.map(|function| Self::owned(runtime::current(), function))))
    }

    pub fn is_thenable(&self) -> JsResult<bool> {
        Ok(self.is_promise() || (self.is_object() && self.get_atom(&Atom::then())?.is_function()))
    }

    /// The promise that `await` would wait for, marked as handled; or else the value itself.
    pub(super) fn into_promise(self) -> JsResult<Result<Self, Self>> {
        if !self.is_thenable()? {
            return Ok(Err(self));
        }
        let promise = if self.is_promise() { self.into_local()? } else { Self::settled(Ok(self))? };
        promise.mark_handled();
        Ok(Ok(promise))
    }

    /// Keeps a rejection from being reported, because the host is going to look at it.
    pub fn mark_handled(&self) {
        // SAFETY: the context and the value are live, and the engine passes over anything but a promise.
        _ = self.derive(|context, promise| unsafe {
            q::JS_PromiseMarkAsHandled(context, promise);
            q::JS_UNDEFINED
        });
    }

    pub(super) fn is_promise(&self) -> bool {
        self.test(q::JS_IsPromise)
    }

    pub(super) fn is_pending(&self) -> bool {
        self.promise_state() == Some(q::JSPromiseStateEnum_JS_PROMISE_PENDING)
    }

    /// How a promise has ended; `None` while it is pending.
    pub fn settlement(&self) -> Option<JsResult<Self>> {
        let (home, promise) = self.at_home()?;
        // SAFETY: the context and the promise are live, and the result is taken over.
        let result = || Self::owned(home.clone(), unsafe { q::JS_PromiseResult(home.context, promise) });
        match self.promise_state()? {
            q::JSPromiseStateEnum_JS_PROMISE_FULFILLED => Some(Ok(result())),
            q::JSPromiseStateEnum_JS_PROMISE_REJECTED => Some(Err(Throw::Value(result()))),
            _ => None,
        }
    }

    /// Adds a reaction without consulting anything that a script could have replaced.
    pub(super) fn when_settled(&self, react: impl Fn() + 'static) {
        let reaction = Self::function("", move |_| {
            react();
            Ok(())
        });
        let reaction = reaction.tagged(Rc::new(AlwaysRuns));
        let Some((_, react)) = reaction.at_home() else { return };
        // SAFETY: the context and the values are live.
        _ = self.derive(|context, promise| unsafe { q::JS_PromiseThen(context, promise, react, react) });
    }

    fn promise_state(&self) -> Option<q::JSPromiseStateEnum> {
        // SAFETY: the context and the value are live, and the engine checks that it is a promise.
        self.at_home().map(|(home, promise)| unsafe { q::JS_PromiseState(home.context, promise) })
    }
}
