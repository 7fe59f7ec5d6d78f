//! `console`, which writes to the plugin's log. A `%s` stays as it was typed.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
    time::Instant,
};

use super::table;
use crate::{
    base::text,
    cordis::{Fiber, Owner},
    engine::{Args, Charge, JsResult, Throw, Value},
};

const MAX_INDENTED_GROUPS: usize = 20;
/// What a counter or a timer is reckoned to cost, besides its label.
const ENTRY_BYTES: usize = 96;

type Method = fn(&Console, &Args) -> JsResult<()>;

const METHODS: &[(&str, Method)] = &[
    ("log", |console, args| console.write("log", args.all)),
    ("info", |console, args| console.write("info", args.all)),
    ("warn", |console, args| console.write("warn", args.all)),
    ("error", |console, args| console.write("error", args.all)),
    ("debug", |console, args| console.write("debug", args.all)),
    ("dirxml", |console, args| console.write("log", args.all)),
    ("dir", |console, args| console.write("log", &[args[0].inspect().into()])),
    ("table", Console::table),
    ("trace", Console::trace),
    ("assert", Console::assert),
    ("group", Console::group),
    ("groupCollapsed", Console::group),
    ("groupEnd", Console::group_end),
    ("count", Console::count),
    ("countReset", Console::count_reset),
    ("time", Console::time),
    ("timeLog", |console, args| console.time_log(&label(args)?, args.all.get(1..).unwrap_or_default())),
    ("timeEnd", Console::time_end),
    // These need a terminal or a debugger, and do nothing in Node without one.
    ("clear", |_, _| Ok(())),
    ("profile", |_, _| Ok(())),
    ("profileEnd", |_, _| Ok(())),
    ("timeStamp", |_, _| Ok(())),
];

struct Console {
    owner: Rc<Owner>,
    open_groups: Cell<usize>,
    counts: RefCell<HashMap<String, (u64, Charge)>>,
    timers: RefCell<HashMap<String, (Instant, Charge)>>,
}

pub fn exports(lifetime: &Rc<Fiber>) -> JsResult<Value> {
    let console = Rc::new(Console {
        owner: lifetime.owner.clone(),
        open_groups: Cell::default(),
        counts: RefCell::default(),
        timers: RefCell::default(),
    });
    let add_method = |object: Value, &(name, method): &(&str, Method)| {
        let console = console.clone();
        object.method(name, move |args| method(&console, args))
    };
    Ok(Value::object().with("console", METHODS.iter().fold(Value::object(), add_method)))
}

impl Console {
    fn write(&self, level: &'static str, values: &[Value]) -> JsResult<()> {
        let mut line = Owner::line_of(values)?;
        if self.open_groups.get() > 0 {
            let indent = "  ".repeat(self.open_groups.get().min(MAX_INDENTED_GROUPS));
            let indented = format!("{indent}{}", line.replace('\n', &format!("\n{indent}")));
            line = text::cut(&indented, Owner::LINE_CHARACTERS).into();
        }
        self.owner.log(level, &line);
        Ok(())
    }

    fn write_after(&self, level: &'static str, first: String, values: &[Value]) -> JsResult<()> {
        self.write(level, &[&[first.into()], values].concat())
    }

    fn table(&self, args: &Args) -> JsResult<()> {
        if !args[0].is_object() {
            return self.write("log", args.all);
        }
        self.write("log", &[table::draw(&args[0], &args[1])?.into()])
    }

    fn trace(&self, args: &Args) -> JsResult<()> {
        let here = Throw::error(Owner::line_of(args.all)?).into_value();
        here.define_hidden("name", "Trace");
        self.write("error", &[here])
    }

    fn assert(&self, args: &Args) -> JsResult<()> {
        if args[0].is_truthy() {
            return Ok(());
        }
        let details = args.all.get(1..).unwrap_or_default();
        self.write_after("warn", format!("Assertion failed{}", if details.is_empty() { "" } else { ":" }), details)
    }

    fn group(&self, args: &Args) -> JsResult<()> {
        if !args.all.is_empty() {
            self.write("log", args.all)?;
        }
        self.open_groups.update(|count| count + 1);
        Ok(())
    }

    fn group_end(&self, _: &Args) -> JsResult<()> {
        self.open_groups.update(|count| count.saturating_sub(1));
        Ok(())
    }

    fn count(&self, args: &Args) -> JsResult<()> {
        let label = label(args)?;
        let charge = self.owner.charge(label.len() + ENTRY_BYTES)?;
        let count = self.counts.borrow().get(&label).map_or(1, |(count, _)| count + 1);
        self.counts.borrow_mut().insert(label.clone(), (count, charge));
        self.write_after("log", format!("{label}: {count}"), &[])
    }

    fn count_reset(&self, args: &Args) -> JsResult<()> {
        let label = label(args)?;
        self.counts.borrow_mut().remove(&label);
        Ok(())
    }

    fn time(&self, args: &Args) -> JsResult<()> {
        let label = label(args)?;
        if self.timers.borrow().contains_key(&label) {
            return self.write_after("warn", format!("the timer {label:?} is running already"), &[]);
        }
        let charge = self.owner.charge(label.len() + ENTRY_BYTES)?;
        self.timers.borrow_mut().insert(label, (Instant::now(), charge));
        Ok(())
    }

    fn time_log(&self, label: &str, details: &[Value]) -> JsResult<()> {
        let elapsed = self.timers.borrow().get(label).map(|(began, _)| began.elapsed().as_secs_f64());
        match elapsed {
            Some(seconds @ 1.0..) => self.write_after("log", format!("{label}: {seconds:.3}s"), details),
            Some(seconds) => self.write_after("log", format!("{label}: {:.3}ms", seconds * 1000.0), details),
            None => self.write_after("warn", format!("there is no timer {label:?}"), &[]),
        }
    }

    fn time_end(&self, args: &Args) -> JsResult<()> {
        let label = label(args)?;
        self.time_log(&label, &[])?;
        self.timers.borrow_mut().remove(&label);
        Ok(())
    }
}

fn label(args: &Args) -> JsResult<String> {
    if args[0].is_undefined() { Ok("default".into()) } else { args[0].coerce_string() }
}
