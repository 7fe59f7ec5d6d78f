//! The order of `localeCompare` in en-US, which is Unicode's root order.

use std::cmp::Ordering;

use icu_collator::{
    Collator, CollatorPreferences,
    options::CollatorOptions,
    provider::{self as data, Baked},
};
use icu_normalizer::provider as normalizer;
use icu_provider::{DataError, DataErrorKind, DataMarker, DataProvider, DataRequest, DataResponse};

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
        static PLAIN: Collator = collator(Default::default(), Default::default()).expect("the data is compiled in");
    }
    PLAIN.with(|collator| collator.as_borrowed().compare(left, right))
}

pub fn collator(preferences: CollatorPreferences, options: CollatorOptions) -> Result<Collator, DataError> {
    Collator::try_new_unstable(&RootOnly, preferences, options)
}

/// The library's data without the rules of other languages, which would be a tenth of the binary.
struct RootOnly;

macro_rules! provide {
    ($source:expr => $($marker:ty),+) => {$(
        impl DataProvider<$marker> for RootOnly {
            fn load(&self, request: DataRequest) -> Result<DataResponse<$marker>, DataError> {
                $source.load(request)
            }
        }
    )+};
}

provide!(Baked => data::CollationRootV1, data::CollationSpecialPrimariesV1, data::CollationJamoV1);
provide!(Baked => data::CollationDiacriticsV1, data::CollationMetadataV1, data::CollationReorderingV1);
provide!(normalizer::Baked => normalizer::NormalizerNfdDataV1, normalizer::NormalizerNfdTablesV1);

impl DataProvider<data::CollationTailoringV1> for RootOnly {
    fn load(&self, request: DataRequest) -> Result<DataResponse<data::CollationTailoringV1>, DataError> {
        Err(DataErrorKind::IdentifierNotFound.with_req(data::CollationTailoringV1::INFO, request))
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::json::tests::seeded(2000))]

    #[test]
    fn the_short_cut_agrees_with_the_collator(left in "[-./09alz_Aé·]{0,4}", right in "[-./09alz_Aé·]{0,4}") {
        let collator = collator(Default::default(), Default::default()).unwrap();
        assert_eq!(compare(&left, &right), collator.as_borrowed().compare(&left, &right));
    }
}
