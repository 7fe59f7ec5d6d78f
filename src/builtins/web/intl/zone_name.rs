//! What zones are called: in an option, in `resolvedOptions`, and in each locale.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use serde::Deserialize;

use super::locale::Data;
use crate::{
    base::text,
    engine::{JsResult, Throw, Value},
    os::zone::Zone,
};

#[derive(Deserialize)]
struct Zones {
    aliases: HashMap<String, String>,
    /// From which year on an offset, in minutes, has which of a locale's names. In order of time.
    names: BTreeMap<String, Vec<(i64, i32, usize)>>,
}

static ZONES: LazyLock<Zones> =
    LazyLock::new(|| serde_json::from_str(include_str!("data/zones.json")).expect("the script wrote it"));

/// By IANA's name, by an offset such as `+08:00`, or by whatever the local zone is called, such as `CST-8`.
pub fn find(name: &str) -> JsResult<Zone> {
    if name == Zone::local().name {
        return Ok(Zone::local().clone());
    }
    let zone = Zone::named(name).or_else(|| of_offset(name));
    zone.ok_or_else(|| Throw::range_error(format!("Invalid time zone specified: {}", text::cut(name, 80))))
}

pub fn canonical(zone: &Zone) -> &str {
    ZONES.aliases.get(&zone.name).unwrap_or(&zone.name)
}

/// The zones of places.
pub fn all() -> Value {
    let places = ZONES.names.keys().filter(|name| name.contains('/') && !name.starts_with("Etc/"));
    Value::array(places.map(|name| name.as_str().into()))
}

/// `width` is a value of the option `timeZoneName`.
pub fn shown(data: &Data, zone: &Zone, year: i64, offset: i32, width: &str) -> String {
    let is_long = width.starts_with("long");
    if !width.ends_with("Offset")
        && let Some(number) = name_number(canonical(zone), year, offset)
        && let name = &data.zone_names[number][usize::from(is_long)]
        && !name.is_empty()
    {
        return name.clone();
    }
    let prefix = &data.offset_prefixes[usize::from(offset < 0)];
    let hours = offset.abs() / 3600;
    let minutes = offset.abs() / 60 % 60;
    let seconds = offset.abs() % 60;
    let mut text = if is_long { format!("{prefix}{hours:02}") } else { format!("{prefix}{hours}") };
    if is_long || minutes != 0 || seconds != 0 {
        text += &format!(":{minutes:02}");
    }
    if seconds != 0 {
        text += &format!(":{seconds:02}");
    }
    text
}

fn name_number(zone: &str, year: i64, offset: i32) -> Option<usize> {
    // CLDR has no names for earlier times.
    if year < 1970 && zone != "UTC" {
        return None;
    }
    let mut candidates = ZONES.names.get(zone)?.iter().filter(|(_, minutes, _)| minutes * 60 == offset);
    let first = candidates.next()?;
    Some(candidates.rfind(|(since, _, _)| *since <= year).unwrap_or(first).2)
}

fn of_offset(name: &str) -> Option<Zone> {
    let (sign, digits) = name.split_at_checked(1)?;
    let (hours, rest) = digits.split_at_checked(2)?;
    let minutes = if rest.is_empty() { "00" } else { rest.strip_prefix(':').unwrap_or(rest) };
    let number = |text: &str, limit: i32| {
        let is_two_digits = text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_digit());
        let number: i32 = text.parse().ok()?;
        if is_two_digits && number < limit { Some(number) } else { None }
    };
    let seconds = number(hours, 24)? * 3600 + number(minutes, 60)? * 60;
    match sign {
        "+" => Zone::fixed(format!("+{hours}:{minutes}"), seconds),
        "-" => Zone::fixed(format!("-{hours}:{minutes}"), -seconds),
        _ => None,
    }
}
