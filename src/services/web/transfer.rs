//! What `web.fetch` and `fetch` share: which URLs are allowed, redirects, and the limits.

use std::{
    error::Error,
    rc::Rc,
    time::{Duration, Instant},
};

use hyper::{Method, StatusCode, header};
use url::Url;

use super::http::{Client, Request, Response};
use crate::{
    base::{tasks, text},
    cordis::{Fiber, Queue, Ticket, Turn},
    engine::{self, Charge, HostError, JsResult, Value, Watch},
};

pub const MAX_BODY_BYTES: usize = 5_000_000;
const MAX_URL_CHARACTERS: usize = 2048;
const MAX_REDIRECTS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(30);
/// A plugin's further requests wait their turn, within their own 30 s.
const CONNECTIONS: Queue = Queue { what: "HTTP requests", width: 16 };

pub struct Failure {
    pub code: &'static str,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Redirects {
    WithinOrigin,
    Anywhere,
    Manual,
    Refused,
}

/// One plugin's way to the network.
pub struct Agent {
    pub client: &'static Client,
    pub fiber: Rc<Fiber>,
}

/// One request, from its first byte to the last of its body.
pub struct Transfer {
    agent: Rc<Agent>,
    watch: Watch,
    deadline: Instant,
    ticket: Ticket,
    turn: Option<Turn>,
    charge: Charge,
    pub request: Request,
    pub redirected: bool,
}

impl Agent {
    pub fn new(client: &'static Client, fiber: &Rc<Fiber>) -> Rc<Self> {
        Rc::new(Self { client, fiber: fiber.clone() })
    }

    pub fn begin(self: &Rc<Self>, request: Request, signal: &Value) -> JsResult<Transfer> {
        let ticket = self.fiber.join(&CONNECTIONS)?;
        let headers: usize = request.headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
        let watch = engine::aborted(signal)?;
        let charge = self.fiber.owner.charge(MAX_URL_CHARACTERS + headers + request.body.len())?;
        Ok(Transfer {
            agent: self.clone(),
            watch,
            deadline: Instant::now() + TIMEOUT,
            ticket,
            turn: None,
            charge,
            request,
            redirected: false,
        })
    }
}

impl Transfer {
    /// The response after any redirects, without its body.
    pub async fn send(&mut self, redirects: Redirects) -> Result<Response, Failure> {
        let turn = self.limited(self.ticket.turn()).await?;
        self.turn = Some(turn.map_err(|cancelled| self.failure("INACTIVE_EFFECT", &cancelled.message))?);
        for _ in 0..=MAX_REDIRECTS {
            let response =
                self.limited(self.agent.client.send(&self.request)).await?.map_err(|error| self.broken(&*error))?;
            if redirects == Redirects::Manual || !matches!(response.status.as_u16(), 301..=303 | 307 | 308) {
                return Ok(response);
            }
            let next = response.header(header::LOCATION).and_then(|location| self.request.url.join(location).ok());
            let next = check_url(
                next.ok_or_else(|| self.failure("WEB_PROVIDER_ERROR", "a redirect has no usable Location"))?.as_str(),
            )?;
            let leaves_origin = next.origin() != self.request.url.origin();
            if redirects == Redirects::Refused || (leaves_origin && redirects == Redirects::WithinOrigin) {
                return Err(self.failure("WEB_REDIRECT_BLOCKED", &format!("its redirect to {next} is not followed")));
            }
            self.follow(response.status, next, leaves_origin);
        }
        Err(self.failure("WEB_REDIRECT_BLOCKED", &format!("it redirects more than {MAX_REDIRECTS} times")))
    }

    /// The body up to the limit, and whether it was cut there.
    pub async fn read(&mut self, response: Response) -> Result<(Vec<u8>, bool), Failure> {
        let length = response.header(header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
        if self.request.method != Method::HEAD && length.is_some_and(|length| length > MAX_BODY_BYTES as u64) {
            return Err(self.too_large());
        }
        let outcome = limited(&self.watch, self.deadline, response.read(MAX_BODY_BYTES, &mut self.charge)).await;
        outcome.map_err(|(code, why)| self.failure(code, why))?.map_err(|error| self.broken(&*error))
    }

    pub fn too_large(&self) -> Failure {
        self.failure("WEB_FETCH_TOO_LARGE", &format!("its body has more than {MAX_BODY_BYTES} bytes"))
    }

    pub fn failure(&self, code: &'static str, why: &str) -> Failure {
        Failure { code, message: format!("{}: {why}", self.request.url) }
    }

    /// As browsers do it.
    fn follow(&mut self, status: StatusCode, url: Url, leaves_origin: bool) {
        let request = &mut self.request;
        if leaves_origin {
            for private in [header::AUTHORIZATION, header::PROXY_AUTHORIZATION, header::COOKIE] {
                request.headers.remove(private);
            }
        }
        if matches!((status.as_u16(), &request.method), (301 | 302, &Method::POST))
            || (status == 303 && request.method != Method::HEAD)
        {
            (request.method, request.body) = Default::default();
            request.headers.remove(header::CONTENT_TYPE);
        }
        (request.url, self.redirected) = (url, true);
    }

    async fn limited<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        limited(&self.watch, self.deadline, work).await.map_err(|(code, why)| self.failure(code, why))
    }

    fn broken(&self, error: &dyn Error) -> Failure {
        let causes = std::iter::successors(Some(error), |&error| error.source());
        self.failure("WEB_PROVIDER_ERROR", &Vec::from_iter(causes.map(ToString::to_string)).join(": "))
    }
}

async fn limited<T>(
    watch: &Watch,
    deadline: Instant,
    work: impl Future<Output = T>,
) -> Result<T, (&'static str, &'static str)> {
    let outcome = if watch.fired.is_set() {
        None
    } else {
        tasks::unless(watch.fired.wait(), tasks::before(deadline, work)).await
    };
    outcome.ok_or(("WEB_ABORTED", "the request was aborted"))?.ok_or(("WEB_FETCH_TIMEOUT", "it took more than 30 s"))
}

pub fn check_url(given: &str) -> Result<Url, Failure> {
    let url = if text::utf16_len(given) <= MAX_URL_CHARACTERS { Url::parse(given).ok() } else { None };
    match url.filter(|url| matches!(url.scheme(), "http" | "https")) {
        Some(url) if url.username().is_empty() && url.password().is_none() => Ok(url),
        Some(_) => {
            Err(Failure { code: "WEB_BLOCKED_URL", message: "a URL may not hold a user name or a password".into() })
        }
        None => {
            let message = format!(
                "{:?} is not an http or https URL of at most {MAX_URL_CHARACTERS} characters",
                text::cut(given, 100)
            );
            Err(Failure { code: "WEB_INVALID_URL", message })
        }
    }
}

impl Failure {
    pub fn named(self, name: &'static str) -> HostError {
        HostError::new(name, self.message).with("code", self.code)
    }
}
