//! Which fields of a date are to be shown, and the locale's patterns for them.

use super::{
    locale::{Data, Locale},
    options::Options,
};
use crate::engine::{JsResult, Throw, Value};

pub const OPTIONS: &str = "weekday era year month day hour minute second fractionalSecondDigits dateStyle timeStyle hour12 \
                           hourCycle timeZone timeZoneName calendar numberingSystem formatMatcher";

// `scripts/locales.mjs` has the same lists in the same order.
const NUMERIC: &[&str] = &["numeric", "2-digit"];
const NAMED: &[&str] = &["long", "short", "narrow"];
const ERAS: &[&str] = &["short"];
const MONTHS: &[&str] = &["numeric", "2-digit", "long", "short", "narrow"];
const ZONE_NAMES: &[&str] = &["short", "long", "shortOffset", "longOffset"];
const STYLES: &[&str] = &["full", "long", "medium", "short"];
const HOUR_CYCLES: &[&str] = &["h11", "h12", "h23", "h24"];

/// What a method shows when it is given no fields.
#[derive(Clone, Copy, PartialEq)]
pub enum Shows {
    Date,
    Time,
    Both,
    /// A date, unless a field of a time is given.
    Any,
}

type Choice = Option<&'static str>;

pub struct Fields {
    weekday: Choice,
    era: Choice,
    year: Choice,
    month: Choice,
    day: Choice,
    hour: Choice,
    minute: Choice,
    second: Choice,
    pub fraction_digits: Option<i16>,
    pub zone_name: Choice,
    date_style: Choice,
    pub time_style: Choice,
    pub hour_cycle: &'static str,
}

impl Fields {
    pub fn read(options: &Options, locale: &Locale, shows: Shows) -> JsResult<Self> {
        let mut fields = Self {
            weekday: options.choice("weekday", NAMED)?,
            era: options.choice("era", ERAS)?,
            year: options.choice("year", NUMERIC)?,
            month: options.choice("month", MONTHS)?,
            day: options.choice("day", NUMERIC)?,
            hour: options.choice("hour", NUMERIC)?,
            minute: options.choice("minute", NUMERIC)?,
            second: options.choice("second", NUMERIC)?,
            fraction_digits: options.integer("fractionalSecondDigits", 1, 3)?,
            zone_name: options.choice("timeZoneName", ZONE_NAMES)?,
            date_style: options.choice("dateStyle", STYLES)?,
            time_style: options.choice("timeStyle", STYLES)?,
            hour_cycle: hour_cycle(options, locale)?,
        };
        if fields.has_style() {
            fields.check_styles(shows)?;
        } else {
            fields.add_defaults(shows);
        }
        if fields.era.is_some() && fields.year.is_none() {
            return Err(Throw::range_error("the option era is supported here only with a year"));
        }
        Ok(fields)
    }

    /// The whole pattern, and those that stand for `{date}` and `{time}` in it.
    pub fn patterns(&self, data: &'static Data) -> [&'static str; 3] {
        let pattern = |table: &[usize], index: usize| data.patterns[table[index]].as_str();
        let cycle = Some(self.hour_cycle);
        if self.has_style() {
            let index = place(&[(self.date_style, STYLES), (self.time_style, STYLES), (cycle, HOUR_CYCLES)]);
            return [pattern(&data.styles, index), "", ""];
        }
        // A weekday alone is part of the time's pattern.
        let has_day = self.year.or(self.month).or(self.day).is_some();
        let time = place(&[
            (if has_day { None } else { self.weekday }, NAMED),
            (self.hour, NUMERIC),
            (self.minute, NUMERIC),
            (self.second, NUMERIC),
            (self.fraction_digits.map(|_| "some"), &["some"]),
            (self.zone_name, ZONE_NAMES),
            (self.is_twelve_hour().then_some("h12"), &["h12"]),
        ]);
        if !has_day {
            return [pattern(&data.times, time), "", ""];
        }
        let date = place(&[
            (self.weekday, NAMED),
            (self.era, ERAS),
            (self.year, NUMERIC),
            (self.month, MONTHS),
            (self.day, NUMERIC),
        ]);
        if !self.has_time() && self.zone_name.is_none() {
            return [pattern(&data.dates, date), "", ""];
        }
        [pattern(&data.joints, date), pattern(&data.dates, date), pattern(&data.times, time)]
    }

    pub fn add_to(&self, resolved: Value) -> Value {
        let has_hour = self.hour.or(self.time_style).is_some();
        resolved
            .with_some("hourCycle", has_hour.then_some(self.hour_cycle))
            .with_some("hour12", has_hour.then_some(self.is_twelve_hour()))
            .with_some("weekday", self.weekday)
            .with_some("era", self.era)
            .with_some("year", self.year)
            .with_some("month", self.month)
            .with_some("day", self.day)
            .with_some("hour", self.hour)
            .with_some("minute", self.minute)
            .with_some("second", self.second)
            .with_some("fractionalSecondDigits", self.fraction_digits.map(f64::from))
            .with_some("timeZoneName", self.zone_name)
            .with_some("dateStyle", self.date_style)
            .with_some("timeStyle", self.time_style)
    }

    fn check_styles(&self, shows: Shows) -> JsResult<()> {
        if self.has_date() || self.has_time() || self.era.or(self.zone_name).is_some() {
            return Err(Throw::type_error("dateStyle and timeStyle cannot be combined with single fields"));
        }
        if (shows == Shows::Time && self.date_style.is_some()) || (shows == Shows::Date && self.time_style.is_some()) {
            return Err(Throw::type_error("this method does not take that style"));
        }
        Ok(())
    }

    fn add_defaults(&mut self, shows: Shows) {
        let has_enough = match shows {
            Shows::Date => self.has_date(),
            Shows::Time => self.has_time(),
            Shows::Both | Shows::Any => self.has_date() || self.has_time(),
        };
        if has_enough {
            return;
        }
        if shows != Shows::Time {
            self.year = Some("numeric");
            self.month = Some("numeric");
            self.day = Some("numeric");
        }
        if matches!(shows, Shows::Time | Shows::Both) {
            self.hour = Some("numeric");
            self.minute = Some("numeric");
            self.second = Some("numeric");
        }
    }

    fn has_style(&self) -> bool {
        self.date_style.or(self.time_style).is_some()
    }

    fn has_date(&self) -> bool {
        self.weekday.or(self.year).or(self.month).or(self.day).is_some()
    }

    fn has_time(&self) -> bool {
        self.hour.or(self.minute).or(self.second).is_some() || self.fraction_digits.is_some()
    }

    fn is_twelve_hour(&self) -> bool {
        matches!(self.hour_cycle, "h11" | "h12")
    }
}

fn hour_cycle(options: &Options, locale: &Locale) -> JsResult<&'static str> {
    let data = locale.data();
    let of_tag = locale.keyword("hc").and_then(|cycle| HOUR_CYCLES.iter().copied().find(|known| *known == cycle));
    let named = options.choice("hourCycle", HOUR_CYCLES)?.or(of_tag);
    Ok(match options.flag("hour12")? {
        Some(true) => &data.twelve_hour_cycle,
        Some(false) => "h23",
        None => named.unwrap_or(&data.usual_hour_cycle),
    })
}

/// Where a combination stands in a table of all of them, in which each option is first left out and then each choice.
fn place(options: &[(Choice, &[&str])]) -> usize {
    options.iter().fold(0, |place, (chosen, choices)| {
        let index = choices.iter().position(|choice| Some(*choice) == *chosen);
        place * (choices.len() + 1) + index.map_or(0, |index| index + 1)
    })
}
