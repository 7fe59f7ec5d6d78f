//! The app's protocol: one table of methods, each a typed function.

mod invoke;
mod lifecycle;
mod overview;
mod schema;
mod settings;
mod sync;

use std::time::Instant;

pub use schema::schema;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    base::{tasks::LocalFuture, text::Text},
    json::{Json, Raw},
    runner::Runner,
    wire::{self, Body, Code, Endpoint, Request, RpcError},
};

fn methods() -> Vec<Method> {
    vec![
        method("ping", overview::ping).urgent(),
        method("inventory", overview::inventory),
        method("contributions", overview::contributions),
        method("define", lifecycle::define),
        method("run", lifecycle::run),
        method("stop", lifecycle::stop).urgent(),
        method("undefine", lifecycle::undefine).urgent(),
        method("invoke", invoke::invoke),
        method("command/execute", invoke::execute_command),
        method("context/sync", sync::sync),
        method("settings/describe", settings::describe),
        method("settings/mutate", settings::mutate),
        method("settings/update", settings::update),
        method("settings/replace", settings::replace),
    ]
}

/// An id or a name.
type Name = Text<1, 128>;

type Answer<T> = Result<T, RpcError>;

/// What a method has besides its parameters.
#[derive(Clone, Copy)]
struct Call {
    runner: &'static Runner,
    deadline: Instant,
}

struct Method {
    name: &'static str,
    serve: Box<dyn Fn(Call, Raw) -> LocalFuture<'static, Answer<Body>>>,
    /// Those of its parameters and of its result.
    schemas: fn() -> [Json; 2],
    is_urgent: bool,
}

pub struct App {
    runner: &'static Runner,
    methods: Vec<Method>,
}

impl App {
    pub fn new(runner: &'static Runner) -> Self {
        Self { runner, methods: methods() }
    }

    fn find(&self, name: &str) -> Option<&Method> {
        self.methods.iter().find(|method| method.name == name)
    }
}

impl Endpoint for App {
    async fn answer(&self, request: &Request) -> Option<Answer<Body>> {
        if request.method != "ping" {
            self.runner.load_standing();
        }
        let call = Call { runner: self.runner, deadline: request.deadline };
        Some(match self.find(&request.method) {
            Some(method) => (method.serve)(call, request.params.clone()).await,
            None if request.method == "market/catalog" || request.method.starts_with("plugin/") => {
                Err(no_marketplace())
            }
            None => Err(RpcError::method_not_found(&request.method)),
        })
    }

    fn is_urgent(&self, method: &str) -> bool {
        self.find(method).is_some_and(|method| method.is_urgent)
    }

    fn answers_without_id(&self) -> bool {
        true
    }
}

fn method<Params, Reply>(
    name: &'static str,
    serve: impl AsyncFn(Call, Params) -> Answer<Reply> + Copy + 'static,
) -> Method
where
    Params: DeserializeOwned + JsonSchema,
    Reply: Serialize + JsonSchema,
{
    Method {
        name,
        serve: Box::new(move |call, params| Box::pin(async move { wire::body(&serve(call, params.parse()?).await?) })),
        schemas: || [schema::of_input::<Params>(), schema::of_output::<Reply>()],
        is_urgent: false,
    }
}

impl Method {
    fn urgent(self) -> Self {
        Self { is_urgent: true, ..self }
    }
}

/// An error even for `plugin/list`: an empty list would make the app drop its records.
fn no_marketplace() -> RpcError {
    RpcError::new(Code::Marketplace, "this host has no marketplace, whose packages need Node").because("unsupported")
}
