//! The proxies that the environment names.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    thread,
};

use serde_json::{Value, json};

use super::{TEXT, attempt, site};
use crate::{
    server::{Server, respond},
    support::{Host, PATIENCE, Workspace, expect},
};

const READ_BOTH_WAYS: &str = "Promise.all([
    fetch(site + '/hops?0').then(response => response.text()),
    ctx.web.fetch({ url: site + '/hops?0' }).then(page => page.body.content),
].map(reading => reading.catch(error => error.message)))";

fn read_with(variables: &[(&str, &str)], server: &Server) -> Value {
    let workspace = Workspace::new();
    workspace.write("roots.pem", &server.certificate);
    let mut command = workspace.command();
    command.args(["--allow", "web"]).env("SSL_CERT_FILE", "roots.pem").envs(variables.iter().copied());
    attempt(&mut Host::spawn(&mut command), server, READ_BOTH_WAYS)
}

#[test]
fn each_variable_is_obeyed() {
    let server = Server::http(site);
    let proxy = Server::http(|_, stream| respond(stream, "200 OK", TEXT, "by proxy")).url("");
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        assert_eq!(read_with(&[(name, &proxy)], &server), json!(["by proxy", "by proxy"]), "{name}");
    }
    assert_eq!(read_with(&[("HTTPS_PROXY", &proxy)], &server), json!(["arrived", "arrived"]));
    assert_eq!(read_with(&[("HTTP_PROXY", &proxy), ("NO_PROXY", "127.0.0.1")], &server), json!(["arrived", "arrived"]));
}

#[test]
fn https_goes_through_a_tunnel() {
    let server = Server::https("127.0.0.1", site);
    let target = server.url("").replace("https://", "");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("http://me:word@{}", listener.local_addr().unwrap());
    let (tell, heads) = mpsc::channel();
    let destination = target.clone();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            _ = tell.send(tunnel(client, &destination).unwrap());
        }
    });
    assert_eq!(read_with(&[("HTTPS_PROXY", &proxy)], &server), json!(["arrived", "arrived"]));
    let head = heads.recv_timeout(PATIENCE).unwrap();
    expect(&head.into(), json!({ "$contains": [format!("CONNECT {target} "), "Basic bWU6d29yZA=="] }));
}

/// Gives the head of the client's request.
fn tunnel(mut client: TcpStream, target: &str) -> io::Result<String> {
    let mut head = String::new();
    let mut from_client = BufReader::new(client.try_clone()?);
    while from_client.read_line(&mut head)? > "\r\n".len() {}
    let mut from_server = TcpStream::connect(target)?;
    let mut server = from_server.try_clone()?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    thread::spawn(move || io::copy(&mut from_client, &mut server));
    thread::spawn(move || io::copy(&mut from_server, &mut client));
    Ok(head)
}

#[test]
fn a_dead_proxy_is_named_without_its_password() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let proxy = format!("http://me:hunter2@{closed}");
    let named = json!({ "$contains": ["proxy", closed.to_string(), "refused"], "$lacks": "hunter2" });
    for server in [Server::http(site), Server::https("127.0.0.1", site)] {
        expect(&read_with(&[("ALL_PROXY", &proxy)], &server), json!([named, named]));
    }
}
