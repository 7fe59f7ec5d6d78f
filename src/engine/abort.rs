//! Signals: following a script's, and those that the host itself aborts. Their classes are among the host's modules.

use std::{cell::RefCell, rc::Rc};

use rquickjs_sys as q;

use super::{JsResult, Realm, Throw, Value, runtime};
use crate::base::tasks::Latch;

impl Value {
    /// The current realm's `DOMException`, which the engine builds on request.
    pub fn dom_exception_class() -> JsResult<Value> {
        Realm::cached("DOMException", || {
            // SAFETY: the context is live.
            runtime::current().run(|context| unsafe { q::JS_AddIntrinsicDOMException(context) })?;
            Self::built_in_class("DOMException")
        })
    }
}

pub fn dom_exception(name: &str, message: &str) -> JsResult<Value> {
    Value::dom_exception_class()?.construct(&[message.into(), name.into()])
}

/// Follows a script's signal, which may be missing or hand-made, until the returned guard is dropped.
pub fn aborted(signal: &Value) -> JsResult<Watch> {
    let mut watch = Watch { fired: Latch::default(), listening: None };
    if signal.get("aborted")?.is_truthy() {
        watch.fired.set(());
    } else if signal.get("addEventListener")?.is_function() {
        let fired = watch.fired.clone();
        let listener = Value::function("", move |_| {
            fired.set(());
            Ok(())
        });
        signal.invoke("addEventListener", &["abort".into(), listener.clone()])?;
        watch.listening = Some((Realm::current(), signal.clone(), listener));
    }
    Ok(watch)
}

/// What an operation that `signal` has aborted throws.
pub fn abort_reason(signal: &Value) -> Throw {
    let reason = signal.get("reason").and_then(|reason| match reason.defined() {
        Some(reason) => Ok(reason),
        None => dom_exception("AbortError", "The operation was aborted"),
    });
    reason.map_or_else(|throw| throw, Throw::Value)
}

pub struct Watch {
    pub fired: Latch,
    listening: Option<(Realm, Value, Value)>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        let Some((realm, signal, listener)) = self.listening.take() else { return };
        // Later, because a guard may be dropped anywhere and this runs scripts.
        crate::base::tasks::spawn(async move {
            realm.observe("removeEventListener", || match signal.get("removeEventListener")? {
                remove if remove.is_function() => remove.call(&signal, &["abort".into(), listener]),
                nothing => Ok(nothing),
            });
        });
    }
}

/// The host's end of the `signal` of one call. A signal object is made only for a script that asks for it.
#[derive(Default)]
pub struct AbortSource(Rc<RefCell<Source>>);

#[derive(Default)]
struct Source {
    reason: Option<(&'static str, &'static str)>,
    /// Emptied when the call is over, so that a kept `exec` holds no realm.
    controllers: Vec<(Realm, Value)>,
    over: bool,
}

impl AbortSource {
    /// A placeholder for the signal, for a lazy object.
    pub fn signal(&self) -> Value {
        Self::signal_of(self.0.clone())
    }

    /// Gives what [`signal`](Self::signal) does, also once the call is over.
    pub fn signals(&self) -> impl Fn() -> Value + use<> {
        let source = self.0.clone();
        move || Self::signal_of(source.clone())
    }

    fn signal_of(source: Rc<RefCell<Source>>) -> Value {
        Value::later(move || {
            let controller = Realm::import_host("web/abort.js")?.get("AbortController")?.construct(&[])?;
            let reason = source.borrow().reason;
            match reason {
                Some((name, message)) => drop(controller.invoke("abort", &[dom_exception(name, message)?])?),
                None if source.borrow().over => {}
                None => source.borrow_mut().controllers.push((Realm::current(), controller.clone())),
            }
            controller.get("signal")
        })
    }

    pub fn time_out(&self) {
        self.abort("TimeoutError", "The call timed out");
    }

    pub fn cancel(&self) {
        self.abort("AbortError", "The call was cancelled");
    }

    fn abort(&self, name: &'static str, message: &'static str) {
        self.0.borrow_mut().reason.get_or_insert((name, message));
        let controllers = std::mem::take(&mut self.0.borrow_mut().controllers);
        for (realm, controller) in controllers {
            realm.observe("aborting a call", || controller.invoke("abort", &[dom_exception(name, message)?]));
        }
    }
}

impl Drop for AbortSource {
    fn drop(&mut self) {
        let mut source = self.0.borrow_mut();
        source.over = true;
        source.controllers.clear();
    }
}
