//! The host's quicker searches give exactly the engine's results.

use serde_json::json;

use crate::support::Workspace;

#[test]
fn random_patterns_match_split_and_replace_as_in_the_plain_engine() {
    let workspace = Workspace::new();
    let outcome = workspace.host(&["--vm-timeout-ms", "50000"]).evaluate(&[], include_str!("search.js"));
    assert_eq!(outcome["differences"], json!([]));
    assert!(outcome["matches"].as_u64().unwrap() > 1000, "{outcome}");
}

#[test]
fn a_pattern_whose_methods_were_replaced_is_asked() {
    let script = "
        const text = 'a,'.repeat(1000)
        const own = Object.assign(/,/g, { exec: () => null })
        const seen = [text.replace(own, '') === text, text.split(/,/, 2), text.replace(/,/g, '$&$&').length]
        RegExp.prototype.exec = () => null
        return [...seen, text.split(/,/).length, RegExp.prototype[Symbol.split].name, ''.includes.length]";
    let outcome = Workspace::new().host(&[]).evaluate(&[], script);
    assert_eq!(outcome, json!([true, ["a", "a"], 3000, 1, "[Symbol.split]", 1]));
}
