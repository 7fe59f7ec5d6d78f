//! The part of a response's body that has arrived and has not been read.
//!
//! It is filled ahead of the script, so that a small response which nobody reads still gives its connection back.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use tokio::sync::Notify;

use super::{Failure, Transfer};
use crate::{
    base::tasks::{self, Latch},
    engine::Charge,
    os::http::Response,
};

/// The server is held up once this much is waiting.
const READ_AHEAD_BYTES: usize = 1 << 18;

/// Dropping it closes the connection, if the body is still arriving.
pub struct Inbox(Rc<Shared>);

#[derive(Default)]
struct Shared {
    bytes: RefCell<Vec<u8>>,
    charge: RefCell<Option<Charge>>,
    end: RefCell<Option<Result<(), Failure>>>,
    is_wanted: Cell<bool>,
    arrived: Notify,
    wanted: Notify,
    cancelled: Latch,
}

impl Inbox {
    pub fn fill(response: Response, transfer: Transfer) -> Rc<Self> {
        let shared = Rc::new(Shared::default());
        let inbox = Rc::new(Self(shared.clone()));
        tasks::spawn(async move {
            let end = tasks::unless(shared.cancelled.wait(), shared.receive(response, transfer)).await;
            shared.end.replace(Some(end.unwrap_or(Ok(()))));
            shared.arrived.notify_one();
        });
        inbox
    }

    /// All that is waiting, or else the next to arrive. `None` at the end. It serves one reader at a time.
    pub async fn take(&self) -> Result<Option<Vec<u8>>, Failure> {
        let shared = &self.0;
        loop {
            let bytes = shared.bytes.take();
            shared.charge.take();
            shared.is_wanted.set(bytes.is_empty());
            shared.wanted.notify_one();
            if !bytes.is_empty() {
                return Ok(Some(bytes));
            }
            if let Some(end) = shared.end.borrow().clone() {
                return end.map(|()| None);
            }
            shared.arrived.notified().await;
        }
    }

    pub fn cancel(&self) {
        self.0.cancelled.set(());
        self.0.bytes.take();
        self.0.charge.take();
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Shared {
    async fn receive(&self, mut response: Response, mut transfer: Transfer) -> Result<(), Failure> {
        let owner = transfer.fiber().owner.clone();
        while let Some(piece) = transfer.read(&mut response).await? {
            if self.cancelled.is_set() {
                break;
            }
            self.charge.take();
            let charge = owner.charge(self.bytes.borrow().len() + piece.len());
            self.charge.replace(Some(charge.map_err(|_| transfer.out_of_memory())?));
            self.bytes.borrow_mut().extend_from_slice(&piece);
            self.is_wanted.set(false);
            self.arrived.notify_one();
            // Reading ahead must never be what uses up the plugin's memory.
            while !self.is_wanted.get() && self.bytes.borrow().len() >= READ_AHEAD_BYTES.min(owner.memory_left() / 32) {
                transfer.limit(self.wanted.notified()).await?;
            }
        }
        Ok(())
    }
}
