//! How a process that runs plugins ends: when its work is done, or at a signal. Either way the plugins clean up.

use std::{
    io,
    process::ExitCode,
    rc::Rc,
    time::{Duration, Instant},
};

use crate::{
    base::tasks,
    engine,
    os::{
        heartbeat, signals, stderr,
        stdio::{self, Output},
    },
    runner::Runner,
    services::process,
};

/// The app follows SIGTERM with SIGKILL after about 200 ms.
const GRACE: Duration = Duration::from_millis(140);
/// How long code that is running at the signal may go on.
const LAST_WORDS: Duration = Duration::from_millis(20);
/// How long a slow reader of stderr is waited for at the end.
const LAST_LINES: Duration = Duration::from_millis(300);

/// Runs a server on stdio. A signal is an ordinary way to end it.
pub fn serve(
    runner: &'static Runner,
    server: impl AsyncFnOnce(&'static Runner, Rc<Output>) -> io::Result<()>,
) -> io::Result<ExitCode> {
    let outcome = live(runner, async {
        let output = Output::open()?;
        server(runner, output.clone()).await?;
        output.flush().await;
        Ok(())
    });
    stdio::restore_stdio();
    outcome.map(|_| ExitCode::SUCCESS)
}

/// Runs a job, which has failed if a signal cuts it short.
pub fn perform(
    runner: &'static Runner,
    job: impl AsyncFnOnce(&'static Runner) -> io::Result<ExitCode>,
) -> io::Result<ExitCode> {
    live(runner, job(runner)).map(|status| status.unwrap_or(130.into()))
}

/// `None` after a signal.
fn live<T>(runner: &'static Runner, work: impl Future<Output = io::Result<T>>) -> io::Result<Option<T>> {
    tasks::block_on(async {
        tasks::spawn(heartbeat::keep_beating());
        let ending = signals::ending(|| engine::set_curfew(LAST_WORDS))?;
        let signalled = tasks::start_shared(ending);

        let to_the_end = async {
            let outcome = work.await;
            runner.shut_down().await;
            stderr::flush(Instant::now() + LAST_LINES).await;
            outcome
        };
        let outcome = tasks::unless(signalled.wait(), to_the_end).await;
        if outcome.is_none() {
            let deadline = Instant::now() + GRACE;
            engine::set_curfew(GRACE * 2 / 3);
            runner.cordis.dispose_timeout.set(GRACE / 2);
            tasks::before(deadline, runner.shut_down()).await;
            stderr::flush(deadline).await;
        }
        process::kill_all();
        outcome.transpose()
    })?
}
