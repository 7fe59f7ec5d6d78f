//! The app's protocol: one table of methods, each a typed function.

mod invoke;
mod lifecycle;
mod market;
mod overview;
mod schema;
mod settings;
mod sync;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

pub use schema::schema;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::oneshot;

use crate::{
    base::{
        tasks::{self, LocalFuture},
        text::Text,
    },
    json::{Json, Raw},
    market::Market,
    runner::Runner,
    wire::{self, Body, Dialect, Endpoint, Request, RpcError},
};

/// The app's first `ping` is answered before any plugin loads, if it comes within this time.
const HEAD_START: Duration = Duration::from_millis(50);

fn methods() -> Vec<Method> {
    let mut methods = vec![
        steady_method("ping", overview::ping).urgent(),
        steady_method("inventory", overview::inventory),
        steady_method("contributions", overview::contributions),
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
    ];
    methods.extend(market::methods());
    methods
}

/// An id or a name.
type Name = Text<1, 128>;

type Answer<T> = Result<T, RpcError>;

/// What a method has besides its parameters.
#[derive(Clone, Copy)]
struct Call {
    runner: &'static Runner,
    market: Option<&'static Market>,
    deadline: Instant,
}

type Serve = Box<dyn Fn(Call, Raw) -> LocalFuture<'static, Answer<Body>>>;

struct Method {
    name: &'static str,
    serve: Serve,
    /// Those of its parameters and of its result.
    schemas: fn() -> [Json; 2],
    is_urgent: bool,
    /// The marketplace's methods have this long, whatever the operator allows a call.
    own_time: Option<Duration>,
}

pub struct App {
    runner: &'static Runner,
    market: Option<&'static Market>,
    methods: Vec<Method>,
    /// Dropping it ends the wait of [`HEAD_START`].
    head_start: Cell<Option<oneshot::Sender<()>>>,
}

impl App {
    pub fn new(runner: &'static Runner) -> Self {
        let market = Market::new(runner);
        let (head_start, cut_short) = oneshot::channel();
        tasks::spawn(async move {
            tasks::before(Instant::now() + HEAD_START, cut_short).await;
            load_plugins(runner, market);
        });
        Self { runner, market, methods: methods(), head_start: Some(head_start).into() }
    }

    fn find(&self, name: &str) -> Option<&Method> {
        self.methods.iter().find(|method| method.name == name)
    }
}

impl Endpoint for App {
    const DIALECT: Dialect = Dialect {
        max_frame_bytes: 512 << 10,
        names_oversized_requests: false,
        answers_without_id: true,
        refuses_credentials: true,
    };

    async fn answer(&self, request: &Request) -> Option<Answer<Body>> {
        if request.method != "ping" && self.head_start.take().is_some() {
            load_plugins(self.runner, self.market);
        }
        let call = Call { runner: self.runner, market: self.market, deadline: request.deadline };
        Some(match self.find(&request.method) {
            Some(method) => (method.serve)(call, request.params.clone()).await,
            None if self.market.is_none() && request.method.starts_with("plugin/") => Err(market::turned_off()),
            None => Err(RpcError::method_not_found(&request.method)),
        })
    }

    fn is_urgent(&self, method: &str) -> bool {
        self.find(method).is_some_and(|method| method.is_urgent)
    }

    fn last_resort(&self, method: &str) -> Option<Duration> {
        self.find(method)?.own_time.map(|time| time + time / 5)
    }
}

fn load_plugins(runner: &'static Runner, market: Option<&'static Market>) {
    runner.load_standing();
    if let Some(market) = market {
        market.start_once();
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
    Method::new::<Params, Reply>(
        name,
        Box::new(move |call, params| Box::pin(async move { wire::body(&serve(call, params.parse()?).await?) })),
    )
}

/// One whose reply seldom changes. A reply that equals the last is not written or screened again.
fn steady_method<Params, Reply>(
    name: &'static str,
    serve: impl AsyncFn(Call, Params) -> Answer<Reply> + Copy + 'static,
) -> Method
where
    Params: DeserializeOwned + JsonSchema,
    Reply: Serialize + JsonSchema + PartialEq + 'static,
{
    let last = Rc::new(RefCell::new(None::<(Reply, Body)>));
    let serve = move |call, params: Raw| -> LocalFuture<'static, Answer<Body>> {
        let last = last.clone();
        Box::pin(async move {
            let reply = serve(call, params.parse()?).await?;
            if let Some((_, body)) = last.borrow().as_ref().filter(|(earlier, _)| *earlier == reply) {
                return Ok(body.clone());
            }
            let body = wire::body(&reply)?.screened_once();
            last.replace(Some((reply, body.clone())));
            Ok(body)
        })
    };
    Method::new::<Params, Reply>(name, Box::new(serve))
}

impl Method {
    fn new<Params: JsonSchema, Reply: JsonSchema>(name: &'static str, serve: Serve) -> Self {
        let schemas = || [schema::of_input::<Params>(), schema::of_output::<Reply>()];
        Self { name, serve, schemas, is_urgent: false, own_time: None }
    }

    fn urgent(self) -> Self {
        Self { is_urgent: true, ..self }
    }
}
