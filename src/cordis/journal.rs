//! What a plugin has said and done, kept across its runs for its author to read.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
    time::Duration,
};

use serde::Serialize;

use crate::{base::text, firewall, os::stderr};

const KEPT_LINES: usize = 100;
const KEPT_CHARACTERS: usize = 2000;

pub struct Journal {
    pub plugin_id: Rc<str>,
    /// The first faults, for a front end that shows them itself. Without it they go to stderr.
    faults: Option<RefCell<Vec<String>>>,
    lines: RefCell<VecDeque<Line>>,
    pub calls: Cell<u64>,
    pub errors: Cell<u64>,
    pub cpu: Cell<Duration>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub level: &'static str,
    pub text: String,
    pub plugin_run_id: Rc<str>,
}

impl Journal {
    pub fn new(plugin_id: Rc<str>, echoes_faults: bool) -> Self {
        Self {
            plugin_id,
            faults: (!echoes_faults).then(RefCell::default),
            lines: RefCell::default(),
            calls: 0.into(),
            errors: 0.into(),
            cpu: Cell::default(),
        }
    }

    /// Keeps a line, and copies it to stderr.
    pub fn record(&self, run_id: &Rc<str>, level: &'static str, text: &str, is_fault: bool) {
        let text = firewall::redact(text);
        match self.faults.as_ref().filter(|_| is_fault) {
            Some(faults) if faults.borrow().len() == KEPT_LINES => {}
            Some(faults) => faults.borrow_mut().push(text.to_string()),
            None => stderr::line(&format!("[cordis:{}] {text}", self.plugin_id)),
        }
        let mut lines = self.lines.borrow_mut();
        if lines.len() == KEPT_LINES {
            lines.pop_front();
        }
        lines.push_back(Line { level, text: text::cut(&text, KEPT_CHARACTERS).into(), plugin_run_id: run_id.clone() });
    }

    pub fn faults(&self) -> Vec<String> {
        self.faults.as_ref().map(|faults| faults.borrow().clone()).unwrap_or_default()
    }

    pub fn lines(&self) -> Vec<Line> {
        self.lines.borrow().iter().cloned().collect()
    }
}
