//! Clocks that a signal handler may read.

use std::{cell::Cell, time::Duration};

/// Reading the CPU clock is a system call. For this long after one, the wall clock stands in.
const READING_LASTS: Duration = Duration::from_millis(5);

thread_local! {
    static READING: Cell<Option<(Duration, Duration)>> = const { Cell::new(None) };
}

/// Like [`cpu_time`], but cheap, and not for a signal handler. It may step back by up to [`READING_LASTS`].
pub fn rough_cpu_time() -> Duration {
    let wall = steady_time();
    match READING.get() {
        Some((taken, cpu)) if wall - taken < READING_LASTS => cpu + (wall - taken),
        _ => {
            let cpu = cpu_time();
            READING.set(Some((wall, cpu)));
            cpu
        }
    }
}

/// The CPU time that this thread has used, which stands still while the process is idle or suspended. An emulator may
/// lack that clock, and then the next best stands in.
pub fn cpu_time() -> Duration {
    let clocks = [libc::CLOCK_THREAD_CPUTIME_ID, libc::CLOCK_PROCESS_CPUTIME_ID, libc::CLOCK_MONOTONIC];
    clocks.into_iter().find_map(read).unwrap_or_default()
}

/// The steady wall clock, as a number that fits in an atomic.
pub fn steady_time() -> Duration {
    read(libc::CLOCK_MONOTONIC).unwrap_or_default()
}

fn read(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a valid `timespec`.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
