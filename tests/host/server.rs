//! HTTP and HTTPS servers on loopback, for one test each.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, crypto::ring, pki_types::PrivateKeyDer};

pub struct Server {
    origin: String,
    /// As PEM; empty for plain HTTP.
    pub certificate: String,
}

pub struct Request {
    pub path: String,
    /// The request line and the headers, in lower case.
    pub head: String,
    /// Empty if it came in chunks.
    pub body: String,
    /// How much came in chunks.
    pub streamed_bytes: u64,
}

type Handler = dyn Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync;

impl Server {
    pub fn http(handler: impl Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { origin: format!("http://{}", listen(None, Arc::new(handler))), certificate: String::new() }
    }

    /// Answers every request with `body`, and closes no connection. The number counts those that it has accepted.
    pub fn keeping_alive(body: &'static str) -> (Self, Arc<AtomicUsize>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { origin: format!("http://{}", listener.local_addr().unwrap()), certificate: String::new() };
        let accepted = Arc::new(AtomicUsize::new(0));
        let counter = accepted.clone();
        let answer = move |request: &Request, stream: &mut dyn Write| {
            if request.head.is_empty() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let head = format!("HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\ncontent-length: {}", body.len());
            stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())
        };
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                counter.fetch_add(1, Ordering::SeqCst);
                thread::spawn(move || while exchange(&mut stream, &answer).is_ok() {});
            }
        });
        (server, accepted)
    }

    /// With a self-signed certificate for `name`.
    #[expect(deprecated, reason = "it uses the same provider as the host")]
    pub fn https(
        name: &str,
        handler: impl Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let identity = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        let builder =
            ServerConfig::builder_with_provider(ring::default_provider().into()).with_safe_default_protocol_versions();
        let config =
            builder.unwrap().with_no_client_auth().with_single_cert(vec![identity.cert.der().clone()], key).unwrap();
        Self {
            origin: format!("https://{}", listen(Some(config.into()), Arc::new(handler))),
            certificate: identity.cert.pem(),
        }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }
}

/// Each of `headers` ends in CR LF.
pub fn respond(stream: &mut dyn Write, status: &str, headers: &str, body: impl AsRef<[u8]>) -> io::Result<()> {
    let length = body.as_ref().len();
    write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n")?;
    stream.write_all(body.as_ref())
}

fn listen(tls: Option<Arc<ServerConfig>>, handler: Arc<Handler>) -> std::net::SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let tls = tls.clone();
            let handler = handler.clone();
            thread::spawn(move || {
                let Some(config) = tls else { return exchange(&mut stream, &*handler) };
                let mut stream = StreamOwned::new(ServerConnection::new(config).unwrap(), stream);
                exchange(&mut stream, &*handler)?;
                stream.conn.send_close_notify();
                stream.flush()
            });
        }
    });
    address
}

fn exchange(stream: &mut (impl Read + Write), handler: &Handler) -> io::Result<()> {
    let mut reader = BufReader::new(&mut *stream);
    let mut head = String::new();
    let mut body = String::new();
    while reader.read_line(&mut head)? > "\r\n".len() {}
    let path = head.split(' ').nth(1).unwrap_or_default().into();
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    (&mut reader).take(length.unwrap_or(0)).read_to_string(&mut body)?;
    let streamed_bytes = if head.contains("transfer-encoding: chunked") { skip_chunks(&mut reader)? } else { 0 };
    handler(&Request { path, head, body, streamed_bytes }, stream)
}

fn skip_chunks(reader: &mut impl BufRead) -> io::Result<u64> {
    let mut total = 0;
    loop {
        let mut line = String::new();
        reader.read_line(&mut line)?;
        let length = u64::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
        io::copy(&mut reader.take(length + "\r\n".len() as u64), &mut io::sink())?;
        if length == 0 {
            return Ok(total);
        }
        total += length;
    }
}
