//! Searching text faster than the engine does, with exactly its results.
//!
//! The engine tries a pattern at every position. [`program`] has it try only where [`starts`] allows a match, and
//! [`shortcuts`] spares `split`, `replace` and `includes` their overhead on long texts.

mod opcode;
mod program;
mod shortcuts;
mod starts;
mod subject;

pub(super) use shortcuts::install;
