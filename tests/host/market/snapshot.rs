//! `plugin/prepare-native` keeps within what the app accepts, whatever the package holds.

use std::{cell::RefCell, collections::HashSet};

use proptest::{
    collection::{btree_map, vec},
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::begin_import;
use crate::support::{Workspace, zip};

/// Characters of each length, and what grows, shrinks or changes its shape when it is redacted or cut.
const PIECES: [&str; 8] = ["a", "é", "说", "😀", " sk-aaaaaaaaaaaa ", " Bearer authentication ", "\"\\\n", "\0"];

fn contents() -> impl Strategy<Value = String> {
    let times = prop_oneof![0..4usize, 1000..4000usize];
    (vec(prop::sample::select(&PIECES[..]), 0..5), times).prop_map(|(pieces, times)| pieces.concat().repeat(times))
}

#[test]
fn the_candidate_is_within_the_apps_limits() {
    let workspace = Workspace::new();
    let host = RefCell::new(workspace.host(&[]));
    let path = "(src/|node_modules/|(说{80}/){3}|x\\.\\.y/|t\tab/)?f[a-z]{1,3}\\.(js|ts|md|json|png)";
    let config = Config { cases: 24, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&btree_map(path, contents(), 1..120), |mut files| {
        files.insert("package.json".into(), "{}".into());
        let host = &mut *host.borrow_mut();
        let id = begin_import(&workspace, host, "plugin/prepare-native", &zip(&files));
        let candidate = host.result(&id)["nativeCandidate"].take();

        let mut digest = Sha256::new();
        let mut paths = HashSet::new();
        let mut total = 0;
        for file in candidate["files"].as_array().unwrap() {
            let [path, content] = ["path", "content"].map(|field| file[field].as_str().unwrap());
            prop_assert!(paths.insert(path) && path.len() <= 512, "{path}");
            prop_assert!(!path.contains("..") && !path.contains(char::is_control), "{path}");
            prop_assert!((1..=32 << 10).contains(&content.len()) && !content.contains(char::REPLACEMENT_CHARACTER));
            if !files[path].contains(' ') {
                prop_assert!(files[path].starts_with(content));
                prop_assert_eq!(&file["truncated"], &json!(files[path] != content));
            }
            digest.update(format!("{path}\0{content}\0"));
            total += content.len();
        }
        prop_assert!(paths.contains("package.json") && paths.len() <= 48 && total <= 180 << 10);
        let digest = String::from_iter(digest.finalize().iter().map(|byte| format!("{byte:02x}")));
        prop_assert_eq!(&candidate["sourceDigest"], &json!(digest));
        // So that the next import is not deleted when this token gives way.
        host.call("plugin/cache-clear", json!({}));
        Ok(())
    });
    outcome.unwrap();
}
