//! What one realm may use and has used. An account holds no JavaScript value and outlives its realm.

use std::{
    cell::Cell,
    rc::Rc,
    time::{Duration, Instant},
};

use super::{Cause, Fault, JsResult};
use crate::base::tasks::Latch;

thread_local! {
    /// The bytes of all accounts together.
    static TOTAL: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// For one stretch of code that does not yield.
    pub cpu: Duration,
    pub memory: usize,
    /// For all realms together.
    pub total_memory: usize,
}

/// What the engine asks of a realm's owner when a limit has been passed once too often, or too far.
#[derive(Clone)]
pub struct Verdict {
    pub fault: Fault,
    /// The realm was abandoned while a caller waited, and deserves a successor.
    pub may_restart: bool,
}

pub struct Account {
    pub verdict: Latch<Verdict>,
    /// What messages call the realm.
    pub(super) name: String,
    pub(super) limits: Limits,
    /// Set at once, while `verdict` waits for the end of the turn.
    pub(super) must_stop: Cell<bool>,
    pub(super) timeouts_in_a_row: Cell<u32>,
    /// All its time in this turn.
    pub(super) meter: Meter,
    /// The time that other realms' calls have taken of it in this turn, with their jobs, unless they timed out.
    pub(super) lent: Meter,
    /// The calls that have come in this turn after it had lent a whole budget.
    pub(super) excess_calls: Tally,
    /// How often its work has run out of time in this turn.
    pub(super) timeouts: Tally,
    /// When its background work may go on, while a request is in progress.
    pub(super) rested_at: Cell<Option<Instant>>,
    bytes: Cell<usize>,
}

impl Account {
    pub fn new(name: String, limits: Limits) -> Rc<Self> {
        Rc::new(Self {
            verdict: Latch::default(),
            name,
            limits,
            must_stop: false.into(),
            timeouts_in_a_row: 0.into(),
            meter: Meter::default(),
            lent: Meter::default(),
            excess_calls: Tally::default(),
            timeouts: Tally::default(),
            rested_at: None.into(),
            bytes: 0.into(),
        })
    }

    /// A fresh account for the realm that takes an abandoned one's place. Its timeouts are not forgotten.
    pub fn successor(&self) -> Rc<Self> {
        let successor = Self::new(self.name.clone(), self.limits);
        successor.timeouts_in_a_row.set(self.timeouts_in_a_row.get());
        successor
    }

    /// A call has run to its end.
    pub fn forgive_timeouts(&self) {
        self.timeouts_in_a_row.set(0);
    }

    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }

    /// What it may still take, by its own limit and by the one that all share.
    pub fn bytes_left(&self) -> usize {
        let own = self.limits.memory.saturating_sub(self.bytes());
        own.min(self.limits.total_memory.saturating_sub(TOTAL.get()))
    }

    /// Counts `bytes` that the host holds for this realm.
    pub fn charge(self: &Rc<Self>, bytes: usize) -> JsResult<Charge> {
        let mut charge = Charge { account: self.clone(), bytes: 0 };
        if charge.resize(bytes) { Ok(charge) } else { Err(self.out_of_memory(bytes).into()) }
    }

    /// Names the limit that `wanted` more bytes would pass.
    pub(super) fn out_of_memory(&self, wanted: usize) -> Fault {
        let Limits { memory, total_memory, .. } = self.limits;
        let passes_own = self.bytes().saturating_add(wanted) > memory;
        let message = if !passes_own && TOTAL.get().saturating_add(wanted) > total_memory {
            format!("{} needs more memory than is left of the {} MB that all share", self.name, total_memory >> 20)
        } else {
            format!("{} needs more than its {} MB of memory", self.name, memory >> 20)
        };
        Fault::new(Cause::OutOfMemory, &message)
    }

    /// How far `wanted` more bytes would take it past the nearer of its two limits.
    pub(super) fn excess(&self, wanted: usize) -> usize {
        let own = self.bytes().saturating_add(wanted).saturating_sub(self.limits.memory);
        own.max(TOTAL.get().saturating_add(wanted).saturating_sub(self.limits.total_memory))
    }

    pub(super) fn add_bytes(&self, bytes: usize) {
        self.bytes.update(|own| own + bytes);
        TOTAL.set(TOTAL.get() + bytes);
    }

    pub(super) fn remove_bytes(&self, bytes: usize) {
        self.bytes.update(|own| own - bytes);
        TOTAL.set(TOTAL.get() - bytes);
    }
}

/// Memory that the host holds on a realm's behalf, counted against it until this is dropped.
pub struct Charge {
    account: Rc<Account>,
    bytes: usize,
}

impl Charge {
    /// Changes the amount, unless that would pass a limit.
    #[must_use]
    pub fn resize(&mut self, bytes: usize) -> bool {
        if bytes > self.bytes && self.account.excess(bytes - self.bytes) > 0 {
            return false;
        }
        self.account.remove_bytes(self.bytes);
        self.account.add_bytes(bytes);
        self.bytes = bytes;
        true
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.account.remove_bytes(self.bytes);
    }
}

/// CPU time within one turn. It reads zero in any other.
#[derive(Default)]
pub(super) struct Meter(Cell<(u64, Duration)>);

impl Meter {
    pub fn read(&self, turn: u64) -> Duration {
        let (counted_in, spent) = self.0.get();
        if counted_in == turn { spent } else { Duration::ZERO }
    }

    pub fn add(&self, turn: u64, time: Duration) {
        self.0.set((turn, self.read(turn) + time));
    }

    pub fn subtract(&self, turn: u64, time: Duration) {
        self.0.set((turn, self.read(turn).saturating_sub(time)));
    }

    pub fn reset(&self) {
        self.0.take();
    }
}

/// A count within one turn. It reads zero in any other.
#[derive(Default)]
pub(super) struct Tally(Cell<(u64, u32)>);

impl Tally {
    pub fn read(&self, turn: u64) -> u32 {
        let (counted_in, count) = self.0.get();
        if counted_in == turn { count } else { 0 }
    }

    /// Gives the new count.
    pub fn add_one(&self, turn: u64) -> u32 {
        let count = self.read(turn).saturating_add(1);
        self.0.set((turn, count));
        count
    }
}
