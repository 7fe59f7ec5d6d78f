//! What a plugin can ask of a store: read from its arguments at once, and performed when its turn comes.

use std::rc::Rc;

use super::{
    database::Transaction,
    entries::{Entries, Page},
    error::Failure,
};
use crate::engine::{Args, JsResult, Realm, Strictness, Throw, Value};

const MAX_KEY_BYTES: usize = 1 << 10;
/// Only so much of a query is read.
const MAX_QUERY_BYTES: usize = 64 << 10;

pub struct Request {
    pub store: Rc<str>,
    pub operation: Operation,
}

pub enum Operation {
    Get {
        key: String,
    },
    /// The value is JSON text.
    Set {
        key: String,
        value: String,
    },
    Delete {
        key: String,
    },
    Update {
        key: String,
        change: Value,
    },
    List(Page),
    Search {
        query: String,
        limit: usize,
    },
}

impl Request {
    /// To be called inside the gate.
    pub fn perform(&self, transaction: &Transaction) -> Result<Value, Failure> {
        let Some(connection) = transaction.connection() else { return Ok(self.operation.of_empty_store()) };
        let entries = match (Entries::find(connection, &self.store)?, &self.operation) {
            (Some(entries), _) => entries,
            (None, Operation::Set { .. } | Operation::Update { .. }) => Entries::create(connection, &self.store)?,
            (None, operation) => return Ok(operation.of_empty_store()),
        };
        match &self.operation {
            Operation::Get { key } => entries.get(key),
            Operation::Set { key, value } => entries.set(key, value).map(Value::from),
            Operation::Delete { key } => entries.delete(key).map(Value::from),
            Operation::Update { key, change } => {
                let changed = change.apply(&[entries.get(key)?])?;
                if changed.is_thenable()? {
                    return Err(Throw::type_error("the change must return the new value, and may not be async").into());
                }
                let value = json_text(&changed, "what the change returns")?;
                let _charge = Realm::charge(value.len())?;
                entries.set(key, &value)?;
                Ok(changed)
            }
            Operation::List(page) => entries.list(page).map(Value::array),
            Operation::Search { query, limit } => entries.search(query, *limit).map(Value::array),
        }
    }
}

impl Operation {
    pub fn get(args: &Args) -> JsResult<Self> {
        Ok(Self::Get { key: read_key(&args[0], "the key")? })
    }

    pub fn set(args: &Args) -> JsResult<Self> {
        Ok(Self::Set { key: read_key(&args[0], "the key")?, value: json_text(&args[1], "value")? })
    }

    pub fn delete(args: &Args) -> JsResult<Self> {
        Ok(Self::Delete { key: read_key(&args[0], "the key")? })
    }

    pub fn update(args: &Args) -> JsResult<Self> {
        Ok(Self::Update { key: read_key(&args[0], "the key")?, change: args.function(1, "the change")? })
    }

    pub fn list(args: &Args) -> JsResult<Self> {
        let options = read_options(&args[0])?;
        let optional_key = |name| match options.get(name)? {
            key if key.is_nullish() => Ok(None),
            key => read_key(&key, name).map(Some),
        };
        Ok(Self::List(Page {
            prefix: optional_key("prefix")?.unwrap_or_default(),
            after: optional_key("after")?,
            limit: read_limit(options, 100)?,
            reverse: options.get("reverse")?.is_truthy(),
        }))
    }

    pub fn search(args: &Args) -> JsResult<Self> {
        let query = args.string(0, "the query")?;
        let query = query[..query.floor_char_boundary(MAX_QUERY_BYTES)].to_owned();
        Ok(Self::Search { query, limit: read_limit(read_options(&args[1])?, 10)? })
    }

    pub fn writes(&self) -> bool {
        matches!(self, Self::Set { .. } | Self::Delete { .. } | Self::Update { .. })
    }

    /// What it holds while it waits.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Get { key } | Self::Delete { key } | Self::Update { key, .. } => key.capacity(),
            Self::Set { key, value } => key.capacity() + value.capacity(),
            Self::List(page) => page.prefix.capacity() + page.after.as_ref().map_or(0, String::capacity),
            Self::Search { query, .. } => query.capacity(),
        }
    }

    fn of_empty_store(&self) -> Value {
        match self {
            Self::Delete { .. } => false.into(),
            Self::List(_) | Self::Search { .. } => Value::array([]),
            _ => Value::UNDEFINED,
        }
    }
}

fn read_key(given: &Value, name: &str) -> JsResult<String> {
    let key = given.as_string().ok_or_else(|| Throw::type_error(format!("{name} must be a string")))?;
    if key.len() > MAX_KEY_BYTES {
        return Err(Throw::range_error(format!("{name} may have {MAX_KEY_BYTES} bytes, and has {}", key.len())));
    }
    Ok(key)
}

/// `undefined` is refused: it is what a function gives that forgot to return, and would wipe out the old value.
fn json_text(value: &Value, name: &str) -> JsResult<String> {
    if value.is_undefined() {
        return Err(Throw::type_error(format!("{name} is undefined, which is not plain JSON; delete removes a key")));
    }
    let mut text = value.to_json_text(name, Strictness::Handler)?;
    text.shrink_to_fit();
    Ok(text)
}

fn read_options(given: &Value) -> JsResult<&Value> {
    if given.is_nullish() || given.is_object() {
        Ok(given)
    } else {
        Err(Throw::type_error("the options must be an object, such as { limit: 5 }"))
    }
}

fn read_limit(options: &Value, default: usize) -> JsResult<usize> {
    let limit = options.get("limit")?;
    match limit.as_f64() {
        None if limit.is_nullish() => Ok(default),
        Some(limit) if limit >= 0.0 && limit.floor() == limit => Ok(limit.min(u32::MAX.into()) as usize),
        _ => Err(Throw::range_error("limit must be a whole number, 0 or more")),
    }
}
