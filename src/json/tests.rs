//! The scanner and its readers against `serde_json`, on generated input.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::firewall;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn any_json(text: impl Strategy<Value = String> + Clone + 'static) -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i32>().prop_map(Json::from),
        any::<f64>().prop_map(number),
        text.clone().prop_map(Json::from),
    ];
    leaf.prop_recursive(7, 40, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((text.clone(), inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

fn parse(text: &str) -> Result<Raw, SyntaxError> {
    Document::parse(text.to_owned(), firewall::scan).map(|(raw, _)| raw)
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn reads_what_serde_wrote(value in any_json("(?s)(.|[\"\\\\/\n]){0,20}"), pretty: bool) {
        let raw = parse(&if pretty { format!(" {value:#}\n") } else { value.to_string() }).unwrap();
        prop_assert_eq!(&raw.to_json(), &value);
        prop_assert_eq!(&raw.parse::<Json>().unwrap(), &value);
    }

    #[test]
    fn accepts_exactly_what_serde_accepts(
        value in any_json("[a\"\\\\é]{0,10}"),
        place: prop::sample::Index,
        removed in 0..3_usize,
        inserted in r#"[\[\]{}:,"\\u0-9eE.+\- \t\x00\x1f!#]{0,3}"#,
    ) {
        let mut characters: Vec<char> = value.to_string().chars().collect();
        let at = place.index(characters.len());
        characters.splice(at..(at + removed).min(characters.len()), inserted.chars());
        let text = String::from_iter(characters);
        prop_assert_eq!(parse(&text).is_ok(), serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(), "{}", text);
    }

    #[test]
    fn a_long_string_ends_where_serde_says(text in r#""(a{0,20}|\\[n/"\\t]|\\u0041|[n/é]){0,12}[\\"\x01]?(a{0,20}|\\[n"\\]){0,4}" {0,20}"#) {
        let ours = parse(&format!("[{text},1]")).ok().map(|list| Json::from_iter(list.items().map(|item| item.to_json())));
        prop_assert_eq!(ours, serde_json::from_str::<Json>(&format!("[{text},1]")).ok(), "{}", text);
    }

    #[test]
    fn decodes_any_run_of_utf16_escapes(units in prop::collection::vec(prop_oneof![0xd7fe..0xe002_u16, any::<u16>()], 0..6)) {
        let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
        prop_assert_eq!(parse(&format!("\"{escaped}\"")).unwrap().to_json(), Json::from(String::from_utf16_lossy(&units)));
    }
}

#[test]
fn decodes_every_short_escape() {
    let meant = "\"\\/\u{8}\u{c}\n\r\t";
    let written = r#""\"\\\/\b\f\n\r\t""#;
    assert_eq!(Cursor::new(written, 0).string(), meant);
    assert_eq!(Cursor::new(written, 0).utf16_string_in(&mut Vec::new()), Vec::from_iter(meant.encode_utf16()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_string_is_the_same_in_utf16(text in "([a-z ]{0,40}([éя\u{7ff}\u{800}好\u{ffff}🙂\"\n\r\t\u{8}\u{c}\u{1}\\\\/]{0,12}|好{0,90}|я{0,90})){0,8}", after in " {0,100}") {
        let written = Json::from(&*text).to_string().replace('/', "\\/");
        let document = format!("{written}{after}");
        let mut cursor = Cursor::new(&document, 0);
        prop_assert_eq!(cursor.utf16_string_in(&mut Vec::new()).to_vec(), Vec::from_iter(text.encode_utf16()));
        prop_assert_eq!(cursor.at, written.len());
    }

    #[test]
    fn a_string_is_read_as_ascii_only_if_it_is(text in "([a-z ]{0,40}[é\"\n\u{1}\\\\/]{0,2}){0,3}", after in " {0,40}") {
        let written = Json::from(&*text).to_string();
        let document = format!("{written}{after}");
        let mut cursor = Cursor::new(&document, 0);
        let read = cursor.ascii_string_in(&mut String::new()).map(String::from);
        prop_assert_eq!((read, cursor.at), if text.is_ascii() { (Some(text), written.len()) } else { (None, 0) });
    }
}
