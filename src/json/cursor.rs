//! Reads a text that [`scan`](super::scan) has accepted, so nothing here reports an error.

use std::borrow::Cow;

use super::{
    block,
    escape::unescaped,
    widen::{WINDOW, widen_prose},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool(bool),
    Number,
    String,
    Array,
    Object,
}

/// A position at the start of a value or key.
pub struct Cursor<'a> {
    text: &'a str,
    pub(super) at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        match self.byte() {
            b'"' => Kind::String,
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            b't' => Kind::Bool(true),
            b'f' => Kind::Bool(false),
            b'n' => Kind::Null,
            _ => Kind::Number,
        }
    }

    /// Steps into the array or object here. [`next_entry`](Self::next_entry) then finds each of its entries.
    pub fn enter(&mut self) {
        self.at += 1;
    }

    /// Moves to the next item or key of the open container, or past its end.
    #[inline]
    pub fn next_entry(&mut self) -> bool {
        self.skip_separators();
        let closed = matches!(self.byte(), b']' | b'}');
        self.at += usize::from(closed);
        !closed
    }

    /// Reads a key and moves to its value.
    #[inline(always)]
    pub fn key(&mut self) -> Cow<'a, str> {
        let key = self.string();
        self.skip_separators();
        key
    }

    #[inline(always)]
    pub fn string(&mut self) -> Cow<'a, str> {
        self.at += 1;
        let plain = self.plain_text();
        if self.byte() == b'"' {
            self.at += 1;
            return plain.into();
        }
        let mut decoded = String::with_capacity(plain.len() + 64);
        decoded.push_str(plain);
        self.decode_rest(&mut decoded);
        decoded.into()
    }

    /// Reads the string here if it is written in ASCII, and decodes any escapes into a buffer that the caller reuses.
    pub fn ascii_string_in<'b>(&mut self, buffer: &'b mut String) -> Option<&'b str>
    where
        'a: 'b,
    {
        let bytes = self.text.as_bytes();
        let start = self.at + 1;
        let mut end = block::find(bytes, start, block::ends_plain_ascii);
        let plain = &self.text[start..end];
        if bytes[end] == b'"' {
            self.at = end + 1;
            return Some(plain);
        }
        while bytes[end] == b'\\' {
            end = block::end_of_ascii_prose(bytes, end + 2);
        }
        if bytes[end] != b'"' {
            return None;
        }
        self.at = start + plain.len();
        plain.clone_into(buffer);
        self.decode_rest(buffer);
        Some(buffer)
    }

    /// Reads any string, straight to UTF-16.
    pub fn utf16_string_in<'b>(&mut self, buffer: &'b mut Vec<u16>) -> &'b [u16] {
        self.at += 1;
        let mut length = 0;
        loop {
            if buffer.len() < length + 2 * WINDOW {
                buffer.resize(2 * (length + WINDOW).max(128), 0);
            }
            // The rare character below may need two units.
            let end = buffer.len() - 2;
            let (read, written) = widen_prose(&self.text.as_bytes()[self.at..], &mut buffer[length..end]);
            self.at += read;
            length += written;
            if self.byte() == b'"' {
                self.at += 1;
                return &buffer[..length];
            }
            length += self.character().encode_utf16(&mut buffer[length..]).len();
        }
    }

    fn character(&mut self) -> char {
        if self.byte() == b'\\' {
            return self.escape();
        }
        let character = self.text[self.at..].chars().next().unwrap_or_default();
        self.at += character.len_utf8();
        character
    }

    pub fn number(&mut self) -> f64 {
        let start = self.at;
        self.skip_bare_word();
        let word = &self.text[start..self.at];
        // The general parser takes several times as long over a count or a time.
        match word.parse::<u64>() {
            Ok(whole) if whole <= super::MAX_SAFE_INTEGER => whole as f64,
            _ => word.parse().unwrap_or(f64::NAN),
        }
    }

    /// Moves past the value here.
    #[inline(always)]
    pub fn skip(&mut self) {
        match self.byte() {
            b'"' => self.skip_string(),
            b'{' | b'[' => self.skip_container(),
            _ => self.skip_bare_word(),
        }
    }

    fn skip_container(&mut self) {
        let mut depth = 0_usize;
        loop {
            match self.byte() {
                b'"' => self.skip_string(),
                b'{' | b'[' => (depth, self.at) = (depth + 1, self.at + 1),
                b'}' | b']' => (depth, self.at) = (depth - 1, self.at + 1),
                _ => self.at += 1,
            }
            if depth == 0 {
                return;
            }
        }
    }

    #[inline(always)]
    fn byte(&self) -> u8 {
        self.text.as_bytes()[self.at]
    }

    #[inline(always)]
    fn skip_separators(&mut self) {
        while matches!(self.byte(), b',' | b':' | ..=b' ') {
            self.at += 1;
        }
    }

    fn skip_bare_word(&mut self) {
        self.at = block::find(self.text.as_bytes(), self.at, block::ends_bare_word);
    }

    #[inline(always)]
    fn plain_text(&mut self) -> &'a str {
        let start = self.at;
        self.at = block::end_of_plain_text(self.text.as_bytes(), start);
        &self.text[start..self.at]
    }

    #[inline(always)]
    fn skip_string(&mut self) {
        self.at = block::end_of_plain_text(self.text.as_bytes(), self.at + 1);
        while self.byte() == b'\\' {
            self.at = block::end_of_prose(self.text.as_bytes(), self.at + 2);
        }
        self.at += 1;
    }

    #[inline(never)]
    fn decode_rest(&mut self, decoded: &mut String) {
        while self.byte() == b'\\' {
            decoded.push(self.escape());
            decoded.push_str(self.plain_text());
        }
        self.at += 1;
    }

    #[inline(always)]
    fn escape(&mut self) -> char {
        if self.text.as_bytes()[self.at + 1] == b'u'
            && let Some(unit) = self.unicode_escape()
        {
            self.at += 6;
            let pair = self.unicode_escape().and_then(|low| char::decode_utf16([unit, low]).next()?.ok());
            let character = pair.or(char::from_u32(unit.into())).unwrap_or(char::REPLACEMENT_CHARACTER);
            self.at += 6 * (character.len_utf16() - 1);
            return character;
        }
        self.at += 2;
        unescaped(self.text.as_bytes()[self.at - 1]).into()
    }

    fn unicode_escape(&self) -> Option<u16> {
        u16::from_str_radix(self.text[self.at..].strip_prefix("\\u")?.get(..4)?, 16).ok()
    }
}
