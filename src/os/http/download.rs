//! Downloads that the host makes for itself: libraries, the catalog and archives.

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

use url::{Host, Url};

use super::{
    HttpError, Request, Response,
    header::{ACCEPT, HeaderValue},
};
use crate::base::tasks;

const MAX_REDIRECTS: usize = 5;

pub struct Download<'a> {
    pub url: &'a Url,
    pub accept: &'static str,
    pub max_bytes: usize,
    /// The bound for a server that is never quite silent.
    pub time: Duration,
    /// The hosts to which it may be redirected besides its own. With `None`, any.
    pub other_hosts: Option<&'a [&'a str]>,
}

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("the server answered with status {0}")]
    Status(u16),
    #[error("it was not finished after {} s", .0.as_secs())]
    TooSlow(Duration),
    #[error("it has more than {0} bytes")]
    TooLarge(usize),
    #[error("it leads to {0}, which is not a trusted address")]
    Untrusted(String),
    #[error("it cannot be saved: {0}")]
    Io(#[from] io::Error),
}

/// Whether nobody on the way can change what comes from `url`.
pub fn is_secure(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback)
}

impl Download<'_> {
    pub async fn to_vec(&self) -> Result<Vec<u8>, DownloadError> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).await?;
        Ok(bytes)
    }

    /// Writes the decoded body to `sink`. A status other than 2xx is an error.
    pub async fn write_to(&self, sink: &mut impl Write) -> Result<(), DownloadError> {
        let reading = async {
            let mut response = self.follow().await?;
            if !response.status.is_success() {
                return Err(DownloadError::Status(response.status.as_u16()));
            }
            let mut room = self.max_bytes;
            while let Some(piece) = response.next_piece().await? {
                room = room.checked_sub(piece.len()).ok_or(DownloadError::TooLarge(self.max_bytes))?;
                sink.write_all(&piece)?;
                // A fast server is always ready, and requests must not wait for all that it has.
                tasks::yield_to_io().await;
            }
            Ok(())
        };
        tasks::before(Instant::now() + self.time, reading).await.ok_or(DownloadError::TooSlow(self.time))?
    }

    async fn follow(&self) -> Result<Response, DownloadError> {
        let mut request = Request::get(self.url.clone());
        request.headers.insert(ACCEPT, HeaderValue::from_static(self.accept));
        for _ in 0..=MAX_REDIRECTS {
            if !self.trusts(&request.url) {
                return Err(DownloadError::Untrusted(request.url.origin().ascii_serialization()));
            }
            let response = request.send().await?;
            if !response.is_redirect() {
                return Ok(response);
            }
            request.redirect(response.status, response.location(&request.url)?);
        }
        Err(HttpError::TooManyRedirects(MAX_REDIRECTS).into())
    }

    fn trusts(&self, url: &Url) -> bool {
        let is_listed = self.other_hosts.is_none_or(|hosts| url.host_str().is_some_and(|host| hosts.contains(&host)));
        is_secure(url) && (is_listed || url.host() == self.url.host())
    }
}
