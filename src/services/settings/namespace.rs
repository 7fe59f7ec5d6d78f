//! One plugin's settings: its schema, its layers and the value that they give.

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use super::{View, change::merge, form::Form, json_schema, queue::Write, view::Applies};
use crate::{
    cordis::{Cordis, Fiber, Owned},
    engine::{self, CallOptions, Fault, Glue, JsResult, Realm, Throw, Value},
    json::{self, Json, Members},
    schema::Schema,
};

const IN_TURN: Glue = Glue { name: "in-turn.js", source: include_str!("in-turn.js") };

pub struct Namespace {
    pub name: Rc<str>,
    pub(super) cordis: &'static Cordis,
    pub(super) realm: Realm,
    rule: Rule,
    validate: Value,
    pub(super) base: Option<Json>,
    pub(super) applies: Applies,
    pub(super) envelope: Json,
    /// An error says why the namespace is hidden.
    pub(super) form: Result<Form, String>,
    pub(super) state: RefCell<State>,
    /// An object whose `value` is the value, for the scope to hold.
    pub(super) latest: Value,
    watchers: RefCell<Vec<Rc<Value>>>,
    /// Those that wait, oldest first.
    pub(super) writes: RefCell<VecDeque<Rc<Write>>>,
}

enum Rule {
    Function(Value),
    JsonSchema(Schema),
}

#[derive(Default)]
pub(super) struct State {
    /// What the file has, even if that was refused.
    pub stored: Option<Json>,
    /// The section that the value was last made from.
    pub accepted: Option<Json>,
    pub resolved: Resolved,
    pub revision: u64,
    pub view: Option<Rc<View>>,
}

#[derive(Clone, Default)]
pub(super) struct Resolved {
    pub value: Value,
    /// A schema function may give more than JSON can hold.
    pub json: Option<Json>,
}

impl Namespace {
    /// To be called from `register`, in the plugin's realm.
    pub(super) fn new(
        cordis: &'static Cordis,
        name: Rc<str>,
        schema: &Value,
        options: &Value,
        stored: Option<Json>,
    ) -> JsResult<Self> {
        let refuse = |why: &str| refusal(&name, why);
        let applies =
            options.get("applies")?.defined().map(|applies| serde_json::from_value(applies.as_string().into()));
        let applies =
            applies.transpose().map_err(|_| refuse("applies must be 'live' or 'restart'"))?.unwrap_or_default();
        let base = options.get("base")?.defined().map(|base| base.to_json("base")).transpose()?;
        let validate = options.get("validate")?;
        if !validate.is_nullish() && !validate.is_function() {
            return Err(refuse("validate must be a function"));
        }
        let (rule, envelope) = if schema.is_function() {
            let envelope = schema.invoke("toJSON", &[]).and_then(|envelope| envelope.to_json("the envelope"));
            Realm::check_running()?;
            (Rule::Function(schema.clone()), envelope.unwrap_or_default())
        } else {
            let source = schema.to_json("the schema")?;
            if source["type"] != "object" && !source["properties"].is_object() {
                return Err(refuse("the schema must be a JSON Schema such as {type: 'object', properties: {…}}"));
            }
            let schema = Schema::new(source, "schema", cordis.config.vm_timeout)
                .map_err(|faults| refuse(&faults.to_string()))?;
            let envelope = json_schema::envelope(&schema.source);
            (Rule::JsonSchema(schema), envelope)
        };
        let form = Form::read(&envelope);
        form.iter().try_for_each(|form| cordis.config.rules().check(&form.envelope)).map_err(|why| refuse(&why))?;

        let realm = Realm::current();
        let namespace = Self {
            name,
            cordis,
            realm,
            rule,
            validate,
            base,
            applies,
            envelope,
            form,
            state: RefCell::default(),
            latest: Value::object(),
            watchers: RefCell::default(),
            writes: RefCell::default(),
        };
        let resolved = namespace.resolve_here(stored.as_ref())?;
        namespace.latest.define("value", resolved.value.clone());
        namespace.state.replace(State { accepted: stored.clone(), stored, resolved, revision: 0, view: None });
        Ok(namespace)
    }

    /// Why clients may not write to it.
    pub fn read_only(&self) -> Option<&str> {
        self.form.as_ref().map_or_else(|why| Some(why.as_str()), |form| form.read_only)
    }

    pub(super) fn value(&self) -> Value {
        self.state.borrow().resolved.value.clone()
    }

    /// The value that `section` would give.
    pub(super) fn resolve(&self, section: Option<&Json>) -> Result<Resolved, Fault> {
        self.realm.call(&CallOptions::default(), || self.resolve_here(section))
    }

