//! `Intl.Collator` and `localeCompare`, on ICU4X, which knows the order of every language.

use icu_collator::{
    CollatorBorrowed, CollatorPreferences,
    options::{AlternateHandling, CaseLevel, CollatorOptions, Strength},
    preferences::{CollationCaseFirst, CollationNumericOrdering},
};
use icu_locale_core::Locale as Tag;

use super::{locale, options::Options};
use crate::{
    base::collation,
    engine::{JsResult, Throw, Value},
};

const OPTIONS: &str = "usage sensitivity ignorePunctuation numeric caseFirst collation";

pub struct Collator {
    order: CollatorBorrowed<'static>,
    tag: Tag,
    usage: &'static str,
    sensitivity: &'static str,
}

impl Collator {
    pub fn new(locales: &Value, given: &Value) -> JsResult<Self> {
        let options = Options::new(given, OPTIONS)?;
        let mut tag = locale::first_valid(locales)?;
        if let Some(collation) = options.choice("collation", &["pinyin", "stroke", "zhuyin", "phonebk"])? {
            let key = icu_locale_core::extensions::unicode::key!("co");
            tag.extensions.unicode.keywords.set(key, collation.parse().map_err(Throw::range_error)?);
        }
        let usage = options.choice("usage", &["sort", "search"])?.unwrap_or("sort");
        let sensitivity = options.choice("sensitivity", &["base", "accent", "case", "variant"])?.unwrap_or("variant");
        let mut preferences = CollatorPreferences::from(&tag);
        match options.flag("numeric")? {
            Some(true) => preferences.numeric_ordering = Some(CollationNumericOrdering::True),
            Some(false) => preferences.numeric_ordering = Some(CollationNumericOrdering::False),
            None => {}
        }
        match options.choice("caseFirst", &["upper", "lower", "false"])? {
            Some("upper") => preferences.case_first = Some(CollationCaseFirst::Upper),
            Some("lower") => preferences.case_first = Some(CollationCaseFirst::Lower),
            Some(_) => preferences.case_first = Some(CollationCaseFirst::False),
            None => {}
        }
        let mut settings = CollatorOptions::default();
        settings.strength = Some(match sensitivity {
            "base" | "case" => Strength::Primary,
            "accent" => Strength::Secondary,
            _ => Strength::Tertiary,
        });
        if sensitivity == "case" {
            settings.case_level = Some(CaseLevel::On);
        }
        if options.flag("ignorePunctuation")? == Some(true) {
            settings.alternate_handling = Some(AlternateHandling::Shifted);
        }
        let order = icu_collator::Collator::try_new(preferences, settings).map_err(Throw::range_error)?;
        Ok(Self { order, tag, usage, sensitivity })
    }

    pub fn compare(&self, left: &Value, right: &Value) -> JsResult<Value> {
        let order = collation::compare_by(&self.order, &left.coerce_string()?, &right.coerce_string()?);
        Ok(f64::from(order as i8).into())
    }

    pub fn resolved_options(&self) -> Value {
        let resolved = self.order.resolved_options();
        let collation = CollatorPreferences::from(&self.tag).collation_type;
        Value::object()
            .with("locale", self.tag.id.to_string())
            .with("usage", self.usage)
            .with("sensitivity", self.sensitivity)
            .with("ignorePunctuation", resolved.alternate_handling == AlternateHandling::Shifted)
            .with("collation", collation.map_or("default", |collation| collation.as_str()))
            .with("numeric", resolved.numeric == CollationNumericOrdering::True)
            .with("caseFirst", resolved.case_first.as_str())
    }
}
