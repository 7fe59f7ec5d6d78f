//! Bodies that pass through a plugin piece by piece, and connections that are used again.

use std::sync::{Mutex, atomic::Ordering, mpsc};

use serde_json::{Value, json};

use super::{TEXT, attempt};
use crate::{
    server::{Server, respond},
    support::{PATIENCE, Workspace, eventually, expect},
};

#[test]
fn an_event_stream_is_read_piece_by_piece_while_the_server_holds_it_open() {
    let (send_piece, pieces) = mpsc::channel::<&[u8]>();
    let (tell_closed, closed) = mpsc::channel();
    let pieces = Mutex::new(pieces);
    let server = Server::http(move |_, stream| {
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")?;
        let outcome = pieces.lock().unwrap().iter().try_for_each(|piece| stream.write_all(piece));
        _ = tell_closed.send(());
        outcome
    });
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--allow", "web"]);
    let run = host.start(
        "let reader
         harness.handle('open', async url => { reader = (await fetch(url)).body.pipeThrough(new TextDecoderStream()).getReader() })
         harness.handle('next', async () => (await reader.read()).value)
         harness.handle('cancel', () => reader.cancel())
         return () => {}",
    );
    host.handler(&run, "open", server.url("/").into());
    // The second piece ends within a character.
    let sent: [(&[u8], &str); 3] =
        [(b"data: 1\n\n", "data: 1\n\n"), (b"data: \xe5\xa4", "data: "), (b"\xa9\n\n", "天\n\n")];
    for (piece, text) in sent {
        let call = host.begin_handler(&run, "next", Value::Null);
        send_piece.send(piece).unwrap();
        expect(&host.result(&call), json!({ "value": text }));
    }
    assert!(closed.try_recv().is_err());
    host.handler(&run, "cancel", Value::Null);
    eventually("the server could write no more", || send_piece.send(b":\n").is_err() || closed.try_recv().is_ok());
}

#[test]
fn two_hundred_megabytes_pass_through_a_plugin_that_has_sixteen() {
    const TOTAL: usize = 200 << 20;
    let server = Server::http(|request, stream| {
        if request.path == "/sink" {
            return respond(stream, "200 OK", TEXT, request.streamed_bytes.to_string());
        }
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {TOTAL}\r\n\r\n")?;
        let piece = vec![7; 1 << 20];
        (0..TOTAL / piece.len()).try_for_each(|_| stream.write_all(&piece))
    });
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--allow", "web", "--plugin-memory-mb", "16"]);
    let relay = "fetch(site).then(async ({ body }) => {
        let seen = 0
        const counted = body.pipeThrough(new TransformStream({ transform(piece, out) { seen += piece.length; out.enqueue(piece) } }))
        const received = await (await fetch(site + '/sink', { method: 'POST', body: counted, duplex: 'half' })).json()
        return [seen, received]
    })";
    assert_eq!(attempt(&mut host, &server, relay), json!([TOTAL, TOTAL]));
    let peak_kib = host.status("VmHWM");
    assert!(peak_kib < 64 << 10, "the host grew to {peak_kib} KiB");

    let whole = attempt(&mut host, &server, "fetch(site).then(response => response.arrayBuffer())");
    expect(&whole, json!({ "thrown": "TypeError", "message": { "$contains": ["memory", "stream"] } }));
}

#[test]
fn a_hundred_requests_in_a_row_use_one_connection_and_leave_no_thread() {
    let (server, accepted) = Server::keeping_alive("pong");
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--allow", "web"]);
    host.call("ping", json!({}));
    let threads = host.status("Threads");
    // By name, so that it is looked up.
    let url = server.url("/").replace("127.0.0.1", "localhost");
    let body = format!(
        "let text = (await ctx.web.fetch({{ url: '{url}' }})).body.content
         for (let count = 1; count < 100; count++) text += await (await fetch('{url}')).text()
         return text"
    );
    assert_eq!(host.evaluate(&["web"], &body), "pong".repeat(100));
    assert_eq!(accepted.load(Ordering::SeqCst), 1);
    eventually("the thread of the look-up ended", || host.status("Threads") == threads);
}

#[test]
fn responses_that_nobody_reads_hold_nothing_up() {
    let (tell_closed, closed) = mpsc::channel();
    let endless = Server::http(move |_, stream| {
        super::stream_for_ever(stream, &[b'x'; 65536], Default::default()).inspect_err(|_| _ = tell_closed.send(()))
    });
    let (small, _) = Server::keeping_alive("pong");
    let workspace = Workspace::new();
    let mut host = workspace.host(&["--allow", "web"]);
    // More than a plugin may have open.
    let kept = "(async () => { const kept = []; while (kept.length < 200) kept.push(await fetch(site)); return kept[0].text() })()";
    assert_eq!(attempt(&mut host, &small, kept), "pong");
    let dropped =
        "(async () => { let sum = 0; for (let n = 0; n < 200; n++) sum += (await fetch(site)).ok; return sum })()";
    assert_eq!(attempt(&mut host, &endless, dropped), 200);
    for _ in 0..200 {
        closed.recv_timeout(PATIENCE).unwrap();
    }
}
