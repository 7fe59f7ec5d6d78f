//! The order of `localeCompare`, which in en-US is Unicode's root order.

use std::cmp::Ordering;

use icu_collator::{Collator, CollatorBorrowed};
use icu_normalizer::properties::CanonicalCombiningClassMap;

/// A collator cannot be stopped, and may take hundreds of bytes of memory for each of these.
const MAX_COLLATED_BYTES: usize = 512 << 10;
/// It takes quadratic time in a run of combining marks. Unicode reckons with runs of 30 at most.
const MAX_MARKS_IN_A_ROW: usize = 100;

/// Punctuation, digits, then letters, with case only breaking ties.
pub fn compare(left: &str, right: &str) -> Ordering {
    // Most ids and names first differ in characters that stand in the same order in ASCII.
    let is_simple = |byte| matches!(byte, b'-'..=b'9' | b'a'..=b'z');
    match left.bytes().zip(right.bytes()).find(|(left, right)| left != right) {
        Some((left, right)) if is_simple(left) && is_simple(right) => return left.cmp(&right),
        None if left.bytes().chain(right.bytes()).all(is_simple) => return left.len().cmp(&right.len()),
        _ => {}
    }
    thread_local! {
        static ROOT: CollatorBorrowed<'static> =
            Collator::try_new(Default::default(), Default::default()).expect("the data is compiled in");
    }
    ROOT.with(|collator| compare_by(collator, left, right))
}

/// Past the bounds above, the rest of a text only breaks ties, by its code points.
pub fn compare_by(collator: &CollatorBorrowed, left: &str, right: &str) -> Ordering {
    let (left, left_rest) = left.split_at(collated_bytes(left));
    let (right, right_rest) = right.split_at(collated_bytes(right));
    collator.compare(left, right).then_with(|| left_rest.cmp(right_rest))
}

fn collated_bytes(text: &str) -> usize {
    let text = &text[..text.floor_char_boundary(MAX_COLLATED_BYTES)];
    if text.len() <= MAX_MARKS_IN_A_ROW || text.is_ascii() {
        return text.len();
    }
    let classes = CanonicalCombiningClassMap::new();
    let mut marks = 0;
    for (at, character) in text.char_indices() {
        // These three Tibetan vowels have no class, but decompose to marks.
        let is_mark = classes.get_u8(character) != 0 || matches!(character, '\u{f73}' | '\u{f75}' | '\u{f81}');
        marks = if is_mark { marks + 1 } else { 0 };
        if marks > MAX_MARKS_IN_A_ROW {
            return at;
        }
    }
    text.len()
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::json::tests::seeded(2000))]

    #[test]
    fn the_short_cut_agrees_with_the_collator(left in "[-./09alz_Aé·]{0,4}", right in "[-./09alz_Aé·]{0,4}") {
        let collator = Collator::try_new(Default::default(), Default::default()).unwrap();
        assert_eq!(compare(&left, &right), collator.compare(&left, &right));
    }
}
