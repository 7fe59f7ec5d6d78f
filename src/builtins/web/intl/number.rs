//! `Intl.NumberFormat` and the `toLocaleString` of numbers.

use fixed_decimal::{FloatPrecision, UnsignedDecimal, UnsignedRoundingMode};

use super::{
    locale::Locale,
    options::{self, Options},
    pattern::Parts,
};
use crate::engine::{JsResult, Throw, Value};

const OPTIONS: &str = "style currency currencyDisplay notation compactDisplay signDisplay useGrouping numberingSystem \
                       minimumIntegerDigits minimumFractionDigits maximumFractionDigits minimumSignificantDigits \
                       maximumSignificantDigits";
/// Keeps a magnitude well within the library's 16 bits.
const MAX_DIGITS: usize = 30_000;

pub struct NumberFormat {
    locale: Locale,
    style: &'static str,
    currency: Option<String>,
    currency_display: &'static str,
    is_compact: bool,
    sign_display: &'static str,
    /// `None` for no grouping.
    grouping: Option<&'static str>,
    integer_digits: i16,
    precision: Precision,
}

#[derive(Clone, Copy)]
enum Precision {
    Fraction {
        least: i16,
        most: i16,
    },
    Significant {
        least: i16,
        most: i16,
    },
    /// Whole numbers, but two digits at least.
    Compact,
}

impl NumberFormat {
    pub fn new(locales: &Value, given: &Value) -> JsResult<Self> {
        let locale = Locale::choose(locales)?;
        let options = Options::new(given, OPTIONS)?;
        locale.check_keyword("nu", "latn")?;
        options.choice("numberingSystem", &["latn"])?;
        options.choice("compactDisplay", &["short"])?;
        let style = options.choice("style", &["decimal", "percent", "currency"])?.unwrap_or("decimal");
        let currency = read_currency(&options, style)?;
        let notations: &[&str] = if style == "percent" { &["standard"] } else { &["standard", "compact"] };
        let is_compact = options.choice("notation", notations)? == Some("compact");
        let usual = match &currency {
            Some(code) if !is_compact => [locale.data().currency_digits.get(code).copied().unwrap_or(2); 2],
            _ if style == "percent" => [0, 0],
            _ => [0, 3],
        };
        let signs = ["auto", "always", "never", "exceptZero", "negative"];
        Ok(Self {
            locale,
            style,
            currency,
            currency_display: options
                .choice("currencyDisplay", &["symbol", "narrowSymbol", "code"])?
                .unwrap_or("symbol"),
            is_compact,
            sign_display: options.choice("signDisplay", &signs)?.unwrap_or("auto"),
            grouping: read_grouping(&options, is_compact)?,
            integer_digits: options.integer("minimumIntegerDigits", 1, 21)?.unwrap_or(1),
            precision: read_precision(&options, usual, is_compact)?,
        })
    }

    pub fn resolved_options(&self) -> Value {
        let (kind, least, most) = match self.precision {
            Precision::Fraction { least, most } => ("Fraction", least, most),
            Precision::Significant { least, most } => ("Significant", least, most),
            Precision::Compact => ("Fraction", 0, 0),
        };
        Value::object()
            .with("locale", self.locale.tag.to_string())
            .with("numberingSystem", "latn")
            .with("style", self.style)
            .with_some("currency", self.currency.as_deref())
            .with_some("currencyDisplay", self.currency.as_ref().map(|_| self.currency_display))
            .with("minimumIntegerDigits", f64::from(self.integer_digits))
            .with(&format!("minimum{kind}Digits"), f64::from(least))
            .with(&format!("maximum{kind}Digits"), f64::from(most))
            .with("useGrouping", self.grouping.map_or(false.into(), Value::from))
            .with("notation", if self.is_compact { "compact" } else { "standard" })
            .with("signDisplay", self.sign_display)
    }

    pub fn parts(&self, number: &Value) -> JsResult<Parts> {
        let data = self.locale.data();
        let (approximate, mut digits) = read_number(number)?;
        let mut around_digits = "{number}";
        if let Some(digits) = &mut digits {
            if self.style == "percent" {
                digits.multiply_pow10(2);
                digits.trim_start();
            }
            if self.is_compact {
                around_digits = self.shorten(digits);
            }
            self.round(digits);
        }
        let is_negative = approximate.is_sign_negative() && !approximate.is_nan();
        let is_zero = digits.as_ref().map_or(approximate.is_nan(), UnsignedDecimal::is_zero);
        let has_sign = match self.sign_display {
            "auto" => is_negative,
            "always" => true,
            "exceptZero" => !is_zero,
            "negative" => is_negative && !is_zero,
            _ => false,
        };
        let add_symbol = |parts: &mut Parts, kind: &'static str| parts.push(kind, &data.symbols[kind]);
        let currency = self.currency_symbol();
        // A symbol that is a word is kept apart from the digits.
        let is_word = currency.ends_with(char::is_alphabetic) || currency.ends_with('.');
        let style = if is_word && digits.is_some() { "currencyCode" } else { self.style };
        let mut parts = Parts::default();
        parts.fill(&data.patterns[data.numbers[style][usize::from(has_sign)]], |parts, name, _| {
            match (name, &digits) {
                ("sign", _) => add_symbol(parts, if is_negative { "minusSign" } else { "plusSign" }),
                ("currency", _) => parts.push(name, currency),
                ("number", Some(digits)) => parts.fill(around_digits, |parts, name, list| match list {
                    Some(list) => parts.push(name, &data.names[list][0]),
                    None => self.add_digits(parts, digits),
                }),
                ("number", None) => add_symbol(parts, if approximate.is_nan() { "nan" } else { "infinity" }),
                _ => add_symbol(parts, name),
            }
        });
        Ok(parts)
    }

