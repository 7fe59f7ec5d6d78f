//! A pattern and a text, for natives that run many searches and make no match objects.

use std::{ops::Range, ptr, slice};

use rquickjs_sys as q;

use super::program::{self, FLAGS, MATCHED, NOT_MATCHED, Search};
use crate::engine::{JsResult, Realm, Throw, Value, runtime};

/// No script may run while it is in use, since one could compile the pattern anew.
pub struct Subject {
    search: Search,
    /// The start and the end of each group, and then the engine's registers.
    captures: Vec<*const u8>,
    _owners: [Value; 2],
}

/// A text as the engine stores it.
#[derive(Clone, Copy)]
pub enum Units<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl Subject {
    /// `pattern` is the current realm's, and its `lastIndex` is 0. `None` if it is no regular expression.
    pub fn new(pattern: &Value, text: &Value) -> JsResult<Option<Self>> {
        if !pattern.test(q::JS_IsRegExp) {
            return Ok(None);
        }
        // SAFETY: the context and the value are live. This joins a text that is still in pieces.
        let text = text.derive(|context, text| unsafe { q::JS_ToString(context, text) })?;
        let exec = || Value::intrinsic("RegExp.prototype.exec").call(pattern, slice::from_ref(&text)).map(drop);
        Ok(program::overhear(exec)?.map(|search| {
            // SAFETY: `pattern` owns the program.
            let header = unsafe { *search.program };
            let captures = vec![ptr::null(); 2 * usize::from(header.groups) + usize::from(header.registers)];
            Self { search, captures, _owners: [pattern.clone(), text] }
        }))
    }

    /// Whether it was compiled with just these flags. A script can make a pattern tell others.
    pub fn has_flags(&self, told: &str) -> bool {
        // SAFETY: the owners keep the program.
        let bits = unsafe { *self.search.program }.flags;
        FLAGS.iter().filter(|(_, bit)| bits & bit != 0).map(|&(letter, _)| letter).eq(told.chars())
    }

    pub fn text(&self) -> Units<'_> {
        let Search { text, length, is_wide, .. } = self.search;
        // SAFETY: the owners keep the text, and the engine aligns a wide one.
        unsafe {
            if is_wide {
                Units::Utf16(slice::from_raw_parts(text.cast(), length))
            } else {
                Units::Latin1(slice::from_raw_parts(text, length))
            }
        }
    }

    pub fn length(&self) -> usize {
        self.search.length
    }

    /// The first match from `from` on.
    pub fn find(&mut self, from: usize) -> JsResult<Option<Range<usize>>> {
        Realm::check_running()?;
        if from > self.length() {
            return Ok(None);
        }
        let (search, captures) = (self.search, self.captures.as_mut_ptr());
        // SAFETY: the owners keep the search valid, and `captures` was sized for its program.
        match runtime::current().run(|context| unsafe { search.run(captures, from, context.cast()) })? {
            MATCHED => Ok(self.group(0)),
            NOT_MATCHED => Ok(None),
            _ => Err(Throw::error("the search was interrupted, or ran out of memory")),
        }
    }

    /// Those of the last match, without the match itself.
    pub fn groups(&self) -> impl Iterator<Item = Option<Range<usize>>> {
        // SAFETY: the owners keep the program.
        (1..unsafe { *self.search.program }.groups.into()).map(|index| self.group(index))
    }

    /// The place after the character at `at`.
    pub fn after(&self, at: usize) -> usize {
        // SAFETY: the owners keep the search valid.
        at + 1 + usize::from(unsafe { self.search.splits_character(at + 1) })
    }

    fn group(&self, index: usize) -> Option<Range<usize>> {
        let offset = |end: *const u8| {
            (!end.is_null()).then(|| (end.addr() - self.search.text.addr()) >> u8::from(self.search.is_wide))
        };
        Some(offset(self.captures[2 * index])?..offset(self.captures[2 * index + 1])?)
    }
}

impl Units<'_> {
    pub fn part(self, range: Range<usize>) -> Self {
        match self {
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Utf16(units) => Self::Utf16(&units[range]),
        }
    }

    pub fn append_to(self, text: &mut Vec<u16>) {
        match self {
            Self::Latin1(units) => text.extend(units.iter().map(|&unit| u16::from(unit))),
            Self::Utf16(units) => text.extend_from_slice(units),
        }
    }

    /// A string with a byte for each unit where that will do, as the engine would make it.
    pub fn to_value(self) -> Value {
        match self {
            Self::Latin1(units) => (&*encoding_rs::mem::decode_latin1(units)).into(),
            Self::Utf16(units) if encoding_rs::mem::is_utf16_latin1(units) => {
                Units::Latin1(&Vec::from_iter(units.iter().map(|&unit| unit as u8))).to_value()
            }
            Self::Utf16(units) => Value::from_utf16(units),
        }
    }
}
