//! Wakes the event loop now and then, because iSH ends a process that sits in epoll with no other system call.

use std::{io, time::Duration};

use rustix::time::{Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
use tokio::io::{Interest, unix::AsyncFd};

/// The emulator allows 60 s. This holds everywhere, so that it holds in an emulator that we fail to recognise.
const LONGEST_WAIT: Timespec = Timespec { tv_sec: 15, tv_nsec: 0 };
/// When the app resumes after a minute, no wait may have been one of a second or more. Tokio adds up to 2 ms.
const LONGEST_WAIT_IN_ISH: Duration = Duration::from_millis(898);

pub async fn keep_beating() {
    if is_ish() || beat_by_descriptor().await.is_err() {
        beat_by_timeout().await;
    }
}

/// The emulator names itself in the kernel's release.
fn is_ish() -> bool {
    rustix::system::uname().release().to_string_lossy().contains("-ish")
}

async fn beat_by_timeout() {
    loop {
        tokio::time::sleep(LONGEST_WAIT_IN_ISH).await;
        _ = std::os::unix::process::parent_id();
    }
}

/// For a wait with a timeout, Linux sets and cancels a timer, which is a few percent of a small request's cost.
async fn beat_by_descriptor() -> io::Result<()> {
    let timer =
        rustix::time::timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC)?;
    let schedule = Itimerspec { it_interval: LONGEST_WAIT, it_value: LONGEST_WAIT };
    rustix::time::timerfd_settime(&timer, TimerfdTimerFlags::empty(), &schedule)?;
    // SAFETY: the descriptor is owned, and is kept for as long as the registration.
    let timer = unsafe { AsyncFd::register_with_interest(timer, Interest::READABLE) }?;
    loop {
        timer.async_io(Interest::READABLE, |timer| Ok(rustix::io::read(timer, &mut [0; size_of::<u64>()])?)).await?;
    }
}
