//! `ctx.web` and `fetch`, against servers on loopback.

mod bounds;
mod proxies;
mod streaming;

use std::{
    io::{self, Write},
    sync::mpsc,
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    server::{Request, Server, respond},
    support::{Host, PATIENCE, Workspace, expect},
};

const TEXT: &str = "content-type: text/plain\r\n";

fn site(request: &Request, stream: &mut dyn Write) -> io::Result<()> {
    let mut redirect = |status, to: &str| respond(stream, status, &format!("location: {to}\r\n"), "");
    match request.path.split_once('?').unwrap_or((&request.path, "")) {
        ("/hops", "0") => respond(stream, "200 OK", TEXT, "arrived"),
        ("/hops", left) => redirect("302 Found", &format!("/hops?{}", left.parse::<u8>().unwrap() - 1)),
        ("/see", other) => redirect("303 See Other", other),
        ("/again", other) => redirect("307 Temporary Redirect", other),
        ("/echo", _) => {
            respond(stream, "201 Created", "x-made: yes\r\n", json!([request.head, request.body]).to_string())
        }
        ("/latin", _) => {
            respond(stream, "404 Not Found", "content-type: Text/HTML ;; odd; charset=iso-8859-1\r\n", b"caf\xe9")
        }
        ("/image", _) => respond(stream, "200 OK", "content-type: image/png\r\n", [0, 1, 255]),
        ("/declared-huge", _) => write!(stream, "HTTP/1.1 200 OK\r\n{TEXT}content-length: 9000000\r\n\r\n"),
        ("/cut-short", _) => write!(stream, "HTTP/1.1 200 OK\r\n{TEXT}content-length: 100\r\n\r\nonly this"),
        ("/endless", _) => stream_for_ever(stream, &[b'x'; 65536], Duration::ZERO),
        _ => panic!("there is no page {}", request.path),
    }
}

fn stream_for_ever(stream: &mut dyn Write, piece: &[u8], pause: Duration) -> io::Result<()> {
    write!(stream, "HTTP/1.1 200 OK\r\n{TEXT}\r\n")?;
    loop {
        stream.write_all(piece)?;
        thread::sleep(pause);
    }
}

/// The value of `expression`, or what it throws. `site` is the server's origin.
fn attempt(host: &mut Host, server: &Server, expression: &str) -> Value {
    let catch = "catch ({ name, code, message }) { return { thrown: name, code, message } }";
    host.evaluate(
        &["web"],
        &format!("const site = '{}'; try {{ return await ({expression}) }} {catch}", server.url("")),
    )
}

fn assert_all(server: &Server, cases: &[(&str, Value)]) {
    let workspace = Workspace::new();
    workspace.write("roots.pem", &server.certificate);
    let mut host = Host::spawn(workspace.command().args(["--allow", "web"]).env("SSL_CERT_FILE", "roots.pem"));
    for (expression, want) in cases {
        expect(&json!({ *expression: attempt(&mut host, server, expression) }), json!({ *expression: want }));
    }
}

fn on_both_schemes(cases: &[(&str, Value)]) {
    assert_all(&Server::http(site), cases);
    assert_all(&Server::https("127.0.0.1", site), cases);
}

#[test]
fn a_page_is_decoded_and_an_error_status_is_a_result() {
    on_both_schemes(&[
        (
            "ctx.web.fetch({ url: site + '/latin' })",
            json!({ "statusCode": 404, "body": { "kind": "html", "content": "café" }, "truncated": false }),
        ),
        ("ctx.web.fetch({ url: site + '/image' })", json!({ "code": "WEB_UNSUPPORTED_CONTENT_TYPE" })),
        ("fetch(site + '/image').then(r => r.arrayBuffer()).then(b => [...new Uint8Array(b)])", json!([0, 1, 255])),
        ("fetch(site + '/cut-short').then(r => r.text())", json!({ "thrown": "TypeError" })),
    ]);
}

#[test]
fn fetch_sends_a_method_headers_and_a_body() {
    let post = "fetch(site + '/echo', { method: 'POST', headers: { 'X-Mood': 'calm' }, body: 'héllo' })
        .then(async r => [r.ok, r.status, r.headers.get('X-Made'), ...await r.json()])";
    on_both_schemes(&[(post, json!([true, 201, "yes", { "$contains": ["post /echo", "x-mood: calm"] }, "héllo"]))]);
}

#[test]
fn a_header_cannot_inject_another() {
    on_both_schemes(&[
        (r"fetch(site + '/echo', { headers: { a: 'b\r\nx-evil: 1' } })", json!({ "thrown": "TypeError" })),
        (r"fetch(site + '/echo', { headers: { 'a: b\r\nx-evil': '1' } })", json!({ "thrown": "TypeError" })),
        (r"fetch(site + '/echo', { method: 'GET / HTTP/1.1\r\nx-evil:' })", json!({ "thrown": "TypeError" })),
    ]);
}

