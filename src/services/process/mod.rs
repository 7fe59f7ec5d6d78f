//! `ctx.shell`, `ctx.subprocess` and `node:child_process`: child processes, by grant, that die with the fiber that started them.

mod blocking;
mod child;
mod environment;
mod group;
pub mod node;
mod output;
mod shell;
mod subprocess;

pub use child::SIGNALS;
pub use environment::Environment;
pub use group::kill_all;
pub use shell::Shell;
pub use subprocess::Subprocess;
