//! What `process` and `os` tell of the host and its machine.

use std::{ffi::CStr, rc::Rc};

use crate::{
    base::text,
    cordis::{Fiber, Kind},
    engine::{JsResult, Realm, Value},
    firewall,
    os::{clock, process, workspace},
    services::process::Environment,
};

/// All that a plugin which is not an installed package sees of the host's environment.
const SHOWN: [&str; 5] = ["HOME", "PATH", "TMPDIR", "TZ", "LANG"];
const MAX_LINE_CHARACTERS: usize = 100_000;

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let folder = &lifetime.cordis.config.workspace;
    let reading = lifetime.clone();
    let measured = lifetime.clone();
    let owner = lifetime.owner.clone();
    let (user, group) = process::identity();
    let arch = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    Ok(Value::object()
        .with("global", Realm::globals())
        .with("arch", arch)
        .with("pid", f64::from(std::process::id()))
        .with("ppid", f64::from(std::os::unix::process::parent_id()))
        .with("uid", f64::from(user))
        .with("gid", f64::from(group))
        .with("workspace", &*workspace::real_path(folder).unwrap_or_else(|_| folder.clone()).to_string_lossy())
        .method("environment", move |_| Ok(environment(&reading)))
        .method("machine", |_| Ok(machine()))
        .method("executable", |_| Ok(std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned()))
        .method("steadyTime", |_| {
            let now = clock::steady_time();
            Ok(Value::array([(now.as_secs() as f64).into(), f64::from(now.subsec_nanos()).into()]))
        })
        .method("usage", move |_| {
            let owner = &measured.owner;
            let usage = Value::object().with("bytes", owner.memory_bytes()).with("bytesLeft", owner.memory_left());
            Ok(usage.with("microseconds", owner.journal.cpu.get().as_micros() as f64))
        })
        .method("log", move |args| {
            let level = if args[0].is_truthy() { "warn" } else { "log" };
            // Blanked before it is cut, or half a credential could slip through.
            args[1].with_str(|line| owner.log(level, &text::cut(&firewall::redact(line), MAX_LINE_CHARACTERS)))
        }))
}

fn environment(fiber: &Fiber) -> Value {
    let variables = Value::object();
    for (name, value) in Environment::scrubbed().0 {
        let name = name.to_string_lossy();
        if fiber.owner.kind == Kind::Installed || SHOWN.contains(&&*name) {
            variables.define(&name, &*value.to_string_lossy());
        }
    }
    variables.with("DSH_HOME", &*fiber.cordis.config.workspace.join(".dsh").to_string_lossy())
}

fn machine() -> Value {
    /// The kernel gives loads as fixed-point numbers.
    const LOAD_UNIT: f64 = 65536.0;
    let names = rustix::system::uname();
    let state = rustix::system::sysinfo();
    let text = |name: &CStr| name.to_string_lossy().into_owned();
    let unit = f64::from(state.mem_unit.max(1));
    Value::object()
        .with("type", text(names.sysname()))
        .with("hostname", text(names.nodename()))
        .with("release", text(names.release()))
        .with("version", text(names.version()))
        .with("machine", text(names.machine()))
        .with("uptime", state.uptime as f64)
        .with("totalmem", state.totalram as f64 * unit)
        .with("freemem", state.freeram as f64 * unit)
        .with("loadavg", Value::array(state.loads.map(|load| (load as f64 / LOAD_UNIT).into())))
        .method("processors", |_| Ok(std::thread::available_parallelism().map_or(1, usize::from)))
        .method("account", |_| Ok(account()))
}

/// The fields of the host's user in `/etc/passwd`.
fn account() -> Option<Value> {
    let user = process::identity().0.to_string();
    let accounts = std::fs::read_to_string("/etc/passwd").ok()?;
    accounts.lines().find_map(|line| match Vec::from_iter(line.split(':'))[..] {
        [name, _, id, _, _, home, shell] if id == user => {
            Some(Value::object().with("username", name).with("homedir", home).with("shell", shell))
        }
        _ => None,
    })
}
