//! What a write does to a section, and whether it comes near a secret.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    base::text::Text,
    firewall,
    json::{self, Json, Members, Raw},
};

const MAX_OPS: usize = 256;
const MAX_PATH: usize = 32;

pub type Path = Vec<String>;

#[derive(Clone)]
pub enum Change {
    Update(Members),
    Replace(Members),
    /// Each path with its new value, or with none to remove it.
    Mutate(Vec<(Path, Option<Json>)>),
}

#[derive(Deserialize, JsonSchema)]
pub struct Op {
    op: Verb,
    path: Vec<Text<1, 128>>,
    /// For `set` only.
    value: Option<Json>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Set,
    Unset,
}

impl Change {
    pub fn update(patch: &Raw) -> Result<Self, String> {
        match patch.to_json() {
            Json::Object(patch) => Ok(Self::Update(patch)),
            _ => Err("patch must be an object".into()),
        }
    }

    pub fn replace(section: &Raw) -> Result<Self, String> {
        match section.to_json() {
            Json::Object(section) => Ok(Self::Replace(section)),
            _ => Err("section must be an object".into()),
        }
    }

    pub fn mutate(ops: &Raw) -> Result<Self, String> {
        let ops: Vec<Op> = ops.parse().map_err(|error| error.within("ops").to_string())?;
        if !(1..=MAX_OPS).contains(&ops.len()) {
            return Err(format!("ops must have 1 to {MAX_OPS} items"));
        }
        let check = |(index, Op { op, path, value })| match path.len() {
            _ if (op == Verb::Set) != value.is_some() => {
                Err(format!("ops[{index}]: set needs a value, and unset takes none"))
            }
            ..=MAX_PATH => Ok((path.into_iter().map(|key| key.0).collect(), value)),
            _ => Err(format!("ops[{index}].path may have {MAX_PATH} keys")),
        };
        ops.into_iter().enumerate().map(check).collect::<Result<_, _>>().map(Self::Mutate)
    }

    pub(super) fn apply(&self, mut section: Json) -> Json {
        match self {
            Self::Update(patch) => merge(&mut section, &patch.clone().into()),
            Self::Replace(replacement) => section = replacement.clone().into(),
            Self::Mutate(ops) => ops.iter().for_each(|(path, value)| json::set_at(&mut section, path, value.clone())),
        }
        section
    }

    /// The first of `secrets`, or path with a credential's name, that this would write or remove.
    pub(super) fn touched<'a>(&'a self, secrets: &'a [Path]) -> Option<&'a Path> {
        match self {
            Self::Replace(_) => secrets.first(),
            Self::Update(patch) => secrets.iter().find(|secret| reaches(patch, secret)),
            Self::Mutate(ops) => ops.iter().find_map(|(path, _)| {
                let secret = secrets.iter().find(|secret| secret.starts_with(path) || path.starts_with(secret));
                secret.or(path.iter().any(|key| firewall::refuses_key(key)).then_some(path))
            }),
        }
    }
}

/// Joins objects key by key at every depth. Anything else replaces what lies under it.
pub fn merge(under: &mut Json, over: &Json) {
    match (under, over) {
        (Json::Object(under), Json::Object(over)) => {
            over.iter().for_each(|(key, member)| merge(under.entry(key).or_insert(Json::Null), member));
        }
        (under, over) => *under = over.clone(),
    }
}

/// Whether a patch holds `path`, or puts something other than an object in the place of one of its parents.
fn reaches(patch: &Members, path: &[String]) -> bool {
    path.split_first().is_none_or(|(key, rest)| {
        patch.get(key).is_some_and(|member| member.as_object().is_none_or(|member| reaches(member, rest)))
    })
}
