//! `ctx.settings`: namespaces that plugins declare, and that people and clients edit in `settings.yaml`.

mod batch;
mod change;
mod file;
mod form;
mod json_schema;
mod namespace;
mod queue;
mod store;
mod view;

use std::{cell::RefCell, rc::Rc};

pub use change::{Change, Op};
use indexmap::IndexMap;
pub use namespace::Namespace;
use namespace::refusal;
use queue::Outcome;
pub use queue::{WriteError, Writer};
use serde_json::json;
use store::Store;
use tokio::sync::Mutex;
pub use view::View;

use crate::{
    base::text,
    cordis::{Cordis, Fiber, HostService, Run},
    engine::{Args, HostError, JsResult, Strictness, Throw, Value},
    json::{Document, Raw},
};

const DECLARATION: &str = include_str!("settings.d.ts");

const MAX_NAMESPACES: usize = 2048;
const MAX_OF_ONE_RUN: usize = 128;

type ReadChange = fn(&Raw) -> Result<Change, String>;

pub struct Settings {
    cordis: &'static Cordis,
    namespaces: RefCell<IndexMap<Rc<str>, Rc<Namespace>>>,
    store: Store,
    /// One batch of writes at a time, in the order of asking.
    disk: Mutex<()>,
}

impl HostService for Settings {
    fn key(&self) -> &'static str {
        "settings"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn registered_by(&self, run: &Run) -> Vec<(&'static str, String)> {
        self.all()
            .iter()
            .filter(|namespace| namespace.realm.is(&run.realm))
            .map(|namespace| ("settings", namespace.name.to_string()))
            .collect()
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let registrant = fiber.clone();
        let object = Value::object()
            .method("register", move |args| self.register(&registrant, args))
            .method("get", |args| Ok(self.find(&args.string(0, "ns")?).map(|namespace| namespace.value())))
            .method("describe", |_| Ok(Value::array(self.all().iter().map(|namespace| unredacted(namespace)))))
            .with("writable", true)
            .with("documentPath", &*self.store.file.path.to_string_lossy());
        let writes: [(_, ReadChange); 3] =
            [("update", Change::update), ("replace", Change::replace), ("mutate", Change::mutate)];
        Ok(writes.into_iter().fold(object, |object, (name, read)| {
            let fiber = fiber.clone();
            object.async_method(name, move |args| {
                let name = args.string(0, "ns")?;
                let namespace =
                    self.find(&name).ok_or_else(|| Throw::error(format!("there are no settings {name:?}")))?;
                self.write_for(&fiber, namespace, read, &args[1], &args[2])
            })
        }))
    }
}

impl Settings {
    pub fn new(cordis: &'static Cordis) -> Self {
        Self {
            cordis,
            namespaces: RefCell::default(),
            store: Store::new(file::SettingsFile::new(&cordis.config.workspace)),
            disk: Mutex::new(()),
        }
    }

    pub fn find(&self, name: &str) -> Option<Rc<Namespace>> {
        self.namespaces.borrow().get(name).cloned()
    }

