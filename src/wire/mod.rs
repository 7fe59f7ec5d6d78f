//! JSON-RPC over stdio: frames in, exactly one reply out for each. Knows nothing of plugins.

mod envelope;
mod error;
mod frames;
mod reply;
mod skeleton;

use std::{
    cell::Cell,
    io,
    panic::AssertUnwindSafe,
    rc::Rc,
    time::{Duration, Instant},
};

pub use envelope::Request;
use envelope::{Parsed, Refusal};
pub use error::{Code, RpcError};
use frames::{Frame, Frames};
use futures_lite::FutureExt;
use futures_util::future::join_all;
use reply::Line;
pub use reply::{Body, blanked_body, body, notification};
use tokio::sync::Notify;

use crate::{
    base::tasks,
    json::{Json, Kind},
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

/// A batch's replies are held until the last of them is ready.
const MAX_BATCH: usize = 32;

/// Where protocols on JSON-RPC differ.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// The line ending is not counted.
    pub max_frame_bytes: usize,
    /// Whether a larger frame is read to its end and refused under its id, or is refused at once under `null`.
    pub names_oversized_requests: bool,
    /// Whether a request without an id is answered, with id `null`, or is a notification.
    pub answers_without_id: bool,
    /// Whether a credential anywhere in the parameters refuses the request. If not, the endpoint must ask
    /// [`Request::credential_in`] about all that it gives to a plugin.
    pub refuses_credentials: bool,
}

/// What gives requests their meaning.
pub trait Endpoint {
    const DIALECT: Dialect;

    /// `None` sends no reply, for a request that its client has withdrawn.
    async fn answer(&self, request: &Request) -> Option<Result<Body, RpcError>>;

    /// Whether the method is served even while too many requests wait, because it ends waits or never has one.
    fn is_urgent(&self, method: &str) -> bool;

    /// Whether a frame may now be an array of requests.
    fn takes_batches(&self) -> bool {
        false
    }

    /// For a method that may outlast its request's deadline, such as a download: how long after its arrival it is given
    /// up. That is never sooner than for any other method.
    fn last_resort(&self, _method: &str) -> Option<Duration> {
        None
    }
}

struct Server<E> {
    endpoint: E,
    output: Rc<Output>,
    call_timeout: Duration,
    waiting: Cell<usize>,
    waiting_bytes: Cell<usize>,
    answered: Notify,
}

/// Serves standard input to its end, and then until every request is answered.
pub async fn serve<E: Endpoint + 'static>(endpoint: E, output: Rc<Output>, call_timeout: Duration) -> io::Result<()> {
    let server = Rc::new(Server {
        endpoint,
        output,
        call_timeout,
        waiting: 0.into(),
        waiting_bytes: 0.into(),
        answered: Notify::new(),
    });
    let mut frames = Frames::new(Input::open()?, E::DIALECT);
    while let Some(frame) = frames.next().await? {
        tasks::start(server.clone().serve_frame(frame, frames.arrived_at));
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
    async fn serve_frame(self: Rc<Self>, frame: Frame, arrived_at: Instant) {
        let line = match envelope::parse(frame, E::DIALECT) {
            Ok(batch) if batch.root.kind() == Kind::Array && self.endpoint.takes_batches() => {
                return Box::pin(self.serve_batch(batch, arrived_at)).await;
            }
            Ok(parsed) => self.serve_one(parsed, arrived_at).await,
            Err(refusal) => Self::refuse(refusal),
        };
        line.inspect(|line| self.output.send(line.parts()));
    }

    async fn serve_batch(&self, batch: Parsed, arrived_at: Instant) {
        let requests = Vec::from_iter(batch.items().take(MAX_BATCH + 1));
        if !(1..=MAX_BATCH).contains(&requests.len()) {
            let error = envelope::invalid(&format!("a batch has 1 to {MAX_BATCH} requests"));
            return self.output.send(reply::encode(&Json::Null, Err(error)).parts());
        }
        let lines = join_all(requests.into_iter().map(|request| self.serve_one(request, arrived_at))).await;
        let replies = Vec::from_iter(lines.iter().flatten().map(|line| line.parts().concat().trim_end().to_owned()));
        if !replies.is_empty() {
            self.output.send(["[", &replies.join(","), "]\n"]);
        }
    }

    fn refuse(Refusal { id, is_notification, error }: Refusal) -> Option<Line> {
        (!is_notification || E::DIALECT.answers_without_id).then(|| reply::encode(&id, Err(error)))
    }

    /// The reply's line, if one is due.
    async fn serve_one(&self, parsed: Parsed, arrived_at: Instant) -> Option<Line> {
        let request = match envelope::open(parsed, E::DIALECT, arrived_at, self.call_timeout) {
            Ok(request) => request,
            Err(refusal) => return Self::refuse(refusal),
        };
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
        self.waiting.update(|count| count - 1);
        self.waiting_bytes.update(|bytes| bytes - size);
        self.answered.notify_one();

        let outcome = outcome.filter(|_| request.id.is_some() || E::DIALECT.answers_without_id)?;
        tracing::debug!(method = request.method, error = outcome.as_ref().err().map(|error| error.code as i32));
        Some(reply::encode(&request.id.unwrap_or_default(), outcome.and_then(|body| self.admit(body))))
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
