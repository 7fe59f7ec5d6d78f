//! The event loop: one thread, with tokio for descriptors and timers and a local executor for tasks.
//!
//! Tokio's own task set cannot be run "until nothing is ready", which the order of requests depends on. No thread ever
//! idles here either: iSH ends a process in which any thread has waited on a futex for three minutes.

use std::{
    cell::Cell,
    future::poll_fn,
    io,
    pin::{Pin, pin},
    task::{Context, Waker},
    time::{Duration, Instant},
};

use async_executor::LocalExecutor;
use futures_lite::FutureExt as _;
use futures_util::FutureExt as _;
use tokio::sync::{Semaphore, SetOnce, oneshot};

pub type LocalFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Tasks that keep waking one another get this many turns before input is looked at again.
const TURNS_PER_ROUND: usize = 1024;
/// A round also ends when it has had this many turns and this much time, which is more than one request needs.
const FIRST_ROUND: (usize, Duration) = (8, Duration::from_secs(1));
/// The same after a round that left tasks busy. They may well never end, and a request that stops them must get in.
const FURTHER_ROUND: (usize, Duration) = (1, Duration::from_millis(10));

/// Blocking jobs beyond this many wait their turn, on the event loop.
static THREADS: Semaphore = Semaphore::const_new(16);

thread_local! {
    static EXECUTOR: &'static LocalExecutor<'static> = Box::leak(Box::default());
    static BEFORE_WAIT: Cell<fn()> = const { Cell::new(|| {}) };
    static LEFT_BUSY: Cell<bool> = const { Cell::new(false) };
}

fn executor() -> &'static LocalExecutor<'static> {
    EXECUTOR.with(|executor| *executor)
}

/// Runs `main`, and every task that is spawned meanwhile, until `main` ends.
pub fn block_on<T>(main: impl Future<Output = T>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let run_tasks = async {
        loop {
            executor().tick().await;
            if !run_ready() {
                yield_to_io().await;
            }
        }
    };
    let mut everything = pin!(tokio::task::coop::unconstrained(main.or(run_tasks)));
    let outcome = runtime.block_on(poll_fn(|context| {
        let outcome = everything.as_mut().poll(context);
        BEFORE_WAIT.get()();
        outcome
    }));
    // The tasks that remain refer to the runtime, and the process is about to end.
    std::mem::forget(runtime);
    Ok(outcome)
}

/// Has the loop call `hook` whenever it is about to look for input and timers.
pub fn before_each_wait(hook: fn()) {
    BEFORE_WAIT.set(hook);
}

pub fn spawn(task: impl Future<Output = ()> + 'static) {
    executor().spawn(task).detach();
}

/// Runs `task` at once, up to its first wait, and the rest of it in the background.
pub fn start(task: impl Future<Output = ()> + 'static) {
    let mut task = Box::pin(task);
    if task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
        spawn(task);
    }
}

/// Like [`start`], and gives a way to wait for the outcome. Dropping that does not cancel the task.
pub fn start_shared<T: Clone + 'static>(task: impl Future<Output = T> + 'static) -> Latch<T> {
    let latch = Latch::default();
    let outcome = latch.clone();
    start(task.map(move |value| outcome.set(value)));
    latch
}

/// A latch that is set when all of `latches` are.
pub fn all_set(latches: Vec<Latch>) -> Latch {
    start_shared(async move {
        for latch in latches {
            latch.wait().await;
        }
    })
}

/// Runs tasks until all of them wait for a timer or for I/O. Gives `false` if they were still busy after a round.
pub fn run_ready() -> bool {
    let (least_turns, time) = if LEFT_BUSY.get() { FURTHER_ROUND } else { FIRST_ROUND };
    let mut began = None;
    let mut has_time = |turn| began.get_or_insert_with(Instant::now).elapsed() < time || turn < least_turns;
    // Most rounds are empty, and the clock is a system call in iSH.
    let is_done = !executor().try_tick()
        || (1..TURNS_PER_ROUND).take_while(|&turn| has_time(turn)).any(|_| !executor().try_tick());
    LEFT_BUSY.set(!is_done);
    is_done
}

/// Lets requests and timers that are due go first.
pub async fn yield_to_io() {
    tokio::task::yield_now().await;
}

/// The outcome of `work`, unless `interruption` comes first. Work that is ready wins.
pub fn unless<T>(interruption: impl Future, work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
    // An `async` body would hold each future twice, as an argument and pinned, and every move would copy both.
    work.map(Some).or(interruption.map(|_| None))
}

/// The outcome of `work`, unless `deadline` comes first. Work that does not wait costs no timer.
pub fn before<T>(deadline: Instant, work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
    unless(async move { tokio::time::sleep_until(deadline.into()).await }, work)
}

/// Runs a blocking job on a thread that ends with it.
pub async fn on_thread<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    let permit = THREADS.acquire().await.map_err(io::Error::other)?;
    let (sender, receiver) = oneshot::channel();
    #[expect(clippy::disallowed_methods, reason = "this thread never idles")]
    std::thread::Builder::new().spawn(move || {
        _ = sender.send(job());
        drop(permit);
    })?;
    receiver.await.map_err(io::Error::other)
}

/// Something that happens once, which any number of tasks can wait for.
pub struct Latch<T = ()>(std::rc::Rc<SetOnce<T>>);

impl<T: Clone> Latch<T> {
    /// Only the first value counts.
    pub fn set(&self, value: T) {
        _ = self.0.set(value);
    }

    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    pub fn is_set(&self) -> bool {
        self.0.initialized()
    }

    pub async fn wait(&self) -> T {
        self.0.wait().await.clone()
    }
}

impl<T> Default for Latch<T> {
    fn default() -> Self {
        Self(SetOnce::new().into())
    }
}

impl<T> Clone for Latch<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
