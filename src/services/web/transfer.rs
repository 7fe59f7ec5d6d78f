//! What `web.fetch` and `fetch` share: which URLs are allowed, redirects, and a plugin's limits.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use futures_lite::FutureExt;
use url::Url;

use crate::{
    base::{tasks, text},
    cordis::{Fiber, Queue, Ticket, Turn},
    engine::{self, Activity, Charge, HostError, JsResult, Value, Watch},
    os::http::{self, Body, HttpError, Request, Response, header},
};

/// The bound on all of `web.fetch`, and on how long `fetch` waits for an open response to end.
const TIMEOUT: Duration = Duration::from_secs(30);
/// A plugin's further requests wait until one of these has the head of its response.
const REQUESTS: Queue = Queue { what: "HTTP requests", width: 16 };
/// Each has a descriptor, until its body has been read, cancelled or dropped.
const CONNECTIONS: Queue = Queue { what: "HTTP connections", width: 128 };
/// What the library's buffers for one connection are reckoned to cost.
const CONNECTION_BYTES: usize = 16 << 10;
/// How often a transfer that has outlived its fiber asks whether its call is still in flight.
const ORPHAN_CHECK: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Failure {
    pub code: &'static str,
    pub message: String,
    /// Such as `ECONNREFUSED`.
    pub system_code: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Redirects {
    WithinOrigin,
    Anywhere,
    Manual,
    Refused,
}

/// Where the two ways to make a request differ.
#[derive(Clone, Copy)]
pub struct Rules {
    redirects: Redirects,
    max_redirects: usize,
    max_url_characters: usize,
    timeout: Option<Duration>,
}

/// One request, from its first byte to the last of its body.
pub struct Transfer {
    pub request: Request,
    pub redirected: bool,
    rules: Rules,
    bounds: Bounds,
    request_ticket: Ticket,
    connection_ticket: Ticket,
    connection: Option<Turn>,
    charge: Charge,
}

/// What ends a transfer early.
struct Bounds {
    fiber: Rc<Fiber>,
    activity: Option<Activity>,
    watch: Watch,
    deadline: Option<Instant>,
}

impl Rules {
    pub const PAGE: Self =
        Self { redirects: Redirects::WithinOrigin, max_redirects: 5, max_url_characters: 2048, timeout: Some(TIMEOUT) };

    pub fn fetch(redirects: Redirects) -> Self {
        // The library keeps a URL's length in 16 bits, and one value for itself.
        Self { redirects, max_redirects: http::MAX_REDIRECTS, max_url_characters: 65_534, timeout: None }
    }

    pub fn check_url(&self, given: &str) -> Result<Url, Failure> {
        let limit = self.max_url_characters;
        let invalid = || {
            let shown = text::cut(given, 100);
            Failure::new(
                "WEB_INVALID_URL",
                format!("{shown:?} is not an http or https URL of at most {limit} characters"),
            )
        };
        if text::utf16_len(given) > limit {
            return Err(invalid());
        }
        let url = Url::parse(given).map_err(|_| invalid())?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid());
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Failure::new("WEB_BLOCKED_URL", "a URL may not hold a user name or a password"));
        }
        Ok(url)
    }
}

impl Transfer {
    /// To be called from the native that asks for it.
    pub fn begin(fiber: &Rc<Fiber>, request: Request, rules: Rules, signal: &Value) -> JsResult<Self> {
        let header_bytes: usize = request.headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
        let body_bytes = if let Body::Whole(bytes) = &request.body { bytes.len() } else { 0 };
        Ok(Self {
            request_ticket: fiber.join(&REQUESTS)?,
            connection_ticket: fiber.join(&CONNECTIONS)?,
            connection: None,
            bounds: Bounds {
                fiber: fiber.clone(),
                activity: Activity::current(),
                watch: engine::aborted(signal)?,
                deadline: rules.timeout.map(|timeout| Instant::now() + timeout),
            },
            charge: fiber.owner.charge(request.url.as_str().len() + header_bytes + body_bytes)?,
            request,
            rules,
            redirected: false,
        })
    }

