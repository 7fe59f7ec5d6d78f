//! The tool registry: `ctx.tools`, `harness.defineTool` and `harness.registerTool`.

mod call;
mod decision;
mod definition;
mod guards;
mod pipeline;
mod property_map;
mod result;
mod waterfall;

use std::{cell::Cell, rc::Rc};

pub use call::{Progress, ToolCall, too_late};
use definition::Definition;
pub use definition::{CALL_BY_NAME, ToolSchema, admit};
use indexmap::IndexMap;
pub use result::{ToolError, ToolResult, blocks};
use rustc_hash::FxBuildHasher;

use crate::{
    base::{
        tasks::LocalFuture,
        watched::{Memo, Watched},
    },
    cordis::{Cordis, Fiber, HostService, Run},
    engine::{JsResult, Realm, Throw, Value},
    json::{Json, Members},
    schema::{self, Schema},
};

const DECLARATION: &str = include_str!("tools.d.ts");

pub struct Tools {
    cordis: &'static Cordis,
    by_name: Watched<IndexMap<Rc<str>, Rc<Tool>, FxBuildHasher>>,
    sorted: Memo<Vec<Rc<ToolSchema>>>,
    guards: guards::Guards,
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
    /// Mends the arguments, the second, before anything sees them. The first is the tool's schema.
    pub prepare: fn(&Json, &mut Json),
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
        self.of_run(run).iter().map(|tool| ("tool", tool.name.to_string())).collect()
    }

    fn is_ambient(&self) -> bool {
        true
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let registering = fiber.clone();
        let guarding = fiber.clone();
        Ok(Value::object()
            .method("register", move |args| self.register(&registering, &args[0]))
            .method("guard", move |args| self.guards.add(&guarding, args.function(0, "the check")?))
            .method("schemas", |_| Ok(Value::from_serde(&self.schemas())))
            .method("get", |args| {
                let tool = args[0].as_string().and_then(|name| self.find(&name));
                Ok(tool.map(|tool| Value::from_serde(&tool.definition.schema)))
            }))
    }

    fn install(&'static self, _: &Rc<Run>) -> JsResult<()> {
        let Some(harness) = Realm::globals().get("harness")?.defined() else { return Ok(()) };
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
        Self {
            cordis,
            by_name: Watched::default(),
            sorted: Memo::default(),
            guards: guards::Guards::default(),
            unnamed_calls: 0.into(),
        }
    }

    pub fn add_builtin(&self, name: &str, description: &str, parameters: Json, extras: Members, builtin: Builtin) {
        debug_assert_eq!(schema::portable(&parameters).schema, parameters);
        let shown = ToolSchema::as_written(name, description.into(), &parameters);
        let definition = Definition::new(shown, Schema::trusted(parameters), extras);
        let tool = Tool { definition: definition.into(), body: Body::Builtin(builtin) };
        self.by_name.borrow_mut().insert(name.into(), tool.into());
    }

    /// In order of registration.
    pub fn schemas(&self) -> Vec<Rc<ToolSchema>> {
        self.by_name.borrow().values().map(|tool| tool.definition.schema.clone()).collect()
    }

    pub fn schemas_by_name(&self) -> Rc<Vec<Rc<ToolSchema>>> {
        self.sorted.get(None, || {
            let mut schemas = self.schemas();
            schemas.sort_by(|left, right| left.name.cmp(&right.name));
            schemas
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.borrow().contains_key(name)
    }

    /// The parameters of a run's tools whose names some providers refuse, each after the name of its tool.
    pub fn unportable_parameters(&self, run: &Run) -> Vec<(Rc<str>, String)> {
        let mut found = Vec::new();
        for tool in self.of_run(run) {
            found.extend(tool.unportable_names().into_iter().map(|name| (tool.name.clone(), name)));
        }
        found
    }

    pub fn schema(&self, name: &str) -> Option<Rc<ToolSchema>> {
        self.find(name).map(|tool| tool.definition.schema.clone())
    }

    /// The names of the tools that are not the host's own.
    pub fn plugin_tool_names(&self) -> Vec<Rc<str>> {
        let tools = self.by_name.borrow();
        tools
            .iter()
            .filter(|(_, tool)| matches!(tool.body, Body::Plugin { .. }))
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn is_guarded_by(&self, run: &Run) -> bool {
        self.guards.has_one_in(&run.realm)
    }

    pub fn of_run(&self, run: &Run) -> Vec<Rc<ToolSchema>> {
        let is_its = |tool: &&Rc<Tool>| matches!(&tool.body, Body::Plugin { realm, .. } if realm.is(&run.realm));
        self.by_name.borrow().values().filter(is_its).map(|tool| tool.definition.schema.clone()).collect()
    }

    fn find(&self, name: &str) -> Option<Rc<Tool>> {
        self.by_name.borrow().get(name).cloned()
    }

    fn register(&'static self, fiber: &Rc<Fiber>, tool: &Value) -> JsResult<Value> {
        let Some(definition) = tool.data::<Definition>() else {
            return self.register(fiber, &definition::define(&self.cordis.config, tool)?);
        };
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
