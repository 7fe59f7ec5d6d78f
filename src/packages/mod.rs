//! Where a run's code comes from: a text, a file or an installed tree, and all that those import.

mod cache;
mod callee;
mod code;
mod commonjs;
mod entry;
mod evaluate;
mod loader;
pub mod npm;
mod own_files;
mod reach;
mod resolve;
mod syntax;
mod typescript;

pub use code::SyntaxError;
pub use entry::{EXTENSIONS, Entry};
pub use evaluate::{Expression, Program, Tree, TreeEntry};
pub use own_files::{Contents, OwnFiles};
pub use resolve::find_entry;
