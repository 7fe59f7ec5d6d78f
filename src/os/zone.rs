//! Time zones, from data in the binary: the phone's guest has none.

use std::{path::Path, sync::LazyLock};

use jiff::{
    Timestamp,
    tz::{AmbiguousOffset, Offset, TimeZone},
};

const LOCAL_FILE: &str = "/etc/localtime";
/// The calendar repeats after 400 years.
pub const CYCLE_SECONDS: i64 = 146_097 * 86_400;

#[derive(Clone)]
pub struct Zone {
    pub name: String,
    rules: TimeZone,
}

impl Zone {
    /// The one that `TZ` names, or else the system's, or else UTC.
    pub fn local() -> &'static Self {
        static LOCAL: LazyLock<Zone> = LazyLock::new(|| {
            let found = match std::env::var("TZ") {
                Ok(setting) => Zone::of_setting(setting.trim_start_matches(':')),
                Err(_) => Zone::of_file(LOCAL_FILE.as_ref()),
            };
            found.unwrap_or_else(Zone::utc)
        });
        &LOCAL
    }

    /// One of IANA's, in any case.
    pub fn named(name: &str) -> Option<Self> {
        if matches!(name, "UTC" | "Etc/UTC") {
            return Some(Self::utc());
        }
        let rules = TimeZone::get(name).ok()?;
        Some(Self { name: rules.iana_name()?.into(), rules })
    }

    pub fn fixed(name: String, offset_seconds: i32) -> Option<Self> {
        Some(Self { name, rules: TimeZone::fixed(Offset::from_seconds(offset_seconds).ok()?) })
    }

    /// Seconds east of Greenwich at an instant, which is in seconds since 1970.
    pub fn offset_at(&self, instant: i64) -> i32 {
        self.rules.to_offset(within_range(instant)).seconds()
    }

    /// The same for what a local clock reads. A reading that is skipped or repeated goes by the earlier rule.
    pub fn offset_of_reading(&self, reading: i64) -> i32 {
        let civil = Offset::UTC.to_datetime(within_range(reading));
        match self.rules.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset.seconds(),
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before.seconds(),
        }
    }

    pub fn ever_changes(&self) -> bool {
        self.rules.following(Timestamp::UNIX_EPOCH).next().is_some()
    }

    fn utc() -> Self {
        Self { name: "UTC".into(), rules: TimeZone::UTC }
    }

    /// A name, a path or a POSIX rule such as `CST-8`.
    fn of_setting(setting: &str) -> Option<Self> {
        if setting.starts_with('/') {
            return Self::of_file(setting.as_ref());
        }
        Self::named(setting).or_else(|| Some(Self { name: setting.into(), rules: TimeZone::posix(setting).ok()? }))
    }

    /// A link's target names the zone even if it leads nowhere.
    fn of_file(path: &Path) -> Option<Self> {
        let target = std::fs::read_link(path).unwrap_or_else(|_| path.into());
        if let Some(zone) = target.to_string_lossy().split_once("zoneinfo/").and_then(|(_, name)| Self::named(name)) {
            return Some(zone);
        }
        if !path.is_file() {
            return None;
        }
        let rules = TimeZone::tzif("local", &std::fs::read(path).ok()?).ok()?;
        let name = std::fs::read_to_string("/etc/timezone").unwrap_or_else(|_| "Etc/Unknown".into());
        Some(Self { name: name.trim().into(), rules })
    }
}

/// JavaScript's dates go far beyond the library's, so a distant one is moved by whole cycles.
pub fn within_range(seconds: i64) -> Timestamp {
    const NEAR: i64 = 10 * CYCLE_SECONDS;
    let near =
        if seconds.unsigned_abs() < NEAR as u64 { seconds } else { seconds % CYCLE_SECONDS + NEAR * seconds.signum() };
    Timestamp::from_second(near).unwrap_or_default()
}
