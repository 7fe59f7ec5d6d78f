//! The surface: which messages the model sees, and where a new one goes.

use std::collections::HashSet;

use crate::json::{Json, Raw};

const MESSAGE_KINDS: [&str; 3] = ["user/message", "assistant/message", "tool/result"];

/// How a message event changes the surface.
#[derive(Default)]
pub struct Placement {
    pub replace: Option<(usize, usize)>,
    pub sources: Option<Box<[usize]>>,
    pub hidden: Vec<usize>,
    /// Where it goes once the hidden ones are out; `None` for last.
    position: Option<usize>,
}

impl Placement {
    /// Reads an event's `surfaceOp` and `sourceEventSeqs`. `None` for an event that is no message.
    pub fn read(kind: &str, seq: usize, op: Option<&Raw>, sources: Option<&Raw>) -> Result<Option<Self>, String> {
        let op = match (MESSAGE_KINDS.contains(&kind), op) {
            (true, Some(op)) => op,
            (false, None) => return Ok(None),
            (true, None) => return Err(format!("{kind} needs a surfaceOp")),
            (false, Some(_)) => return Err(format!("{kind} may not have a surfaceOp")),
        };
        let replace = match op.as_str().as_deref() {
            Some("append") => None,
            _ => Some(
                read_replace(&op.to_json()).ok_or("surfaceOp must be \"append\" or {op: \"replace\", start, end}")?,
            ),
        };
        let sources = sources.map(|sources| {
            let sources: Box<[usize]> = sources.parse().ok()?;
            let distinct = HashSet::<_>::from_iter(&sources).len() == sources.len();
            let may_be_empty = kind == "assistant/message";
            (distinct && sources.iter().all(|&source| source < seq) && (may_be_empty || !sources.is_empty()))
                .then_some(sources)
        });
        let sources =
            sources.map(|sources| sources.ok_or("sourceEventSeqs must list distinct earlier seqs")).transpose()?;
        Ok(Some(Self { replace, sources, ..Self::default() }))
    }

    /// Works out what a replace hides on `surface`.
    pub fn locate(&mut self, surface: &[usize]) -> Result<(), String> {
        let Some((start, end)) = self.replace else { return Ok(()) };
        let [first, last] = [start, end].map(|bound| surface.iter().position(|&seq| seq == bound));
        match first.zip(last).filter(|(first, last)| first <= last) {
            Some((first, last)) => (self.hidden, self.position) = (surface[first..=last].into(), Some(first)),
            // The app goes by seq and not by position, and cannot recover from a refusal.
            None if start <= end => {
                self.hidden = surface.iter().copied().filter(|seq| (start..=end).contains(seq)).collect()
            }
            None => return Err("the start of its surfaceOp lies after the end".into()),
        }
        let cited = HashSet::<_>::from_iter(self.sources.iter().flatten());
        match self.hidden.iter().find(|seq| !cited.contains(seq)) {
            Some(seq) => Err(format!("sourceEventSeqs must include {seq}, which the replace hides")),
            None => Ok(()),
        }
    }

    pub fn apply(&self, surface: &mut Vec<usize>, seq: usize) {
        if !self.hidden.is_empty() {
            let hidden = HashSet::<_>::from_iter(&self.hidden);
            surface.retain(|seq| !hidden.contains(seq));
        }
        surface.insert(self.position.unwrap_or(surface.len()), seq);
    }
}

/// Whether two `tool/result`s differ in nothing but the result's content.
pub fn is_same_result(one: &Raw, other: &Raw) -> bool {
    let [one, other] = [one, other].map(|data| {
        let mut data = data.to_json();
        data.pointer_mut("/message/content/0/content").map(Json::take);
        data
    });
    one == other
}

fn read_replace(op: &Json) -> Option<(usize, usize)> {
    let bounds = (op["start"].as_u64()? as usize, op["end"].as_u64()? as usize);
    (op["op"] == "replace" && op.as_object()?.len() == 3).then_some(bounds)
}