    /// Takes in what the file now has. A section that is refused leaves the value and the revision as they are.
    pub(super) fn follow(&self, section: Option<Json>) {
        if self.state.borrow().stored == section {
            return;
        }
        let mut state = self.state.borrow_mut();
        state.stored = section.clone();
        state.view = None;
        let is_new = state.accepted != section;
        drop(state);
        match is_new.then(|| self.resolve(section.as_ref())) {
            Some(Ok(resolved)) => self.commit(section, resolved, "provider"),
            Some(Err(fault)) => {
                let why = self.without_secrets(fault.to_string(), &section.unwrap_or_default());
                self.realm.owner().report(&format!("the edited settings {} are not used", self.name), why);
            }
            None => {}
        }
    }

    /// The model can read the log, and a plugin's `validate` may quote what it refuses.
    fn without_secrets(&self, message: String, section: &Json) -> String {
        let secrets = self.secrets();
        let values = secrets.iter().filter_map(|path| json::at(section, path)).map(json::as_text);
        values.filter(|value| !value.is_empty()).fold(message, |message, value| message.replace(&value, "<redacted>"))
    }

    pub(super) fn commit(&self, section: Option<Json>, next: Resolved, source: &str) {
        let revision = self.state.borrow().revision + 1;
        let state = State { stored: section.clone(), accepted: section, resolved: next.clone(), revision, view: None };
        let previous = self.state.replace(state).resolved;
        self.cordis.bump_revision();
        engine::in_one_turn(|| {
            self.realm.observe("taking in its settings", || Ok(self.latest.clone().with("value", next.value.clone())));
            let events = &self.cordis.events;
            let name = || Value::from(&*self.name);
            events.emit("settings/document-updated", || Ok(vec![name(), (revision as f64).into()]));
            if next.json.is_none() || next.json != previous.json {
                let values = [next.value, previous.value];
                events.emit("settings/updated", || Ok([&[name()], &values[..], &[source.into()]].concat()));
                let watchers = self.watchers.borrow().clone();
                for watcher in watchers {
                    self.realm.observe("a settings watcher", || watcher.apply(&values));
                }
            }
        });
    }

    /// `scope.watch`.
    pub(super) fn watch(self: &Rc<Self>, fiber: &Rc<Fiber>, callback: Value) -> JsResult<Value> {
        fiber.check_open()?;
        let live = Rc::new(());
        let is_live = Rc::downgrade(&live);
        let owner = fiber.owner.clone();
        let host =
            Value::object().method("isLive", move |_| Ok(is_live.strong_count() > 0)).method("report", move |args| {
                owner.report("a settings watcher failed", Throw::Value(args[0].clone()).into_fault());
                Ok(())
            });
        let watcher = Rc::new(IN_TURN.load(|| Value::UNDEFINED)?.apply(&[callback, host])?);
        self.watchers.borrow_mut().push(watcher.clone());
        let namespace = self.clone();
        Ok(fiber.own(move || {
            drop(live);
            namespace.watchers.borrow_mut().retain(|other| !Rc::ptr_eq(other, &watcher));
        }))
    }

    fn resolve_here(&self, section: Option<&Json>) -> JsResult<Resolved> {
        if section.is_some_and(|section| !section.is_object()) {
            return Err(refusal(&self.name, "their section of settings.yaml is not a map"));
        }
        let mut layers = self.base.clone();
        section.into_iter().for_each(|section| merge(layers.get_or_insert_default(), section));
        let resolved = match &self.rule {
            Rule::Function(schema) => {
                let value = schema.apply(&[layers.as_ref().into()])?.deeply_frozen()?;
                Resolved { json: value.to_json("the value").ok(), value }
            }
            Rule::JsonSchema(schema) => {
                let json = json_schema::with_defaults(&schema.source, layers).unwrap_or_else(|| Members::new().into());
                schema.validate_privately(&json, &self.name).map_err(|why| refusal(&self.name, &why.to_string()))?;
                Resolved { value: Value::frozen_from(&json), json: Some(json) }
            }
        };
        if self.validate.is_function() {
            self.validate.apply(std::slice::from_ref(&resolved.value))?;
        }
        Ok(resolved)
    }

    /// What the host holds for it, roughly.
    pub(super) fn bytes(&self) -> usize {
        32 * (json::encoded_len(&self.envelope) + json::encoded_len(&self.base))
    }
}

pub(super) fn refusal(name: &str, why: &str) -> Throw {
    Throw::type_error(format!("the settings {:?} are refused: {why}", crate::base::text::cut(name, 130)))
}
