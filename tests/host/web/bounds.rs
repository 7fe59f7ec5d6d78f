//! Servers that send too much, too little or too slowly.

use std::{
    io::{self, Write},
    thread,
    time::Duration,
};

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use super::{TEXT, assert_all, attempt, stream_for_ever};
use crate::{
    server::{Request, Server, respond},
    support::{PATIENCE, Workspace, expect},
};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// One member of gzip after another, each of which a reader unpacks.
fn packed_without_end(member: Vec<u8>) -> Server {
    Server::http(move |_, stream| {
        write!(stream, "HTTP/1.1 200 OK\r\n{TEXT}content-encoding: gzip\r\n\r\n")?;
        loop {
            stream.write_all(&member)?;
        }
    })
}

#[test]
fn a_body_that_unpacks_without_end_is_bounded_by_the_plugins_memory() {
    let server = packed_without_end(gzip(&vec![b'x'; 4 << 20]));
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--allow", "web", "--plugin-memory-mb", "16"]);
    let too_large = json!({ "thrown": "TypeError", "message": { "$contains": "memory" } });
    for method in ["text", "json", "arrayBuffer", "blob"] {
        let whole = format!("fetch(site).then(response => response.{method}())");
        expect(&attempt(&mut host, &server, &whole), too_large.clone());
    }
    let page = "ctx.web.fetch({ url: site }).then(page => [page.truncated, page.body.content.length])";
    assert_eq!(attempt(&mut host, &server, page), json!([true, 100_000]));

    let in_a_stream = "(async () => {
        const packed = await new Response(new Blob([new Uint8Array(1 << 20)]).stream().pipeThrough(new CompressionStream('gzip'))).bytes()
        const endless = new ReadableStream({ pull: out => out.enqueue(packed) })
        return new Response(endless.pipeThrough(new DecompressionStream('gzip'))).text()
    })()";
    expect(&attempt(&mut host, &server, in_a_stream), too_large);
    let peak_kib = host.status("VmHWM");
    assert!(peak_kib < 128 << 10, "the host grew to {peak_kib} KiB");
}

#[test]
fn a_body_that_unpacks_to_nothing_without_end_can_be_aborted() {
    let server = packed_without_end(gzip(b"").repeat(1000));
    let aborted = "fetch(site, { signal: AbortSignal.timeout(200) }).then(response => response.text())";
    assert_all(&server, &[(aborted, json!({ "thrown": "TimeoutError" }))]);
}

#[test]
fn a_server_that_lies_gives_an_error_or_no_more_than_it_declared() {
    let server = Server::http(|request, stream| {
        let mut send = |headers: &str, body: &[u8]| {
            stream.write_all(&[format!("HTTP/1.1 200 OK\r\n{TEXT}{headers}\r\n\r\n").as_bytes(), body].concat())
        };
        match request.path.as_str() {
            "/longer" => send("content-length: 4", b"this and more"),
            "/shorter" => send("content-length: 9000000000000", b"this"),
            "/twice" => send("content-length: 4\r\ncontent-length: 5", b"this!"),
            "/negative" => send("content-length: -4", b"this"),
            "/chunks" => send("transfer-encoding: chunked", b"4\r\nthis\r\nzz\r\n"),
            "/unfinished" => send("transfer-encoding: chunked", b"4\r\nthis\r\n"),
            "/cut-gzip" => send("content-encoding: gzip", &gzip(b"this")[..14]),
            "/head" => send(&"x-more: and more\r\n".repeat(100_000), b""),
            _ => stream.write_all(b"this is not HTTP\r\n\r\n"),
        }
    });
    let read = |path| format!("fetch(site + '/{path}').then(response => response.text())");
    assert_all(&server, &[(&read("longer"), json!("this"))]);
    let reads = ["shorter", "twice", "negative", "chunks", "unfinished", "cut-gzip", "head", "other"].map(read);
    let failed = json!({ "thrown": "TypeError", "message": { "$contains": ["fetch failed", server.url("/")] } });
    assert_all(&server, &Vec::from_iter(reads.iter().map(|read| (read.as_str(), failed.clone()))));
}

fn slow_site(request: &Request, stream: &mut dyn Write) -> io::Result<()> {
    const DRIP: Duration = Duration::from_millis(200);
    match request.path.as_str() {
        "/no-head" => {}
        "/no-body" => write!(stream, "HTTP/1.1 200 OK\r\n{TEXT}\r\nonly this")?,
        "/dripping-head" => {
            write!(stream, "HTTP/1.1 200 OK\r\nx-slow: ")?;
            loop {
                stream.write_all(b".")?;
                thread::sleep(DRIP);
            }
        }
        "/dripping-body" => return stream_for_ever(stream, b".", DRIP),
        _ => return respond(stream, "200 OK", TEXT, "at once"),
    }
    thread::sleep(PATIENCE);
    Ok(())
}

#[test]
#[ignore = "it waits for 30 s"]
fn silence_ends_a_request_and_a_drip_ends_only_a_page() {
    let server = Server::http(slow_site);
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--allow", "web"]);
    let run = host.start(
        "return { inject: ['web'], apply(ctx) {
           let reader
           harness.handle('open', async url => { reader = (await fetch(url)).body.getReader() })
           harness.handle('isOpen', async () => { for (let n = 0; n < 3; n++) await reader.read(); return !(await reader.read()).done })
           harness.handle('fetch', url => fetch(url).then(response => response.text()).catch(error => `${error}`))
           harness.handle('page', url => ctx.web.fetch({ url }).catch(error => error.code))
         } }",
    );
    host.handler(&run, "open", server.url("/dripping-body").into());
    let fetches = ["/no-head", "/no-body", "/dripping-head"]
        .map(|path| host.begin_handler(&run, "fetch", server.url(path).into()));
    let page = host.begin_handler(&run, "page", server.url("/dripping-body").into());
    assert_eq!(host.handler(&run, "fetch", server.url("/").into()), "at once");
    for call in fetches {
        expect(&host.result(&call), json!({ "value": { "$contains": ["TimeoutError", "30 s"] } }));
    }
    expect(&host.result(&page), json!({ "value": "WEB_FETCH_TIMEOUT" }));
    assert_eq!(host.handler(&run, "isOpen", Value::Null), true);
}

#[test]
fn a_url_may_have_64_kib() {
    let server = Server::http(|request, stream| respond(stream, "200 OK", TEXT, request.path.len().to_string()));
    assert_all(
        &server,
        &[
            ("fetch(site + '/?' + 'a'.repeat(65_000)).then(response => response.json())", json!(65_002)),
            ("fetch(site + '/?' + 'a'.repeat(66_000))", json!({ "thrown": "TypeError", "code": "WEB_INVALID_URL" })),
            ("fetch(site + '/?' + '天'.repeat(8000))", json!({ "thrown": "TypeError", "code": "WEB_INVALID_URL" })),
        ],
    );
}
