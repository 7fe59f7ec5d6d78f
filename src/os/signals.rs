//! The signals that end the process, and those that its parent may have left in a state that would break it.

use std::{future::poll_fn, io, mem::MaybeUninit, ptr, task::Poll};

use tokio::signal::unix::{SignalKind, signal};

/// To be called first thing. A blocked alarm would let plugins loop, and with SIGCHLD ignored no child has a status.
pub fn reset_inherited() {
    extern "C" fn do_nothing(_: libc::c_int) {}
    let mut none = MaybeUninit::uninit();
    // SAFETY: the set is initialised before it is used, and the handler does nothing.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        // A write past the limit on a file's size then only fails. Children would inherit it if it were ignored.
        libc::signal(libc::SIGXFSZ, do_nothing as extern "C" fn(libc::c_int) as libc::sighandler_t);
    }
}

/// Resolves at SIGTERM, SIGINT or SIGHUP, unless `nohup` has had that ignored.
///
/// `at_once` runs in the signal's handler, for when the event loop is held up. It must be async-signal-safe.
pub fn ending(at_once: fn()) -> io::Result<impl Future<Output = ()>> {
    let mut streams = Vec::new();
    for number in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        if number == libc::SIGHUP && is_ignored(number) {
            continue;
        }
        streams.push(signal(SignalKind::from_raw(number))?);
        // SAFETY: the caller's promise.
        unsafe { signal_hook_registry::register(number, at_once) }?;
    }
    Ok(poll_fn(move |context| {
        if streams.iter_mut().any(|stream| stream.poll_recv(context).is_ready()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }))
}

fn is_ignored(number: libc::c_int) -> bool {
    // SAFETY: a zeroed `sigaction` is valid, and the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
