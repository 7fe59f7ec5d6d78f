//! One HTTP/1.1 exchange on the event loop, over a connection of its own.

use std::{
    cell::OnceCell,
    error::Error,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_lite::FutureExt;
use http_body_util::{BodyExt, Full};
use hyper::{
    HeaderMap, Method, StatusCode,
    body::{Bytes, Incoming},
    header::{self, HeaderValue},
};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::{
    TlsConnector,
    rustls::{
        ClientConfig, RootCertStore,
        crypto::ring,
        pki_types::{CertificateDer, ServerName, pem::PemObject},
    },
};
use url::{Host, Position, Url};

use crate::{
    base::tasks::{self, LocalFuture},
    engine::Charge,
};

/// An address that does not answer gets this long if the name has others.
const PATIENCE: Duration = Duration::from_secs(5);
const USER_AGENT: &str = concat!("cordis-host/", env!("CARGO_PKG_VERSION"));

pub type HttpResult<T> = Result<T, Box<dyn Error>>;

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// Dropping it closes the connection.
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: Incoming,
    /// It must be polled for the body to arrive.
    connection: LocalFuture<'static, std::convert::Infallible>,
}

#[derive(Default)]
pub struct Client {
    tls: OnceCell<TlsConnector>,
}

impl Client {
    pub async fn send(&self, request: &Request) -> HttpResult<Response> {
        let stream = connect(&request.url).await?;
        if request.url.scheme() == "http" {
            return exchange(stream, request).await;
        }
        let name =
            ServerName::try_from(request.url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned())?;
        exchange(self.tls.get_or_init(connector).connect(name, stream).await?, request).await
    }
}

impl Response {
    pub fn header(&self, name: header::HeaderName) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// The body's first `limit` bytes, and whether there was more.
    pub async fn read(mut self, limit: usize, charge: &mut Charge) -> HttpResult<(Vec<u8>, bool)> {
        let mut bytes = Vec::new();
        while let Some(frame) = self.body.frame().or(async { match self.connection.as_mut().await {} }).await {
            let chunk = frame?.into_data().unwrap_or_default();
            bytes.extend(&chunk[..chunk.len().min(limit + 1 - bytes.len())]);
            if !charge.resize(bytes.len()) {
                return Err("the body does not fit in the plugin's memory".into());
            } else if bytes.len() > limit {
                bytes.truncate(limit);
                return Ok((bytes, true));
            }
            // A server that is always ready must not keep the loop.
            tasks::yield_to_io().await;
        }
        Ok((bytes, false))
    }
}

async fn connect(url: &Url) -> HttpResult<TcpStream> {
    let target = url.clone();
    let is_name = matches!(url.host(), Some(Host::Domain(_)));
    let look_up = move || target.socket_addrs(|| None);
    // The system's resolver blocks, and tokio's way around that is a pool thread, which iSH cannot have.
    let mut addresses = if is_name { tasks::on_thread(look_up).await? } else { look_up() }?;
    addresses.sort_by_key(SocketAddr::is_ipv6);
    let last = addresses.pop().ok_or("the name has no address")?;
    for address in addresses {
        if let Some(Ok(stream)) = tasks::before(Instant::now() + PATIENCE, TcpStream::connect(address)).await {
            return Ok(stream);
        }
    }
    Ok(TcpStream::connect(last).await?)
}

async fn exchange(stream: impl AsyncRead + AsyncWrite + Unpin + 'static, request: &Request) -> HttpResult<Response> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let mut connection: LocalFuture<_> = Box::pin(async {
        // The request or the body reports its failure.
        _ = connection.await;
        std::future::pending().await
    });
    let url = &request.url;
    let outgoing =
        hyper::Request::builder().method(&request.method).uri(&url[Position::BeforePath..Position::AfterQuery]);
    let mut outgoing = outgoing.body(Full::new(request.body.clone()))?;
    let headers = outgoing.headers_mut();
    headers.clone_from(&request.headers);
    for framing in [header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::CONNECTION, header::UPGRADE] {
        headers.remove(framing);
    }
    if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) {
        headers.insert(header::CONTENT_LENGTH, request.body.len().into());
    }
    headers.insert(header::HOST, url[Position::BeforeHost..Position::AfterPort].parse()?);
    headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(USER_AGENT));
    headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static("*/*"));
    let (head, body) =
        sender.send_request(outgoing).or(async { match connection.as_mut().await {} }).await?.into_parts();
    Ok(Response { status: head.status, headers: head.headers, body, connection })
}

/// Mozilla's roots are compiled in, since the phone's guest may have none. `SSL_CERT_FILE` adds the operator's own.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but the provider that does is a large C library")]
fn connector() -> TlsConnector {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    let own = std::env::var_os("SSL_CERT_FILE").and_then(|path| CertificateDer::pem_file_iter(path).ok());
    roots.add_parsable_certificates(own.into_iter().flatten().map_while(Result::ok));
    let builder =
        ClientConfig::builder_with_provider(ring::default_provider().into()).with_safe_default_protocol_versions();
    let builder = builder.expect("ring has cipher suites for the default versions");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth()).into()
}
