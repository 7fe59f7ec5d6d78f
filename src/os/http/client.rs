//! The pool of connections: how names are looked up, whom TLS trusts, and what its failures mean.

use std::{
    error::Error,
    io::{self, ErrorKind},
    net::{SocketAddr, ToSocketAddrs},
    sync::OnceLock,
    time::Duration,
};

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{
    Client,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect,
};
use rustls::{
    ClientConfig, RootCertStore,
    crypto::ring,
    pki_types::{CertificateDer, pem::PemObject},
};
use url::Url;

use super::HttpError;
use crate::base::tasks;

pub const USER_AGENT: &str = concat!("cordis-host/", env!("CARGO_PKG_VERSION"));
/// Short, since a phone changes networks without closing anything.
const IDLE_CONNECTION_LASTS: Duration = Duration::from_secs(10);
const MAX_IDLE_CONNECTIONS_PER_HOST: usize = 16;
const MAX_RESPONSE_HEADERS: usize = 256;

/// Its connections are tokio's tasks, which run whenever the host's own are waiting.
pub fn shared() -> Result<&'static Client, HttpError> {
    static CLIENT: OnceLock<Client> = OnceLock::new();
    if let Some(client) = CLIENT.get() {
        return Ok(client);
    }
    let client = Client::builder()
        .tls_backend_preconfigured(tls())
        .dns_resolver(Resolver)
        .redirect(redirect::Policy::none())
        .user_agent(USER_AGENT)
        .pool_idle_timeout(IDLE_CONNECTION_LASTS)
        .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS_PER_HOST)
        .http1_max_headers(MAX_RESPONSE_HEADERS)
        // The emulator need not know these socket options, and silence is bounded anyway.
        .tcp_keepalive(None)
        .tcp_keepalive_interval(None)
        .tcp_keepalive_retries(None)
        .tcp_user_timeout(None)
        .build()?;
    Ok(CLIENT.get_or_init(|| client))
}

/// Mozilla's roots are compiled in, since the phone's guest may have none. `SSL_CERT_FILE` adds the operator's own.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but the provider that does is a large C library")]
fn tls() -> ClientConfig {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    let own = std::env::var_os("SSL_CERT_FILE").and_then(|path| CertificateDer::pem_file_iter(path).ok());
    roots.add_parsable_certificates(own.into_iter().flatten().map_while(Result::ok));
    ClientConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("ring has cipher suites for the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
}

/// The system's resolver blocks, and the library's way around that is a pool thread, which iSH cannot have.
struct Resolver;

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct LookUpError(io::Error);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tasks::on_thread(move || (name.as_str(), 0).to_socket_addrs()).await?;
            let mut addresses = Vec::from_iter(found.map_err(LookUpError)?);
            addresses.sort_by_key(SocketAddr::is_ipv6);
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

/// Names the proxy too, if it was the way to `url`.
pub fn explain(error: reqwest::Error, url: &Url) -> HttpError {
    let proxy = match url.as_str().parse() {
        Ok(target) if error.is_connect() => Matcher::from_system().intercept(&target),
        _ => None,
    };
    match (HttpError::from(error), proxy) {
        // The library keeps a proxy's password apart from its address.
        (HttpError::Network { message, code }, Some(proxy)) => {
            HttpError::Network { message: format!("through the proxy {}: {message}", proxy.uri()), code }
        }
        (error, _) => error,
    }
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        // The outermost says only that a request failed, unless it is all there is.
        let first = error.source().unwrap_or(&error);
        let causes = Vec::from_iter(std::iter::successors(Some(first), |&cause| cause.source()));
        let mut words = Vec::from_iter(causes.iter().map(ToString::to_string));
        words.retain(|text| !text.starts_with("client error"));
        words.dedup();
        Self::Network { message: words.join(": "), code: causes.into_iter().find_map(code_of) }
    }
}

fn code_of(cause: &(dyn Error + 'static)) -> Option<&'static str> {
    if cause.is::<LookUpError>() {
        return Some("ENOTFOUND");
    }
    match cause.downcast_ref::<io::Error>()?.kind() {
        ErrorKind::ConnectionRefused => Some("ECONNREFUSED"),
        ErrorKind::ConnectionReset => Some("ECONNRESET"),
        ErrorKind::HostUnreachable => Some("EHOSTUNREACH"),
        ErrorKind::NetworkUnreachable => Some("ENETUNREACH"),
        ErrorKind::TimedOut => Some("ETIMEDOUT"),
        ErrorKind::BrokenPipe => Some("EPIPE"),
        _ => None,
    }
}
