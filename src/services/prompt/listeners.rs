//! The `system-prompt/assemble` waterfall. A listener that fails is passed over.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    rc::Rc,
    time::Instant,
};

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Asker, Assembly, Kind, Part, Prompt, screen};
use crate::{
    base::tasks::{self, LocalFuture},
    cordis::{Listener, Owned},
    engine::{CallOptions, JsResult, Realm, Throw, Value},
    json::{self, Json, Raw},
    services::tools,
};

const EVENT: &str = "system-prompt/assemble";

/// With the host's own, as much as registered tools can take.
const MAX_TOOL_BYTES: usize = (2 << 20) + (16 << 10);

struct Waterfall {
    prompt: &'static Prompt,
    listeners: Vec<Rc<Listener>>,
    asker: Asker,
    deadline: Instant,
}

/// One listener's turn.
struct Step {
    waterfall: Rc<Waterfall>,
    index: usize,
    given: Assembly,
    /// What `next()` gave it.
    inner: RefCell<Option<Assembly>>,
    /// Its own time does not run while it waits for `next()`.
    due: Cell<Instant>,
}

/// An assembly as a listener writes it.
#[derive(Deserialize)]
struct Draft {
    sections: Vec<DraftPart>,
    contexts: Vec<DraftPart>,
    tools: Vec<DraftTool>,
    variables: IndexMap<Rc<str>, Json>,
}

#[derive(Deserialize)]
struct DraftPart {
    name: Rc<str>,
    text: Rc<str>,
}

#[derive(Deserialize)]
struct DraftTool {
    name: String,
    description: String,
    parameters: Json,
}

pub(super) async fn run(prompt: &'static Prompt, assembly: Assembly, asker: Asker, deadline: Instant) -> Assembly {
    Rc::new(Waterfall { prompt, listeners: prompt.cordis.events.listeners(EVENT), asker, deadline })
        .from(0, assembly)
        .await
}

impl Waterfall {
    fn from(self: Rc<Self>, index: usize, given: Assembly) -> LocalFuture<'static, Assembly> {
        Box::pin(async move {
            let Some(listener) = self.listeners.get(index).filter(|_| Instant::now() < self.deadline) else {
                return given;
            };
            if !listener.is_live() {
                return self.clone().from(index + 1, given).await;
            }
            let due = (Instant::now() + self.prompt.patience()).into();
            let step = Rc::new(Step { waterfall: self.clone(), index, given, inner: None.into(), due });
            let start = || {
                let assembly = Value::from_serde(&step.given);
                listener.call(&[assembly.clone(), self.asker.view()?, step.next(assembly)])
            };
            let options = CallOptions::until(self.deadline);
            let why =
                match tasks::unless(step.overdue(), listener.realm.settle(&options, start, |draft| step.read(&draft)))
                    .await
                {
                    Some(Ok(assembly)) => return assembly,
                    Some(Err(fault)) => fault.to_string(),
                    None => "it took too long".into(),
                };
            listener.realm.owner().report(&format!("a listener of {EVENT} was passed over"), why);
            match step.inner.take() {
                Some(inner) => inner,
                None => self.clone().from(index + 1, step.given.clone()).await,
            }
        })
    }
}

impl Step {
    /// `next()` hands on the listener's own argument, with any changes that it has made to it.
    fn next(self: &Rc<Self>, assembly: Value) -> Value {
        let step = Rc::downgrade(self);
        Value::function_holding("next", vec![assembly], move |args| {
            let step = step.upgrade().ok_or_else(|| Throw::error("next() was called after the listener's turn"))?;
            let given = step.read(&args.held[0])?;
            let rest = async move {
                step.due.set(step.waterfall.deadline);
                let inner = step.waterfall.clone().from(step.index + 1, given).await;
                step.due.set(Instant::now() + step.waterfall.prompt.patience());
                step.inner.borrow_mut().insert(inner).clone()
            };
            Value::promise(rest, |inner| Ok(Value::from_serde(&inner)))
        })
    }

    async fn overdue(&self) {
        while Instant::now() < self.due.get() {
            tokio::time::sleep_until(self.due.get().min(Instant::now() + self.waterfall.prompt.patience()).into())
                .await;
        }
    }

    /// Checks what the listener wrote. It becomes the author of each part that it added or changed.
    fn read(&self, draft: &Value) -> JsResult<Assembly> {
        let draft: Draft = Raw::from(&draft.to_json("the assembly")?).parse().map_err(Throw::type_error)?;
        let config = &self.waterfall.prompt.cordis.config;
        let author = Realm::current().owner();
        let inner = self.inner.borrow();
        let before = inner.as_ref().unwrap_or(&self.given);
        let parts = |drafts: Vec<DraftPart>, known: &[Part]| {
            let authors =
                HashMap::<_, _>::from_iter(known.iter().map(|part| ((&*part.name, &*part.text), &part.author)));
            let author_of = |part: &DraftPart| {
                authors.get(&(&*part.name, &*part.text)).map_or(Some(author.clone()), |&known| known.clone())
            };
            drafts.into_iter().map(|part| Part { author: author_of(&part), name: part.name, text: part.text }).collect()
        };
        let mut assembly = Assembly {
            sections: parts(draft.sections, &before.sections),
            contexts: parts(draft.contexts, &before.contexts),
            ..Assembly::default()
        };

        for (name, value) in draft.variables {
            let checked = Kind::Variable.check_name(&name, config.rules()).and_then(|()| match &value {
                Json::Null => Ok(None),
                Json::String(text) => screen::check_text(config.rules(), text).map(|()| Some(text.as_str().into())),
                _ => Err("its value must be a string".into()),
            });
            match checked {
                Ok(text) => drop(assembly.variables.insert(name, text)),
                Err(why) => screen::leave_out(Some(&author), Kind::Variable, &name, &why),
            }
        }

        let mut names = HashSet::new();
        for DraftTool { name, description, parameters } in draft.tools {
            let shown = tools::admit(config, &name, &description, &parameters);
            let mut faults = shown.as_ref().err().cloned().unwrap_or_default();
            faults.extend((!parameters.is_object()).then(|| "parameters must be an object".into()));
            faults.extend((!names.insert(name.clone())).then(|| "it is listed twice".into()));
            match shown {
                Ok(shown) if faults.is_empty() => Rc::make_mut(&mut assembly.tools).push(shown.into()),
                _ => author.report(&format!("the tool {name:?} is left out"), faults.join("; ")),
            }
        }
        if json::encoded_len(&assembly.tools) > MAX_TOOL_BYTES {
            return Err(Throw::range_error("its tools are too large"));
        }
        Ok(assembly)
    }
}
