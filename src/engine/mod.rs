//! QuickJS: realms, values, and the one gate through which plugin code runs.
//!
//! This is the only module that touches the engine. The rules for everything above it:
//!
//! - Values are made, read and called inside a gate ([`Realm::call`] and its kin) or a native function, and belong
//!   to the realm that is current there. Even reading a property can run plugin code, so no `RefCell` may be borrowed
//!   meanwhile.
//! - A [`Value`] or [`Realm`] held by Rust is a root. A native's closure must therefore not own one for longer than
//!   its fiber lives, or its realm is never freed; [`Value::function_holding`] keeps values where the collector sees
//!   them.

mod activity;
mod clock;
mod engine;
mod fault;
mod from_json;
mod gate;
mod globals;
mod inspect;
mod jobs;
mod lazy;
mod memory;
mod native;
mod object;
mod promise;
mod realm;
mod source;
mod to_json;
mod value;

pub use activity::{Activity, Ambient, CallOptions, Limits, Owner};
pub use engine::{THREAD_STACK_BYTES, engine_version};
pub use fault::{Cause, Fault, HostError, JsResult, Throw};
pub use gate::in_one_turn;
pub use globals::{AbortSource, DECLARATION, Watch, abort_reason, aborted, dom_exception};
pub use memory::Charge;
pub use native::Args;
pub use promise::Continuation;
pub use realm::Realm;
pub use source::{Glue, SyntaxError, check_syntax};
pub use to_json::Strictness;
pub use value::Value;
