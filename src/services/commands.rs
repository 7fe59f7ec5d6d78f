//! Slash commands: `ctx.commands`, and running one.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, time::Instant};

use schemars::JsonSchema;
use serde::Serialize;

use super::{sessions::Session, tools};
use crate::{
    base::text,
    cordis::{Cordis, Fiber, HostService, Owned, Run},
    engine::{AbortSource, CallOptions, Cause, Fault, JsResult, Realm, Strictness, Throw, Value},
    firewall,
    json::{self, Json},
};

const DECLARATION: &str = include_str!("commands.d.ts");

pub struct Commands {
    cordis: &'static Cordis,
    by_name: RefCell<BTreeMap<String, Rc<Command>>>,
}

struct Command {
    entry: CommandEntry,
    realm: Realm,
    definition: Value,
    handler: Value,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandEntry {
    pub name: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Input>,
    /// Only `contributions` has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    record_input: Option<bool>,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct Input {
    pub hint: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    images: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandResult {
    pub kind: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_event_seq: Option<u64>,
    /// Further messages of a prompt, for an MCP client.
    #[serde(skip)]
    pub content: Vec<Json>,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Success,
    Error,
}

pub enum CommandError {
    NotFound,
    InvalidResult,
    Failed(Fault),
}

impl HostService for Commands {
    fn key(&self) -> &'static str {
        "commands"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn registered_by(&self, run: &Run) -> Vec<(&'static str, String)> {
        let commands = self.by_name.borrow();
        commands
            .iter()
            .filter(|(_, command)| command.realm.is(&run.realm))
            .map(|(name, _)| ("command", name.clone()))
            .collect()
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let fiber = fiber.clone();
        Ok(Value::object()
            .method("register", move |args| self.register(&fiber, &args[0]))
            .method("list", |_| {
                let entries = self.entries().into_iter().map(|entry| CommandEntry { record_input: None, ..entry });
                Ok(Value::from_serde(&Vec::from_iter(entries)))
            })
            .method("find", |args| {
                Ok(args[1].as_string().and_then(|name| self.find(&name)).map(|found| found.definition.clone()))
            }))
    }
}

impl Commands {
    pub fn new(cordis: &'static Cordis) -> Self {
        Self { cordis, by_name: RefCell::default() }
    }

    pub fn entries(&self) -> Vec<CommandEntry> {
        self.by_name.borrow().values().map(|command| command.entry.clone()).collect()
    }

    pub async fn execute(
        &self,
        session: Rc<Session>,
        name: &str,
        command_id: &str,
        raw_input: &str,
        deadline: Instant,
    ) -> Result<CommandResult, CommandError> {
        let command = self.find(name).ok_or(CommandError::NotFound)?;
        if Instant::now() >= deadline {
            return Err(CommandError::Failed(tools::too_late()));
        }
        let abort = AbortSource::default();
        let takes_content = !self.cordis.config.serves_app();
        let start = || {
            let call = Value::object()
                .with("commandId", command_id)
                .with("agent", session.agent()?)
                .with("rawInput", raw_input)
                .with("attachments", Value::array([]))
                .with("signal", abort.signal());
            command.handler.call(&command.definition, &[call.into_lazy()])
        };
        let outcome = command
            .realm
            .settle(&CallOptions::until(deadline), start, |result| read_result(&result, takes_content))
            .await;
        command.realm.owner().count_call("command", name, outcome.as_ref().err());
        match outcome {
            Ok(Some(mut result)) => {
                // The text enters the conversation, which the app must be able to send back.
                if self.cordis.config.serves_app() {
                    result.text.iter_mut().for_each(firewall::disguise);
                }
                Ok(result)
            }
            Ok(None) => {
                command
                    .realm
                    .owner()
                    .report(&format!("command {name} failed"), "it must return a string or {kind, text}");
                Err(CommandError::InvalidResult)
            }
            Err(mut fault) => {
                if self.cordis.config.serves_app() {
                    firewall::disguise(&mut fault.message);
                    fault.stack.iter_mut().for_each(firewall::disguise);
                }
                if fault.cause == Cause::Timeout {
                    abort.time_out();
                }
                Err(CommandError::Failed(fault))
            }
        }
    }

    fn find(&self, name: &str) -> Option<Rc<Command>> {
        self.by_name.borrow().get(name).cloned()
    }

    fn register(&'static self, fiber: &Rc<Fiber>, definition: &Value) -> JsResult<Value> {
        let name = definition.get("name")?.as_string().unwrap_or_default();
        let what = format!("the command {:?}", text::cut(&name, 80));
        let refuse = |why: &str| Throw::type_error(format!("{what} is refused: {why}"));
        if !text::is_lower_name(&name, "_-", 64) {
            return Err(refuse(
                "its name must be a lower-case letter and up to 63 of those, digits, _ or -, with no slash",
            ));
        }
        let filled = |holder: &Value, key: &str| {
            let text = holder.get(key)?.as_string().filter(|text| !text.trim().is_empty());
            text.ok_or_else(|| refuse(&format!("{key} must be a string that is not blank")))
        };
        let description = filled(definition, "description")?;
        let input = definition.get("input")?.defined().map(|input| {
            let images = input.get("images")?.defined().map_or(Some(false), |images| images.as_bool());
            JsResult::Ok(Input {
                hint: filled(&input, "hint")?,
                images: images.ok_or_else(|| refuse("images must be a boolean"))?,
            })
        });
        let record_input = Some(definition.get("recordInput")?.as_bool() != Some(false));
        let entry = CommandEntry { name: name.clone(), description, input: input.transpose()?, record_input };
        let handler = definition.get("handler")?;
        if !handler.is_function() {
            return Err(refuse("handler must be a function"));
        }
        self.cordis.config.rules().check(&json::to_json(&entry)).map_err(|why| refuse(&why))?;
        fiber.check_open()?;
        if self.find(&name).is_some() {
            return Err(refuse("that name is taken"));
        }

        let listing = fiber.list(&what, &entry)?;
        let command = Command { entry, realm: Realm::current(), definition: definition.clone(), handler };
        self.by_name.borrow_mut().insert(name.clone(), command.into());
        let disposer = fiber.own(move || {
            drop(listing);
            self.by_name.borrow_mut().remove(&name);
            self.cordis.announce("commands/change");
        });
        self.cordis.announce("commands/change");
        Ok(disposer)
    }
}

/// `None` for a result of the wrong shape.
fn read_result(result: &Value, takes_content: bool) -> JsResult<Option<CommandResult>> {
    if let Some(text) = result.as_string() {
        return Ok(Some(CommandResult {
            kind: Verdict::Success,
            text: Some(text),
            source_event_seq: None,
            content: Vec::new(),
        }));
    }
    let kind = match result.get("kind")?.as_string().as_deref() {
        Some("success") => Verdict::Success,
        Some("error") => Verdict::Error,
        _ => return Ok(None),
    };
    let text = result.get("text")?.defined().map(|text| text.as_string());
    let seq =
        result.get("sourceEventSeq")?.defined().map(|seq| seq.as_f64().and_then(|seq| json::number(seq).as_u64()));
    if text == Some(None) || seq == Some(None) {
        return Ok(None);
    }
    let content = match takes_content.then(|| result.get("content")).transpose()?.and_then(Value::defined) {
        Some(content) => {
            let blocks = tools::blocks(content.to_raw_json("content", Strictness::Handler)?, "content");
            json::items(blocks.map_err(Throw::type_error)?.get())
        }
        None => Vec::new(),
    };
    Ok(Some(match kind {
        Verdict::Success => CommandResult { kind, text: text.flatten(), source_event_seq: seq.flatten(), content },
        Verdict::Error => CommandResult {
            kind,
            text: text.flatten().map(|text| firewall::redact(&text).into()),
            source_event_seq: None,
            content,
        },
    }))
}
