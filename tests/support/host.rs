//! One host process, with its replies filed by id. It panics at anything that is not a well-formed reply.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, mpsc},
    thread,
};

use serde_json::{Value, json};

use super::{PATIENCE, retry};

pub struct Host {
    pub process: Child,
    stdin: Option<ChildStdin>,
    lines: mpsc::Receiver<Vec<u8>>,
    stderr: Arc<Mutex<Vec<u8>>>,
    /// Frames that have been read, and that nobody has asked for yet.
    pub unclaimed: Vec<Value>,
    pub session: String,
    sent: usize,
}

impl Host {
    pub fn spawn(command: &mut Command) -> Self {
        let mut host = Self::with_stderr_unread(command);
        let pipe = host.process.stderr.take().unwrap();
        let stderr = host.stderr.clone();
        thread::spawn(move || {
            for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
                stderr.lock().unwrap().extend(line.into_iter().chain([b'\n']));
            }
        });
        host
    }

    pub fn with_stderr_unread(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdin = process.stdin.take();
        let stdout = process.stdout.take().unwrap();
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(stdout).split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, stdin, lines, stderr: Arc::default(), unclaimed: Vec::new(), session: "s1".into(), sent: 0 }
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.stdin.as_mut().unwrap().write_all(bytes.as_ref()).expect("the host closed its stdin");
    }

    /// Sends a request without waiting, and gives its id.
    pub fn send(&mut self, method: &str, params: Value) -> String {
        self.sent += 1;
        let id = format!("step-{}", self.sent);
        self.write(format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })));
        id
    }

    /// The whole frame.
    pub fn reply(&mut self, id: &str) -> Value {
        self.claim(|frame| frame["id"] == id)
    }

    /// The next frame that does not answer a call of `send`.
    pub fn other_frame(&mut self) -> Value {
        self.claim(|frame| !frame["id"].as_str().is_some_and(|id| id.starts_with("step-")))
    }

    fn claim(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unclaimed.iter().position(&is_wanted) {
            return self.unclaimed.remove(index);
        }
        loop {
            let line = self
                .lines
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|why| panic!("no reply ({why}); stderr: {}", self.stderr()));
            match decode(&line) {
                frame if is_wanted(&frame) => return frame,
                frame => self.unclaimed.push(frame),
            }
        }
    }

    /// Like `send`, for the host's session.
    pub fn begin(&mut self, method: &str, mut params: Value) -> String {
        params["sessionId"] = self.session.as_str().into();
        self.send(method, params)
    }

    /// The result of a request that must not be a protocol error.
    #[track_caller]
    pub fn result(&mut self, id: &str) -> Value {
        let mut frame = self.reply(id);
        assert!(frame.get("result").is_some(), "{frame}");
        frame["result"].take()
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.result(&id)
    }

    /// Defines a new plugin, and gives the parameters that run it.
    #[track_caller]
    pub fn define(&mut self, source: &str) -> Value {
        let plugin = json!({ "kind": "new", "idPrefix": "demo" });
        let ids = self.call(
            "define",
            json!({ "plugin": plugin, "name": "Demo", "purpose": "A test.", "code": { "host": source } }),
        );
        json!({ "pluginId": ids["pluginId"], "packageId": ids["packageId"], "mode": "run" })
    }

    /// Defines and runs a plugin that must start.
    #[track_caller]
    pub fn start(&mut self, source: &str) -> Value {
        let params = self.define(source);
        let run = self.call("run", params);
        assert_eq!(run["ok"], true, "{run}");
        run
    }

    pub fn begin_handler(&mut self, run: &Value, method: &str, arguments: Value) -> String {
        let plugin = &run["pluginId"];
        let run = &run["pluginRunId"];
        self.begin("invoke", json!({ "target": "handler", "pluginId": plugin, "pluginRunId": run, "method": method, "arguments": arguments }))
    }

    /// The value of a handler that must succeed.
    #[track_caller]
    pub fn handler(&mut self, run: &Value, method: &str, arguments: Value) -> Value {
        let id = self.begin_handler(run, method, arguments);
        let mut result = self.result(&id);
        assert_eq!(result["ok"], true, "{result}");
        result["value"].take()
    }

    /// What the body of an async function returns, in a new plugin that has injected `services`.
    #[track_caller]
    pub fn evaluate(&mut self, services: &[&str], body: &str) -> Value {
        let run = self.start(&format!(
            "return {{ inject: {services:?}, apply(ctx) {{ harness.handle('it', async () => {{ {body}\n}}) }} }}"
        ));
        self.handler(&run, "it", Value::Null)
    }

    #[track_caller]
    pub fn tool(&mut self, name: &str, arguments: Value) -> Value {
        self.call("invoke", json!({ "target": "tool", "name": name, "arguments": arguments }))
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.stderr.lock().unwrap()).into()
    }

    pub fn signal(&self, signal: libc::c_int) {
        // SAFETY: `kill` takes integers, and the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.process.id() as libc::pid_t, signal) }, 0);
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// Waits for the process to end. The frames that it has left go to `unclaimed`.
    pub fn wait(&mut self) -> ExitStatus {
        let status = retry(|| self.process.try_wait().unwrap().ok_or("the host did not exit")).unwrap();
        self.unclaimed.extend(self.lines.iter().map(|line| decode(&line)));
        status
    }

    pub fn finish(&mut self) -> ExitStatus {
        self.close_stdin();
        self.wait()
    }

    /// A file of the process in `/proc`.
    pub fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.process.id())).unwrap()
    }

    /// A number from `/proc/PID/status`, such as `VmRSS` in KiB.
    pub fn status(&self, field: &str) -> u64 {
        let status = self.proc_file("status");
        let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    }
}

fn decode(line: &[u8]) -> Value {
    let mut reader = serde_json::Deserializer::from_slice(line);
    reader.disable_recursion_limit();
    let frame: Value = serde::Deserialize::deserialize(&mut reader).expect("a line of stdout is not JSON");
    reader.end().expect("a line of stdout has more than a frame");
    for message in frame.as_array().map_or(std::slice::from_ref(&frame), |batch| batch) {
        let kinds = ["result", "error", "method"].iter().filter(|kind| message.get(kind).is_some()).count();
        assert!(message["jsonrpc"] == "2.0" && kinds == 1 && line.len() <= 4 << 20, "not a frame: {frame}");
    }
    frame
}

impl Drop for Host {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
