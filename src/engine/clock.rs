//! The time that plugin code is given. It is CPU time, so a suspended process uses none.

use std::{
    cell::Cell,
    ptr,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    time::{Duration, Instant},
};

use super::engine;

/// Reading the CPU clock is a system call. For this long after one, the wall clock stands in.
const READING_LASTS: Duration = Duration::from_millis(5);

/// The interrupt handler stops code more cleanly than the alarm does, so it gets this head start.
const ALARM_DELAY: Duration = Duration::from_millis(100);

/// The CPU time, in nanoseconds, at which the running code is overdue; 0 while none runs.
static DEADLINE: AtomicU64 = AtomicU64::new(0);
static ARMED: AtomicBool = AtomicBool::new(false);
/// The deadline that the alarm was last set for.
static ARMED_FOR: AtomicU64 = AtomicU64::new(0);
static RANG: AtomicBool = AtomicBool::new(false);

thread_local! {
    static READING: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

/// The CPU time that the process has used. It may step back by up to [`READING_LASTS`].
pub fn now() -> Duration {
    let wall = Instant::now();
    match READING.get() {
        Some((taken, cpu)) if wall - taken < READING_LASTS => cpu + (wall - taken),
        _ => {
            let cpu = cpu_time();
            READING.set(Some((wall, cpu)));
            cpu
        }
    }
}

pub fn set_deadline(now: Duration, allowance: Duration) {
    DEADLINE.store((now + allowance).as_nanos() as u64, SeqCst);
    if !ARMED.load(SeqCst) || DEADLINE.load(SeqCst) < ARMED_FOR.load(SeqCst) {
        arm(allowance);
    }
}

pub fn clear_deadline() {
    DEADLINE.store(0, SeqCst);
    RANG.store(false, SeqCst);
}

pub fn is_overdue() -> bool {
    deadline().is_some_and(|deadline| now() >= deadline)
}

/// Whether the alarm has halted the running code. Costs no reading of the clock.
pub fn alarm_rang() -> bool {
    RANG.load(SeqCst)
}

/// The engine polls once in 10,000 steps, which takes minutes if each step is a slow built-in, as in
/// `for (;;) huge.includes(x)`. A one-shot timer signal covers that without a watchdog thread, and costs one system
/// call for each budget's length of time, however many calls fall within it.
pub fn install_alarm() {
    // SAFETY: a zeroed `sigaction` is valid, and the handler makes async-signal-safe calls only.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = ring as extern "C" fn(libc::c_int) as libc::sighandler_t;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(libc::SIGALRM, &action, ptr::null_mut());
    }
}

extern "C" fn ring(_: libc::c_int) {
    ARMED.store(false, SeqCst);
    let Some(deadline) = deadline() else { return };
    let left = deadline.saturating_sub(cpu_time());
    match engine::started() {
        Some(engine) if left.is_zero() => {
            RANG.store(true, SeqCst);
            engine.set_halted(true);
        }
        _ => arm(left),
    }
}

fn deadline() -> Option<Duration> {
    Some(DEADLINE.load(SeqCst)).filter(|&nanos| nanos != 0).map(Duration::from_nanos)
}

fn arm(allowance: Duration) {
    ARMED.store(true, SeqCst);
    ARMED_FOR.store(DEADLINE.load(SeqCst), SeqCst);
    let delay = allowance + ALARM_DELAY;
    let timer = libc::itimerval {
        it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
        it_value: libc::timeval { tv_sec: delay.as_secs() as _, tv_usec: delay.subsec_micros() as _ },
    };
    // SAFETY: the pointer is to a valid `itimerval`, and the old value is not asked for.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, ptr::null_mut()) };
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a valid `timespec`. A system without the CPU clock leaves the wall clock.
    unsafe {
        if libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) != 0 {
            libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time);
        }
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
