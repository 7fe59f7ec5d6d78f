//! Searching a string's text sixteen bytes at a time. The crate is built for size, so nothing else would do that.

use wide::u8x16;

pub const LANES: usize = 16;

/// The first quote, backslash or control character from `at` on, or the end.
#[inline(always)]
pub fn end_of_plain_text(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, ends_plain_text)
}

/// The first byte from `at` on that `mark` marks. It must mark 0, which stands for the end.
#[inline(always)]
pub fn find(bytes: &[u8], mut at: usize, mark: impl Fn(u8x16) -> u8x16) -> usize {
    loop {
        match first(mark(load(bytes, at))) {
            LANES => at += LANES,
            offset => return at + offset,
        }
    }
}

/// The block from `at` on, filled up with 0.
#[inline(always)]
pub fn load(bytes: &[u8], at: usize) -> u8x16 {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; LANES] {
        let mut block = [0; LANES];
        block[..rest.len()].copy_from_slice(rest);
        block
    }
    u8x16::from_array(match bytes[at..].first_chunk() {
        Some(block) => *block,
        None => padded(&bytes[at..]),
    })
}

/// The first lane whose high bit is set, or [`LANES`].
#[inline(always)]
pub fn first(marks: u8x16) -> usize {
    (marks.to_bitmask() | 1 << LANES).trailing_zeros() as usize
}

#[inline(always)]
fn ends_plain_text(block: u8x16) -> u8x16 {
    let is_control = block.min(u8x16::splat(0x1f)).simd_eq(block);
    is_control | block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'))
}

#[inline(always)]
pub fn ends_plain_ascii(block: u8x16) -> u8x16 {
    ends_plain_text(block) | block
}
