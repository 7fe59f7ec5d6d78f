//! `ctx.store`: JSON values that outlast the host, in one SQLite file.

mod database;
mod entries;
mod error;
mod lane;
mod operation;
mod terms;

use std::rc::Rc;

use lane::Lanes;
use operation::{Operation, Request};

use crate::{
    base::text,
    cordis::{Cordis, Fiber, HostService},
    engine::{Args, JsResult, Throw, Value},
};

const DECLARATION: &str = include_str!("store.d.ts");

pub struct Stores {
    lanes: Lanes,
}

type ReadArguments = fn(&Args) -> JsResult<Operation>;

impl HostService for Stores {
    fn key(&self) -> &'static str {
        "store"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn gives_way(&self) -> bool {
        true
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let fiber = fiber.clone();
        Ok(Value::object().method("open", move |args| self.open(&fiber, &args.string(0, "the store's name")?)))
    }
}

impl Stores {
    pub fn new(cordis: &'static Cordis) -> Self {
        Self { lanes: Lanes::new(&cordis.config) }
    }

    fn open(&'static self, fiber: &Rc<Fiber>, name: &str) -> JsResult<Value> {
        if !text::is_lower_name(name, "-", 128) {
            return Err(Throw::type_error(format!(
                "the store {:?} is refused: its name must be a lower-case letter and up to 127 of those, digits or -",
                text::cut(name, 130)
            )));
        }
        self.lanes.finish_before_unloading(fiber);
        let methods: [(_, ReadArguments); 6] = [
            ("get", Operation::get),
            ("set", Operation::set),
            ("delete", Operation::delete),
            ("update", Operation::update),
            ("list", Operation::list),
            ("search", Operation::search),
        ];
        let name = Rc::<str>::from(name);
        let mut store = Value::object();
        for (method, read_arguments) in methods {
            let fiber = fiber.clone();
            let name = name.clone();
            store = store.method(method, move |args| {
                let queued = read_arguments(args)
                    .and_then(|operation| self.lanes.enqueue(&fiber, Request { store: name.clone(), operation }));
                queued.or_else(|throw| Value::settled(JsResult::<()>::Err(throw)))
            });
        }
        Ok(store)
    }
}
