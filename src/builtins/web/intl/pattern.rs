//! Patterns such as `{month:3} {day}, {year}`, and the parts that they give.

use crate::engine::Value;

#[derive(Default)]
pub struct Parts(Vec<(&'static str, String)>);

impl Parts {
    /// `field` gets the name between each pair of braces, and the number after its colon.
    pub fn fill(&mut self, pattern: &'static str, mut field: impl FnMut(&mut Self, &'static str, Option<usize>)) {
        for (index, piece) in pattern.split(['{', '}']).enumerate() {
            match piece.split_once(':') {
                _ if index % 2 == 0 => self.push("literal", piece),
                Some((name, number)) => field(self, name, number.parse().ok()),
                None => field(self, piece, None),
            }
        }
    }

    pub fn push(&mut self, kind: &'static str, text: impl Into<String>) {
        let text = text.into();
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(("literal", last)) if kind == "literal" => last.push_str(&text),
            _ => self.0.push((kind, text)),
        }
    }

    pub fn text(self) -> String {
        self.0.into_iter().map(|(_, text)| text).collect()
    }

    pub fn to_value(&self) -> Value {
        Value::array(self.0.iter().map(|(kind, text)| Value::object().with("type", *kind).with("value", text.as_str())))
    }
}
