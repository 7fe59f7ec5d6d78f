//! `ctx`, as a plugin sees it.

use std::rc::Rc;

use super::{Fiber, HostService, Plugin, Service, effect, logger::logger, mount, plugin::Inject};
use crate::engine::{Args, Glue, JsResult, Throw, Value};

pub const DECLARATION: &str = include_str!("facade.d.ts");

const OWN_MEMBERS: [&str; 5] = ["get", "provide", "effect", "on", "once"];
/// A service that has one of these names, and is injected, comes first.
const YIELDING_MEMBERS: [&str; 3] = ["inject", "plugin", "logger"];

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
        if YIELDING_MEMBERS.contains(&name) {
            return built.memo(name, || Ok(self.own_member(name, built)));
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
        if self.fiber.find_service(name).is_some() {
            let advice = format!("add inject: ['{name}'] to the plugin, or use ctx.get('{name}')");
            return Err(Throw::error(format!("ctx.{name} is not injected: {advice}")));
        }
        let members = [&OWN_MEMBERS[..], &YIELDING_MEMBERS].concat().join(", ");
        Err(Throw::error(format!("ctx.{name} does not exist. ctx has {members}, tools, and the services in inject")))
    }

    fn has(&self, name: &str) -> bool {
        let is_shortcut = || self.shortcut_owner(name).is_some_and(|service| self.inject.contains(service.key()));
        OWN_MEMBERS.contains(&name) || YIELDING_MEMBERS.contains(&name) || self.reaches(name) || is_shortcut()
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
            "once" => |this, args| this.fiber.cordis.events.listen(&this.fiber, args, true),
            "plugin" => |this, args| this.add_child(Plugin::given(&args[0])?.configured(args[1].clone())),
            "inject" => |this, args| {
                this.add_child(
                    Plugin::calling(args.function(1, "the callback")?, Value::UNDEFINED).injecting(&args[0])?,
                )
            },
            _ => return logger(&self.fiber.owner, Rc::default()),
        };
        let this = self.clone();
        Value::function_holding(name, vec![built.clone()], move |args| method(&this, args))
    }

    fn add_child(&self, plugin: Plugin) -> JsResult<Value> {
        mount::add_child(&self.fiber, plugin.within(&self.inject))
    }

    fn service(&self, name: &str, built: &Value) -> JsResult<Value> {
        match self.fiber.find_service(name) {
            Some(Service::Host(service)) => built.memo(name, || service.object(&self.fiber)),
            Some(Service::Provided(service)) if service.value.is_object() && !service.value.is_array() => {
                BOUND.load(|| Value::UNDEFINED)?.apply(std::slice::from_ref(&service.value))
            }
            Some(Service::Provided(service)) => Ok(service.value.clone()),
            None => Ok(Value::UNDEFINED),
        }
    }
}
