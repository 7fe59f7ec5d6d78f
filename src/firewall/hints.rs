//! Quick tests that rule out nearly all text, so that the rules themselves seldom run.

use wide::u8x16;

use super::KEY_FRAGMENTS;
use crate::json::block::{self, LANES};

const BLOCKS_PER_STEP: usize = 4;
const STEP: usize = BLOCKS_PER_STEP * LANES;
const BEARER: &[u8] = b"bearer";
/// A step, and the rest of a prefix that begins in it.
const WINDOW: usize = STEP + BEARER.len();

static ENDINGS: Endings = Endings::new(&KEY_FRAGMENTS);

/// The first `sk-`, or `bearer` in any case, from `from` on.
pub fn find_prefix(text: &str, from: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let starts_one = |at: usize| {
        let rest = &bytes[at.min(bytes.len())..];
        rest.starts_with(b"sk-") || rest.get(..BEARER.len()).is_some_and(|word| word.eq_ignore_ascii_case(BEARER))
    };
    let mut start = from;
    while start < bytes.len() {
        while bytes[start..].first_chunk().is_some_and(is_clear) {
            start += STEP;
        }
        let mut window = [0; WINDOW];
        let rest = &bytes[start..bytes.len().min(start + WINDOW)];
        window[..rest.len()].copy_from_slice(rest);
        if !is_clear(&window) {
            for offset in (0..STEP).step_by(LANES) {
                let mut lanes =
                    misfit(|ahead| block::from(&window, offset + ahead)).simd_eq(u8x16::splat(0)).to_bitmask();
                while lanes != 0 {
                    let at = start + offset + lanes.trailing_zeros() as usize;
                    if starts_one(at) {
                        return Some(at);
                    }
                    lanes &= lanes - 1;
                }
            }
        }
        start += STEP;
    }
    None
}

#[inline(always)]
fn is_clear(window: &[u8; WINDOW]) -> bool {
    let misfits = (0..BLOCKS_PER_STEP).map(|index| misfit(|offset| block::from(window, index * LANES + offset)));
    !misfits.fold(u8x16::splat(0xff), u8x16::min).simd_eq(u8x16::splat(0)).any()
}

/// It is 0 in each lane at which `?k-` or `b????r` begins. `ahead` gives the block that many bytes on.
#[inline(always)]
fn misfit(ahead: impl Fn(usize) -> u8x16) -> u8x16 {
    let differs = |offset, byte| ahead(offset) ^ u8x16::splat(byte);
    let but_for_case = u8x16::splat(!0x20);
    (differs(1, b'k') | differs(2, b'-')).min((differs(0, b'b') | differs(5, b'r')) & but_for_case)
}

/// Whether the key of `length` bytes at the start of `text`, which has no escapes, may be a credential's. A fragment
/// has six letters or more with a k or a w among them, or else twelve or more with an l or a z.
#[inline(always)]
pub fn may_be_refused_key(text: &[u8], length: usize) -> bool {
    if !(6..=LANES).contains(&length) {
        return length > LANES;
    }
    let block = block::load(text, 0);
    let is_letter = |letter| (block | u8x16::splat(0x20)).simd_eq(u8x16::splat(letter));
    let is_in_key = |marks| block::first(marks) < length;
    // The high bit of what is not ASCII counts too, since the Kelvin sign is a k.
    is_in_key(is_letter(b'k') | is_letter(b'w') | block)
        || (length >= 12 && is_in_key(is_letter(b'l') | is_letter(b'z')))
}

pub fn may_hold_fragment(key: &str) -> bool {
    !key.is_ascii() || ENDINGS.occur_in(key.as_bytes())
}

/// The last eight letters of each fragment, in a shift-and automaton with a bit for each. Few keys hold one, so it
/// spares nearly all of them the full search.
struct Endings {
    /// Where each letter of the alphabet stands.
    places: [u64; 26],
    firsts: u64,
    lasts: u64,
}

impl Endings {
    const fn new(mut fragments: &[&str]) -> Self {
        let mut all = Self { places: [0; 26], firsts: 0, lasts: 0 };
        let mut bit = 1;
        while let [fragment, others @ ..] = fragments {
            let (_, mut letters) = fragment.as_bytes().split_at(fragment.len().saturating_sub(8));
            all.firsts |= bit;
            while let [letter, rest @ ..] = letters {
                all.places[(*letter - b'a') as usize] |= bit;
                letters = rest;
                bit <<= 1;
            }
            all.lasts |= bit >> 1;
            fragments = others;
        }
        all
    }

    /// In any case, and whatever lies between the letters.
    fn occur_in(&self, ascii: &[u8]) -> bool {
        let mut matched = 0;
        let mut reached = 0;
        for byte in ascii {
            if let Some(places) = self.places.get(usize::from((byte | 0x20).wrapping_sub(b'a'))) {
                matched = (matched << 1 | self.firsts) & places;
                reached |= matched;
            }
        }
        reached & self.lasts != 0
    }
}
