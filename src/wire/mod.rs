//! JSON-RPC over stdio: frames in, exactly one reply out for each. Knows nothing of plugins.

mod envelope;
mod error;
mod frames;
mod reply;

use std::{
    cell::Cell,
    io,
    panic::AssertUnwindSafe,
    rc::Rc,
    time::{Duration, Instant},
};

pub use envelope::Request;
pub use error::{Code, RpcError};
use frames::Frames;
use futures_lite::FutureExt;
pub use reply::{Body, body};
use tokio::sync::Notify;

use crate::{
    base::tasks,
    os::stdio::{Input, Output},
};

/// How many requests may wait at once, and how many bytes they may hold. The app queues 2 MiB at most.
const MAX_WAITING: usize = 4096;
const MAX_WAITING_BYTES: usize = 64 << 20;

/// With this much unread output, the results of requests that were already waiting are replaced by a short error.
const MAX_UNREAD_BYTES: usize = 64 << 20;

/// Every wait on a plugin ends at the request's deadline, and cleaning up after it takes less than this. A request
/// still unanswered then is the host's own fault, but is answered all the same, before the app's 120 s are up.
const LAST_RESORT: Duration = Duration::from_secs(18);

/// What gives requests their meaning.
pub trait Endpoint {
    /// `None` sends no reply, for a request that its client has withdrawn.
    async fn answer(&self, request: &Request) -> Option<Result<Body, RpcError>>;

    /// Whether the method is served even while too many requests wait, because it ends waits or never has one.
    fn is_urgent(&self, method: &str) -> bool;

    /// Whether a request without an id is answered, with id `null`, or is a notification.
    fn answers_without_id(&self) -> bool;

    /// For a method that may outlast its request's deadline, such as a download: how long after its arrival it is given
    /// up. That is never sooner than for any other method.
    fn last_resort(&self, _method: &str) -> Option<Duration> {
        None
    }
}

struct Server<E> {
    endpoint: E,
    output: Rc<Output>,
    waiting: Cell<usize>,
    waiting_bytes: Cell<usize>,
    answered: Notify,
}

/// Serves standard input to its end, and then until every request is answered.
pub async fn serve(endpoint: impl Endpoint + 'static, output: Rc<Output>, call_timeout: Duration) -> io::Result<()> {
    let server =
        Rc::new(Server { endpoint, output, waiting: 0.into(), waiting_bytes: 0.into(), answered: Notify::new() });
    let mut frames = Frames::new(Input::open()?);
    while let Some(frame) = frames.next().await? {
        match envelope::open(frame, frames.arrived_at, call_timeout) {
            Ok(request) => tasks::start(server.clone().serve_one(request)),
            Err(refusal) if refusal.is_notification && !server.endpoint.answers_without_id() => {}
            Err(refusal) => server.output.send(reply::encode(&refusal.id, Err(refusal.error))),
        }
        // A request reaches its end, or its first real wait, before the next one begins.
        tasks::run_ready();
        server.output.room().await;
    }
    while server.waiting.get() > 0 {
        server.answered.notified().await;
    }
    Ok(())
}

impl<E: Endpoint> Server<E> {
    async fn serve_one(self: Rc<Self>, request: Request) {
        let crowded = self.waiting.get() >= MAX_WAITING || self.waiting_bytes.get() >= MAX_WAITING_BYTES;
        let size = request.params.text().len();
        self.waiting.update(|count| count + 1);
        self.waiting_bytes.update(|bytes| bytes + size);

        let outcome = if crowded && !self.endpoint.is_urgent(&request.method) {
            let message = format!("too many requests are waiting (the limits are {MAX_WAITING} and 64 MiB); try later");
            Some(Err(RpcError::failed(message).because("busy")))
        } else {
            guarded(give_up_at(&self.endpoint, &request), self.endpoint.answer(&request)).await
        };
        if let Some(outcome) = outcome.filter(|_| request.id.is_some() || self.endpoint.answers_without_id()) {
            tracing::debug!(method = request.method, error = outcome.as_ref().err().map(|error| error.code as i32));
            let id = request.id.unwrap_or_default();
            self.output.send(reply::encode(&id, outcome.and_then(|body| self.admit(body))));
        }

        self.waiting.update(|count| count - 1);
        self.waiting_bytes.update(|bytes| bytes - size);
        self.answered.notify_one();
    }

    fn admit(&self, result: Body) -> Result<Body, RpcError> {
        if self.output.unsent_bytes() < MAX_UNREAD_BYTES {
            return Ok(result);
        }
        Err(RpcError::failed("the request was served, but 64 MiB of earlier replies are still unread").because("busy"))
    }
}

fn give_up_at(endpoint: &impl Endpoint, request: &Request) -> Instant {
    let own = endpoint.last_resort(&request.method).unwrap_or_default();
    (request.deadline + LAST_RESORT).max(request.arrived_at + own)
}

/// Turns a panic, or an answer that never comes, into an error.
async fn guarded(
    deadline: Instant,
    answer: impl Future<Output = Option<Result<Body, RpcError>>>,
) -> Option<Result<Body, RpcError>> {
    let (message, reason) = match tasks::before(deadline, AssertUnwindSafe(answer).catch_unwind()).await {
        Some(Ok(outcome)) => return outcome,
        Some(Err(_)) => ("the host failed while serving this request; see its stderr", "internal"),
        None => ("the request was not served in time", "timeout"),
    };
    Some(Err(RpcError::failed(message).because(reason)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason(answer: impl Future<Output = Option<Result<Body, RpcError>>>) -> crate::json::Json {
        let outcome = tasks::block_on(guarded(Instant::now(), answer)).unwrap();
        outcome.unwrap().unwrap_err().data.unwrap()["reason"].take()
    }

    #[test]
    fn a_panic_is_answered() {
        assert_eq!(reason(async { panic!("a bug") }), "internal");
    }

    #[test]
    fn an_answer_that_never_comes_is_answered() {
        assert_eq!(reason(std::future::pending()), "timeout");
    }
}
