//! `ctx.shell` and `ctx.subprocess`: child processes, by grant, that die with the fiber that started them.

mod child;
mod environment;
mod group;
mod output;
mod shell;
mod subprocess;

pub use group::kill_all;
pub use shell::Shell;
pub use subprocess::Subprocess;
