//! A string's text as UTF-16, which is most of the cost of handing a conversation to a plugin.

use wide::u16x16;

use super::{
    block::{self, LANES},
    escape::unescaped,
};

/// So many bytes are searched at once. Searching anew after each escape would make every step wait for the one before.
const SPAN: usize = u64::BITS as usize;
/// A span, and a block that begins at its end.
pub const WINDOW: usize = SPAN + LANES;

/// Decodes the short escapes and all characters of one unit, up to anything else or to near the end of `units`.
/// `text` goes on to the string's closing quote at least. Gives how much it has read and written.
#[inline(never)]
pub fn widen_prose(text: &[u8], units: &mut [u16]) -> (usize, usize) {
    let (mut span_start, mut at, mut written) = (0, 0, 0);
    while let Some(out) = units[written..].first_chunk_mut::<WINDOW>() {
        let window: &[u8; WINDOW] = match text[span_start..].first_chunk() {
            Some(window) => window,
            None => &block::padded(text, span_start),
        };
        let marks_from =
            |offset| u64::from(block::ends_plain_ascii(block::from(window, offset)).to_bitmask()) << offset;
        let marks = marks_from(0) | marks_from(LANES) | marks_from(2 * LANES) | marks_from(3 * LANES);
        let mut length = 0;
        while at < SPAN {
            // It is never past `at`, and saying so spares the checks of bounds.
            length %= SPAN;
            // A whole block is widened, and only its plain start is kept.
            out[length..length + LANES].copy_from_slice(&u16x16::from(block::from(window, at)).to_array());
            let ahead = (marks >> at) as u16;
            if ahead == 0 {
                let plain = LANES.min(SPAN - at);
                (at, length) = (at + plain, length + plain);
                continue;
            }
            let plain = ahead.trailing_zeros() as usize;
            (at, length) = (at + plain, length + plain);
            match window[at..] {
                [b'\\', letter, ..] if letter != b'u' => {
                    out[length] = unescaped(letter).into();
                    (at, length) = (at + 2, length + 1);
                }
                [0xe0..=0xef, ..] => {
                    while at < SPAN
                        && let [first @ 0xe0..=0xef, second, third, ..] = window[at..]
                    {
                        out[length] = u16::from(first) << 12 | u16::from(second & 0x3f) << 6 | u16::from(third & 0x3f);
                        (at, length) = (at + 3, length + 1);
                    }
                }
                [first @ 0xc2..=0xdf, second, ..] => {
                    out[length] = u16::from(first & 0x1f) << 6 | u16::from(second & 0x3f);
                    (at, length) = (at + 2, length + 1);
                }
                _ => return (span_start + at, written + length),
            }
        }
        (span_start, at, written) = (span_start + SPAN, at - SPAN, written + length);
    }
    (span_start + at, written)
}
