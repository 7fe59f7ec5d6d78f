//! The sources that the app has the model rewrite as a plugin of its own: the most telling files, within its limits.

use std::{
    fs::File,
    io::{self, Read},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{archive::Unpacked, bundle, source::Source, words};
use crate::{
    base::{
        digest::{Algorithm, Hash},
        text,
    },
    firewall,
};

const EXTENSIONS: [&str; 10] = ["js", "mjs", "cjs", "jsx", "ts", "tsx", "json", "md", "yaml", "yml"];
const MAX_FINDS: usize = 512;
// The app rejects a candidate that passes any of these. They count bytes of UTF-8.
const MAX_FILES: usize = 48;
const MAX_FILE_BYTES: usize = 32 << 10;
const MAX_TOTAL_BYTES: usize = 180 << 10;
const MAX_PATH_BYTES: usize = 512;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    schema_version: u32,
    failure_reason: String,
    source_digest: String,
    source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    package_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    files: Vec<SourceFile>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct SourceFile {
    path: String,
    content: String,
    truncated: bool,
}

/// `None` if there is no source to show. It blocks.
pub fn take(tree: &Unpacked, source: Source, failure_reason: String) -> io::Result<Option<Candidate>> {
    let mut paths = find(&tree.files);
    paths.sort_by_cached_key(|path| (rank(&path.to_lowercase()), *path));

    let mut files = Vec::new();
    let mut room = MAX_TOTAL_BYTES;
    let mut digest = Hash::new(Algorithm::Sha256);
    for path in &paths {
        if files.len() == MAX_FILES || room == 0 {
            break;
        }
        let file = read(tree, path, room.min(MAX_FILE_BYTES))?;
        if !file.content.is_empty() {
            room -= file.content.len();
            [&file.path, "\0", &file.content, "\0"].iter().for_each(|part| digest.update(part.as_bytes()));
            files.push(file);
        }
    }
    if files.is_empty() {
        return Ok(None);
    }

    let manifests = paths.iter().filter(|path| bundle::is_manifest(path));
    let manifest = manifests.filter_map(|path| bundle::read_manifest(tree, path).ok()).find(bundle::is_bundle);
    let field = |name: &str, limit| Some(words::tidy(manifest.as_ref()?[name].as_str()?, limit));
    Ok(Some(Candidate {
        schema_version: 1,
        failure_reason,
        source_digest: text::hex(&digest.finish()),
        source,
        package_name: field("name", 214),
        version: field("version", 80),
        description: field("description", 600),
        files,
    }))
}

/// As a walk by name would, with `node_modules` last, which enters no more folders once it has enough.
fn find(files: &[String]) -> Vec<&str> {
    let mut paths = Vec::from_iter(files.iter().map(String::as_str).filter(|path| is_source(path)));
    paths.sort_by_cached_key(|path| Vec::from_iter(path.split('/').map(|name| (name == "node_modules", name))));
    let later = paths.split_off(paths.len().min(MAX_FINDS));
    let last = paths.last().copied().unwrap_or_default();
    paths.extend(later.into_iter().filter(|path| last.starts_with(path.trim_end_matches(|c| c != '/'))));
    paths
}

fn is_source(path: &str) -> bool {
    let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
    let suits_the_app = path.len() <= MAX_PATH_BYTES && !path.contains("..") && !path.contains(char::is_control);
    extension.is_some_and(|extension| EXTENSIONS.contains(&&*extension))
        && suits_the_app
        && !path.split('/').any(|name| name == ".git")
        && !firewall::refuses_text(path)
}

/// The lowest comes first.
fn rank(path: &str) -> usize {
    let rooted = format!("/{path}");
    let has_stem = |stems: &[&str]| stems.iter().any(|stem| path.contains(&format!("/{stem}.")));
    let rules = [
        path == "package.json",
        path.ends_with("/package.json"),
        path.ends_with("cordis.patch.yml") || path.ends_with("cordis.patch.yaml"),
        path.ends_with("src/index.ts") || path.ends_with("src/index.js"),
        has_stem(&["tool", "tools"]),
        has_stem(&["service", "store"]),
        rooted.contains("/src/"),
        path.starts_with("readme"),
        !rooted.contains("/node_modules/"),
    ];
    rules.iter().position(|&fits| fits).unwrap_or(rules.len())
}

fn read(tree: &Unpacked, path: &str, limit: usize) -> io::Result<SourceFile> {
    // More than is kept, so that a credential which lies across the cut is seen whole.
    const READ_BYTES: usize = 2 * MAX_FILE_BYTES;
    let mut bytes = Vec::new();
    File::open(tree.path(path))?.take(READ_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let is_partial = bytes.len() > READ_BYTES;
    let decoded = String::from_utf8_lossy(&bytes);
    let whole = if is_partial { decoded.trim_end_matches(char::REPLACEMENT_CHARACTER) } else { &decoded };
    let (content, is_cut) = words::redact_and_cut(text::without_bom(whole), limit, char::len_utf8);
    Ok(SourceFile { path: path.into(), content, truncated: is_cut || is_partial })
}
