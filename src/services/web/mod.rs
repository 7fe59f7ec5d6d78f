//! `ctx.web`, and a plugin's way to the network, which the global `fetch` takes too.

mod inbox;
mod page;
mod transfer;

use std::{cell::RefCell, rc::Rc};

use data_url::mime::Mime;
pub use inbox::Inbox;
use indexmap::IndexMap;
use page::Page;
pub use transfer::{Failure, Redirects, Rules, Transfer};

use crate::{
    cordis::{Fiber, HostService},
    engine::{Args, JsResult, Throw, Value},
    os::http::Request,
};

const DECLARATION: &str = include_str!("web.d.ts");

/// Parsing takes quadratic time in the number of parameters, and cannot be stopped.
const MAX_MEDIA_TYPE_BYTES: usize = 8 << 10;

const BUILT_IN_PROVIDER: &str = "http";

#[derive(Default)]
pub struct Web {
    providers: RefCell<IndexMap<String, Value>>,
}

impl HostService for Web {
    fn key(&self) -> &'static str {
        "web"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let fetching = fiber.clone();
        let fiber = fiber.clone();
        Ok(Value::object()
            .async_method("fetch", move |args| self.fetch(&fetching, args))
            .async_method("search", |_| {
                Err::<(), _>(failure("WEB_PROVIDER_UNAVAILABLE", "this host has no search provider".into()))
            })
            .method("registerFetchProvider", move |args| self.register(&fiber, &args[0])))
    }
}

impl Web {
    fn fetch(&self, fiber: &Rc<Fiber>, args: &Args) -> JsResult<Value> {
        let providers = self.providers.borrow().clone();
        for (id, provider) in providers {
            if provider.invoke("available", &[])?.is_truthy() {
                return Err(failure(
                    "WEB_PROVIDER_AMBIGUOUS",
                    format!("both {BUILT_IN_PROVIDER:?} and {id:?} are available to fetch"),
                ));
            }
        }
        let url = args[0]
            .get("url")?
            .as_string()
            .ok_or_else(|| failure("WEB_INVALID_URL", "web.fetch takes {url: string}".into()))?;
        let request = Request::get(Rules::PAGE.check_url(&url)?);
        let transfer = Transfer::begin(fiber, request, Rules::PAGE, &args[1])?;
        Value::promise(page::read(transfer), |page| {
            let Page { url, status, kind, content, truncated } = page?;
            let body = Value::object().with("kind", kind).with("content", content);
            Ok(Value::object()
                .with("url", url)
                .with("statusCode", f64::from(status))
                .with("body", body)
                .with("truncated", truncated))
        })
    }

    fn register(&'static self, fiber: &Rc<Fiber>, provider: &Value) -> JsResult<Value> {
        let is_whole = provider.get("available")?.is_function() && provider.get("fetch")?.is_function();
        let id = provider.get("id")?.as_string().filter(|id| is_whole && id.len() <= 128);
        let id =
            id.ok_or_else(|| Throw::type_error("a fetch provider is {id, available(), fetch(request, signal)}"))?;
        fiber.check_open()?;
        if id == BUILT_IN_PROVIDER || self.providers.borrow().contains_key(&id) {
            return Err(failure("WEB_DUPLICATE_PROVIDER", format!("there is a fetch provider {id:?} already")));
        }
        self.providers.borrow_mut().insert(id.clone(), provider.clone());
        Ok(fiber.own(move || drop(self.providers.borrow_mut().shift_remove(&id))))
    }
}

fn failure(code: &'static str, message: String) -> Throw {
    Failure::new(code, message).into()
}

impl From<Failure> for Throw {
    fn from(failure: Failure) -> Self {
        failure.named("WebError").into()
    }
}

/// `None` for what is no media type.
pub fn media_type(text: &str) -> Option<Mime> {
    if text.len() > MAX_MEDIA_TYPE_BYTES { None } else { text.parse().ok() }
}
