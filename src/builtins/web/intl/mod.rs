//! `Intl` and the `toLocale…String` methods. The engine's own ignore their arguments.

mod collator;
mod date;
mod date_options;
mod locale;
mod number;
mod options;
mod pattern;
mod zone_name;

use std::rc::Rc;

use collator::Collator;
use date::DateFormat;
use date_options::Shows;
use number::NumberFormat;
use pattern::Parts;

use crate::{
    base::collation,
    cordis::Fiber,
    engine::{Args, JsResult, Realm, Throw, Value},
};

type Method = fn(&Args) -> JsResult<Value>;

const METHODS: [(&str, &str, Method); 4] = [
    ("Number", "toLocaleString", number_to_string),
    ("BigInt", "toLocaleString", number_to_string),
    ("String", "localeCompare", locale_compare),
    ("Array", "toLocaleString", list_to_string),
];

const DATE_METHODS: [(&str, &str, Method); 3] = [
    ("Date", "toLocaleString", |args| date_to_string(args, Shows::Both)),
    ("Date", "toLocaleDateString", |args| date_to_string(args, Shows::Date)),
    ("Date", "toLocaleTimeString", |args| date_to_string(args, Shows::Time)),
];

/// What a formatter is reckoned to cost.
const FORMAT_BYTES: usize = 512;

/// What the classes in `intl.js` are made of.
pub fn exports(_: &Rc<Fiber>) -> JsResult<Value> {
    Ok(Value::object()
        .method("dateFormat", |args| {
            let format = DateFormat::new(&args[0], &args[1], Shows::Any)?;
            formatter(format.resolved_options(), move |date| format.parts(date))
        })
        .method("numberFormat", |args| {
            let format = NumberFormat::new(&args[0], &args[1])?;
            formatter(format.resolved_options(), move |number| format.parts(number))
        })
        .method("collator", |args| {
            let collator = Collator::new(&args[0], &args[1])?;
            let object = Value::object().with("options", collator.resolved_options());
            Ok(object.method("compare", move |args| collator.compare(&args[0], &args[1])))
        })
        .method("supportedLocalesOf", |args| locale::supported(&args[0]))
        .method("getCanonicalLocales", |args| locale::canonical(&args[0]))
        .method("supportedValuesOf", |args| match args[0].coerce_string()?.as_str() {
            "timeZone" => Ok(zone_name::all()),
            _ => Err(Throw::range_error("only the values of timeZone are listed here")),
        }))
}

pub fn install() -> JsResult<()> {
    replace_methods(&METHODS)?;
    Realm::change_class("Date", || replace_methods(&DATE_METHODS))
}

fn replace_methods(methods: &[(&str, &str, Method)]) -> JsResult<()> {
    for &(class, name, method) in methods {
        Value::intrinsic(class).get("prototype")?.define_hidden(name, Value::function(name, method));
    }
    Ok(())
}

fn formatter(options: Value, parts_of: impl Fn(&Value) -> JsResult<Parts> + 'static) -> JsResult<Value> {
    let for_text = Rc::new((parts_of, Realm::charge(FORMAT_BYTES)?));
    let for_parts = for_text.clone();
    Ok(Value::object()
        .with("options", options)
        .method("format", move |args| Ok(for_text.0(&args[0])?.text()))
        .method("formatToParts", move |args| Ok(for_parts.0(&args[0])?.to_value())))
}

fn number_to_string(args: &Args) -> JsResult<Value> {
    let number = if args.this.is_object() { args.this.invoke("valueOf", &[])? } else { args.this.clone() };
    Ok(NumberFormat::new(&args[0], &args[1])?.parts(&number)?.text().into())
}

fn date_to_string(args: &Args, shows: Shows) -> JsResult<Value> {
    let time = args.this.call_intrinsic("Date.prototype.getTime", &[])?;
    if time.as_f64().is_none_or(f64::is_nan) {
        return Ok("Invalid Date".into());
    }
    Ok(DateFormat::new(&args[0], &args[1], shows)?.parts(&time)?.text().into())
}

fn locale_compare(args: &Args) -> JsResult<Value> {
    if args.this.is_nullish() {
        return Err(Throw::type_error("localeCompare is a method of strings"));
    }
    // A sort calls it very often, and mostly in this form.
    if args[1].is_undefined() && args[2].is_undefined() {
        let order = collation::compare(&args.this.coerce_string()?, &args[0].coerce_string()?);
        return Ok(f64::from(order as i8).into());
    }
    Collator::new(&args[1], &args[2])?.compare(args.this, &args[0])
}

fn list_to_string(args: &Args) -> JsResult<Value> {
    let mut text = String::new();
    let mut charge = Realm::charge(0)?;
    for (index, item) in args.this.items()?.enumerate() {
        Realm::check_running()?;
        let item = item?;
        if index > 0 {
            text.push(',');
        }
        if !item.is_nullish() {
            item.invoke("toLocaleString", args.all)?.with_str(|shown| text.push_str(shown))?;
        }
        if !charge.resize(text.len()) {
            return Err(Throw::range_error("the text does not fit in the plugin's memory"));
        }
    }
    drop(charge);
    Ok(text.into())
}
