//! Importing that may wait: for a download, for top-level `await`, and between the files of a large library.

use std::{
    ffi::{CStr, c_char, c_void},
    time::{Duration, Instant},
};

use rquickjs_sys as q;

use super::{
    CallOptions, HostError, JsResult, Realm, Throw, Value,
    jump::{self, Then},
    module::{Preparation, Step},
    native, runtime,
};
use crate::base::tasks;

/// Loading goes on for this long before others get a turn. Each stretch has the realm's whole budget.
const STRETCH: Duration = Duration::from_millis(10);

impl Realm {
    /// A promise of the namespace of the module `name`, in the current realm.
    pub fn import_later(name: String) -> JsResult<Value> {
        let realm = Self::current();
        let prepared = async move { realm.prepare(&name).await.map(|()| name) };
        Value::promise(prepared, |prepared| {
            let name = prepared?;
            let started = Self::start_module(&name)?;
            started.call_intrinsic("Promise.prototype.then", &[Value::function("", move |_| Self::namespace(&name))])
        })
    }

    async fn prepare(&self, name: &str) -> JsResult<()> {
        let mut preparation = Preparation::of(name);
        loop {
            let began = Instant::now();
            let stretch = || loop {
                match preparation.step(true) {
                    Ok(Step::More) if began.elapsed() < STRETCH => {}
                    outcome => return Ok(outcome),
                }
            };
            match self.call(&CallOptions::default(), stretch)?? {
                Step::Done => return Ok(()),
                Step::More => tasks::yield_to_io().await,
                Step::Wait(fetching) => fetching.await?,
            }
        }
    }
}

fn import(specifier: String, importer: String) -> JsResult<Value> {
    let fetching = runtime::current().modules.loader()?.fetch(&specifier, &importer);
    let go_on = move |fetched: Result<(), HostError>| {
        fetched?;
        Realm::import_later(runtime::current().modules.resolve(&specifier, &importer)?)
    };
    match fetching {
        Some(fetching) => Value::promise(fetching, go_on),
        None => go_on(Ok(())),
    }
}

/// The engine's hook for `import()`. The token holds the functions that settle its promise.
pub(super) unsafe extern "C" fn import_dynamically(
    _: *mut q::JSContext,
    importer: *const c_char,
    specifier: *const c_char,
    token: q::JSValue,
    _: q::JSValue,
    _: *mut c_void,
) {
    native::callback((), || {
        let token = Value::owned(runtime::current(), token);
        // SAFETY: the engine passes two strings.
        let [importer, specifier] = [importer, specifier].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
        match import(specifier.into(), importer.into()) {
            Ok(promise) => token.invoke("resolve", &[promise]),
            Err(throw) => token.invoke("reject", &[Throw::into_value(throw)]),
        }
        .map(drop)
    });
    // The engine expects none from this hook.
    jump::callback(|| {
        runtime::current().clear_exception();
        Then::Return(())
    });
}
