//! The five kinds of thing that a package can add to the app's screens, and the permissions that each needs.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::{check_distinct, check_id, check_name, require};
use crate::{
    base::text,
    json::{self, Json, Members},
};

const MAX_CONTRIBUTIONS: usize = 64;
const MAX_ARGUMENT_BYTES: usize = 16 << 10;
const MAX_CONTENT_BYTES: usize = 32 << 10;

type Title = Trimmed<120>;
type Description = Trimmed<600>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contributions {
    inspectors: Vec<Inspector>,
    settings: Vec<SettingsLink>,
    commands: Vec<Command>,
    cards: Vec<Card>,
    references: Vec<Reference>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Inspector {
    id: String,
    title: Title,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<Description>,
    #[serde(default)]
    order: Order,
    #[serde(default)]
    renderer: Renderer,
    endpoint: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsLink {
    id: String,
    title: Title,
    namespace: String,
    #[serde(default)]
    order: Order,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Command {
    name: String,
    description: Description,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_hint: Option<Title>,
    #[serde(alias = "images", skip_serializing_if = "Option::is_none")]
    input_images: Option<bool>,
    #[serde(default)]
    order: Order,
    action: Action,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Action {
    kind: String,
    name: String,
    #[serde(default)]
    arguments: Members,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_key: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Card {
    id: String,
    title: Title,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<Description>,
    #[serde(default)]
    order: Order,
    #[serde(default)]
    renderer: Renderer,
    value: Json,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Reference {
    id: String,
    label: Title,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<Description>,
    #[serde(default)]
    order: Order,
    content: Trimmed<MAX_CONTENT_BYTES>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Renderer {
    #[default]
    KeyValue,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Order(i64);

/// Of 1 to `MAX` UTF-16 units.
#[derive(Serialize)]
struct Trimmed<const MAX: usize>(String);

trait Contribution {
    /// What it is sorted by. The second is unique within its kind.
    fn place(&self) -> (Order, &String);

    /// Gives the permissions that it needs.
    fn check(&self) -> Result<Vec<String>, String>;
}

impl Contributions {
    /// Gives the permissions that they need, apart from those of the endpoints.
    pub fn normalise(&mut self, schema_version: u32) -> Result<BTreeSet<String>, String> {
        let newer = self.cards.len() + self.references.len();
        require(newer == 0 || schema_version >= 2, "cards and references need schemaVersion 2")?;
        let count = self.inspectors.len() + self.settings.len() + self.commands.len() + newer;
        require((1..=MAX_CONTRIBUTIONS).contains(&count), "there must be 1 to 64 contributions")?;
        let permissions = [
            normalise(&mut self.inspectors)?,
            normalise(&mut self.settings)?,
            normalise(&mut self.commands)?,
            normalise(&mut self.cards)?,
            normalise(&mut self.references)?,
        ];
        Ok(permissions.into_iter().flatten().collect())
    }

    pub fn endpoints(&self) -> BTreeSet<&String> {
        self.inspectors.iter().map(|inspector| &inspector.endpoint).collect()
    }
}

fn normalise(kind: &mut [impl Contribution]) -> Result<Vec<String>, String> {
    kind.sort_by(|left, right| left.place().cmp(&right.place()));
    check_distinct(kind.iter().map(|contribution| contribution.place().1))?;
    let mut permissions = Vec::new();
    for contribution in kind {
        let (order, id) = contribution.place();
        check_id(id)?;
        require((-10_000..=10_000).contains(&order.0), "an order must lie within ±10,000")?;
        permissions.extend(contribution.check().map_err(|why| format!("in {id}, {why}"))?);
    }
    Ok(permissions)
}

impl Contribution for Inspector {
    fn place(&self) -> (Order, &String) {
        (self.order, &self.id)
    }

    fn check(&self) -> Result<Vec<String>, String> {
        Ok(vec!["ui.inspector".into()])
    }
}

impl Contribution for SettingsLink {
    fn place(&self) -> (Order, &String) {
        (self.order, &self.id)
    }

    fn check(&self) -> Result<Vec<String>, String> {
        check_name(&self.namespace)?;
        Ok(vec!["ui.settings-link".into(), format!("settings.read:{}", self.namespace)])
    }
}

impl Contribution for Command {
    fn place(&self) -> (Order, &String) {
        (self.order, &self.name)
    }

    fn check(&self) -> Result<Vec<String>, String> {
        let Action { kind, name, arguments, input_key } = &self.action;
        require(text::is_lower_name(&self.name, "_-", 64), "the name must be in lower case, and have at most 64")?;
        require(kind == "hostTool", "the action's kind must be hostTool")?;
        check_name(name)?;
        require(json::encoded_len(arguments) <= MAX_ARGUMENT_BYTES, "the arguments have more than 16 KiB")?;
        require(input_key.is_some() == self.input_hint.is_some(), "inputHint and the action's inputKey go together")?;
        if let Some(key) = input_key {
            check_id(key)?;
            require(key.len() <= 64, "inputKey has more than 64 characters")?;
        }
        Ok(vec!["ui.command".into(), format!("host.tool:{name}")])
    }
}

impl Contribution for Card {
    fn place(&self) -> (Order, &String) {
        (self.order, &self.id)
    }

    fn check(&self) -> Result<Vec<String>, String> {
        check_bytes(&self.title, self.description.as_ref(), json::encoded_len(&self.value))?;
        Ok(vec!["ui.card".into()])
    }
}

impl Contribution for Reference {
    fn place(&self) -> (Order, &String) {
        (self.order, &self.id)
    }

    fn check(&self) -> Result<Vec<String>, String> {
        check_bytes(&self.label, self.description.as_ref(), self.content.0.len())?;
        Ok(vec!["ui.reference".into()])
    }
}

/// For cards and references the app counts bytes, and not characters.
fn check_bytes(title: &Title, description: Option<&Description>, content: usize) -> Result<(), String> {
    require(title.fits_as_bytes() && description.is_none_or(Trimmed::fits_as_bytes), "a text has too many bytes")?;
    require(content <= MAX_CONTENT_BYTES, "the content has more than 32 KiB")
}

impl Default for Order {
    fn default() -> Self {
        Self(100)
    }
}

impl<const MAX: usize> Trimmed<MAX> {
    fn fits_as_bytes(&self) -> bool {
        self.0.len() <= MAX
    }
}

impl<'de, const MAX: usize> Deserialize<'de> for Trimmed<MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        match text::utf16_len(text.trim()) {
            length if (1..=MAX).contains(&length) => Ok(Self(text.trim().into())),
            length => Err(de::Error::custom(format_args!("a text must have 1 to {MAX} characters, not {length}"))),
        }
    }
}
