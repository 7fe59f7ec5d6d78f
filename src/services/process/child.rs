//! Starting a child, and following it until nothing of it is left.

use std::{
    cell::RefCell,
    io::{self, ErrorKind},
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    rc::Rc,
    time::{Duration, Instant},
};

use futures_lite::future;
use serde::Serialize;
use tokio::{
    io::AsyncWriteExt,
    process::{ChildStdin, Command},
};

use super::{environment::Environment, group::Group, output::Sink};
use crate::{
    base::tasks::{self, Latch},
    cordis::Fiber,
    engine::{self, Charge, HostError, JsResult, Value, Watch},
    os::process,
};

/// The buffers of one child, besides what it collects.
const CHILD_BYTES: usize = 128 << 10;

pub const SIGNALS: [(libc::c_int, &str); 31] = [
    (libc::SIGHUP, "HUP"),
    (libc::SIGINT, "INT"),
    (libc::SIGQUIT, "QUIT"),
    (libc::SIGILL, "ILL"),
    (libc::SIGTRAP, "TRAP"),
    (libc::SIGABRT, "ABRT"),
    (libc::SIGBUS, "BUS"),
    (libc::SIGFPE, "FPE"),
    (libc::SIGKILL, "KILL"),
    (libc::SIGUSR1, "USR1"),
    (libc::SIGSEGV, "SEGV"),
    (libc::SIGUSR2, "USR2"),
    (libc::SIGPIPE, "PIPE"),
    (libc::SIGALRM, "ALRM"),
    (libc::SIGTERM, "TERM"),
    (libc::SIGSTKFLT, "STKFLT"),
    (libc::SIGCHLD, "CHLD"),
    (libc::SIGCONT, "CONT"),
    (libc::SIGSTOP, "STOP"),
    (libc::SIGTSTP, "TSTP"),
    (libc::SIGTTIN, "TTIN"),
    (libc::SIGTTOU, "TTOU"),
    (libc::SIGURG, "URG"),
    (libc::SIGXCPU, "XCPU"),
    (libc::SIGXFSZ, "XFSZ"),
    (libc::SIGVTALRM, "VTALRM"),
    (libc::SIGPROF, "PROF"),
    (libc::SIGWINCH, "WINCH"),
    (libc::SIGIO, "IO"),
    (libc::SIGPWR, "PWR"),
    (libc::SIGSYS, "SYS"),
];

pub struct Launch {
    /// Not empty.
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub environment: Environment,
    pub stdin: Input,
    pub outputs: [Sink; 2],
    pub grace: Duration,
    pub watch: Watch,
}

pub enum Input {
    Nothing,
    Data(String),
    Pipe,
}

#[derive(Default)]
pub struct Child {
    /// `None` if it could not start.
    pub group: Option<Rc<Group>>,
    pub stdin: RefCell<Option<ChildStdin>>,
    /// An error says why it could not start.
    pub outcome: Latch<Result<Outcome, HostError>>,
    /// The leader has ended, though its output may not have.
    pub exited: Latch<Outcome>,
    /// The plugin's signal fired before the outcome.
    pub aborted: Latch,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub exit_code: Option<i32>,
    pub signal: Option<String>,
}

/// Follows `signal`, and throws its reason if it has fired already.
pub fn watch(signal: &Value) -> JsResult<Watch> {
    let watch = engine::aborted(signal)?;
    if watch.fired.is_set() { Err(engine::abort_reason(signal)) } else { Ok(watch) }
}

impl Child {
    pub fn start(fiber: &Rc<Fiber>, launch: Launch) -> JsResult<Rc<Self>> {
        match Spawned::new(fiber, &launch)? {
            Ok(spawned) => Ok(spawned.follow(fiber, launch)),
            Err(failure) => {
                let child = Self::default();
                child.outcome.set(Err(failure));
                launch.outputs.into_iter().for_each(Sink::end);
                Ok(child.into())
            }
        }
    }

    pub fn terminate(&self) {
        self.group.iter().for_each(Group::terminate);
    }
}

/// A child that nothing follows yet.
pub(super) struct Spawned {
    pub process: tokio::process::Child,
    pub group: Rc<Group>,
    charge: Charge,
}