    pub fn check_name(name: &str) -> Result<(), &'static str> {
        let is_fit = text::is_lower_name(name, "-", 128);
        is_fit.then_some(()).ok_or("a namespace is a lower-case letter and up to 127 of those, digits or -")
    }

    fn all(&self) -> Vec<Rc<Namespace>> {
        self.namespaces.borrow().values().cloned().collect()
    }

    fn register(&'static self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let name: Rc<str> = args.string(0, "the settings' namespace")?.into();
        Self::check_name(&name).map_err(|why| refusal(&name, why))?;
        self.cordis.config.rules().check_text(&name).map_err(|why| refusal(&name, &why))?;
        self.refresh();
        let journal = fiber.owner.journal.clone();
        self.store.note_interest(&journal, &name);
        let namespace =
            Rc::new(Namespace::new(self.cordis, name.clone(), &args[1], &args[2], self.store.section(&name))?);
        let charge = fiber.owner.charge(namespace.bytes())?;
        fiber.check_open()?;
        let own = self.all().iter().filter(|other| other.realm.is(&namespace.realm)).count();
        if self.find(&name).is_some() {
            return Err(refusal(&name, "that name is taken"));
        } else if own >= MAX_OF_ONE_RUN || self.namespaces.borrow().len() >= MAX_NAMESPACES {
            return Err(refusal(
                &name,
                &format!("a plugin may have {MAX_OF_ONE_RUN} namespaces, and the host {MAX_NAMESPACES}"),
            ));
        }

        self.namespaces.borrow_mut().insert(name.clone(), namespace.clone());
        let registered = namespace.clone();
        fiber.add_async(Box::new(move || {
            drop(charge);
            self.namespaces.borrow_mut().shift_remove(&name);
            self.store.note_interest(&journal, &name);
            self.cordis.bump_revision();
            // What a disposer has saved without waiting is on disk before the next version reads it.
            registered.next_write()
        }));
        self.cordis.bump_revision();
        self.watch();
        // Now, so that a schema that no client can be shown is in the plugin's log from the start.
        namespace.view();
        Ok(self.scope(fiber, &namespace))
    }

    /// The scope must not keep its namespace, which holds the realm. Once that has gone, `get` gives its last value.
    fn scope(&'static self, fiber: &Rc<Fiber>, namespace: &Rc<Namespace>) -> Value {
        let name = namespace.name.clone();
        let weak = Rc::downgrade(namespace);
        let live = move || {
            let registered = self.find(&name).filter(|found| Rc::as_ptr(found) == weak.as_ptr());
            registered.ok_or_else(|| Throw::error(format!("the settings {name:?} have gone with their plugin")))
        };
        let watching = live.clone();
        let watcher = fiber.clone();
        let get = Value::function_holding("get", vec![namespace.latest.clone()], |args| args.held[0].get("value"));
        let scope = Value::object().with("get", get);
        let scope = scope.method("watch", move |args| watching()?.watch(&watcher, args.function(0, "the watcher")?));
        let writes: [(_, ReadChange); 2] = [("update", Change::update), ("replace", Change::replace)];
        writes.into_iter().fold(scope, |scope, (name, read)| {
            let fiber = fiber.clone();
            let live = live.clone();
            scope.async_method(name, move |args| self.write_for(&fiber, live()?, read, &args[0], &args[1]))
        })
    }

    fn write_for(
        &'static self,
        fiber: &Rc<Fiber>,
        namespace: Rc<Namespace>,
        read: ReadChange,
        given: &Value,
        expected: &Value,
    ) -> JsResult<Value> {
        fiber.check_in_use()?;
        let text = given.to_json_text("the change", Strictness::Handler)?;
        let charge = fiber.owner.charge(text.len() * 8)?;
        let change = read(&Document::trusted(text)).map_err(Throw::type_error)?;
        let expected = match expected.as_f64().and_then(|revision| crate::json::number(revision).as_u64()) {
            None if !expected.is_undefined() => {
                return Err(Throw::type_error("expectedRevision must be a whole number"));
            }
            revision => revision,
        };
        let name = namespace.name.clone();
        let outcome = self.enqueue(fiber, namespace, change, expected)?;
        let writing = async move {
            let _charge = charge;
            outcome.wait().await
        };
        Value::promise(writing, move |outcome| match outcome {
            Outcome::Ended(Ok(())) => Ok(()),
            Outcome::Ended(Err(WriteError::Conflict(actual))) => {
                let error = HostError::new("Error", format!("the settings {name:?} have changed since that revision"));
                Err(error.with("code", "SETTINGS_CONFLICT").with("expected", expected).with("actual", actual).into())
            }
            Outcome::Ended(Err(WriteError::Rejected(why) | WriteError::Secret(why))) => Err(Throw::error(why)),
            Outcome::Cancelled(why) => Err(why.into()),
        })
    }
}

fn unredacted(namespace: &Namespace) -> Value {
    let state = namespace.state.borrow();
    let labels = json!({ "ns": namespace.name, "schema": namespace.envelope, "revision": state.revision, "applies": namespace.applies });
    let layers =
        [("base", namespace.base.as_ref()), ("user", state.stored.as_ref().filter(|section| section.is_object()))];
    let present = layers.into_iter().filter_map(|(key, layer)| Some((key, layer?)));
    present.fold(Value::from(&labels).with("value", state.resolved.value.clone()), |entry, (key, layer)| {
        entry.with(key, layer)
    })
}
