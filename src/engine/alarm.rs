//! The deadline of the running code, and the timer signal that enforces it where the engine does not poll.
//!
//! The engine polls once in 10,000 steps, which takes minutes if each step is a slow built-in, and never inside most
//! built-ins. A one-shot timer covers both without a watchdog thread. It costs one system call for each budget's length
//! of time, however many calls fall within it. All deadlines are in CPU time, so a suspended process uses none.

use std::{
    ptr,
    sync::atomic::{
        AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst, compiler_fence,
    },
    time::Duration,
};

use rquickjs_sys as q;

use super::{jump, stack};
use crate::os::clock;

/// How long after its deadline code is halted, and then abandoned. A poll stops it more cleanly than a halt does, and a
/// halt keeps its variables, so each has a head start.
const GRACE: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(300)];
/// The same when the process is about to end.
const LAST_GRACE: [Duration; 2] = [Duration::ZERO, Duration::from_millis(15)];
const RETRY: Duration = Duration::from_millis(1);

/// The runtime whose code is running, or null.
static RUNNING: AtomicPtr<q::JSRuntime> = AtomicPtr::new(ptr::null_mut());
static DEADLINE: Time = Time::unset();
/// The CPU time by which the timer will have rung.
static ARMED_FOR: Time = Time::unset();
/// The time on the steady clock after which no code may run.
static CURFEW: Time = Time::unset();
static HAS_HALTED: AtomicBool = AtomicBool::new(false);
static ENGINE_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Makes this thread the one that the alarm interrupts.
pub fn install() {
    // SAFETY: `pthread_self` has no preconditions.
    let thread = unsafe { libc::pthread_self() } as usize;
    if ENGINE_THREAD.swap(thread, Relaxed) == thread {
        return;
    }
    ARMED_FOR.clear();
    // SAFETY: a zeroed `sigaction` is valid, and the handler makes async-signal-safe calls only.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = ring as extern "C" fn(libc::c_int) as libc::sighandler_t;
        // A handler that jumps never unblocks its signal. And with `SA_RESTART`, iSH would start an interrupted wait
        // again with its whole timeout, so that timers fire late.
        action.sa_flags = libc::SA_NODEFER;
        libc::sigaction(libc::SIGALRM, &action, ptr::null_mut());
    }
}

/// Watches `runtime` until [`unwatch`]. The deadline may lie in the past.
pub fn watch(runtime: *mut q::JSRuntime, now: Duration, deadline: Duration) {
    let deadline = time_to_curfew().map_or(deadline, |left| deadline.min(now + left));
    DEADLINE.set(deadline);
    compiler_fence(SeqCst);
    RUNNING.store(runtime, Relaxed);
    compiler_fence(SeqCst);
    let halt_at = deadline + grace()[0];
    if ARMED_FOR.get().is_none_or(|armed_for| halt_at < armed_for) {
        arm(now, halt_at);
    }
}

pub fn unwatch() {
    RUNNING.store(ptr::null_mut(), Relaxed);
    compiler_fence(SeqCst);
    HAS_HALTED.store(false, Relaxed);
}

pub fn is_overdue(now: Duration) -> bool {
    has_halted() || DEADLINE.get().is_some_and(|deadline| now >= deadline)
}

/// Whether the alarm has halted the running code. Costs no reading of the clock.
pub fn has_halted() -> bool {
    HAS_HALTED.load(Relaxed)
}

/// Lets no code run for longer than `left` from now, because the process is ending. A signal handler may call this, on
/// any thread.
pub fn set_curfew(left: Duration) {
    CURFEW.set(clock::steady_time() + left);
    ring_after(left);
}

extern "C" fn ring(_: libc::c_int) {
    // SAFETY: these are async-signal-safe, and the engine's thread lasts as long as any of its code can be overdue.
    unsafe {
        let engine_thread = ENGINE_THREAD.load(Relaxed) as libc::pthread_t;
        if libc::pthread_self() != engine_thread {
            if !RUNNING.load(Relaxed).is_null() {
                libc::pthread_kill(engine_thread, libc::SIGALRM);
            }
            return ARMED_FOR.clear();
        }
    }
    ARMED_FOR.clear();
    let runtime = RUNNING.load(Relaxed);
    let Some(mut deadline) = DEADLINE.get().filter(|_| !runtime.is_null()) else { return };
    let now = clock::cpu_time();
    if let Some(left) = time_to_curfew() {
        deadline = deadline.min(now + left);
        DEADLINE.set(deadline);
    }
    let [halt_at, abandon_at] = grace().map(|grace| deadline + grace);
    if now < halt_at {
        return arm(now, halt_at);
    }
    HAS_HALTED.store(true, Relaxed);
    // SAFETY: a runtime is not freed while it is watched.
    unsafe { stack::halt(runtime) };
    arm(now, abandon_at);
    // The engine has made no call since the halt, so it is not inside a function of libc that holds a lock.
    if now >= abandon_at {
        jump::leave_if_possible();
    }
}

fn grace() -> [Duration; 2] {
    if CURFEW.get().is_some() { LAST_GRACE } else { GRACE }
}

fn time_to_curfew() -> Option<Duration> {
    Some(CURFEW.get()?.saturating_sub(clock::steady_time()))
}

/// The timer runs on the wall clock, so it rings early if anything, and is then set again.
fn arm(now: Duration, at: Duration) {
    ARMED_FOR.set(at);
    ring_after(at.saturating_sub(now));
}

fn ring_after(delay: Duration) {
    let delay = delay.max(RETRY);
    let timer = libc::itimerval {
        it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
        it_value: libc::timeval { tv_sec: delay.as_secs() as _, tv_usec: delay.subsec_micros() as _ },
    };
    // Until there is an engine the signal has no handler, and would end the process.
    if ENGINE_THREAD.load(Relaxed) != 0 {
        // SAFETY: the pointer is to a valid `itimerval`, and the old value is not asked for.
        unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, ptr::null_mut()) };
    }
}

/// An `Option<Duration>` that is shared with signal handlers.
struct Time(AtomicU64);

impl Time {
    const UNSET: u64 = u64::MAX;

    const fn unset() -> Self {
        Self(AtomicU64::new(Self::UNSET))
    }

    fn get(&self) -> Option<Duration> {
        let nanoseconds = self.0.load(Relaxed);
        (nanoseconds != Self::UNSET).then(|| Duration::from_nanos(nanoseconds))
    }

    fn set(&self, time: Duration) {
        self.0.store(time.as_nanos() as u64, Relaxed);
    }

    fn clear(&self) {
        self.0.store(Self::UNSET, Relaxed);
    }
}