#[test]
fn web_follows_five_redirects_and_fetch_twenty() {
    on_both_schemes(&[
        (
            "ctx.web.fetch({ url: site + '/hops?5' })",
            json!({ "url": { "$contains": "/hops?0" }, "body": { "content": "arrived" } }),
        ),
        ("ctx.web.fetch({ url: site + '/hops?6' })", json!({ "code": "WEB_REDIRECT_BLOCKED" })),
        ("fetch(site + '/hops?20').then(async r => [r.redirected, await r.text()])", json!([true, "arrived"])),
        ("fetch(site + '/hops?21')", json!({ "thrown": "TypeError" })),
        ("fetch(site + '/hops?1', { redirect: 'manual' }).then(r => r.status)", json!(302)),
        (
            "fetch(site + '/see?/echo', { method: 'POST', body: 'x' }).then(r => r.json())",
            json!([{ "$contains": "get /echo" }, ""]),
        ),
        (
            "fetch(site + '/again?/echo', { method: 'POST', body: 'x' }).then(r => r.json())",
            json!([{ "$contains": "post /echo" }, "x"]),
        ),
    ]);
}

#[test]
fn another_origin_gets_no_credentials_and_web_does_not_go_there() {
    let elsewhere = Server::http(site).url("/echo");
    let with_cookie = format!(
        "fetch(site + '/see?{elsewhere}', {{ headers: {{ authorization: 'a', cookie: 'b', other: 'c' }} }}).then(r => r.json())"
    );
    on_both_schemes(&[
        (&with_cookie, json!([{ "$contains": "other: c", "$lacks": ["authorization", "cookie"] }, ""])),
        (&format!("ctx.web.fetch({{ url: site + '/see?{elsewhere}' }})"), json!({ "code": "WEB_REDIRECT_BLOCKED" })),
    ]);
}

#[test]
fn an_oversized_body_is_cut_or_refused() {
    on_both_schemes(&[
        (
            "ctx.web.fetch({ url: site + '/endless' }).then(r => [r.truncated, r.body.content.length])",
            json!([true, 100_000]),
        ),
        ("ctx.web.fetch({ url: site + '/declared-huge' })", json!({ "code": "WEB_FETCH_TOO_LARGE" })),
        ("fetch(site + '/endless').then(r => r.text())", json!({ "thrown": "TypeError" })),
    ]);
}

#[test]
fn a_bad_certificate_is_refused() {
    let refusals = [
        (
            "ctx.web.fetch({ url: site + '/hops?0' })",
            json!({ "code": "WEB_PROVIDER_ERROR", "message": { "$contains": "certificate" } }),
        ),
        ("fetch(site + '/hops?0')", json!({ "thrown": "TypeError", "message": { "$contains": "certificate" } })),
    ];
    assert_all(&Server::https("another.invalid", site), &refusals);
    let mut untrusted = Server::https("127.0.0.1", site);
    untrusted.certificate.clear();
    assert_all(&untrusted, &refusals);
}

#[test]
fn a_slow_body_stalls_nothing_and_an_abort_or_a_stop_closes_the_connection() {
    let (tell, told) = mpsc::channel();
    let server = Server::http(move |_, stream| {
        _ = tell.send("open");
        stream_for_ever(stream, b".", Duration::from_millis(10)).inspect_err(|_| _ = tell.send("closed"))
    });
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--allow", "web"]);
    let run = host.start(
        "return { inject: ['web'], apply(ctx) {
           let controller
           const signal = () => (controller = new AbortController()).signal
           harness.handle('web', url => ctx.web.fetch({ url }, signal()).catch(error => error.code))
           harness.handle('fetch', url => fetch(url, { signal: signal() }).then(r => r.text()).catch(error => error.name))
           harness.handle('abort', () => controller.abort())
           harness.handle('forget', url => { fetch(url).then(r => r.text()).catch(() => {}) })
         } }",
    );
    for (method, outcome) in [("web", "WEB_ABORTED"), ("fetch", "AbortError")] {
        let call = host.begin_handler(&run, method, server.url("/").into());
        assert_eq!(told.recv_timeout(PATIENCE), Ok("open"));
        host.handler(&run, "abort", Value::Null);
        expect(&host.result(&call), json!({ "value": outcome }));
        assert_eq!(told.recv_timeout(PATIENCE), Ok("closed"));
    }
    host.handler(&run, "forget", server.url("/").into());
    assert_eq!(told.recv_timeout(PATIENCE), Ok("open"));
    host.call("stop", json!({ "pluginId": run["pluginId"] }));
    assert_eq!(told.recv_timeout(PATIENCE), Ok("closed"));

    let timed = attempt(&mut host, &server, "fetch(site, { signal: AbortSignal.timeout(50) }).then(r => r.text())");
    expect(&timed, json!({ "thrown": "TimeoutError" }));
}
