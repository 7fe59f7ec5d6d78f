//! The front ends, and the life of the process around them.

mod check;
mod lifetime;
mod options;

use std::{
    env,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use clap::ValueEnum;
use options::{Command, Options};

use crate::{
    api::reference,
    base::config::{Config, Grant},
    frontends::{
        app::{self, App},
        mcp::Mcp,
        model,
    },
    os::{signals, stderr},
    runner::Runner,
    wire,
};

pub fn main() -> ExitCode {
    signals::reset_inherited();
    let options = Options::read();
    if let Err(why) = start_tracing() {
        stderr::notice(why);
        return 2.into();
    }
    std::panic::set_hook(Box::new(|panic| stderr::notice(panic)));
    options.config().and_then(|config| run(options.command, config)).unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "cordis-host: {error}");
        ExitCode::FAILURE
    })
}

fn run(command: Option<Command>, config: Config) -> io::Result<ExitCode> {
    match command {
        None => lifetime::serve(host(config), async |runner, output| {
            if io::stdin().is_terminal() {
                stderr::notice("waiting for JSON-RPC requests on stdin, one a line; --help shows the other uses");
            }
            wire::serve(App::new(runner), output, runner.cordis.config.call_timeout).await
        }),
        Some(Command::Mcp) => lifetime::serve(host(config), async |runner, output| {
            wire::serve(Mcp::new(runner, output.clone()), output, runner.cordis.config.call_timeout).await
        }),
        Some(Command::Check(options)) => {
            lifetime::perform(host(config), async |runner| check::run(runner, &options).await)
        }
        Some(Command::Types { markdown }) => {
            let runner = Runner::new(Config { grants: Grant::value_variants().into(), ..config });
            print(&if markdown { reference::markdown(runner) } else { reference::typescript(runner) })
                .map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Schema) => print(&format!("{:#}\n", app::schema())).map(|()| ExitCode::SUCCESS),
    }
}

fn host(config: Config) -> &'static Runner {
    let runner = Runner::new(config);
    model::install(runner);
    runner
}

/// A reader that has had enough, such as `head`, is no error.
fn print(text: &str) -> io::Result<()> {
    io::stdout()
        .write_all(text.as_bytes())
        .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn start_tracing() -> Result<(), String> {
    let Some(level) = env::var_os("CORDIS_HOST_LOG").filter(|level| !level.is_empty()) else { return Ok(()) };
    let level = level.to_string_lossy().parse::<tracing::level_filters::LevelFilter>();
    let level = level.map_err(|_| "CORDIS_HOST_LOG must be off, error, warn, info, debug or trace")?;
    tracing_subscriber::fmt().with_max_level(level).with_writer(|| stderr::Tracing).init();
    Ok(())
}
