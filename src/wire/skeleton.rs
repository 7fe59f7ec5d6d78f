//! Finds the id of a request that is too large to keep. Some clients put it last.

use crate::json::Json;

/// A request's own keys, id and method are far shorter than this.
const MAX_BYTES: usize = 4096;

/// A frame with each array and object inside it replaced by `0`, built from pieces as they pass.
#[derive(Default)]
pub struct Skeleton {
    text: Vec<u8>,
    depth: usize,
    in_string: bool,
    after_backslash: bool,
}

impl Skeleton {
    pub fn add(&mut self, piece: &[u8]) {
        for &byte in piece {
            let depth_before = self.depth;
            match byte {
                _ if self.after_backslash => self.after_backslash = false,
                b'\\' => self.after_backslash = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if depth_before <= 1 && self.text.len() < MAX_BYTES {
                self.text.push(if self.depth <= 1 { byte } else { b'0' });
            }
        }
    }

    pub fn id(&self) -> Option<Json> {
        let text = String::from_utf8_lossy(&self.text);
        let mut frame: Json = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        Some(frame.get_mut("id")?.take()).filter(|id| id.is_string() || id.is_number())
    }
}
