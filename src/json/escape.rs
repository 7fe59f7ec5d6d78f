//! The escapes of two bytes.

/// What a backslash and `letter` stand for, in a valid string.
#[inline(always)]
pub fn unescaped(letter: u8) -> u8 {
    const MEANINGS: [u8; 256] = {
        let mut meanings = [0; 256];
        let mut pairs: &[[u8; 2]] = &[*b"\"\"", *b"\\\\", *b"//", *b"b\x08", *b"f\x0c", *b"n\n", *b"r\r", *b"t\t"];
        while let [[letter, meaning], rest @ ..] = pairs {
            meanings[*letter as usize] = *meaning;
            pairs = rest;
        }
        meanings
    };
    MEANINGS[usize::from(letter)]
}
