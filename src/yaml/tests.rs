//! Edits to files as people write them, read back by this module and by a second YAML reader.

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::json::tests::{any_json, seeded};

const COMMENTED: &str = "\
# top
before:
  kept: 'as is'   # spaced
demo: # beside
  # above a
  a: &shared 2 # after a
  b:
    a: \"quoted\"
    b: |
      two
      lines

    c:
  c: {a: 1, b: [x, y], c: {a: null}} # flow
  d:
    - one # first
    - a: 1
  7: >-
    folded
    text
after:
  copy: *shared
# bottom
";

const TYPED_ITEMS: [&str; 7] = ["1234567890123456789", "1.10", "'it'", "0x1F", "!!str 2", "{id:   007}", "&n True"];

fn edited(file: &str, section: Json) -> String {
    write(file, "demo", &section).unwrap()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_sequence_of_edits_reads_back_as_intended(
        edits in prop::collection::vec(
            (prop::collection::vec("[abcd7]", 1..4), prop::option::of(any_json(r#"(?s)[ab]|no|1e3|(.|[ :#'"\n,\[{&*-]){0,6}"#))),
            1..8,
        ),
        newline in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let mut file = format!("\u{feff}{}", COMMENTED.replace('\n', newline));
        let mut wanted = Json::from(read(&file).unwrap());
        for (path, value) in edits {
            crate::json::set_at(&mut wanted["demo"], &path, value);
            file = edited(&file, wanted["demo"].clone());
            prop_assert_eq!(&Json::from(read(&file).unwrap()), &wanted, "{}", file);
            let second_opinion: Json = serde_saphyr::from_str_with_options(&file, serde_saphyr::options! { strict_booleans: true }).unwrap();
            prop_assert_eq!(&crate::json::Raw::from(&second_opinion).to_json(), &wanted, "{}", file);
            for kept in ["# top", "  kept: 'as is'   # spaced", "# beside", "# above a", "# bottom"] {
                prop_assert!(file.contains(kept), "{kept} is gone from {file}");
            }
            prop_assert!(!file.replace(newline, "").contains(['\r', '\n']));
        }
    }

    #[test]
    fn the_items_that_stay_in_a_list_keep_their_text(
        picks in prop::collection::vec(0..TYPED_ITEMS.len() + 2, 1..12),
        layout in 0..4,
        newline in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let lines = |form: &str| String::from_iter(TYPED_ITEMS.map(|item| form.replace('@', item)));
        let file = match layout {
            0 => format!("demo:\n  a:\n{}  z: 1\n", lines("  - @ # note\n")),
            1 => format!("demo:\n  a: [{}] # note\n  z: 1\n", TYPED_ITEMS.join(", ")),
            2 => format!("demo:\n  a: [ # note\n{}  ]\n  z: 1\n", lines("    @, # note\n")),
            _ => format!("demo: {{a: [{}], z: 1}} # note\n", TYPED_ITEMS.join(", ")),
        };
        let file = file.replace('\n', newline);
        let old = read(&file).unwrap()["demo"]["a"].clone();
        let list = Json::from_iter(picks.iter().map(|&pick| old.get(pick).cloned().unwrap_or(json!({ "new": pick }))));
        let after = edited(&file, json!({ "a": list, "z": 1 }));
        for item in picks.iter().filter_map(|&pick| TYPED_ITEMS.get(pick)) {
            prop_assert!(after.contains(item), "{item} is gone from {after}");
        }
        prop_assert_eq!(after.matches("# note").count(), file.matches("# note").count(), "{}", after);
    }
}

#[test]
fn only_the_leaves_that_differ_are_touched() {
    let cases = [
        ("", json!({"a": [1, {"b": "no"}]}), "demo:\n  a:\n    - 1\n    - b: \"no\"\n"),
        ("# only\n", json!({"a": 1}), "# only\ndemo:\n  a: 1\n"),
        ("demo:\n    a: 'x'  # c", json!({"a": "it's", "b": 1}), "demo:\n    a: 'it''s'  # c\n    b: 1\n"),
        ("demo: {a: 1,  b: 2, c: 3}\n", json!({"a": 1, "b": 5, "d": []}), "demo: {a: 1,  b: 5, d: []}\n"),
        ("demo:\n  a: 1 # c\n", json!({"a": {"b": 2}}), "demo:\n  a: # c\n    b: 2\n"),
        ("demo:\n  a:\n  - x # why\n", json!({"a": ["z"]}), "demo:\n  a:\n  - z # why\n"),
        ("demo: &d\n  a: 1\nmore: *d\n", json!({"a": 2}), "demo: &d\n  a: 2\nmore: {a: 1}\n"),
        ("demo:\n  a: |+\n    x\n\nz: 1\n", json!({"a": "x\n\n", "b": 1}), "demo:\n  a: |+\n    x\n\n  b: 1\nz: 1\n"),
        ("---\ndemo:\n  ? a\n  : 1\n...\n", json!({"a": 2}), "---\ndemo:\n  a: 2\n...\n"),
        ("demo:\n  a:\n\n# next\nz: 1\n", json!({"a": 1}), "demo:\n  a: 1\n\n# next\nz: 1\n"),
        ("{z: 1}\n", json!({"a": 1}), "{z: 1, demo: {a: 1}}\n"),
    ];
    for (before, section, after) in cases {
        assert_eq!(edited(before, section), after);
    }
}

#[test]
fn a_list_changes_item_by_item() {
    let id = 1234567890123456789.0;
    let cases = [
        ("demo:\n  a: [] # c\n", json!([1, {"b": 2}]), "demo:\n  a: # c\n    - 1\n    - b: 2\n"),
        ("demo:\n  a: [1.10, 'x']\n", json!([1.1, "x", 3]), "demo:\n  a:\n    - 1.10\n    - 'x'\n    - 3\n"),
        ("demo:\n  a: [1.10, 'x', 3]\n", json!([1.1, "y"]), "demo:\n  a: [1.10, 'y']\n"),
        ("demo: {a: [1.10]}\n", json!([1.1, 2]), "demo: {a: [\n  1.10,\n  2,\n  ]}\n"),
        (
            "demo:\n  a:\n    # b\n    - b\n    -\n    - c\n",
            json!(["c", null, "b"]),
            "demo:\n  a:\n    - c\n    -\n    # b\n    - b\n",
        ),
        (
            "demo:\n  a:\n    - v: 1.10 # c\n      on: false\n",
            json!([{"v": 1.1, "on": true, "n": 1}]),
            "demo:\n  a:\n    - v: 1.10 # c\n      on: true\n      \"n\": 1\n",
        ),
        ("demo:\n  a:\n    - 1234567890123456789\n", json!({"id": id}), "demo:\n  a:\n    id: 1234567890123456789\n"),
        ("demo:\n  a:\n    - &x 1.10\n    - 2\nz: *x\n", json!([2]), "demo:\n  a:\n    - 2\nz: 1.1\n"),
        ("demo:\n  a:\n    - |\n      text\n", json!(["text\n", 1]), "demo:\n  a:\n    - |\n      text\n    - 1\n"),
    ];
    for (before, list, after) in cases {
        assert_eq!(edited(before, json!({ "a": list })), after);
    }
}

#[test]
fn scalars_follow_the_core_schema() {
    let file = "s: [no, 2020-01-02, 007, 0x1f, 0o17, 1e3, -.5, 1_000, ~, True, '1', !!str 2, inf, {<<: 1}]";
    let values = json!(["no", "2020-01-02", 7, 31, 15, 1000, -0.5, "1_000", null, true, "1", "2", "inf", {"<<": 1}]);
    assert_eq!(read(file).unwrap()["s"], values);
}

#[test]
fn an_invalid_file_is_refused_by_place_and_not_quoted() {
    let bomb: String = (1..12).map(|n| format!("k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(9))).collect();
    let cases = [
        ("a: 1\nhunter2: [1,\n", "line "),
        ("hunter2: 1\nhunter2: 2\n", "line 2, column 1"),
        ("a: 1\n---\nhunter2: 2\n", "line 2, column 1"),
        ("- hunter2\n", "line 1, column 1"),
        ("a: *hunter2\n", "line 1, column 4"),
        ("a: &hunter2 [*hunter2]\n", "line 1, column 14"),
        (&format!("k0: &k0 hunter2\n{bomb}"), "expand too far"),
    ];
    for (file, place) in cases {
        let error = read(file).unwrap_err().to_string();
        assert!(error.contains(place) && !error.contains("hunter2"), "{file}: {error}");
    }
}
