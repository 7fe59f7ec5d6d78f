//! Promises from Rust's side.

use std::rc::Rc;

use rquickjs_sys as q;

use super::{Activity, JsResult, Realm, Throw, Value, engine::cx, native::AlwaysRuns};
use crate::base::tasks;

/// Where plugin code was when it asked the host for something that takes time.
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

    /// Runs `code` as part of the same work. If it throws, that is logged as the failure of `what`.
    pub fn resume(&self, what: &str, code: impl FnOnce() -> JsResult<Value>) {
        self.realm.resume(&self.activity, what, code);
    }
}

/// What a promise that the host is working on costs it, roughly.
const PENDING_BYTES: usize = 1024;

impl Value {
    /// A promise that `work` settles, by way of `convert`, which runs in this realm. `work` starts at once.
    pub fn promise<T: 'static, V: Into<Value>>(
        work: impl Future<Output = T> + 'static,
        convert: impl FnOnce(T) -> JsResult<V> + 'static,
    ) -> JsResult<Self> {
        let here = Continuation::here();
        let charge = here.realm.tenant().charge(PENDING_BYTES)?;
        let (promise, [resolve, reject]) = Self::deferred()?;
        tasks::start(async move {
            let outcome = work.await;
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
        let (rejected, value) = match outcome {
            Ok(value) => (false, value.into()),
            Err(throw) => (true, throw.into_value()),
        };
        // SAFETY: the context and the value are live.
        Self::checked(unsafe { q::JS_NewSettledPromise(cx(), rejected, value.0) })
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
        // SAFETY: on success the engine has filled in two functions, which are taken over.
        let promise = Self::checked(unsafe { q::JS_NewPromiseCapability(cx(), functions.as_mut_ptr()) })?;
        Ok((promise, functions.map(Self)))
    }

    pub fn is_thenable(&self) -> JsResult<bool> {
        Ok(self.is_promise() || (self.is_object() && self.get("then")?.is_function()))
    }

    /// The promise that `await` would wait for, marked as handled; or else the value itself.
    pub(super) fn into_promise(self) -> JsResult<Result<Self, Self>> {
        if !self.is_thenable()? {
            return Ok(Err(self));
        }
        let promise = if self.is_promise() { self } else { Self::settled(Ok(self))? };
        promise.mark_handled();
        Ok(Ok(promise))
    }

    /// Keeps a rejection out of the log, because the host is going to look at it.
    pub fn mark_handled(&self) {
        // SAFETY: the context and the value are live, and the engine passes over anything but a promise.
        unsafe { q::JS_PromiseMarkAsHandled(cx(), self.0) };
    }

    pub(super) fn is_promise(&self) -> bool {
        // SAFETY: the value is live.
        unsafe { q::JS_IsPromise(self.0) }
    }

    /// How a promise has ended; `None` while it is pending.
    pub(super) fn settlement(&self) -> Option<JsResult<Self>> {
        // SAFETY: the context and the value are live, and the engine checks that it is a promise.
        unsafe {
            match q::JS_PromiseState(cx(), self.0) {
                q::JSPromiseStateEnum_JS_PROMISE_FULFILLED => Some(Ok(Self(q::JS_PromiseResult(cx(), self.0)))),
                q::JSPromiseStateEnum_JS_PROMISE_REJECTED => {
                    Some(Err(Throw::Value(Self(q::JS_PromiseResult(cx(), self.0)))))
                }
                _ => None,
            }
        }
    }

    /// Adds a reaction without consulting anything that a plugin could have replaced.
    pub(super) fn when_settled(&self, react: impl Fn() + 'static) {
        let reaction = Self::function("", move |_| {
            react();
            Ok(())
        });
        let reaction = reaction.tagged(Rc::new(AlwaysRuns));
        // SAFETY: the context and the values are live.
        Self::made(unsafe { q::JS_PromiseThen(cx(), self.0, reaction.0, reaction.0) });
    }
}
