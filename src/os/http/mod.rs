//! The one HTTP client: HTTP/1.1 with kept connections, the environment's proxies, and bodies that arrive decoded.
//!
//! It knows nothing of plugins, and nothing of it is built before the first request.

mod client;
mod download;
mod response;
mod upload;

use std::time::Duration;

pub use client::USER_AGENT;
pub use download::{Download, DownloadError, is_secure};
pub use reqwest::{Method, StatusCode, header};
pub use response::Response;
pub use upload::{Body, BodyWriter};
use url::Url;

use crate::base::{compression::CodecError, tasks};
use header::{HeaderMap, HeaderValue};

/// A request ends when nothing has been sent or received for this long.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
pub const MAX_REDIRECTS: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    /// `code` is Node's name for the cause, if it has one.
    #[error("{message}")]
    Network { message: String, code: Option<&'static str> },
    #[error("the server was silent for {} s", LONGEST_SILENCE.as_secs())]
    Silence,
    #[error("the body cannot be unpacked: {0}")]
    Encoding(#[from] CodecError),
    #[error("it redirects more than {0} times")]
    TooManyRedirects(usize),
    #[error("a redirect has no usable Location")]
    BadRedirect,
}

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Body,
}

impl Request {
    pub fn get(url: Url) -> Self {
        Self { method: Method::GET, url, headers: HeaderMap::new(), body: Body::None }
    }

    /// One exchange, up to the head of its response. It follows no redirect.
    pub async fn send(&mut self) -> Result<Response, HttpError> {
        let mut outgoing = reqwest::Request::new(self.method.clone(), self.url.clone());
        *outgoing.headers_mut() = self.headers_to_send();
        let progress = upload::Progress::new();
        *outgoing.body_mut() = self.body.for_sending(&progress);
        let exchange = client::shared()?.execute(outgoing);
        let outcome = tasks::unless(progress.stalled(LONGEST_SILENCE), exchange).await.ok_or(HttpError::Silence)?;
        Response::new(outcome.map_err(|error| client::explain(error, &self.url))?, &self.method)
    }

    /// Makes this the request that a redirect to `url` asks for, as browsers do it.
    pub fn redirect(&mut self, status: StatusCode, url: Url) {
        if url.origin() != self.url.origin() {
            for private in [header::AUTHORIZATION, header::PROXY_AUTHORIZATION, header::COOKIE] {
                self.headers.remove(private);
            }
        }
        let becomes_get = match status.as_u16() {
            301 | 302 => self.method == Method::POST,
            303 => self.method != Method::HEAD,
            _ => false,
        };
        if becomes_get {
            self.method = Method::GET;
            self.body = Body::None;
            for name in ["content-type", "content-encoding", "content-language", "content-location"] {
                self.headers.remove(name);
            }
        }
        self.url = url;
    }

    /// The client alone says where a message goes and where it ends.
    fn headers_to_send(&self) -> HeaderMap {
        let mut headers = self.headers.clone();
        for framing in ["host", "content-length", "transfer-encoding", "connection", "upgrade"] {
            headers.remove(framing);
        }
        if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) && self.body.is_empty() {
            headers.insert(header::CONTENT_LENGTH, 0.into());
        }
        // A part of a packed body could not be unpacked.
        let encodings = if headers.contains_key(header::RANGE) { "identity" } else { "gzip, deflate, br" };
        headers.entry(header::ACCEPT_ENCODING).or_insert(HeaderValue::from_static(encodings));
        headers
    }
}
