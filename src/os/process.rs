//! Other processes.

use std::{io, os::fd::RawFd, time::Duration};

use tokio::process::Command;

/// Gives whether the group has a member. Signal 0 only asks.
pub fn signal_group(id: libc::pid_t, signal: libc::c_int) -> bool {
    // SAFETY: `killpg` takes two integers and touches no memory.
    unsafe { libc::killpg(id, signal) == 0 }
}

pub fn exists(id: libc::pid_t) -> bool {
    // SAFETY: `kill` takes two integers, and signal 0 only asks.
    let answer = unsafe { libc::kill(id, 0) };
    answer == 0 || io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH)
}

/// Ends the child even if the host is killed outright.
pub fn end_with_host(command: &mut Command) {
    // SAFETY: `prctl` is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
}

/// Blocks until one of the descriptors has its events, a signal comes or `limit` has passed. Negative ones are ignored.
pub fn wait_for_any<const COUNT: usize>(wanted: [(RawFd, libc::c_short); COUNT], limit: Duration) {
    let mut wanted = wanted.map(|(fd, events)| libc::pollfd { fd, events, revents: 0 });
    // SAFETY: the pointer is to `COUNT` entries.
    unsafe { libc::poll(wanted.as_mut_ptr(), COUNT as libc::nfds_t, limit.as_millis() as libc::c_int) };
}

/// The host's user and group.
pub fn identity() -> (libc::uid_t, libc::gid_t) {
    // SAFETY: neither call takes anything or can fail.
    unsafe { (libc::getuid(), libc::getgid()) }
}
