//! The process that is being measured.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    rc::Rc,
    time::Instant,
};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Subject {
    process: Child,
    replies: BufReader<ChildStdout>,
    born: Instant,
    plugins: usize,
    command: String,
    workspace: Rc<TempDir>,
    /// Every frame so far, if costs are to be counted in instructions.
    sent: Option<String>,
}

/// As the app writes it, with every slash escaped.
pub fn frame(method: &str, mut params: Value) -> String {
    params["sessionId"] = "s1".into();
    json!({ "jsonrpc": "2.0", "id": "1", "method": method, "params": params }).to_string().replace('/', "\\/") + "\n"
}

impl Subject {
    pub fn spawn(command: &str, counts_instructions: bool) -> Self {
        let mut subject = Self::spawn_in(command, TempDir::new().unwrap().into());
        subject.sent = counts_instructions.then(String::new);
        subject
    }

    fn spawn_in(command: &str, workspace: Rc<TempDir>) -> Self {
        let mut launch = launcher(command, workspace.path());
        let born = Instant::now();
        let mut process = launch.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        Self { process, replies, born, plugins: 0, command: command.into(), workspace, sent: None }
    }

    /// A new process in the same workspace.
    pub fn restart(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
        *self = Self::spawn_in(&self.command, self.workspace.clone());
    }

    pub fn workspace(&self) -> &Path {
        self.workspace.path()
    }

    pub fn write(&mut self, frame: &str) {
        self.sent.iter_mut().for_each(|sent| sent.push_str(frame));
        self.process.stdin.as_ref().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    /// The next result, which must be a success.
    pub fn read(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let result = serde_json::from_str::<Value>(&line).unwrap()["result"].take();
        assert!(!result.is_null() && result["ok"] != false && result["isError"] != true, "{line}");
        result
    }

    pub fn send(&mut self, frame: &str) -> Value {
        self.write(frame);
        self.read()
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(&frame(method, params))
    }

    /// An `invoke` that must give `value`. Gives its frame.
    pub fn invoke(&mut self, params: Value, value: Value) -> String {
        let frame = frame("invoke", params);
        let result = self.send(&frame);
        assert!(result["value"] == value || result == "floor", "{result}");
        frame
    }

    /// Gives the ids of the last.
    pub fn start_plugins(&mut self, count: usize) -> Value {
        let start = |_, _| {
            self.plugins += 1;
            self.start(&include_str!("plugin.js").replace("NUMBER", &self.plugins.to_string()))
        };
        (0..count).fold(Value::Null, start)
    }

    /// Gives the new plugin's ids.
    pub fn start(&mut self, source: &str) -> Value {
        let plugin = json!({ "kind": "new", "idPrefix": "bench" });
        let ids = self.call(
            "define",
            json!({ "plugin": plugin, "name": "Bench", "purpose": "Bench.", "code": { "host": source } }),
        );
        let run =
            self.call("run", json!({ "pluginId": ids["pluginId"], "packageId": ids["packageId"], "mode": "run" }));
        json!({ "pluginId": run["pluginId"], "pluginRunId": run["pluginRunId"] })
    }

    /// Microseconds of the subject's own CPU for one operation, or thousands of instructions, after a tenth as many
    /// operations to warm up.
    pub fn cost(&mut self, count: usize, mut operation: impl FnMut(&mut Self)) -> f64 {
        let count = if self.sent.is_some() { count.min(20) } else { count };
        let spent =
            |subject: &Self| subject.sent.as_ref().map_or_else(|| subject.cpu_us(), |sent| subject.replay(sent));
        (0..count.div_ceil(10)).for_each(|_| operation(self));
        let before = spent(self);
        (0..count).for_each(|_| operation(self));
        (spent(self) - before) / count as f64
    }

    /// Thousands of instructions that a fresh process takes to answer `frames`.
    fn replay(&self, frames: &str) -> f64 {
        let workspace = TempDir::new().unwrap();
        let input = workspace.path().join("frames");
        fs::write(&input, frames).unwrap();
        let counted =
            format!("valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null {}", self.command);
        let output =
            launcher(&counted, workspace.path()).stdin(fs::File::open(input).unwrap()).output().expect("valgrind");
        let report = String::from_utf8(output.stderr).unwrap();
        let count = report.split_whitespace().skip_while(|word| *word != "refs:").nth(1).expect(&report);
        count.replace(',', "").parse::<f64>().unwrap() / 1e3
    }

    pub fn age_ms(&self) -> f64 {
        self.born.elapsed().as_secs_f64() * 1e3
    }

    pub fn resident_mib(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let kib = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1);
        kib.unwrap().parse::<f64>().unwrap() / 1024.0
    }

    pub fn cpu_us(&self) -> f64 {
        let mut clock = 0;
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: both pointers are to locals of the right types.
        let status = unsafe {
            libc::clock_getcpuclockid(self.process.id() as _, &mut clock) | libc::clock_gettime(clock, &mut time)
        };
        assert_eq!(status, 0);
        time.tv_sec as f64 * 1e6 + time.tv_nsec as f64 / 1e3
    }
}

fn launcher(command: &str, workspace: &Path) -> Command {
    let words = Vec::from_iter(command.split(' '));
    let mut launcher = Command::new(words[0]);
    launcher.args(&words[1..]).env("HARNESS_MOBILE_WORKSPACE", workspace);
    launcher
}

impl Drop for Subject {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
