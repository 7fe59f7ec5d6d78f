//! Sharing the processor: while a request waits for a realm, the background work of each gets a quarter of the time.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use super::{Account, Activity};

/// How many times as long as it has run a realm rests.
const REST_FACTOR: u32 = 3;
/// A shorter rest is put off and added to, since a timer for each would cost more than the work.
const SHORTEST_REST: Duration = Duration::from_millis(10);

thread_local! {
    static WAITING_REQUESTS: Cell<usize> = const { Cell::new(0) };
}

/// Counts as a request in progress until it is dropped.
pub(super) struct WaitingRequest(());

impl WaitingRequest {
    pub fn new() -> Self {
        WAITING_REQUESTS.set(WAITING_REQUESTS.get() + 1);
        Self(())
    }
}

impl Drop for WaitingRequest {
    fn drop(&mut self) {
        WAITING_REQUESTS.set(WAITING_REQUESTS.get() - 1);
    }
}

/// Background work has just run for `spent`.
pub(super) fn note_background_time(account: &Account, spent: Duration) {
    let now = Instant::now();
    // Time for which it has run is no rest.
    let owed = account.rested_at.get().map_or(Duration::ZERO, |rested_at| (rested_at + spent).duration_since(now));
    // With no request to make room for, only the present turn is owed for, or an hour's work would be paid for later.
    let most = match WAITING_REQUESTS.get() {
        0 => account.meter.read(super::turn::number()) * REST_FACTOR,
        _ => Duration::MAX,
    };
    account.rested_at.set(Some(now + (owed + spent * REST_FACTOR).min(most)));
}

impl Activity {
    /// When this work may go on, if it has to make room for a request first.
    pub fn postponed_until(&self) -> Option<Instant> {
        if WAITING_REQUESTS.get() == 0 || self.is_awaited() {
            return None;
        }
        let rested_at = self.work.runtime.account.rested_at.get()?;
        (rested_at > Instant::now() + SHORTEST_REST).then_some(rested_at)
    }
}
