//! `ctx`, as a plugin sees it.

use std::rc::Rc;

use super::{Fiber, HostService, effect, run::Inject};
use crate::engine::{Args, Glue, JsResult, Throw, Value};

pub const DECLARATION: &str = include_str!("facade.d.ts");

const OWN_MEMBERS: [&str; 5] = ["get", "provide", "effect", "on", "once"];

const BOUND: Glue = Glue { name: "bound.js", source: include_str!("bound.js") };

struct Facade {
    fiber: Rc<Fiber>,
    inject: Rc<Inject>,
}

pub(super) fn context(fiber: &Rc<Fiber>, inject: Rc<Inject>) -> JsResult<Value> {
    let facade = Rc::new(Facade { fiber: fiber.clone(), inject });
    let reader = facade.clone();
    let get = Value::function_holding("get", vec![Value::object()], move |args| match args[1].as_string() {
        Some(name) => reader.member(&name, &args.held[0]),
        None => Ok(Value::UNDEFINED),
    });
    let read_only = Value::function("", |args| -> JsResult<()> {
        Err(Throw::type_error(format!("ctx is read-only, so {} cannot be set; use a variable", args[1].inspect())))
    });
    let traps = Value::object()
        .with("get", get)
        .method("has", move |args| Ok(args[1].as_string().is_some_and(|name| facade.has(&name))))
        .with("set", read_only.clone())
        .with("defineProperty", read_only);
    Value::proxy(&Value::object(), &traps)
}

impl Facade {
    /// `built` keeps this fiber's functions and service objects, so that each has one identity.
    fn member(self: &Rc<Self>, name: &str, built: &Value) -> JsResult<Value> {
        if OWN_MEMBERS.contains(&name) {
            return built.memo(name, || Ok(self.own_member(name, built)));
        }
        if self.reaches(name) {
            return self.service(name, built);
        }
        if let Some(service) = self.shortcut_owner(name) {
            if self.inject.contains(service.key()) {
                return self.service(service.key(), built)?.get(name);
            }
            let message = format!("ctx.{name} needs the {0} service: add inject: ['{0}'] to the plugin", service.key());
            return Ok(Value::function(name, move |_| -> JsResult<()> { Err(Throw::error(&message)) }));
        }
        // `await` looks for this on everything.
        if name == "then" {
            return Ok(Value::UNDEFINED);
        }
        Err(Throw::error(match self.fiber.cordis.services.exists(name) {
            true => {
                format!("ctx.{name} is not injected: add inject: ['{name}'] to the plugin, or use ctx.get('{name}')")
            }
            false => format!(
                "ctx.{name} does not exist. ctx has {}, tools, and the services in inject",
                OWN_MEMBERS.join(", ")
            ),
        }))
    }

    fn has(&self, name: &str) -> bool {
        let is_shortcut = || self.shortcut_owner(name).is_some_and(|service| self.inject.contains(service.key()));
        OWN_MEMBERS.contains(&name) || self.reaches(name) || is_shortcut()
    }

    fn reaches(&self, name: &str) -> bool {
        self.inject.contains(name) || self.fiber.cordis.services.host_service(name).is_some_and(HostService::is_ambient)
    }

    fn shortcut_owner(&self, name: &str) -> Option<&'static dyn HostService> {
        self.fiber.cordis.services.mounted().into_iter().find(|service| service.shortcuts().contains(&name))
    }

    fn own_member(self: &Rc<Self>, name: &str, built: &Value) -> Value {
        let method: fn(&Self, &Args) -> JsResult<Value> = match name {
            "get" => |this, args| this.service(&args.string(0, "the service's name")?, &args.held[0]),
            "provide" => |this, args| this.fiber.cordis.services.provide(&this.fiber, args),
            "effect" => |this, args| effect::create(&this.fiber, &args.function(0, "the effect's setup")?),
            "on" => |this, args| this.fiber.cordis.events.listen(&this.fiber, args, false),
            _ => |this, args| this.fiber.cordis.events.listen(&this.fiber, args, true),
        };
        let this = self.clone();
        Value::function_holding(name, vec![built.clone()], move |args| method(&this, args))
    }

    fn service(&self, name: &str, built: &Value) -> JsResult<Value> {
        let services = &self.fiber.cordis.services;
        if let Some(service) = services.host_service(name) {
            return built.memo(name, || service.object(&self.fiber));
        }
        match services.visible(name).map(|service| service.value.clone()) {
            Some(value) if value.is_object() && !value.is_array() => BOUND.load(|| Value::UNDEFINED)?.apply(&[value]),
            other => Ok(other.into()),
        }
    }
}
