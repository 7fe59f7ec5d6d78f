//! Building the prompt. Whatever fails is left out and logged against its plugin; the assembly itself never does.

use std::{
    collections::HashMap,
    rc::Rc,
    time::{Duration, Instant},
};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Kind, Prompt, Registered, Text, listeners, screen};
use crate::{
    cordis::{Owned, Owner},
    engine::{CallOptions, JsResult, Throw, Value},
    services::{sessions::Session, tools::ToolSchema},
};

const BYTES_OF_ONE_RUN: usize = 512 << 10;

/// Whom a prompt is for.
#[derive(Clone)]
pub enum Asker {
    Client(Option<Rc<Session>>),
    /// What a plugin passed to `assemble`.
    Given(Value),
}

#[derive(Clone, Default, Serialize)]
pub struct Assembly {
    pub sections: Vec<Part>,
    pub contexts: Vec<Part>,
    pub tools: Rc<Vec<Rc<ToolSchema>>>,
    pub variables: IndexMap<Rc<str>, Option<Rc<str>>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Part {
    pub name: Rc<str>,
    pub text: Rc<str>,
    /// Who is told if it has to be left out; `None` for the host.
    #[serde(skip)]
    pub(super) author: Option<Rc<Owner>>,
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |ours: &Rc<str>, theirs| Rc::ptr_eq(ours, theirs) || ours == theirs;
        is_same(&self.name, &other.name) && is_same(&self.text, &other.text)
    }
}

/// What one run has left of an assembly, so that it cannot crowd out the others.
struct Share {
    time: Duration,
    bytes: usize,
}

impl Prompt {
    pub async fn assemble(&'static self, asker: Asker, deadline: Instant) -> Assembly {
        let mut entries = Vec::from_iter(self.entries.borrow().values().cloned());
        let complete = self.choose_complete(&mut entries);
        entries.sort_by(|left, right| left.order.total_cmp(&right.order));

        let mut assembly = Assembly { tools: self.tools.schemas_by_name(), ..Assembly::default() };
        let mut only_section = None;
        let mut shares = HashMap::new();
        for entry in &entries {
            let run = entry.realm.as_ref().map(|realm| Rc::as_ptr(&realm.owner()));
            let share = shares.entry(run).or_insert(Share { time: self.patience() * 3 / 2, bytes: BYTES_OF_ONE_RUN });
            let text = match self.text_of(entry, &asker, deadline, share) {
                Ok(text) => text,
                Err(why) => {
                    entry.leave_out(&why);
                    continue;
                }
            };
            let author = entry.realm.as_ref().map(Owned::owner);
            let part = || Part { name: entry.name.clone(), text: text.clone().unwrap_or_default(), author };
            match entry.kind {
                Kind::Section if complete.as_ref() == Some(&entry.name) => {
                    assembly.sections.push(only_section.insert(part()).clone())
                }
                Kind::Section => assembly.sections.push(part()),
                Kind::Context => assembly.contexts.push(part()),
                Kind::Variable => drop(assembly.variables.insert(entry.name.clone(), text)),
            }
        }
        let assembly = listeners::run(self, assembly, asker, deadline).await;
        screen::screen(self.cordis.config.rules(), assembly, only_section)
    }

    /// How long one provider or listener may take.
    pub(super) fn patience(&self) -> Duration {
        (self.cordis.config.call_timeout / 2).min(Duration::from_secs(5))
    }

    /// Keeps the first `complete` section, and gives its name.
    fn choose_complete(&self, entries: &mut Vec<Rc<Registered>>) -> Option<Rc<str>> {
        let first = entries.iter().find(|entry| entry.complete)?.name.clone();
        let rivals = entries.extract_if(.., |entry| entry.complete && entry.name != first);
        rivals.for_each(|rival| rival.leave_out(&format!("{first:?} is the complete section already")));
        Some(first)
    }

    /// `None` for a variable without a value.
    fn text_of(
        &self,
        entry: &Registered,
        asker: &Asker,
        deadline: Instant,
        share: &mut Share,
    ) -> Result<Option<Rc<str>>, String> {
        let (provider, realm) = match (&entry.text, &entry.realm) {
            (Text::Computed(provider), Some(realm)) => (provider, realm),
            (Text::Fixed(text), _) => return share.take_room(text).map(|()| Some(text.clone())),
            (Text::Computed(_), None) => return Ok(None),
        };
        let now = Instant::now();
        if now >= deadline {
            return Err("other providers had used up the request's time".into());
        }
        if share.time.is_zero() {
            return Err("the plugin's other providers had used up its time".into());
        }
        self.is_in_provider.set(true);
        let text = realm.call(&CallOptions::until(deadline.min(now + self.patience().min(share.time))), || {
            match provider.apply(&[asker.view()?])? {
                nothing if nothing.is_nullish() && entry.kind == Kind::Variable => Ok(None),
                text => text
                    .as_string()
                    .map(Some)
                    .ok_or_else(|| Throw::type_error("its function must return a string, and may not be async")),
            }
        });
        self.is_in_provider.set(false);
        share.time = share.time.saturating_sub(now.elapsed());
        let text = text.map_err(|fault| fault.to_string())?;
        text.iter().try_for_each(|text| {
            share.take_room(text).and_then(|()| screen::check_text(self.cordis.config.rules(), text))
        })?;
        Ok(text.map(Rc::from))
    }
}

impl Share {
    fn take_room(&mut self, text: &str) -> Result<(), String> {
        self.bytes = self.bytes.checked_sub(text.len()).ok_or("one plugin's prompt text may take 512 KiB")?;
        Ok(())
    }
}

impl Registered {
    fn leave_out(&self, why: &str) {
        screen::leave_out(self.realm.as_ref().map(Owned::owner).as_ref(), self.kind, &self.name, why);
    }
}

impl Asker {
    pub(super) fn view(&self) -> JsResult<Value> {
        Ok(match self {
            Self::Given(value) => value.clone(),
            Self::Client(None) => Value::object(),
            Self::Client(Some(session)) => {
                Value::object().with("agent", session.agent()?).with("scope", session.agent()?)
            }
        })
    }
}
