//! `Intl` and the `toLocale…String` methods, for en-US. The engine's own ignore their options.

use icu_collator::{
    CollatorPreferences,
    options::{AlternateHandling, CaseLevel, CollatorOptions, Strength},
    preferences::{CollationCaseFirst, CollationNumericOrdering},
};

use crate::engine::{Args, Glue, JsResult, Realm, Throw, Value};

const OPTIONS: Glue = Glue { name: "intl-options.js", source: include_str!("intl-options.js") };
const NUMBER: Glue = Glue { name: "intl-number.js", source: include_str!("intl-number.js") };
const DATE: Glue = Glue { name: "intl-date.js", source: include_str!("intl-date.js") };
const COLLATOR: Glue = Glue { name: "intl-collator.js", source: include_str!("intl-collator.js") };

const CLASSES: [(&str, &Glue); 3] = [("NumberFormat", &NUMBER), ("DateTimeFormat", &DATE), ("Collator", &COLLATOR)];

const METHODS: [(&str, &str, &Glue); 6] = [
    ("Number", "toLocaleString", &NUMBER),
    ("BigInt", "toLocaleString", &NUMBER),
    ("Date", "toLocaleString", &DATE),
    ("Date", "toLocaleDateString", &DATE),
    ("Date", "toLocaleTimeString", &DATE),
    ("String", "localeCompare", &COLLATOR),
];

pub fn exports(_: &std::rc::Rc<crate::cordis::Fiber>) -> JsResult<Value> {
    let class = |intl: Value, (name, glue)| intl.with(name, Value::later(move || load(glue)?.get(name)));
    Ok(Value::object().with("Intl", CLASSES.into_iter().fold(Value::object(), class).into_lazy()))
}

pub fn replace_methods() -> JsResult<()> {
    for (class, name, glue) in METHODS {
        let method = Value::function(name, move |args| load(glue)?.get(name)?.call(args.this, args.all));
        Realm::globals().get(class)?.get("prototype")?.define_hidden(name, method);
    }
    // The engine's does not pass its arguments on to the items.
    let of_items = Value::function("toLocaleString", |args| {
        OPTIONS.load(|| Value::UNDEFINED)?.get("listToLocaleString")?.call(args.this, args.all)
    });
    Realm::globals().get("Array")?.get("prototype")?.define_hidden("toLocaleString", of_items);
    Ok(())
}

fn load(glue: &Glue) -> JsResult<Value> {
    let shared = OPTIONS.load(|| Value::UNDEFINED)?;
    glue.load(|| {
        Value::object().with("shared", shared).method("comparer", comparer).method("localZone", |_| Ok(local_zone()))
    })
}

/// `comparer(sensitivity, numeric, caseFirst, ignorePunctuation)` gives a function that compares two strings.
fn comparer(args: &Args) -> JsResult<Value> {
    let mut preferences = CollatorPreferences::default();
    let mut options = CollatorOptions::default();
    let sensitivity = args[0].coerce_string()?;
    options.strength = Some(match sensitivity.as_str() {
        "base" | "case" => Strength::Primary,
        "accent" => Strength::Secondary,
        _ => Strength::Tertiary,
    });
    options.case_level = (sensitivity == "case").then_some(CaseLevel::On);
    preferences.numeric_ordering = args[1].is_truthy().then_some(CollationNumericOrdering::True);
    preferences.case_first = (args[2].coerce_string()? == "upper").then_some(CollationCaseFirst::Upper);
    options.alternate_handling = args[3].is_truthy().then_some(AlternateHandling::Shifted);
    let collator = crate::base::collation::collator(preferences, options).map_err(Throw::range_error)?;
    Ok(Value::function("compare", move |args| {
        Ok(f64::from(collator.as_borrowed().compare(&args[0].coerce_string()?, &args[1].coerce_string()?) as i8))
    }))
}

/// The name of the zone that `Date` works in, as far as the system says.
fn local_zone() -> String {
    let link = || Some(std::fs::read_link("/etc/localtime").ok()?.to_str()?.split_once("zoneinfo/")?.1.to_owned());
    let zone = std::env::var("TZ").ok().map(|zone| zone.trim_start_matches(':').to_owned()).or_else(link);
    zone.filter(|zone| !matches!(zone.as_str(), "" | "Etc/UTC")).unwrap_or_else(|| "UTC".into())
}
