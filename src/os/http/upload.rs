//! The body of a request. It leaves in pieces, so that a slow upload is not taken for silence.

use std::{
    io,
    pin::Pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Context, Poll, ready},
    time::{Duration, Instant},
};

use hyper::body::{Bytes, Frame, SizeHint};
use tokio::sync::mpsc;

const PIECE_BYTES: usize = 1 << 16;

pub enum Body {
    None,
    Whole(Bytes),
    /// It can be sent once, and is `None` after that.
    Stream(Option<mpsc::Receiver<Option<Bytes>>>),
}

/// Takes the pieces of a body and then `None`. Dropping it before that fails the request.
pub type BodyWriter = mpsc::Sender<Option<Bytes>>;

/// When a piece last left.
#[derive(Clone)]
pub(super) struct Progress(Arc<Mutex<Instant>>);

struct Upload {
    unsent: Bytes,
    more: Option<mpsc::Receiver<Option<Bytes>>>,
    progress: Progress,
}

impl Body {
    pub fn stream() -> (Self, BodyWriter) {
        let (writer, pieces) = mpsc::channel(1);
        (Self::Stream(Some(pieces)), writer)
    }

    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::None => true,
            Self::Whole(bytes) => bytes.is_empty(),
            Self::Stream(_) => false,
        }
    }

    pub(super) fn for_sending(&mut self, progress: &Progress) -> Option<reqwest::Body> {
        let progress = progress.clone();
        let upload = match self {
            Self::None => return None,
            Self::Whole(bytes) => Upload { unsent: bytes.clone(), more: None, progress },
            Self::Stream(pieces) => Upload { unsent: Bytes::new(), more: pieces.take(), progress },
        };
        Some(reqwest::Body::wrap(upload))
    }
}

impl Progress {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Instant::now())))
    }

    /// Resolves once nothing has left for `time`.
    pub async fn stalled(&self, time: Duration) {
        loop {
            let deadline = *self.0.lock().unwrap_or_else(PoisonError::into_inner) + time;
            if deadline <= Instant::now() {
                return;
            }
            tokio::time::sleep_until(deadline.into()).await;
        }
    }

    fn note(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }
}

impl hyper::body::Body for Upload {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        while self.unsent.is_empty() {
            let Some(more) = &mut self.more else { return Poll::Ready(None) };
            match ready!(more.poll_recv(context)) {
                Some(Some(piece)) => self.unsent = piece,
                Some(None) => self.more = None,
                None => return Poll::Ready(Some(Err(io::Error::other("the request's body broke off")))),
            }
        }
        self.progress.note();
        let length = self.unsent.len().min(PIECE_BYTES);
        Poll::Ready(Some(Ok(Frame::data(self.unsent.split_to(length)))))
    }

    fn is_end_stream(&self) -> bool {
        self.unsent.is_empty() && self.more.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        if self.more.is_some() { SizeHint::new() } else { SizeHint::with_exact(self.unsent.len() as u64) }
    }
}