    fn currency_symbol(&self) -> &str {
        let Some(code) = &self.currency else { return "" };
        match (self.locale.data().currencies.get(code), self.currency_display) {
            (Some([symbol, _]), "symbol") => symbol,
            (Some([_, narrow]), "narrowSymbol") => narrow,
            _ => code,
        }
    }

    /// Divides by the power of ten that the locale has a word for, and gives the pattern with that word.
    fn shorten(&self, digits: &mut UnsignedDecimal) -> &'static str {
        let data = self.locale.data();
        let row_for = |magnitude: i16| data.compact[(magnitude.max(0) as usize).min(data.compact.len() - 1)];
        let (power, _) = row_for(digits.nonzero_magnitude_start());
        // Rounding may carry it on to the next word.
        let mut trial = digits.clone().multiplied_pow10(-power);
        self.round(&mut trial);
        let (power, pattern) = row_for(trial.nonzero_magnitude_start() + power);
        digits.multiply_pow10(-power);
        &data.patterns[pattern]
    }

    fn round(&self, digits: &mut UnsignedDecimal) {
        let magnitude = digits.nonzero_magnitude_start();
        let last_kept = match self.precision {
            Precision::Fraction { most, .. } => -most,
            Precision::Significant { most, .. } => magnitude + 1 - most,
            Precision::Compact => (magnitude - 1).min(0),
        };
        digits.round_with_mode(last_kept, UnsignedRoundingMode::HalfExpand);
        digits.trim_end();
        digits.pad_end(match self.precision {
            Precision::Fraction { least, .. } => -least,
            Precision::Significant { least, .. } => (digits.nonzero_magnitude_start() + 1 - least).min(0),
            Precision::Compact => 0,
        });
        digits.trim_start();
        digits.pad_start(self.integer_digits);
    }

    fn add_digits(&self, parts: &mut Parts, digits: &UnsignedDecimal) {
        let symbols = &self.locale.data().symbols;
        let text = digits.to_string();
        let (mut whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let is_grouped = match self.grouping {
            Some("min2") => whole.len() > 4,
            grouping => grouping.is_some(),
        };
        while is_grouped && whole.len() > 3 {
            let (group, rest) = whole.split_at((whole.len() - 1) % 3 + 1);
            parts.push("integer", group);
            parts.push("group", &symbols["group"]);
            whole = rest;
        }
        parts.push("integer", whole);
        if !fraction.is_empty() {
            parts.push("decimal", &symbols["decimal"]);
            parts.push("fraction", fraction);
        }
    }
}

/// The number, and its digits unless it has none. They are those of its shortest form, so 1.005 rounds up as it reads.
fn read_number(number: &Value) -> JsResult<(f64, Option<UnsignedDecimal>)> {
    let approximate = Value::intrinsic("Number").apply(std::slice::from_ref(number))?.as_f64().unwrap_or(f64::NAN);
    // A BigInt or a string may have more digits than a double.
    if number.as_f64().is_none() && !number.is_object() {
        let text = number.coerce_string()?;
        let unsigned = text.strip_prefix('-').unwrap_or(&text);
        if text.len() > MAX_DIGITS {
            return Err(Throw::range_error(format!("a number may have {MAX_DIGITS} digits")));
        }
        if unsigned.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
            && let Ok(digits) = unsigned.parse()
        {
            return Ok((approximate, Some(digits)));
        }
    }
    Ok((approximate, UnsignedDecimal::try_from_f64(approximate.abs(), FloatPrecision::RoundTrip).ok()))
}

fn read_currency(options: &Options, style: &str) -> JsResult<Option<String>> {
    let Some(given) = options.get("currency")? else {
        return if style == "currency" {
            Err(Throw::type_error("the currency style needs a currency"))
        } else {
            Ok(None)
        };
    };
    let code = given.with_str(str::to_ascii_uppercase)?;
    if code.len() != 3 || !code.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return Err(options::unsupported("currency", &given));
    }
    Ok(if style == "currency" { Some(code) } else { None })
}

fn read_grouping(options: &Options, is_compact: bool) -> JsResult<Option<&'static str>> {
    match options.get("useGrouping")? {
        None => Ok(Some(if is_compact { "min2" } else { "auto" })),
        Some(value) if !value.is_truthy() => Ok(None),
        Some(value) if value.as_bool().is_some() => Ok(Some("always")),
        Some(_) => options.choice("useGrouping", &["auto", "always", "min2"]),
    }
}

/// `usual` has the least and the most digits of the fraction that the style has by itself.
fn read_precision(options: &Options, usual: [i16; 2], is_compact: bool) -> JsResult<Precision> {
    let range = |kind: &str, lowest, highest| {
        let least = options.integer(&format!("minimum{kind}Digits"), lowest, highest)?;
        let most = options.integer(&format!("maximum{kind}Digits"), least.unwrap_or(lowest), highest)?;
        JsResult::Ok((least, most))
    };
    let (least, most) = range("Significant", 1, 21)?;
    if least.or(most).is_some() {
        return Ok(Precision::Significant { least: least.unwrap_or(1), most: most.unwrap_or(21) });
    }
    let (least, most) = range("Fraction", 0, 100)?;
    if is_compact && least.or(most).is_none() {
        return Ok(Precision::Compact);
    }
    let least = least.unwrap_or(usual[0].min(most.unwrap_or(usual[0])));
    Ok(Precision::Fraction { least, most: most.unwrap_or(usual[1].max(least)) })
}
