//! `cargo bench [-- --peer COMMAND]`: the release binary beside any other host, and beside the floor.

#![allow(clippy::disallowed_methods, reason = "the benchmark does not run in iSH")]

mod growth;
mod libraries;
mod market;
mod store;
mod subject;
mod web;
mod workloads;

use std::io::{self, BufRead, BufReader, Write};

use clap::Parser;
use subject::Subject;

/// Its name, and how to measure it in a fresh process.
type Workload = (&'static str, fn(&mut Subject) -> f64);

#[derive(Parser)]
struct Options {
    /// The host to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_cordis-host"))]
    host: String,
    /// Another host to measure beside it
    #[arg(long)]
    peer: Option<String>,
    /// Each figure is the median of this many fresh processes
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Give thousands of instructions in place of µs, for the app's requests. It needs valgrind
    #[arg(long, conflicts_with = "peer")]
    instructions: bool,
    /// Only the workloads whose name has this
    #[arg(default_value = "")]
    only: String,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
    #[arg(long, hide = true)]
    floor: bool,
}

fn main() -> io::Result<()> {
    let options = Options::parse();
    if options.floor {
        return be_the_floor();
    }
    let floor = format!("{} --floor", std::env::current_exe()?.display());
    let compared = Vec::from_iter([&options.host, &floor].into_iter().chain(&options.peer).map(String::as_str));
    let mut out = io::stdout();

    if options.instructions {
        let timed = Vec::from_iter(workloads::ALL.iter().filter(|(name, _)| name.ends_with("µs")).copied());
        return measure(&options, &timed, &compared[..1])
            .try_for_each(|(name, figures)| writeln!(out, "{:<56}{:12.1}", name.trim_end_matches(", µs"), figures[0]));
    }
    let heading = if options.peer.is_some() { "        peer   peer/host" } else { "" };
    writeln!(out, "{:<56}        host       floor{heading}", "workload")?;
    for (name, mut figures) in measure(&options, &[workloads::ALL, libraries::TEXT].concat(), &compared) {
        figures.extend(figures.get(2).map(|peer| peer / figures[0]));
        writeln!(out, "{name:<56}{}", String::from_iter(figures.iter().map(|figure| format!("{figure:12.1}"))))?;
    }
    writeln!(out, "\n{:<56}        host", "the host alone")?;
    let own = [libraries::LIBRARIES, store::ALL, web::ALL, market::ALL, growth::ALL].concat();
    measure(&options, &own, &[&format!("{} --allow web", options.host)])
        .try_for_each(|(name, figures)| writeln!(out, "{name:<56}{:12.2}", figures[0]))
}

/// The commands take turns, so that a busy moment of the machine falls on all of them.
fn measure(
    options: &Options,
    workloads: &[Workload],
    commands: &[&str],
) -> impl Iterator<Item = (&'static str, Vec<f64>)> {
    workloads.iter().filter(|(name, _)| name.contains(&options.only)).map(move |(name, workload)| {
        let mut samples = vec![Vec::new(); commands.len()];
        for _ in 0..options.rounds {
            for (samples, command) in samples.iter_mut().zip(commands) {
                samples.push(workload(&mut Subject::spawn(command, options.instructions)));
            }
        }
        (*name, samples.into_iter().map(median).collect())
    })
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The least that any host must do: read each line, and answer.
fn be_the_floor() -> io::Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, io::stdin());
    let mut output = io::stdout();
    while input.skip_until(b'\n')? > 0 {
        output.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":\"1\",\"result\":\"floor\"}\n")?;
    }
    Ok(())
}
