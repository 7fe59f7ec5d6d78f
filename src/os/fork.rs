//! Running a job in a copy of the process, where it can overflow its stack or never end without harm.

use std::{
    io::{self, ErrorKind, PipeReader, Read, Write},
    os::fd::AsRawFd,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};

/// iSH needs a system call now and then, and no wait of a second or more.
const LONGEST_WAIT_MS: libc::c_int = 500;

/// Waits for what `job` gives. It is `TimedOut` if that takes more than `time`, and `UnexpectedEof` if the job dies.
/// The job may compute and allocate, and do nothing else: other threads, and whatever they hold, are not copied.
pub fn run<T: Serialize + DeserializeOwned>(time: Duration, job: impl FnOnce() -> T) -> io::Result<T> {
    let (reader, mut writer) = io::pipe()?;
    #[cfg(target_env = "musl")]
    // SAFETY: it only registers handlers, once, that hold the allocator's lock across a fork.
    unsafe {
        dlmalloc::enable_alloc_after_fork();
    }
    // SAFETY: the copy keeps to what is said above, and never returns.
    let child = unsafe { libc::fork() };
    if child < 0 {
        return Err(io::Error::last_os_error());
    }
    if child == 0 {
        // SAFETY: these take integers and a valid pointer. The alarm ends the copy if the host is killed meanwhile.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::close(libc::STDERR_FILENO);
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
            libc::alarm(time.as_secs() as libc::c_uint + 1);
        }
        _ = catch_unwind(AssertUnwindSafe(|| writer.write_all(&serde_json::to_vec(&job())?)));
        // SAFETY: it runs no destructor and no exit handler, which are the host's.
        unsafe { libc::_exit(0) }
    }
    drop(writer);
    let answer = read_until(reader, Instant::now() + time);
    // SAFETY: both take integers, and the child is ours until it has been waited for.
    unsafe {
        libc::kill(child, libc::SIGKILL);
        while libc::waitpid(child, ptr::null_mut(), 0) < 0
            && io::Error::last_os_error().kind() == ErrorKind::Interrupted
        {}
    }
    Ok(serde_json::from_slice(&answer?)?)
}

fn read_until(mut reader: PipeReader, deadline: Instant) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut piece = vec![0; 64 << 10];
    while Instant::now() < deadline {
        let mut wish = libc::pollfd { fd: reader.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one valid entry.
        if unsafe { libc::poll(&mut wish, 1, LONGEST_WAIT_MS) } <= 0 {
            continue;
        }
        match reader.read(&mut piece) {
            Ok(0) => return Ok(bytes),
            Ok(length) => bytes.extend_from_slice(&piece[..length]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Err(ErrorKind::TimedOut.into())
}