impl Spawned {
    /// The outer error is the host's refusal, and the inner one the system's.
    pub fn new(fiber: &Fiber, launch: &Launch) -> JsResult<Result<Self, HostError>> {
        fiber.check_open()?;
        Group::check_room(&fiber.owner)?;
        let charge =
            fiber.owner.charge(CHILD_BYTES + if let Input::Data(data) = &launch.stdin { data.len() } else { 0 })?;
        let process = match command(launch).spawn() {
            Ok(process) => process,
            Err(error) => return Ok(Err(start_failure(launch, &error))),
        };
        let id = process.id().expect("it has not been waited for") as libc::pid_t;
        Ok(Ok(Self { process, group: Group::new(id, fiber.owner.clone(), launch.grace), charge }))
    }

    /// Makes its group an effect of `fiber`, and serves its pipes until nothing of it is left.
    pub fn follow(self, fiber: &Rc<Fiber>, launch: Launch) -> Rc<Child> {
        let Self { mut process, group, charge } = self;
        let Launch { stdin, outputs: [out, err], grace, watch, .. } = launch;
        let mut child = Child { group: Some(group.clone()), ..Child::default() };

        // The pipes are let go only when the fiber unloads, since a descendant may write long after the outcome.
        let abandoned = Latch::default();
        let stdout = process.stdout.take().expect("it is piped");
        let stderr = process.stderr.take().expect("it is piped");
        let filling = future::zip(
            out.fill(stdout, group.terminating.clone(), abandoned.clone()),
            err.fill(stderr, group.terminating.clone(), abandoned.clone()),
        );
        let drained = tasks::start_shared(filling);
        match (stdin, process.stdin.take()) {
            (Input::Data(data), Some(mut pipe)) => {
                let group = group.clone();
                tasks::spawn(
                    async move { _ = tasks::unless(group.input_ended(), pipe.write_all(data.as_bytes())).await },
                );
            }
            (_, pipe) => child.stdin = pipe.into(),
        }
        let ending = group.clone();
        let effect = fiber.add_async(Box::new(move || {
            ending.terminate();
            Some(tasks::start_shared(async move {
                ending.gone.wait().await;
                abandoned.set(());
            }))
        }));

        let child = Rc::new(child);
        let fiber = fiber.clone();
        let followed = child.clone();
        tasks::spawn(async move {
            let exit = async {
                let outcome = process.wait().await.map(Outcome::from).unwrap_or_default();
                followed.exited.set(outcome.clone());
                let report = async {
                    tasks::before(Instant::now() + grace, drained.wait()).await;
                    followed.outcome.set(Ok(outcome));
                };
                future::zip(group.outlast_members(), report).await;
            };
            let close_input = async {
                group.input_ended().await;
                followed.stdin.take();
            };
            let abort = async {
                watch.fired.wait().await;
                if !followed.outcome.is_set() {
                    followed.aborted.set(());
                }
                group.terminate();
                std::future::pending::<()>().await;
            };
            tasks::unless(abort, future::zip(exit, close_input)).await;
            drained.wait().await;
            fiber.dispose(effect);
            drop(charge);
        });
        child
    }
}

fn command(launch: &Launch) -> Command {
    let mut command = Command::new(&launch.argv[0]);
    command.args(&launch.argv[1..]).current_dir(&launch.cwd).env_clear().envs(&launch.environment.0).process_group(0);
    // No child ever shares a descriptor with the host, whose stdout carries the protocol.
    command.stdin(if matches!(launch.stdin, Input::Nothing) { Stdio::null() } else { Stdio::piped() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    process::end_with_host(&mut command);
    command
}

fn start_failure(launch: &Launch, error: &io::Error) -> HostError {
    let code = match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => "ENOENT",
        ErrorKind::PermissionDenied => "EACCES",
        ErrorKind::ArgumentListTooLong => "E2BIG",
        ErrorKind::InvalidInput => "EINVAL",
        _ => "EIO",
    };
    HostError::new("Error", format!("{} could not start in {}: {error}", launch.argv[0], launch.cwd.display()))
        .with("code", code)
}

impl From<ExitStatus> for Outcome {
    fn from(status: ExitStatus) -> Self {
        let name = |signal| match SIGNALS.iter().find(|(number, _)| *number == signal) {
            Some((_, name)) => format!("SIG{name}"),
            None => format!("SIG{signal}"),
        };
        Self { exit_code: status.code(), signal: status.signal().map(name) }
    }
}
