//! The locales whose dates and numbers the host knows, and which of them a script means.
//!
//! Their data is CLDR's, as `scripts/locales.mjs` records it from Node. Each is parsed when it is first used.

use std::{collections::HashMap, sync::OnceLock};

use icu_locale_core::Locale as Tag;
use serde::Deserialize;

use crate::{
    base::text,
    cordis::Owned,
    engine::{JsResult, Realm, Throw, Value},
};

const MAX_TAG_BYTES: usize = 1000;
const MAX_REQUESTED: usize = 100;
/// A script that tries very many locales has been told enough.
const MAX_LOGGED: usize = 32;

struct Known {
    /// The first is its own name.
    tags: &'static [&'static str],
    source: &'static str,
    data: OnceLock<Data>,
}

const fn known(tags: &'static [&'static str], source: &'static str) -> Known {
    Known { tags, source, data: OnceLock::new() }
}

/// The first is the default.
static KNOWN: [Known; 7] = [
    known(&["en-US", "en"], include_str!("data/en-US.json")),
    known(&["en-GB"], include_str!("data/en-GB.json")),
    known(&["en-CA"], include_str!("data/en-CA.json")),
    known(&["zh-CN", "zh", "zh-Hans", "zh-Hans-CN"], include_str!("data/zh-CN.json")),
    known(&["ja-JP", "ja"], include_str!("data/ja-JP.json")),
    known(&["de-DE", "de"], include_str!("data/de-DE.json")),
    known(&["sv-SE", "sv"], include_str!("data/sv-SE.json")),
];

/// A `usize` here is a place in `patterns`. The script says how each table is ordered.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Data {
    pub patterns: Vec<String>,
    /// The lists of months, weekdays and halves of the day to which patterns refer.
    pub names: Vec<Vec<String>>,
    pub usual_hour_cycle: String,
    pub twelve_hour_cycle: String,
    pub dates: Vec<usize>,
    pub joints: Vec<usize>,
    pub times: Vec<usize>,
    pub styles: Vec<usize>,
    /// Short and long, by the numbers in `zones.json`. An empty one means that the offset is shown.
    pub zone_names: Vec<[String; 2]>,
    /// What comes before the hours of an offset that is east or west.
    pub offset_prefixes: [String; 2],
    pub symbols: HashMap<String, String>,
    /// By style, without a sign and with one.
    pub numbers: HashMap<String, [usize; 2]>,
    /// The symbol and the narrow symbol of each currency that is not shown by its code.
    pub currencies: HashMap<String, [String; 2]>,
    /// Of the currencies that have other than two.
    pub currency_digits: HashMap<String, i16>,
    /// By magnitude: the power of ten that is left out, and the pattern.
    pub compact: Vec<(i16, usize)>,
}

pub struct Locale {
    pub tag: Tag,
    known: &'static Known,
}

impl Locale {
    /// The first of `locales` that is known. If none is, the plugin's log says so once.
    pub fn choose(locales: &Value) -> JsResult<Self> {
        let requested = requested(locales)?;
        if let Some(locale) = requested.iter().find_map(|name| Self::named(name)) {
            return Ok(locale);
        }
        if let Some(name) = requested.first() {
            log_fallback(&text::cut(name, 80))?;
        }
        Ok(Self { tag: icu_locale_core::locale!("en-US"), known: &KNOWN[0] })
    }

    pub fn data(&self) -> &'static Data {
        self.known.data.get_or_init(|| serde_json::from_str(self.known.source).expect("the script wrote it"))
    }

    /// The value of a key of the tag's `-u-` extension.
    pub fn keyword(&self, key: &str) -> Option<String> {
        Some(self.tag.extensions.unicode.keywords.get(&key.parse().ok()?)?.to_string())
    }

    /// Refuses a tag that asks for another calendar or other digits.
    pub fn check_keyword(&self, key: &str, only: &str) -> JsResult<()> {
        match self.keyword(key) {
            Some(value) if value != only => Err(Throw::range_error(format!("-u-{key}-{value} is not supported here"))),
            _ => Ok(()),
        }
    }

    fn named(name: &str) -> Option<Self> {
        let tag: Tag = name.parse().ok()?;
        let known =
            KNOWN.iter().find(|known| known.tags.iter().any(|own| tag.id.strict_cmp(own.as_bytes()).is_eq()))?;
        Some(Self { tag, known })
    }
}

/// For what needs none of the host's own data.
pub fn first_valid(locales: &Value) -> JsResult<Tag> {
    match requested(locales)?.iter().find_map(|name| name.parse().ok()) {
        Some(tag) => Ok(tag),
        None => Ok(Locale::choose(locales)?.tag),
    }
}

pub fn supported(locales: &Value) -> JsResult<Value> {
    let requested = requested(locales)?;
    Ok(Value::array(requested.iter().filter_map(|name| Some(Locale::named(name)?.tag.to_string().into()))))
}

pub fn canonical(locales: &Value) -> JsResult<Value> {
    let mut tags = indexmap::IndexSet::new();
    for name in requested(locales)? {
        let invalid = |_| Throw::range_error(format!("{:?} is not a locale", text::cut(&name, 80)));
        tags.insert(name.parse::<Tag>().map_err(invalid)?.to_string());
    }
    Ok(Value::array(tags.into_iter().map(Value::from)))
}

fn requested(locales: &Value) -> JsResult<Vec<String>> {
    let name_of = |name: &Value| match name.coerce_string()? {
        name if name.len() > MAX_TAG_BYTES => {
            Err(Throw::range_error(format!("a locale's name may have {MAX_TAG_BYTES} characters")))
        }
        name => Ok(name),
    };
    let mut names = match locales.is_string() {
        true => vec![name_of(locales)?],
        false => locales.items()?.take(MAX_REQUESTED).map(|name| name_of(&name?)).collect::<JsResult<_>>()?,
    };
    // A common way to ask for the default, which works because no locale is called that.
    names.retain(|name| name != "default");
    Ok(names)
}

fn log_fallback(name: &str) -> JsResult<()> {
    let logged = Realm::cached("locales that fell back", || Ok(Value::inheriting(&Value::NULL)))?;
    if logged.get(name)?.is_undefined() && logged.keys()?.len() < MAX_LOGGED {
        logged.define(name, true);
        let all = Vec::from_iter(KNOWN.iter().map(|known| known.tags[0])).join(", ");
        Realm::current().owner().log("warn", &format!("the locale {name:?} falls back to en-US; this host has {all}"));
    }
    Ok(())
}
