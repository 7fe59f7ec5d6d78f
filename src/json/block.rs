//! Searching a string's text sixteen bytes at a time.

use wide::u8x16;

pub const LANES: usize = 16;

/// The first quote, backslash or control character from `at` on, or the end.
#[inline(always)]
pub fn end_of_plain_text(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, ends_plain_text)
}

/// Like [`end_of_plain_text`], but it passes over most of `\"`, `\n` and `\/`, which prose is full of. It never stops
/// within an escape.
#[inline(always)]
pub fn end_of_prose(bytes: &[u8], at: usize) -> usize {
    pass_prose::<false>(bytes, at)
}

/// Like [`end_of_prose`], in a valid string, but it stops at what is not ASCII too.
#[inline(always)]
pub fn end_of_ascii_prose(bytes: &[u8], at: usize) -> usize {
    pass_prose::<true>(bytes, at)
}

#[inline(always)]
fn pass_prose<const ASCII_ONLY: bool>(bytes: &[u8], mut at: usize) -> usize {
    if bytes.get(at) == Some(&b'"') {
        return at;
    }
    let start = at;
    let blocks_from = |at: usize| bytes.get(at..).unwrap_or_default().as_chunks::<LANES>().0;
    for (&block, &following) in blocks_from(at).iter().zip(blocks_from(at + 1)) {
        let (block, following) = (u8x16::from_array(block), u8x16::from_array(following));
        let is = |block: u8x16, byte| block.simd_eq(u8x16::splat(byte));
        let is_backslash = is(block, b'\\');
        // Each lane judges its step to the next. A quote needs a backslash before it, which needs one of the three.
        let is_other_escape = is_backslash & (is(following, b'n') | is(following, b'/'));
        let stops = ((is_backslash ^ is(following, b'"')) ^ is_other_escape) | is_control(block);
        let stops = if ASCII_ONLY { stops | block } else { stops };
        if stops.any() {
            let stop = at + first(stops);
            let is_itself = matches!(bytes[stop], b'\\' | ..b' ') || (ASCII_ONLY && !bytes[stop].is_ascii());
            return if is_itself { stop } else { stop + 1 };
        }
        at += LANES;
    }
    let rest = if at > start && bytes[at - 1] == b'\\' { at + 1 } else { at };
    if ASCII_ONLY { find(bytes, rest, ends_plain_ascii) } else { end_of_plain_text(bytes, rest) }
}

/// The block at `offset` of a window that is long enough for it.
#[inline(always)]
pub fn from<const BYTES: usize>(window: &[u8; BYTES], offset: usize) -> u8x16 {
    u8x16::from_array(window[offset..offset + LANES].try_into().unwrap_or_default())
}

/// The first byte from `at` on that `mark` marks. If there may be none, it must mark 0, which stands for the end.
#[inline(always)]
pub fn find(bytes: &[u8], mut at: usize, mark: impl Fn(u8x16) -> u8x16) -> usize {
    for &block in bytes[at..].as_chunks().0 {
        match mark(u8x16::from_array(block)).to_bitmask() {
            0 => at += LANES,
            marks => return at + marks.trailing_zeros() as usize,
        }
    }
    at + first(mark(load(bytes, at)))
}

/// The block from `at` on, filled up with 0.
#[inline(always)]
pub fn load(bytes: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(match bytes[at..].first_chunk() {
        Some(block) => *block,
        None => padded(bytes, at),
    })
}

/// The few bytes from `at` on, filled up with 0.
#[cold]
pub fn padded<const BYTES: usize>(bytes: &[u8], at: usize) -> [u8; BYTES] {
    let mut filled = [0; BYTES];
    filled[..bytes.len() - at].copy_from_slice(&bytes[at..]);
    filled
}

/// The first lane whose high bit is set, or [`LANES`].
#[inline(always)]
pub fn first(marks: u8x16) -> usize {
    (marks.to_bitmask() | 1 << LANES).trailing_zeros() as usize
}

#[inline(always)]
fn ends_plain_text(block: u8x16) -> u8x16 {
    is_control(block) | block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'))
}

/// Only for a valid string, which has no control characters and ends at a quote.
#[inline(always)]
pub fn ends_plain_ascii(block: u8x16) -> u8x16 {
    block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\')) | block
}

/// What may follow a number, `true`, `false` or `null`.
#[inline(always)]
pub fn ends_bare_word(block: u8x16) -> u8x16 {
    let is = |byte| block.simd_eq(u8x16::splat(byte));
    is_control(block) | is(b' ') | is(b',') | is(b']') | is(b'}')
}

#[inline(always)]
fn is_control(block: u8x16) -> u8x16 {
    block.min(u8x16::splat(0x1f)).simd_eq(block)
}
