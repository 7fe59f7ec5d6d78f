//! Where a match of a pattern can start, read from the engine's bytecode for it.
//!
//! The answer may name too many places, and never too few: whatever is not understood allows everything.

use super::opcode::Opcode;

/// How many leading characters of a match are looked at: one for each bit of a byte.
const MAX_WIDTH: usize = 8;
/// A larger pattern is left to the engine, so that compiling it stays quick.
const MAX_CODE_BYTES: usize = 32 << 10;

/// It is stored among a pattern's bytes, so it has no alignment and any bytes are a valid one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Starts {
    /// For each [`slot`], the offsets in a match at which its characters may stand. The highest bit is offset 0.
    offsets: [u8; 256],
    /// Every match has at least this many characters, unless it begins with `^`. It is 0 if all begin so.
    width: u8,
    /// Not 0 if a match may begin with `^`, which `offsets` says nothing of.
    is_anchored: u8,
}

/// ASCII has a slot for each character. All others share the upper half.
#[inline(always)]
fn slot(character: u32) -> usize {
    (if character < 0x80 { character } else { 0x80 | character & 0x7f }) as usize
}

impl Starts {
    /// `code` matches at one position. `None` if that could be any.
    pub fn of(code: &[u8], is_unicode: bool) -> Option<Self> {
        if code.len() > MAX_CODE_BYTES {
            return None;
        }
        let starts = Self { offsets: [0; 256], width: 0, is_anchored: 0 };
        let mut walk = Walk { code, is_unicode, starts, width: None };
        let mut seen = vec![0_u8; code.len()];
        let mut pending = vec![(0, 0)];
        while let Some((at, offset)) = pending.pop() {
            if offset >= walk.width.unwrap_or(MAX_WIDTH) {
                walk.end_at(offset);
            } else if *seen.get(at)? & 1 << offset == 0 {
                seen[at] |= 1 << offset;
                pending.extend(walk.step(at, offset)?.into_iter().flatten());
            }
        }
        let width = walk.width.unwrap_or(0);
        let offsets = walk.starts.offsets.map(|offsets| offsets & !(0xff_u32 >> width) as u8);
        (walk.width != Some(0)).then_some(Self { offsets, width: width as u8, ..walk.starts })
    }

    /// The first place from `from` on at which a match may start.
    #[inline]
    pub fn next<Unit: Copy + Into<u32>>(&self, text: &[Unit], mut from: usize) -> Option<usize> {
        if from == 0 && self.is_anchored != 0 {
            return Some(0);
        }
        let last = usize::from(self.width).checked_sub(1)? % MAX_WIDTH;
        // Each window is read from its end, where one character can rule out all of its starts.
        'windows: loop {
            // Most characters stand nowhere in a match, and are passed over with the least work.
            while self.offsets[slot((*text.get(from + last)?).into())] == 0 {
                from += last + 1;
            }
            let window = text.get(from..from + last + 1)?;
            // Bit `n` is for a match that starts `n` characters into the window.
            let mut possible = u32::MAX;
            for (index, &unit) in window.iter().enumerate().rev() {
                possible &= (u32::from(self.offsets[slot(unit.into())]) | !0xff) >> (MAX_WIDTH - 1 - index);
                if possible & 1 == 0 {
                    from += possible.trailing_zeros() as usize;
                    continue 'windows;
                }
            }
            return Some(from);
        }
    }
}

/// An instruction, and how many characters have been matched before it.
type Place = (usize, usize);

/// Follows every way through a pattern for its first few characters.
struct Walk<'a> {
    code: &'a [u8],
    is_unicode: bool,
    starts: Starts,
    /// The least offset at which a way has ended or has been lost.
    width: Option<usize>,
}

impl Walk<'_> {
    /// Where the instruction at `at` leads. `None` if the code is cut short.
    fn step(&mut self, at: usize, offset: usize) -> Option<[Option<Place>; 2]> {
        let code = self.code;
        let opcode = Opcode::read(*code.get(at)?);
        let after = at + opcode.length();
        let operands = code.get(at + 1..after)?;
        let target = || Some((after.checked_add_signed(i32::from_le_bytes(*operands.last_chunk()?) as isize)?, offset));
        let mut take = |ranges: &mut dyn Iterator<Item = (u32, u32)>, ignores_case, next| {
            ranges.for_each(|(low, high)| self.allow(low, high, ignores_case, offset));
            [Some((next, offset + 1)), None]
        };
        Some(match opcode {
            Opcode::Character { ignores_case, .. } => {
                let character = number(operands);
                take(&mut [(character, character)].into_iter(), ignores_case, after)
            }
            Opcode::Ranges { bytes, ignores_case } => {
                let end = after + number(operands) as usize * 2 * bytes;
                let pairs = code.get(after..end)?.chunks_exact(2 * bytes);
                take(&mut pairs.map(|pair| (number(&pair[..bytes]), number(&pair[bytes..]))), ignores_case, end)
            }
            Opcode::Space => take(&mut [(0x09, 0x0d), (0x20, 0x20), (0x80, 0x3000)].into_iter(), false, after),
            Opcode::AnyCharacter => take(&mut [(0, 0xffff)].into_iter(), false, after),
            Opcode::StartOfText => {
                self.starts.is_anchored = 1;
                [None, None]
            }
            Opcode::Passes { .. } => [Some((after, offset)), None],
            Opcode::Jump => [Some(target()?), None],
            Opcode::Branch { .. } => [Some((after, offset)), Some(target()?)],
            Opcode::Other => {
                self.end_at(offset);
                [None, None]
            }
        })
    }

    fn end_at(&mut self, offset: usize) {
        self.width = Some(self.width.map_or(offset, |width| width.min(offset)));
    }

    fn allow(&mut self, low: u32, high: u32, ignores_case: bool, offset: usize) {
        let bit = 0x80 >> offset;
        let offsets = &mut self.starts.offsets;
        for character in low..=high.min(0x7f) {
            offsets[character as usize] |= bit;
            if ignores_case && (character as u8).is_ascii_alphabetic() {
                offsets[character as usize ^ 0x20] |= bit;
            }
        }
        let others = low.max(0x80)..high.saturating_add(1);
        // A pair of surrogates is one character to a Unicode pattern, so later offsets are no longer known.
        let may_be_pair = self.is_unicode && high >= 0xd800 && !(low > 0xdfff && high < 0xffff);
        // Only a Unicode pattern folds other letters into ASCII, such as the Kelvin sign.
        let may_fold = ignores_case && (self.is_unicode || !others.is_empty());
        if may_be_pair || may_fold || others.len() >= 0x80 {
            offsets[0x80..].iter_mut().for_each(|offsets| *offsets |= bit);
        } else {
            others.for_each(|character| offsets[slot(character)] |= bit);
        }
        if may_be_pair {
            self.end_at(offset + 1);
        }
    }
}

fn number(little_endian: &[u8]) -> u32 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte))
}
