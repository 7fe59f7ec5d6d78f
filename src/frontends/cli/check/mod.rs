//! `cordis-host check`: runs plugin files as the host would, and reports on them.

mod call;
mod report;
mod watch;

use std::{
    io,
    path::{Path, PathBuf},
    process::ExitCode,
    rc::Rc,
    time::Instant,
};

use report::{Contribution, FileReport, Located, Report};

use crate::{
    base::tasks,
    firewall, json,
    runner::{Active, Plugin, Runner},
    services::prompt::Asker,
};

const SESSION: &str = "check";

#[derive(clap::Args)]
#[group(id = "check")]
pub struct Options {
    /// The plugins' sources. They run together, so one can use another's service
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Call this tool, handler or command, and print its result
    #[arg(long, value_name = "NAME")]
    call: Option<String>,
    /// The arguments of the call; for a command, its input as a JSON string [default: {}]
    #[arg(long, value_name = "JSON", requires = "call", value_parser = |text: &str| serde_json::from_str::<json::Json>(text))]
    args: Option<json::Json>,
    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
    /// Check again whenever one of the files is saved
    #[arg(long)]
    watch: bool,
}

pub async fn run(runner: &'static Runner, options: &Options) -> io::Result<ExitCode> {
    let mut saves = options.watch.then(|| watch::Saves::of(&options.files)).transpose()?;
    loop {
        let report = check(runner, options).await;
        let text = if options.json { format!("{}\n", json::to_json(&report)) } else { report.to_string() };
        super::print(&firewall::redact(&text))?;
        match &mut saves {
            Some(saves) => saves.next().await,
            None => return Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
        }
    }
}

/// One round, from loading to unloading, so that a fault in a disposer counts too.
async fn check(runner: &'static Runner, options: &Options) -> Report {
    let deadline = || Instant::now() + runner.cordis.config.call_timeout;
    let mut loaded = Vec::new();
    for file in &options.files {
        loaded.push(load(runner, file).await);
    }
    // Plugins that waited for a later file's service wake now, and prompt text that cannot be used is logged.
    tasks::run_ready();
    runner.services.prompt.assemble(Asker::Client(Some(runner.services.sessions.open(SESSION))), deadline()).await;

    let plugins = Vec::from_iter(loaded.iter().flatten().cloned());
    let mut files =
        Vec::from_iter(options.files.iter().zip(&loaded).map(|(file, plugin)| describe(runner, file, plugin)));
    let call = match &options.call {
        Some(name) => Some(call::make(runner, &plugins, name, options.args.as_ref(), deadline()).await),
        None => None,
    };
    for plugin in plugins.iter().rev() {
        runner.forget(plugin).await;
    }
    for (report, plugin) in files.iter_mut().zip(&loaded) {
        report.faults = match plugin {
            Ok(plugin) => plugin.journal.faults().iter().map(|text| Located::new(text, &plugins)).collect(),
            Err(why) => vec![Located::new(why, &[])],
        };
    }
    let ok = files.iter().all(|file| file.faults.is_empty()) && call.as_ref().is_none_or(|call| call.ok);
    Report { ok, files, call }
}

/// A start that fails is in the plugin's journal.
async fn load(runner: &'static Runner, file: &Path) -> Result<Rc<Plugin>, String> {
    let (plugin, loading) = runner.load_file(file)?;
    _ = loading.wait().await;
    Ok(plugin)
}

fn describe(runner: &Runner, file: &Path, plugin: &Result<Rc<Plugin>, String>) -> FileReport {
    let active = plugin.as_ref().ok().and_then(|plugin| plugin.active());
    FileReport {
        file: file.display().to_string(),
        waiting_for: active.iter().flat_map(|active| active.run.waiting_for()).collect(),
        contributes: active.iter().flat_map(|active| contributions(runner, active)).collect(),
        warnings: plugin.iter().zip(&active).flat_map(|(plugin, active)| runner.warnings(plugin, active)).collect(),
        faults: Vec::new(),
    }
}

fn contributions(runner: &Runner, active: &Active) -> Vec<Contribution> {
    let run = &active.run;
    let registered = runner.cordis.services.mounted().into_iter().flat_map(|service| service.registered_by(run));
    let handlers = run.handlers.names().into_iter().map(|name| ("handler", name.to_string()));
    let services = active.service_names().into_iter().map(|name| ("service", name.to_string()));
    let listeners = runner.cordis.events.heard_by(run.owner()).into_iter().map(|name| ("listener", name.to_string()));
    registered
        .chain(handlers)
        .chain(services)
        .chain(listeners)
        .map(|(kind, name)| Contribution { kind, name })
        .collect()
}
