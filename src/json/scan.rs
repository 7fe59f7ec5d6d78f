//! The one validating pass over a JSON text. It has no recursion, so no nesting can overflow the stack.

use std::ops::Range;

use super::block::{end_of_plain_text, end_of_prose};

/// Containers down to this depth are indexed: enough to reach the `data` of a synced event without a second pass.
const INDEXED_DEPTH: usize = 5;

#[derive(Debug, thiserror::Error)]
#[error("expected {expected} at byte {offset}")]
pub struct SyntaxError {
    expected: &'static str,
    offset: usize,
}

/// What a scan learnt about a valid text.
#[derive(Debug, Default)]
pub struct Outline {
    pub depth: usize,
    /// The shallow arrays and objects, by rising start.
    pub(super) containers: Vec<Range<usize>>,
}

/// Hears of every string during a scan. A span includes the quotes.
pub trait Strings {
    fn key(&mut self, span: Range<usize>, escapes: Escapes);
    fn value(&mut self, span: Range<usize>, escapes: Escapes);
}

/// The most that a string's escapes could hide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Escapes {
    None,
    Ordinary,
    /// It spells a printable ASCII character as a `\u` escape.
    Disguising,
}

/// Checks that `text` is exactly one JSON value.
pub fn scan(text: &str, strings: &mut impl Strings) -> Result<Outline, SyntaxError> {
    let mut scanner = Scanner { bytes: text.as_bytes(), at: 0 };
    let mut outline = Outline { depth: 0, containers: Vec::with_capacity(16) };
    // The innermost container's closing byte, or 0 outside of all.
    let mut closer = 0;
    // For each open container, the closing byte of the one around it and its own place in the index.
    let mut open: Vec<(u8, usize)> = Vec::with_capacity(16);
    loop {
        let first = scanner.peek();
        let start = scanner.at;
        match first {
            b'"' => {
                let escapes = scanner.string()?;
                strings.value(start..scanner.at, escapes);
            }
            b'{' | b'[' => {
                open.push((closer, outline.containers.len()));
                closer = if first == b'{' { b'}' } else { b']' };
                outline.depth = outline.depth.max(open.len());
                if open.len() <= INDEXED_DEPTH {
                    outline.containers.push(start..start);
                }
                scanner.at += 1;
                if scanner.peek() != closer {
                    if closer == b'}' {
                        scanner.key(strings)?;
                    }
                    continue;
                }
            }
            b't' => scanner.word("true")?,
            b'f' => scanner.word("false")?,
            b'n' => scanner.word("null")?,
            _ => scanner.number()?,
        }
        // A value has ended: close what ends with it, up to the next value.
        loop {
            let next = scanner.peek();
            if next == b',' && closer != 0 {
                scanner.at += 1;
                if closer == b'}' {
                    scanner.key(strings)?;
                }
                break;
            }
            let Some((outer, index)) = open.pop() else {
                return if scanner.at == text.len() { Ok(outline) } else { Err(scanner.expected("the end")) };
            };
            if next != closer {
                return Err(scanner.expected("a comma or a closing bracket"));
            }
            scanner.at += 1;
            closer = outer;
            if open.len() < INDEXED_DEPTH {
                outline.containers[index].end = scanner.at;
            }
        }
    }
}

/// What is not inlined takes a copy, so that the position can stay in a register.
#[derive(Clone, Copy)]
struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Scanner<'_> {
    /// The current byte, or 0, which is valid nowhere, at the end.
    #[inline(always)]
    fn byte(&self) -> u8 {
        self.bytes.get(self.at).copied().unwrap_or(0)
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> u8 {
        loop {
            match self.byte() {
                byte @ b'!'.. => return byte,
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                control => return control,
            }
        }
    }

    #[inline(always)]
    fn eat(&mut self, wanted: u8) -> bool {
        let found = self.byte() == wanted;
        self.at += usize::from(found);
        found
    }

    #[cold]
    fn expected(self, expected: &'static str) -> SyntaxError {
        SyntaxError { expected, offset: self.at.min(self.bytes.len()) }
    }

    /// Reads a key and its colon.
    #[inline(always)]
    fn key(&mut self, strings: &mut impl Strings) -> Result<(), SyntaxError> {
        if self.peek() != b'"' {
            return Err(self.expected("a quoted key"));
        }
        let start = self.at;
        let escapes = self.string()?;
        strings.key(start..self.at, escapes);
        self.peek();
        if self.eat(b':') { Ok(()) } else { Err(self.expected("a colon")) }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Escapes, SyntaxError> {
        self.at = end_of_plain_text(self.bytes, self.at + 1);
        if self.eat(b'"') {
            return Ok(Escapes::None);
        }
        let escapes;
        (self.at, escapes) = self.rest_of_string()?;
        Ok(escapes)
    }

    /// Goes from its first escape to its end.
    #[inline(never)]
    fn rest_of_string(mut self) -> Result<(usize, Escapes), SyntaxError> {
        let mut escapes = Escapes::Ordinary;
        loop {
            let length = match self.bytes[self.at..] {
                [b'"', ..] => return Ok((self.at + 1, escapes)),
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => {
                    if matches!([a, b, c], [b'0', b'0', b'2'..=b'7']) {
                        escapes = Escapes::Disguising;
                    }
                    6
                }
                [b'\\', ..] => return Err(self.expected("a valid escape")),
                _ => return Err(self.expected("a closing quote")),
            };
            self.at = end_of_prose(self.bytes, self.at + length);
        }
    }

    #[inline(always)]
    fn word(&mut self, word: &'static str) -> Result<(), SyntaxError> {
        if !self.bytes[self.at..].starts_with(word.as_bytes()) {
            return Err(self.expected("a value"));
        }
        self.at += word.len();
        Ok(())
    }

    #[inline(always)]
    fn number(&mut self) -> Result<(), SyntaxError> {
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits("a value")?;
        }
        if self.eat(b'.') {
            self.digits("a digit")?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            _ = self.eat(b'+') || self.eat(b'-');
            self.digits("a digit")?;
        }
        Ok(())
    }

    #[inline(always)]
    fn digits(&mut self, expected: &'static str) -> Result<(), SyntaxError> {
        let start = self.at;
        self.at += self.bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        if self.at > start { Ok(()) } else { Err(self.expected(expected)) }
    }
}
