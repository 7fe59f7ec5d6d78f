//! A scenario's `$SERVER`: fixed answers on loopback. `/echo` describes the request, and `/npm` is a registry.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha512};

use crate::content;

type Routes = Mutex<HashMap<String, Answer>>;

pub struct Server {
    address: SocketAddr,
    /// Taken when the scenario ends.
    routes: Option<Arc<Routes>>,
}

#[derive(Clone)]
struct Answer {
    status: u64,
    headers: Map<String, Value>,
    body: Vec<u8>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let routes = Arc::new(Routes::default());
        let live = Arc::downgrade(&routes);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(routes) = live.upgrade() else { return };
                // A host may hang up on an answer.
                thread::spawn(move || _ = exchange(&stream, &routes));
            }
        });
        Self { address, routes: Some(routes) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Adds answers, or with `null` takes all away.
    pub fn serve(&self, answers: &Value) {
        let Some(answers) = answers.as_object() else { return self.routes().lock().unwrap().clear() };
        for (path, given) in answers {
            let answer = match given.get("body") {
                Some(body) => Answer {
                    status: given["status"].as_u64().unwrap_or(200),
                    headers: given["headers"].as_object().cloned().unwrap_or_default(),
                    body: content::bytes(body),
                },
                None => Answer::of(content::bytes(given)),
            };
            self.routes().lock().unwrap().insert(path.clone(), answer);
        }
    }

    /// `releases` maps versions to files. The last is the latest.
    pub fn publish(&self, name: &str, releases: &Value) {
        let mut versions = Map::new();
        for (version, files) in releases.as_object().unwrap() {
            let mut files = files.as_object().unwrap().clone();
            let mut manifest = json!({ "name": name, "version": version });
            for (key, value) in files.get("package.json").and_then(Value::as_object).into_iter().flatten() {
                manifest[key] = value.clone();
            }
            files.insert("package.json".into(), manifest.clone());
            let tarball = content::tarball(&files);
            let path = format!("/npm/{name}/-/{version}.tgz");
            let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&tarball)));
            manifest["dist"] = json!({ "tarball": self.url() + &path, "integrity": integrity });
            versions.insert(version.clone(), manifest);
            self.routes().lock().unwrap().insert(path, Answer::of(tarball));
        }
        let listing =
            json!({ "name": name, "dist-tags": { "latest": versions.keys().next_back() }, "versions": versions });
        self.serve(
            &json!({ format!("/npm/{name}"): { "headers": { "content-type": "application/json" }, "body": listing } }),
        );
    }

    fn routes(&self) -> &Routes {
        self.routes.as_ref().unwrap()
    }
}

impl Drop for Server {
    /// One last connection wakes the listener, which then finds the routes gone.
    fn drop(&mut self) {
        self.routes = None;
        _ = TcpStream::connect(self.address);
    }
}

impl Answer {
    fn of(body: Vec<u8>) -> Self {
        Self { status: 200, headers: Map::new(), body }
    }

    fn send(mut self, mut stream: &TcpStream) -> io::Result<()> {
        self.headers.entry("content-length").or_insert(self.body.len().into());
        write!(stream, "HTTP/1.1 {} Scenario\r\nconnection: close\r\n", self.status)?;
        for (name, given) in &self.headers {
            for value in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice) {
                write!(stream, "{name}: {}\r\n", content::text(value))?;
            }
        }
        stream.write_all(b"\r\n")?;
        stream.write_all(&self.body)
    }
}

fn exchange(stream: &TcpStream, routes: &Routes) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let [method, url, _] = Vec::from_iter(head.first().into_iter().flat_map(|line| line.split(' ')))[..] else {
        return Ok(());
    };
    let fields = head[1..].iter().filter_map(|line| line.split_once(':'));
    let headers = Value::from_iter(fields.map(|(name, value)| (name.to_lowercase(), value.trim())));
    let length = headers["content-length"].as_str().and_then(|length| length.parse().ok());
    let mut body = Vec::new();
    reader.take(length.unwrap_or(0)).read_to_end(&mut body)?;

    let path = percent_encoding::percent_decode_str(url.split('?').next().unwrap_or_default()).decode_utf8_lossy();
    let answer = if path == "/echo" {
        let request =
            json!({ "method": method, "url": url, "body": String::from_utf8_lossy(&body), "headers": headers });
        Answer::of(request.to_string().into())
    } else {
        routes.lock().unwrap().get(&*path).cloned().unwrap_or(Answer { status: 404, ..Answer::of(Vec::new()) })
    };
    answer.send(stream)
}
