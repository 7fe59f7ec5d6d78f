//! The local zone of `Date`.
//!
//! The engine asks libc's `localtime_r` for offsets, and the host answers in its place. To turn a local time into an
//! instant, the engine asks for the offset at that time read as UTC, which is wrong for some hours around a change of
//! the clocks. So whatever takes a local time is wrapped, and its result is put right.

use std::{cell::Cell, ptr};

use super::{
    Args, JsResult, Realm, Value,
    jump::{self, Then},
};
use crate::os::zone::Zone;

const SETTERS: [&str; 8] =
    ["setFullYear", "setYear", "setMonth", "setDate", "setHours", "setMinutes", "setSeconds", "setMilliseconds"];

thread_local! {
    /// The seconds that the engine last asked about.
    static ASKED: Cell<Option<i64>> = const { Cell::new(None) };
}

/// Fills in only the offset, since the engine reads nothing else and nothing else in the binary calls it.
///
/// # Safety
/// Both pointers are valid, as for libc's.
#[unsafe(no_mangle)]
unsafe extern "C" fn localtime_r(time: *const i64, fields: *mut libc::tm) -> *mut libc::tm {
    jump::callback(|| {
        // SAFETY: the caller's promise. All zeros are a valid `tm`.
        unsafe {
            ASKED.set(Some(*time));
            ptr::write_bytes(fields, 0, 1);
            (*fields).tm_gmtoff = Zone::local().offset_at(*time).into();
        }
        Then::Return(fields)
    })
}

/// To be called in a new realm. The wrappers are made when a script first reads `Date`.
pub(super) fn correct_local_times() {
    Realm::lazy_global("Date", date_class);
}

/// Where the clocks never change, it is the engine's own.
fn date_class() -> JsResult<Value> {
    let class = Value::intrinsic("Date");
    if !Zone::local().ever_changes() {
        return Ok(class);
    }
    let prototype = Value::intrinsic("Date.prototype");
    let set_time = prototype.get("setTime")?;
    for name in SETTERS {
        let setter = Value::function_holding(name, vec![prototype.get(name)?, set_time.clone()], |args| {
            let time = call_original(args)?;
            match corrected(&time) {
                Some(time) => args.held[1].call(args.this, &[time]),
                None => Ok(time),
            }
        });
        prototype.define_hidden(name, setter);
    }
    let parse = Value::function_holding("parse", vec![class.get("parse")?], |args| {
        let time = call_original(args)?;
        Ok(corrected(&time).unwrap_or(time))
    });
    class.define_hidden("parse", parse);
    let traps =
        Value::inheriting(&Value::NULL).with("construct", Value::function_holding("", vec![set_time], construct));
    let wrapped = Value::proxy(&class, &traps)?;
    prototype.define_hidden("constructor", wrapped.clone());
    Ok(wrapped)
}

fn call_original(args: &Args) -> JsResult<Value> {
    ASKED.take();
    args.held[0].call(args.this, args.all)
}

fn construct(args: &Args) -> JsResult<Value> {
    ASKED.take();
    let date = Value::intrinsic("Reflect.construct").apply(args.all)?;
    if ASKED.get().is_some()
        && let Some(time) = corrected(&date.call_intrinsic("Date.prototype.getTime", &[])?)
    {
        args.held[0].call(&date, &[time])?;
    }
    Ok(date)
}

/// The right instant, if `time` is what the engine has just made of a local time and is wrong.
fn corrected(time: &Value) -> Option<Value> {
    let asked = ASKED.take()?;
    let time = time.as_f64()?;
    // The engine keeps whole minutes.
    let milliseconds = |offset: i32| f64::from(offset / 60) * 60_000.0;
    let zone = Zone::local();
    let reading = time + milliseconds(zone.offset_at(asked));
    if (reading / 1000.0).trunc() != asked as f64 {
        return None;
    }
    let right = reading - milliseconds(zone.offset_of_reading(asked));
    if right == time { None } else { Some(right.into()) }
}
