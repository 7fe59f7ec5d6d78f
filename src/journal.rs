//! What a plugin has said and done, kept across its runs for its author to read.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
    time::Duration,
};

use serde::Serialize;

use crate::{firewall, stderr, text};

const KEPT_LINES: usize = 100;
const KEPT_CHARACTERS: usize = 2000;

pub struct Journal {
    pub plugin_id: Rc<str>,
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
    pub fn new(plugin_id: Rc<str>) -> Self {
        Self { plugin_id, lines: RefCell::default(), calls: 0.into(), errors: 0.into(), cpu: Cell::default() }
    }

    /// Keeps a line, and copies it to stderr.
    pub fn record(&self, run_id: &Rc<str>, level: &'static str, text: &str) {
        let text = firewall::redact(text);
        stderr::line(&format!("[cordis:{}] {text}", self.plugin_id));
        let mut lines = self.lines.borrow_mut();
        if lines.len() == KEPT_LINES {
            lines.pop_front();
        }
        lines.push_back(Line { level, text: text::cut(&text, KEPT_CHARACTERS).into(), plugin_run_id: run_id.clone() });
    }

    pub fn lines(&self) -> Vec<Line> {
        self.lines.borrow().iter().cloned().collect()
    }
}
