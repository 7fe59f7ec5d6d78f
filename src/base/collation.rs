//! The order of `localeCompare`, which in en-US is Unicode's root order.

use std::cmp::Ordering;

use icu_collator::{Collator, CollatorBorrowed};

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
    ROOT.with(|collator| collator.compare(left, right))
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
