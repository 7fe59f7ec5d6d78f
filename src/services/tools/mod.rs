//! The tool registry: `ctx.tools`, `harness.defineTool` and `harness.registerTool`.

mod call;
mod definition;
mod pipeline;
mod property_map;
mod result;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

pub use call::ToolCall;
use definition::Definition;
pub use definition::{ToolSchema, admit};
use indexmap::IndexMap;
pub use result::{ToolError, ToolResult};

use crate::{
    base::tasks::LocalFuture,
    cordis::{Cordis, Fiber, HostService, Run},
    engine::{JsResult, Realm, Throw, Value},
    json::Json,
    schema::Schema,
};

const DECLARATION: &str = r#"
/** The tools that the model can call, shared by all sessions. Always on `ctx`. */
interface ToolsService {
  /** Offers a tool to the model until the plugin stops. Throws if its name is taken. @param tool What `harness.defineTool` returned. */
  register(tool: Tool): Disposer
  /** Describes every tool, in order of registration. */
  schemas(): ToolSchema[]
  /** Describes one tool. A plugin cannot call tools. */
  get(name: string): ToolSchema | undefined
}
/** The plugin's link to the host. */
interface Harness {
  /** Checks a definition and makes a tool of it, for `ctx.tools.register`. One error lists every fault. */
  defineTool(definition: ToolDefinition): Tool
  /** The same as `ctx.tools.register(tool)`. */
  registerTool(ctx: Context, tool: Tool): Disposer
}
/** A JSON Schema (2020-12) of at most 64 KiB, without remote references. */
type JsonSchema = Record<string, any>
/** What the model is told of a tool. */
type ToolSchema = { name: string; description: string; parameters: JsonSchema }
/** A checked tool. */
type Tool = Readonly<ToolSchema>
/** A piece of a result, usually `{type: 'text', text}`. */
type ContentBlock = { type: string; [key: string]: Json | undefined }
/** What `harness.defineTool` takes. */
interface ToolDefinition {
  /** 1 to 64 letters, digits, `_` or `-`. */
  name: string
  /** Tells the model when to use the tool. */
  description: string
  /** A JSON Schema with `type: 'object'`, or a map from names to schemas, each with an optional `required: true`. It is enforced, but defaults are not filled in. No name may look like a credential's. */
  parameters?: JsonSchema
  /** Gives the tool's value, which is plain JSON. Throwing fails the call. @param args Validated and frozen. */
  execute(args: any, exec: ToolExecution): unknown
  /** `schema` is enforced on the value. `render` replaces the default content, which is the value as text. `presentationMeta` gives the result's `meta`. */
  output?: { schema?: JsonSchema; render?(args: any, value: any): ContentBlock[]; presentationMeta?(args: any, value: any): Json }
  /** Runs last, on failures too. Anything but undefined replaces the content. */
  finalizeContent?(exec: ToolExecution, result: ToolResult): ContentBlock[] | undefined
  /** Ends the call after this many ms, and aborts its signal. */
  timeoutMs?: number
}
/** One call of a tool. */
interface ToolExecution {
  /** The tool's name. */
  name: string
  /** The frozen arguments. */
  arguments: any
  /** The client's id for the call. */
  callId: string
  /** The same as `callId`. */
  rootCallId: string
  /** The calling session's agent; `agent.session` has its log. */
  agent: Agent
  /** Aborted when the call times out or is cancelled. */
  signal: AbortSignal
  /** Adds a message to the result's `additionalContexts`. */
  deferContext(message: Json): void
  /** Sets `concludesTurn` on a successful result. */
  concludeTurn(): void
}
/** How a call ended. */
type ToolResult = { isError: boolean; value?: any; error?: { message: string; stack?: string; info?: { name: string; code: string } }; content?: ContentBlock[]; meta?: Json; additionalContexts?: Json[]; concludesTurn?: true }
/** A verdict on a call. `ask` denies too, as the host has nobody to ask. */
type PreDecision = { kind: 'allow' } | { kind: 'deny' | 'ask'; reason?: string }
/** A verdict on a result. `accept` may replace its content or its value, but not both. */
type PostDecision = { kind: 'accept'; content?: ContentBlock[]; value?: Json; additionalContexts?: Json[] } | { kind: 'block'; feedback: ContentBlock[]; additionalContexts?: Json[] }
/** The events that `ctx.on` can hear. */
interface Events {
  /** Before a tool of this host runs; the client's own tools never pass here. Return `next()` to allow it. @mode waterfall */
  'tools/pre-execute'(exec: ToolExecution, next: () => Promise<PreDecision>): PreDecision | Promise<PreDecision>
  /** Around a tool of this host. Return `next()`, or a result of your own. @mode waterfall */
  'tools/execute'(exec: ToolExecution, next: () => Promise<ToolResult>): ToolResult | Promise<ToolResult>
  /** After a tool of this host, to change or block its result. @mode waterfall */
  'tools/post-execute'(exec: ToolExecution, result: ToolResult, next: () => Promise<PostDecision>): PostDecision | Promise<PostDecision>
  /** A tool of this host has given its final result. */
  'tools/result'(exec: ToolExecution, result: ToolResult): void
  /** A tool of this host was added or removed. */
  'tools/change'(): void
}
"#;

