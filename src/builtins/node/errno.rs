//! The system's errors and signals, by the names that programs test for.

use std::{io, rc::Rc};

use crate::{
    cordis::Fiber,
    engine::{HostError, JsResult, Value},
    services::process::SIGNALS,
};

macro_rules! named {
    ($($name:ident)*) => { &[$((libc::$name, stringify!($name))),*] };
}

const ERRORS: &[(libc::c_int, &str)] = named!(
    E2BIG EACCES EADDRINUSE EAGAIN EBADF EBUSY ECANCELED ECHILD ECONNABORTED ECONNREFUSED ECONNRESET EDQUOT EEXIST
    EFAULT EFBIG EHOSTUNREACH EINTR EINVAL EIO EISDIR ELOOP EMFILE EMLINK ENAMETOOLONG ENETUNREACH ENFILE ENOBUFS
    ENODEV ENOENT ENOEXEC ENOMEM ENOSPC ENOSYS ENOTDIR ENOTEMPTY ENOTSUP ENOTTY ENXIO EOVERFLOW EPERM EPIPE ERANGE
    EROFS ESPIPE ESRCH ESTALE ETIMEDOUT ETXTBSY EXDEV
);

/// They differ between the phone's processor and a desktop's.
const OPEN_FLAGS: &[(libc::c_int, &str)] = named!(
    O_RDONLY O_WRONLY O_RDWR O_CREAT O_EXCL O_NOCTTY O_TRUNC O_APPEND O_DIRECTORY O_NOFOLLOW O_SYNC O_DSYNC O_NONBLOCK
);

pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    let table = |prefix: &str, rows: &[(libc::c_int, &str)]| {
        let add = |table: Value, &(number, name): &_| table.with(&format!("{prefix}{name}"), f64::from(number));
        rows.iter().fold(Value::inheriting(&Value::NULL), add)
    };
    Ok(Value::object()
        .with("errno", table("", ERRORS))
        .with("signals", table("SIG", &SIGNALS))
        .with("openFlags", table("", OPEN_FLAGS))
        .method("meaningOf", |args| Ok(meaning_of(args[0].coerce_number()?.clamp(0.0, 4096.0) as libc::c_int))))
}

/// An error with `code`, to which the script adds the call and the path.
pub fn failure(error: &io::Error) -> HostError {
    let number = error.raw_os_error().unwrap_or(match error.kind() {
        io::ErrorKind::InvalidFilename => libc::ENAMETOOLONG,
        io::ErrorKind::InvalidInput => libc::EINVAL,
        _ => libc::EIO,
    });
    refusal(number, &meaning_of(number))
}

/// The same, with a reason of the host's own.
pub fn refusal(number: libc::c_int, why: &str) -> HostError {
    let code = ERRORS.iter().find(|(known, _)| *known == number).map_or("UNKNOWN", |(_, name)| name);
    HostError::new("Error", why).with("errno", -number).with("code", code)
}

fn meaning_of(number: libc::c_int) -> String {
    let text = io::Error::from_raw_os_error(number).to_string();
    text.split(" (os error").next().unwrap_or_default().to_lowercase()
}
