//! Running a child to its end while the event loop stands still, as `execSync` does.

use std::{
    os::fd::{AsFd, AsRawFd},
    rc::Rc,
    time::{Duration, Instant},
};

use rustix::io::Errno;

use super::{
    child::{Launch, Outcome, Spawned},
    output::Sink,
};
use crate::{
    cordis::Fiber,
    engine::{Charge, HostError, JsResult, Realm},
    os::process,
};

const ADVICE: &str = "it was waiting for a child process, which holds up every plugin: use the asynchronous form, \
                      such as exec, execFile or spawn";
const READ_BYTES: usize = 64 << 10;
/// Nothing tells of a child's exit here, so this is how often it is looked for. It also bounds one uncounted wait.
const SLOWEST_LOOK: Duration = Duration::from_millis(10);
const FIRST_LOOK: Duration = Duration::from_micros(100);

pub struct Bounds {
    pub timeout: Option<Duration>,
    /// For both outputs together.
    pub max_bytes: usize,
    /// What the child gets when it passes either.
    pub signal: libc::c_int,
}

#[derive(Default)]
pub struct Finished {
    pub pid: libc::pid_t,
    pub outcome: Outcome,
    /// What went to each [`Sink::Pipe`].
    pub outputs: [Vec<u8>; 2],
    /// `ETIMEDOUT` or `ENOBUFS`, if it passed a bound.
    pub passed: Option<&'static str>,
}

/// The inner error says why the child could not start. `input` goes to an [`Input::Pipe`](super::child::Input).
pub fn run(
    fiber: &Rc<Fiber>,
    mut launch: Launch,
    input: &[u8],
    bounds: &Bounds,
) -> JsResult<Result<Finished, HostError>> {
    let charge = fiber.owner.charge(0)?;
    let mut child = match Spawned::new(fiber, &launch)? {
        Ok(child) => child,
        Err(failure) => return Ok(Err(failure)),
    };
    let finished = Finished { pid: child.group.id, ..Finished::default() };
    let mut wait = Wait { child: &mut child, launch: &mut launch, input, bounds, finished, charge, open: [true; 2] };
    let outcome = wait.until_finished().map(|()| Ok(wait.finished));
    if outcome.is_err() {
        child.group.send(libc::SIGKILL);
    }
    if outcome.is_err() || child.group.has_members() {
        launch.outputs = launch.outputs.map(|sink| if matches!(sink, Sink::Pipe(_)) { Sink::Nowhere } else { sink });
        child.follow(fiber, launch);
    } else {
        // At once, or a loop of these would use up the plugin's processes before the event loop had a turn.
        child.group.forget();
        launch.outputs.into_iter().for_each(Sink::end);
    }
    outcome
}

struct Wait<'a> {
    child: &'a mut Spawned,
    launch: &'a mut Launch,
    /// What is still to be written.
    input: &'a [u8],
    bounds: &'a Bounds,
    finished: Finished,
    charge: Charge,
    /// Which outputs have not ended.
    open: [bool; 2],
}

impl Wait<'_> {
    fn until_finished(&mut self) -> JsResult<()> {
        let began = Instant::now();
        let mut buffer = vec![0; READ_BYTES];
        let mut pause = FIRST_LOOK;
        let mut signalled_at: Option<Instant> = None;
        let mut exited_at: Option<Instant> = None;
        loop {
            self.write();
            for stream in 0..2 {
                self.read(stream, &mut buffer)?;
            }
            if exited_at.is_none()
                && let Some(status) = self.child.process.try_wait().transpose()
            {
                self.finished.outcome = status.map(Outcome::from).unwrap_or_default();
                exited_at = Some(Instant::now());
            }
            let grace = self.launch.grace;
            let is_past_grace = |since: Option<Instant>| since.is_some_and(|since| since.elapsed() >= grace);
            if exited_at.is_some() && (self.open == [false; 2] || is_past_grace(exited_at)) {
                return Ok(());
            }
            if self.bounds.timeout.is_some_and(|timeout| began.elapsed() >= timeout) {
                self.finished.passed.get_or_insert("ETIMEDOUT");
            }
            if self.finished.passed.is_some() && (signalled_at.is_none() || is_past_grace(signalled_at)) {
                self.child.group.send(if signalled_at.is_none() { self.bounds.signal } else { libc::SIGKILL });
                signalled_at = Some(Instant::now());
                // iSH cannot end a process that is blocked on a pipe.
                self.input = &[];
                self.child.process.stdin = None;
            }
            Realm::count_wait(ADVICE, || self.wait_for_news(&mut pause))?;
        }
    }

    fn write(&mut self) {
        let Some(pipe) = &self.child.process.stdin else { return };
        match rustix::io::write(pipe, self.input) {
            Ok(count) => self.input = &self.input[count..],
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(_) => self.input = &[],
        }
        if self.input.is_empty() {
            self.child.process.stdin = None;
        }
    }

    fn read(&mut self, stream: usize, buffer: &mut [u8]) -> JsResult<()> {
        let Some(pipe) = self.output(stream) else { return Ok(()) };
        let count = match rustix::io::read(pipe, &mut *buffer) {
            Err(Errno::AGAIN | Errno::INTR) => return Ok(()),
            other => other.unwrap_or(0),
        };
        self.open[stream] = count > 0;
        let kept = self.finished.outputs.iter().map(Vec::len).sum::<usize>();
        match &mut self.launch.outputs[stream] {
            Sink::Pipe(_) if kept > self.bounds.max_bytes => {}
            Sink::Pipe(_) => {
                if !self.charge.resize(kept + count) {
                    let message = "the child's output does not fit in the plugin's memory";
                    return Err(HostError::new("RangeError", message).with("code", "ENOBUFS").into());
                }
                self.finished.outputs[stream].extend(&buffer[..count]);
                if kept + count > self.bounds.max_bytes {
                    self.finished.passed.get_or_insert("ENOBUFS");
                }
            }
            other => other.push(&buffer[..count]),
        }
        Ok(())
    }

    fn output(&self, stream: usize) -> Option<std::os::fd::BorrowedFd<'_>> {
        let process = &self.child.process;
        let pipes = [process.stdout.as_ref().map(AsFd::as_fd), process.stderr.as_ref().map(AsFd::as_fd)];
        pipes[stream].filter(|_| self.open[stream])
    }

    fn wait_for_news(&self, pause: &mut Duration) {
        let stdin = self.child.process.stdin.as_ref().map_or(-1, AsRawFd::as_raw_fd);
        let [stdout, stderr] = [0, 1].map(|stream| self.output(stream).map_or(-1, |pipe| pipe.as_raw_fd()));
        if [stdin, stdout, stderr] == [-1; 3] {
            // The exit usually follows within microseconds.
            std::thread::sleep(*pause);
            *pause = SLOWEST_LOOK.min(*pause * 2);
        } else {
            let wanted = [(stdin, libc::POLLOUT), (stdout, libc::POLLIN), (stderr, libc::POLLIN)];
            process::wait_for_any(wanted, SLOWEST_LOOK);
        }
    }
}
