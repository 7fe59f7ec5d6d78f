//! Other processes.

use std::io;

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
