//! QuickJS made safe: a realm with a runtime and a heap of its own, its values, and the one gate into it.
//!
//! This is the only module that touches the engine, and it knows nothing of plugins. `docs/architecture.md` says how
//! code is stopped and how values cross between realms. The rules for everything above it:
//!
//! - Values are made, read and called inside the gate ([`Realm::call`] and its kin) or a native function. Anywhere else
//!   that panics. Even reading a property can run a script, so no `RefCell` may be borrowed meanwhile.
//! - A [`Realm`] keeps its heap alive, and a [`Value`] its object. So a native's closure must not own its own realm,
//!   and [`Value::function_holding`] keeps values where the collector sees them.
//! - Nothing can stop a native. One that may take long asks [`Realm::check_running`] as it goes.

#![allow(unsafe_code, reason = "the engine is a C library")]

mod abort;
mod account;
mod alarm;
mod arenas;
mod atom;
mod bytes;
mod callee;
mod compile;
mod fairness;
mod fault;
mod from_json;
mod gate;
mod globals;
mod heap;
mod import;
mod inspect;
mod intrinsics;
mod jobs;
mod jump;
mod late;
mod lazy;
mod limits;
mod local_time;
mod membrane;
mod module;
mod native;
mod object;
mod promise;
mod realm;
mod reflect;
mod runtime;
mod search;
mod stack;
mod stand_in;
#[cfg(test)]
mod tests;
mod to_json;
mod turn;
mod value;
mod work;

pub use abort::{AbortSource, Watch, abort_reason, aborted, dom_exception};
pub use account::{Account, Charge, Limits, Verdict};
pub use alarm::set_curfew;
pub use compile::{CompileError, Compiled, Goal, compile};
pub use fault::{Cause, Fault, HostError, JsResult, Throw, censor_faults};
pub use module::{Fetching, Glue, HOST_FILES, Loader, Module};
pub use native::Args;
pub use promise::Continuation;
pub use realm::{Realm, Tenant};
pub use runtime::engine_version;
pub use stack::with_stack;
pub use to_json::Strictness;
pub use turn::in_one_turn;
pub use value::Value;
pub use work::{Activity, Ambient, CallOptions};
