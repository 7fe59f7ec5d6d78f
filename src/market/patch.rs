//! A package's patch file: steps that build the list of its entries, each of which is one plugin with its options.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::error::{MarketError, Reason};
use crate::{
    base::text,
    json::{self, Json, Members},
    packages::{EXPRESSION_KEY, npm},
    yaml,
};

/// The registry has the entries a few levels down, and JSON's reader goes 128 deep.
const MAX_DEPTH: usize = 100;
/// The keys of Cordis's groups and scopes.
const UNSUPPORTED_KEYS: [&str; 3] = ["group", "isolate", "intercept"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    /// A package, with a path within it if its main file is not meant.
    pub name: String,
    /// `config`, `inject` and `disabled`, each of which may be missing.
    #[serde(flatten)]
    pub options: Members,
}

pub fn apply(patch: &str) -> Result<Vec<Entry>, MarketError> {
    let steps = match read(patch)? {
        Json::Array(steps) if !steps.is_empty() => steps,
        _ => return Err(invalid("it must be a list of steps")),
    };
    let mut entries = IndexMap::new();
    for step in steps {
        let Json::Object(mut step) = step else { return Err(invalid("each step must be a mapping")) };
        match (step.shift_remove("id"), step.shift_remove("insert")) {
            (None, Some(Json::Array(new))) if step.is_empty() && !new.is_empty() => insert(&mut entries, new)?,
            (Some(Json::String(id)), None) => change(&mut entries, &id, step)?,
            (Some(Json::String(id)), Some(Json::Array(new))) if step.is_empty() && !new.is_empty() => {
                return Err(
                    Reason::UnsupportedPatch.with(format!("the patch adds to {id:?}, which is no group of its own"))
                );
            }
            _ => return Err(invalid("a step is {insert: [entries]}, or {id} with what changes in that entry")),
        }
    }
    entries.into_values().map(|entry| entry.check().map(|()| entry)).collect()
}

/// For what a package names within itself: entries, endpoints and contributions.
pub fn is_id(id: &str, others: &str) -> bool {
    text::is_name(id, &format!("._-{others}"), 128) && id.starts_with(|c: char| c.is_ascii_alphanumeric())
}

fn read(patch: &str) -> Result<Json, MarketError> {
    let data = yaml::read_with_code(patch, |source| source.into()).map_err(invalid)?;
    if json::depth(&data) > MAX_DEPTH {
        return Err(invalid(format!("it nests more than {MAX_DEPTH} deep")));
    }
    if has_key(&data, EXPRESSION_KEY) {
        return Err(
            Reason::UnsafePatch.with(format!("the patch has the key {EXPRESSION_KEY}; code is marked with !!js"))
        );
    }
    yaml::read_with_code(patch, |source| json!({ EXPRESSION_KEY: source })).map_err(invalid)
}

fn has_key(value: &Json, wanted: &str) -> bool {
    match value {
        Json::Array(items) => items.iter().any(|item| has_key(item, wanted)),
        Json::Object(members) => members.iter().any(|(key, member)| key == wanted || has_key(member, wanted)),
        _ => false,
    }
}

fn insert(entries: &mut IndexMap<String, Entry>, new: Vec<Json>) -> Result<(), MarketError> {
    for entry in new {
        let entry = Entry::deserialize(entry).map_err(|_| invalid("each entry needs an id and a name, as text"))?;
        if !is_id(&entry.id, "") {
            return Err(invalid(format!("{:?} cannot be an entry's id", text::cut(&entry.id, 130))));
        }
        if let Some(twin) = entries.insert(entry.id.clone(), entry) {
            return Err(invalid(format!("two entries have the id {:?}", twin.id)));
        }
    }
    Ok(())
}

fn change(entries: &mut IndexMap<String, Entry>, id: &str, mut changes: Members) -> Result<(), MarketError> {
    let name = changes.shift_remove("name");
    match entries.get_mut(id) {
        Some(entry) if name.is_none_or(|name| name == entry.name) => {
            entry.options.extend(changes);
            Ok(())
        }
        _ => Err(Reason::UnsupportedPatch
            .with(format!("the patch changes {:?}, which is not one of its own entries", text::cut(id, 130)))),
    }
}

impl Entry {
    pub fn package(&self) -> &str {
        npm::split_name(&self.name).0
    }

    /// What the Node host has installed is checked too, when it loads.
    pub fn check(&self) -> Result<(), MarketError> {
        let unsupported = |why: &str| Reason::UnsupportedEntry.with(format!("the entry {:?} {why}", self.id));
        let is_set = |key: &&str| !matches!(self.options.get(*key), None | Some(Json::Null | Json::Bool(false)));
        if let Some(key) = UNSUPPORTED_KEYS.into_iter().find(is_set) {
            return Err(unsupported(&format!("has {key}, which this host does not support")));
        }
        if !(1..=256).contains(&text::utf16_len(&self.name)) {
            return Err(invalid(format!("the name of the entry {:?} must have 1 to 256 characters", self.id)));
        }
        let (package, path) = npm::split_name(&self.name);
        let is_within = |path: &str| path.split('/').all(|part| !matches!(part, "" | "." | ".."));
        if !npm::is_package_name(package) || !(path.is_empty() || path.strip_prefix('/').is_some_and(is_within)) {
            return Err(unsupported(&format!("names {:?}, which is not a package", self.name)));
        }
        Ok(())
    }
}

fn invalid(why: impl ToString) -> MarketError {
    Reason::InvalidPatch.with(format!("the patch file is refused: {}", why.to_string()))
}
