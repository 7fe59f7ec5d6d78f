//! `Intl.DateTimeFormat` and the `toLocale…String` methods of dates.

use jiff::{civil::DateTime, tz::Offset};

use super::{
    date_options::{Fields, OPTIONS, Shows},
    locale::Locale,
    options::Options,
    pattern::Parts,
    zone_name,
};
use crate::{
    engine::{JsResult, Throw, Value},
    os::zone::{self, CYCLE_SECONDS, Zone},
};

const LATEST_MILLISECONDS: f64 = 8.64e15;

pub struct DateFormat {
    locale: Locale,
    zone: Zone,
    fields: Fields,
}

/// An instant as the zone's clocks and calendars show it.
struct Moment {
    /// Its year may be off by whole cycles.
    civil: DateTime,
    year: i64,
    milliseconds: i64,
    offset: i32,
}

impl DateFormat {
    pub fn new(locales: &Value, given: &Value, shows: Shows) -> JsResult<Self> {
        let locale = Locale::choose(locales)?;
        let options = Options::new(given, OPTIONS)?;
        options.choice("calendar", &["gregory"])?;
        options.choice("numberingSystem", &["latn"])?;
        locale.check_keyword("ca", "gregory")?;
        locale.check_keyword("nu", "latn")?;
        let zone = match options.get("timeZone")? {
            Some(name) => zone_name::find(&name.coerce_string()?)?,
            None => Zone::local().clone(),
        };
        Ok(Self { fields: Fields::read(&options, &locale, shows)?, locale, zone })
    }

    pub fn resolved_options(&self) -> Value {
        let resolved = Value::object()
            .with("locale", self.locale.tag.to_string())
            .with("calendar", "gregory")
            .with("numberingSystem", "latn")
            .with("timeZone", zone_name::canonical(&self.zone));
        self.fields.add_to(resolved)
    }

    pub fn parts(&self, date: &Value) -> JsResult<Parts> {
        let time = if date.is_undefined() { Value::intrinsic("Date.now").apply(&[])? } else { date.clone() };
        let time = time.coerce_number()?;
        if time.is_nan() || time.abs() > LATEST_MILLISECONDS {
            return Err(Throw::range_error("Invalid time value"));
        }
        let moment = Moment::new(time as i64, &self.zone);
        let [whole, date, time] = self.fields.patterns(self.locale.data());
        let add_field = |parts: &mut Parts, name, number| parts.push(name, self.field(&moment, name, number));
        let mut parts = Parts::default();
        parts.fill(whole, |parts, name, number| match name {
            "date" => parts.fill(date, add_field),
            "time" => parts.fill(time, add_field),
            _ => add_field(parts, name, number),
        });
        Ok(parts)
    }

    /// `number` is the list of names for a field that has one, and otherwise its width.
    fn field(&self, moment: &Moment, name: &str, number: Option<usize>) -> String {
        let data = self.locale.data();
        let civil = moment.civil;
        let listed = |index: i8| data.names[number.unwrap_or_default()][index as usize].clone();
        let digits = |value: i64| if number == Some(2) { format!("{:02}", value % 100) } else { value.to_string() };
        match name {
            "weekday" => listed(civil.weekday().to_sunday_zero_offset()),
            "era" => listed((moment.year > 0).into()),
            "month" => listed(civil.month() - 1),
            "dayPeriod" => listed(civil.hour() / 12),
            "year" => digits(if moment.year > 0 { moment.year } else { 1 - moment.year }),
            "day" => digits(civil.day().into()),
            "hour" => digits(match (self.fields.hour_cycle, i64::from(civil.hour())) {
                ("h12", 0 | 12) => 12,
                ("h11" | "h12", hour) => hour % 12,
                ("h24", 0) => 24,
                (_, hour) => hour,
            }),
            "minute" => digits(civil.minute().into()),
            "second" => digits(civil.second().into()),
            "fractionalSecond" => {
                format!("{:03}", moment.milliseconds)[..self.fields.fraction_digits.unwrap_or(3) as usize].into()
            }
            _ => {
                let of_style = if self.fields.time_style == Some("full") { "long" } else { "short" };
                let width = self.fields.zone_name.unwrap_or(of_style);
                zone_name::shown(data, &self.zone, moment.year, moment.offset, width)
            }
        }
    }
}

impl Moment {
    fn new(time: i64, zone: &Zone) -> Self {
        let offset = zone.offset_at(time.div_euclid(1000));
        let reading = time.div_euclid(1000) + i64::from(offset);
        let near = zone::within_range(reading);
        let civil = Offset::UTC.to_datetime(near);
        let year = i64::from(civil.year()) + (reading - near.as_second()) / CYCLE_SECONDS * 400;
        Self { civil, year, milliseconds: time.rem_euclid(1000), offset }
    }
}
