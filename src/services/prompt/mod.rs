//! `ctx.systemPrompt`: the sections, contexts and variables that plugins add to the model's prompt.

mod assembly;
mod listeners;
mod screen;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Instant,
};

pub use assembly::{Asker, Assembly, Part};
use indexmap::IndexMap;

use super::tools::Tools;
use crate::{
    base::{quota::Quota, text},
    cordis::{Cordis, Fiber, HostService, Queue, Run},
    engine::{JsResult, Realm, Throw, Value},
};

const DECLARATION: &str = include_str!("prompt.d.ts");

/// The client's own section, which no plugin may take.
const PERSONA: &str = "deployment:persona";
/// A listener may itself call `assemble`, and would wait for ever for a turn. So one call too many is refused instead.
const MAX_ASSEMBLIES: usize = 16;
const ASSEMBLIES: Queue = Queue { what: "calls of assemble", width: MAX_ASSEMBLIES };

/// Each kind has names of its own.
type Key = (Kind, Rc<str>);

pub struct Prompt {
    cordis: &'static Cordis,
    tools: &'static Tools,
    entries: RefCell<IndexMap<Key, Rc<Registered>>>,
    is_in_provider: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Section,
    Context,
    Variable,
}

struct Registered {
    kind: Kind,
    name: Rc<str>,
    order: f64,
    complete: bool,
    text: Text,
    /// `None` for the host's own.
    realm: Option<Realm>,
}

enum Text {
    Fixed(Rc<str>),
    Computed(Value),
}

impl HostService for Prompt {
    fn key(&self) -> &'static str {
        "systemPrompt"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn registered_by(&self, run: &Run) -> Vec<(&'static str, String)> {
        let is_its = |entry: &&Rc<Registered>| entry.realm.as_ref().is_some_and(|realm| realm.is(&run.realm));
        self.entries.borrow().values().filter(is_its).map(|entry| (entry.kind.noun(), entry.name.to_string())).collect()
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let fiber = fiber.clone();
        let assemblies = Quota::new(MAX_ASSEMBLIES);
        let [sections, contexts, variables] = [(); 3].map(|()| fiber.clone());
        Ok(Value::object()
            .method("section", move |args| self.register(&sections, Registered::read(Kind::Section, &args[0])?))
            .method("context", move |args| self.register(&contexts, Registered::read(Kind::Context, &args[0])?))
            .method("variable", move |args| {
                let name = args.string(0, "the variable's name")?.into();
                let text = Text::Computed(args.function(1, "the variable's value")?);
                self.register(
                    &variables,
                    Registered {
                        kind: Kind::Variable,
                        name,
                        order: 0.0,
                        complete: false,
                        text,
                        realm: Some(Realm::current()),
                    },
                )
            })
            .async_method("assemble", move |args| self.assemble_for_plugin(&fiber, &assemblies, &args[0])))
    }
}

impl Prompt {
    pub fn new(cordis: &'static Cordis, tools: &'static Tools) -> Self {
        Self { cordis, tools, entries: RefCell::default(), is_in_provider: false.into() }
    }

    /// Adds one of the host's own sections.
    pub fn add_section(&self, name: &str, order: f64, text: &str) {
        let entry = Registered {
            kind: Kind::Section,
            name: name.into(),
            order,
            complete: false,
            text: Text::Fixed(text.into()),
            realm: None,
        };
        self.entries.borrow_mut().insert((Kind::Section, name.into()), entry.into());
    }

    fn assemble_for_plugin(&'static self, fiber: &Rc<Fiber>, room: &Quota, asker: &Value) -> JsResult<Value> {
        if self.is_in_provider.get() {
            return Err(Throw::range_error("assemble cannot be called for a part of the prompt"));
        }
        let place = room.take(1).ok_or_else(|| {
            Throw::range_error(format!("a plugin may have {MAX_ASSEMBLIES} calls of assemble at once"))
        })?;
        let ticket = fiber.join(&ASSEMBLIES)?;
        let asker = Asker::Given(asker.clone().defined().unwrap_or_else(Value::object));
        let assembling = async move {
            let _place = place;
            let _turn = ticket.turn().await?;
            // Outside the caller's turn, or a loop of these would get a fresh budget for every provider.
            futures_lite::future::yield_now().await;
            JsResult::Ok(self.assemble(asker, Instant::now() + self.cordis.config.call_timeout).await)
        };
        Value::promise(assembling, |assembly| Ok(Value::from_serde(&assembly?)))
    }

    fn register(&'static self, fiber: &Rc<Fiber>, entry: Registered) -> JsResult<Value> {
        let refuse = |why: &str| entry.kind.refusal(&entry.name, why);
        let rules = self.cordis.config.rules();
        entry.kind.check_name(&entry.name, rules).map_err(|why| refuse(&why))?;
        let fixed = if let Text::Fixed(text) = &entry.text { &**text } else { "" };
        rules.check_text(fixed).map_err(|why| refuse(&why))?;
        let charge = fiber.owner.charge(fixed.len())?;
        fiber.check_open()?;
        let key = (entry.kind, entry.name.clone());
        if self.entries.borrow().contains_key(&key) || (entry.kind == Kind::Section && &*entry.name == PERSONA) {
            return Err(refuse("that name is taken"));
        }

        self.entries.borrow_mut().insert(key.clone(), entry.into());
        let disposer = fiber.own(move || {
            drop(charge);
            self.entries.borrow_mut().shift_remove(&key);
            self.cordis.announce("system-prompt/change");
        });
        self.cordis.announce("system-prompt/change");
        Ok(disposer)
    }
}

impl Registered {
    fn read(kind: Kind, given: &Value) -> JsResult<Self> {
        let name = given.get("name")?.as_string().unwrap_or_default();
        let order = given.get("order")?.as_f64().filter(|order| order.is_finite());
        let order = order.ok_or_else(|| kind.refusal(&name, "order must be a finite number, such as 200"))?;
        let text = match given.get("text")? {
            text if text.is_function() => Text::Computed(text),
            text => Text::Fixed(
                text.as_string().ok_or_else(|| kind.refusal(&name, "text must be a string or a function"))?.into(),
            ),
        };
        let complete = kind == Kind::Section && given.get("complete")?.is_truthy();
        Ok(Self { kind, name: name.into(), order, complete, text, realm: Some(Realm::current()) })
    }
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Section => "section",
            Self::Context => "context",
            Self::Variable => "variable",
        }
    }

    fn describe(self, name: &str) -> String {
        format!("the prompt {} {:?}", self.noun(), text::cut(name, 130))
    }

    fn refusal(self, name: &str, why: &str) -> Throw {
        Throw::type_error(format!("{} is refused: {why}", self.describe(name)))
    }

    fn check_name(self, name: &str, rules: crate::firewall::Rules) -> Result<(), String> {
        match self {
            Self::Variable if text::is_lower_name(name, "_", 124) => rules.check_key(name),
            Self::Variable => Err("its name must be a lower-case letter and up to 123 of those, digits or _".into()),
            _ if text::is_name(name, "_./:-", 124) => rules.check_text(name),
            _ => Err("its name must be 1 to 124 letters, digits or _ . / : -".into()),
        }
    }
}
