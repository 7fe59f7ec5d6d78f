//! `ctx.web` and the global `fetch`: HTTP and HTTPS, by grant.

mod fetch;
mod http;
mod transfer;

use std::{cell::RefCell, rc::Rc};

use encoding_rs::{Encoding, UTF_8};
use http::{Client, Request};
use hyper::header;
use indexmap::IndexMap;
use transfer::{Agent, Failure, Redirects, Transfer, check_url};

use crate::{
    cordis::{Fiber, HostService, Run},
    engine::{Args, JsResult, Realm, Throw, Value},
};

const DECLARATION: &str = include_str!("web.d.ts");

const BUILT_IN_PROVIDER: &str = "http";
const MAX_CONTENT_UNITS: usize = 100_000;

#[derive(Default)]
pub struct Web {
    client: Client,
    providers: RefCell<IndexMap<String, Value>>,
}

struct Page {
    url: String,
    status: u16,
    kind: &'static str,
    content: String,
    truncated: bool,
}

impl HostService for Web {
    fn key(&self) -> &'static str {
        "web"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let agent = Agent::new(&self.client, fiber);
        let fiber = fiber.clone();
        Ok(Value::object()
            .async_method("fetch", move |args| self.fetch(&agent, args))
            .async_method("search", |_| {
                Err::<(), _>(failure("WEB_PROVIDER_UNAVAILABLE", "this host has no search provider".into()))
            })
            .method("registerFetchProvider", move |args| self.register(&fiber, &args[0])))
    }

    fn install(&'static self, run: &Rc<Run>) -> JsResult<()> {
        let agent = Agent::new(&self.client, &run.lifetime);
        for name in ["fetch", "Headers"] {
            let agent = agent.clone();
            Realm::lazy_global(name, move || fetch::module(&agent)?.get(name));
        }
        Ok(())
    }
}

impl Web {
    fn fetch(&self, agent: &Rc<Agent>, args: &Args) -> JsResult<Value> {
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
        let (method, headers, body) = Default::default();
        let transfer = agent.begin(Request { method, url: check_url(&url)?, headers, body }, &args[1])?;
        Value::promise(read_page(transfer), |page| {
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

async fn read_page(mut transfer: Transfer) -> Result<Page, Failure> {
    let response = transfer.send(Redirects::WithinOrigin).await?;
    let status = response.status.as_u16();
    let content_type = response.header(header::CONTENT_TYPE).unwrap_or_default();
    let unsupported = || {
        transfer
            .failure("WEB_UNSUPPORTED_CONTENT_TYPE", &format!("its content type {content_type:?} is not a known text"))
    };
    let (kind, encoding) = classify(content_type).ok_or_else(unsupported)?;
    let (bytes, is_cut) = transfer.read(response).await?;
    let text = encoding.decode_with_bom_removal(&bytes).0;
    let fitting = text.chars().scan(0, |units, character| {
        *units += character.len_utf16();
        (*units <= MAX_CONTENT_UNITS).then_some(character)
    });
    let content = String::from_iter(fitting);
    Ok(Page {
        url: transfer.request.url.into(),
        status,
        kind,
        truncated: is_cut || content.len() < text.len(),
        content,
    })
}

fn classify(content_type: &str) -> Option<(&'static str, &'static Encoding)> {
    let media: data_url::mime::Mime = content_type.parse().ok()?;
    let kind = match (&*media.type_, &*media.subtype) {
        ("text", "html") | ("application", "xhtml+xml") => "html",
        ("text", _) | ("application", "json" | "xml") => "text",
        (_, subtype) => (subtype.ends_with("+json") || subtype.ends_with("+xml")).then_some("text")?,
    };
    let charset = media.get_parameter("charset");
    Some((kind, charset.map_or(Some(UTF_8), |label| Encoding::for_label_no_replacement(label.as_bytes()))?))
}

fn failure(code: &'static str, message: String) -> Throw {
    Failure { code, message }.into()
}

impl From<Failure> for Throw {
    fn from(failure: Failure) -> Self {
        failure.named("WebError").into()
    }
}
