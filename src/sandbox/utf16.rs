//! UTF-8 to the engine's UTF-16, which is most of the cost of handing a conversation to a plugin.

use wide::{u8x16, u16x16};

const LANES: usize = 16;

/// Writes `text` at the start of `buffer`, which is kept for reuse, and gives that part.
pub fn encode<'a>(text: &str, buffer: &'a mut Vec<u16>) -> &'a [u16] {
    buffer.resize(buffer.len().max(text.len()), 0);
    let (mut rest, mut length) = (text, 0);
    loop {
        // A whole block is widened, and only its leading ASCII is kept.
        while let Some(&block) = rest.as_bytes().first_chunk() {
            let block = u8x16::from_array(block);
            buffer[length..length + LANES].copy_from_slice(&u16x16::from(block).to_array());
            let ascii = (block.to_bitmask() | 1 << LANES).trailing_zeros() as usize;
            (rest, length) = (&rest[ascii..], length + ascii);
            if ascii < LANES {
                break;
            }
        }
        let mut characters = rest.chars();
        for character in &mut characters {
            length += character.encode_utf16(&mut buffer[length..]).len();
            if character.is_ascii() {
                break;
            }
        }
        rest = characters.as_str();
        if rest.is_empty() {
            return &buffer[..length];
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::json::tests::seeded(500))]

    #[test]
    fn it_agrees_with_the_standard_library(text in "([a-z ]{0,40}[é好🙂]{0,3}){0,4}") {
        assert_eq!(encode(&text, &mut vec![7; 3]), Vec::from_iter(text.encode_utf16()));
    }
}