pub struct Tools {
    cordis: &'static Cordis,
    by_name: RefCell<IndexMap<Rc<str>, Rc<Tool>>>,
    unnamed_calls: Cell<u64>,
}

struct Tool {
    definition: Rc<Definition>,
    body: Body,
}

enum Body {
    /// `functions` are in the order of [`definition::Hook`].
    Plugin {
        realm: Realm,
        functions: Vec<Value>,
    },
    Builtin(Builtin),
}

/// One of the host's own tools.
pub struct Builtin {
    /// It is the way to be rid of a broken listener, so it runs even if a listener fails.
    pub is_rescue: bool,
    /// Mends the arguments before they are validated.
    pub prepare: fn(&mut Json),
    pub execute: Box<dyn Fn(ToolCall, Json) -> LocalFuture<'static, ToolResult>>,
}

impl HostService for Tools {
    fn key(&self) -> &'static str {
        "tools"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn registered_by(&self, run: &Run) -> Vec<(&'static str, String)> {
        let is_its = |tool: &Tool| matches!(&tool.body, Body::Plugin { realm, .. } if realm.is(&run.realm));
        self.by_name
            .borrow()
            .iter()
            .filter(|(_, tool)| is_its(tool))
            .map(|(name, _)| ("tool", name.to_string()))
            .collect()
    }

    fn is_ambient(&self) -> bool {
        true
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let fiber = fiber.clone();
        Ok(Value::object()
            .method("register", move |args| self.register(&fiber, &args[0]))
            .method("schemas", |_| Ok(Value::from_serde(&self.schemas())))
            .method("get", |args| {
                let tool = args[0].as_string().and_then(|name| self.find(&name));
                Ok(tool.map(|tool| Value::from_serde(&tool.definition.schema)))
            }))
    }

    fn install(&'static self, _: &Rc<Run>) -> JsResult<()> {
        let harness = Realm::globals().get("harness")?;
        harness.method("defineTool", |args| definition::define(&self.cordis.config, &args[0])).method(
            "registerTool",
            |args| match args[0].get("tools")? {
                tools if tools.is_object() => tools.invoke("register", &[args[1].clone()]),
                _ => Err(Throw::type_error("harness.registerTool takes ctx first, and then the tool")),
            },
        );
        Ok(())
    }
}

impl Tools {
    pub fn new(cordis: &'static Cordis) -> Self {
        Self { cordis, by_name: RefCell::default(), unnamed_calls: 0.into() }
    }

    pub fn add_builtin(&self, name: &str, description: &str, parameters: Json, builtin: Builtin) {
        let definition = Definition::new(name, description, Schema::trusted(parameters));
        let tool = Tool { definition: definition.into(), body: Body::Builtin(builtin) };
        self.by_name.borrow_mut().insert(name.into(), tool.into());
    }

    /// In order of registration.
    pub fn schemas(&self) -> Vec<Rc<ToolSchema>> {
        self.by_name.borrow().values().map(|tool| tool.definition.schema.clone()).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.borrow().contains_key(name)
    }

    fn find(&self, name: &str) -> Option<Rc<Tool>> {
        self.by_name.borrow().get(name).cloned()
    }

    fn register(&'static self, fiber: &Rc<Fiber>, tool: &Value) -> JsResult<Value> {
        let definition = tool.data::<Definition>().ok_or_else(|| {
            Throw::type_error(
                "only what harness.defineTool returns can be registered: register(harness.defineTool({…}))",
            )
        })?;
        let name = definition.schema.name.clone();
        fiber.check_open()?;
        if self.find(&name).is_some() {
            return Err(Throw::error(format!(
                "the tool name {name:?} is taken; choose another, or stop the plugin that has it"
            )));
        }
        let listing = fiber.list(&format!("the tool {name:?}"), &definition.schema)?;
        let body = Body::Plugin { realm: Realm::current(), functions: tool.held().to_vec() };
        self.by_name.borrow_mut().insert(name.clone(), Rc::new(Tool { definition, body }));
        let disposer = fiber.own(move || {
            drop(listing);
            self.by_name.borrow_mut().shift_remove(&name);
            self.cordis.announce("tools/change");
        });
        self.cordis.announce("tools/change");
        Ok(disposer)
    }
}