    /// The response after any redirects, without its body.
    pub async fn send(&mut self) -> Result<Response, Failure> {
        let _turn = self.wait_for(&self.request_ticket).await?;
        let connection = tasks::before(Instant::now() + TIMEOUT, self.wait_for(&self.connection_ticket)).await;
        let crowded = || {
            let why = format!("the plugin has {} responses open; read or cancel their bodies", CONNECTIONS.width);
            self.failure("WEB_FETCH_TIMEOUT", &why)
        };
        self.connection = Some(connection.ok_or_else(crowded)??);
        for _ in 0..=self.rules.max_redirects {
            let outcome = self.bounds.limit(self.request.send()).await;
            let response = outcome.map_err(|failure| self.located(failure))?.map_err(|error| self.broken(error))?;
            let Some(next) = self.next_url(&response)? else {
                self.request.body = Body::None;
                return Ok(response);
            };
            self.request.redirect(response.status, next);
            self.redirected = true;
            if matches!(self.request.body, Body::Stream(_)) {
                return Err(self.failure("WEB_REDIRECT_BLOCKED", "a body that streams cannot be sent again"));
            }
        }
        Err(self.failure("WEB_REDIRECT_BLOCKED", &HttpError::TooManyRedirects(self.rules.max_redirects).to_string()))
    }

    /// The next piece of the body. The plugin pays for what unpacking holds.
    pub async fn read(&mut self, response: &mut Response) -> Result<Option<hyper::body::Bytes>, Failure> {
        let piece = self.limit(response.next_piece()).await?.map_err(|error| self.broken(error))?;
        let held = CONNECTION_BYTES + self.request.url.as_str().len() + response.held_bytes();
        if self.charge.resize(held) { Ok(piece) } else { Err(self.out_of_memory()) }
    }

    /// The outcome of `work`, unless the transfer is aborted, timed out or orphaned first.
    pub async fn limit<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        self.bounds.limit(work).await.map_err(|failure| self.located(failure))
    }

    pub fn fiber(&self) -> &Rc<Fiber> {
        &self.bounds.fiber
    }

    pub fn out_of_memory(&self) -> Failure {
        self.failure("WEB_PROVIDER_ERROR", "the body does not fit in the plugin's memory")
    }

    pub fn failure(&self, code: &'static str, why: &str) -> Failure {
        self.located(Failure::new(code, why))
    }

    async fn wait_for(&self, ticket: &Ticket) -> Result<Turn, Failure> {
        self.limit(ticket.turn()).await?.map_err(|cancelled| self.failure("INACTIVE_EFFECT", &cancelled.message))
    }

    /// `None` if the response is the answer.
    fn next_url(&self, response: &Response) -> Result<Option<Url>, Failure> {
        let redirects = self.rules.redirects;
        let leads_nowhere = redirects == Redirects::Anywhere && !response.headers.contains_key(header::LOCATION);
        if !response.is_redirect() || redirects == Redirects::Manual || leads_nowhere {
            return Ok(None);
        }
        let location = response.location(&self.request.url).map_err(|error| self.broken(error))?;
        let next = self.rules.check_url(location.as_str())?;
        let leaves_origin = next.origin() != self.request.url.origin();
        if redirects == Redirects::Refused || (leaves_origin && redirects == Redirects::WithinOrigin) {
            return Err(self.failure("WEB_REDIRECT_BLOCKED", &format!("its redirect to {next} is not followed")));
        }
        Ok(Some(next))
    }

    fn broken(&self, error: HttpError) -> Failure {
        let code = if matches!(error, HttpError::Silence) { "WEB_FETCH_TIMEOUT" } else { "WEB_PROVIDER_ERROR" };
        let system_code = if let HttpError::Network { code, .. } = error { code } else { None };
        Failure { system_code, ..self.failure(code, &error.to_string()) }
    }

    /// A long query is left out whole, since a credential that was cut in two would not be recognised.
    fn located(&self, failure: Failure) -> Failure {
        let url = &self.request.url;
        let is_short = url.as_str().len() <= Rules::PAGE.max_url_characters;
        let shown = if is_short { url.as_str() } else { &url[..url::Position::AfterPort] };
        Failure { message: format!("{shown}: {}", failure.message), ..failure }
    }
}

impl Bounds {
    async fn limit<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let aborted = async {
            self.watch.fired.wait().await;
            Err(Failure::new("WEB_ABORTED", "the request was aborted"))
        };
        let late = async {
            let Some(deadline) = self.deadline else { return std::future::pending().await };
            tokio::time::sleep_until(deadline.into()).await;
            Err(Failure::new("WEB_FETCH_TIMEOUT", format!("it took more than {} s", TIMEOUT.as_secs())))
        };
        let orphaned = async {
            self.fiber.closed().await;
            while self.activity.as_ref().is_some_and(Activity::is_awaited) {
                tokio::time::sleep(ORPHAN_CHECK).await;
            }
            Err(Failure::new("INACTIVE_EFFECT", "the plugin has unloaded"))
        };
        aborted.or(late).or(async { Ok(work.await) }).or(orphaned).await
    }
}

impl Failure {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), system_code: None }
    }

    pub fn named(self, name: &'static str) -> HostError {
        HostError::new(name, self.message).with("code", self.code)
    }
}
