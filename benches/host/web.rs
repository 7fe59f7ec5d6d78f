//! `fetch`, against a server on loopback.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    thread,
};

use serde_json::json;

use crate::{Workload, subject::Subject};

const REQUESTS: usize = 100;

/// The host needs the grant `web` for these.
pub const ALL: &[Workload] = &[
    ("100 requests in a row: connections", |host| requests_in_a_row(host).connections as f64),
    ("100 requests in a row: each, µs", |host| requests_in_a_row(host).cpu_us / REQUESTS as f64),
];

struct Usage {
    connections: usize,
    /// With that of the first request, which builds the client.
    cpu_us: f64,
}

fn requests_in_a_row(host: &mut Subject) -> Usage {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let (tell, accepted) = mpsc::channel();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            _ = tell.send(());
            thread::spawn(move || serve(&stream));
        }
    });
    let mut params = host.start(
        "harness.handle('sum', async ({ url, requests }) => {
          let sum = 0
          for (let request = 0; request < requests; request++) sum += (await (await fetch(url)).json()).n
          return sum
        })
        return () => {}",
    );
    params["target"] = "handler".into();
    params["method"] = "sum".into();
    params["arguments"] = json!({ "url": url, "requests": REQUESTS });
    let before = host.cpu_us();
    host.invoke(params, REQUESTS.into());
    Usage { cpu_us: host.cpu_us() - before, connections: accepted.try_iter().count() }
}

fn serve(mut stream: &TcpStream) -> io::Result<()> {
    for line in BufReader::new(stream).lines() {
        if line?.is_empty() {
            stream.write_all(
                b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 7\r\n\r\n{\"n\":1}",
            )?;
        }
    }
    Ok(())
}
