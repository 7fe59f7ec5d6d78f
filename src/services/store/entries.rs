//! The entries of one store, within a transaction. All of it runs inside the gate of the plugin that asked.

use std::{cmp::Ordering, collections::BinaryHeap};

use rusqlite::{Connection, OptionalExtension, Row, params, types::ValueRef};

use super::{
    error::{Failure, FileError, coded},
    terms,
};
use crate::{
    engine::{Realm, Throw, Value},
    json::{self, Escapes, MAX_DEPTH},
};

const MAX_STORE_BYTES: i64 = 256 << 20;
/// No UTF-8 text has this byte, so it sorts after every key.
const PAST_ALL_TEXT: u8 = 0xff;

pub struct Entries<'a> {
    connection: &'a Connection,
    store: i64,
    bytes: i64,
}

/// Which entries `list` gives.
pub struct Page {
    pub prefix: String,
    /// In the order of the listing.
    pub after: Option<String>,
    pub limit: usize,
    pub reverse: bool,
}

/// The better of two is the lesser. Of equal scores the one that was added later is better.
struct Hit {
    score: f64,
    id: i64,
}

impl<'a> Entries<'a> {
    /// `None` if nothing was ever written to the store.
    pub fn find(connection: &'a Connection, name: &str) -> Result<Option<Self>, Failure> {
        let read = |row: &Row| Ok(Self { connection, store: row.get(0)?, bytes: row.get(1)? });
        Ok(connection.query_row("SELECT id, bytes FROM stores WHERE name = ?", [name], read).optional()?)
    }

    pub fn create(connection: &'a Connection, name: &str) -> Result<Self, Failure> {
        connection.execute("INSERT INTO stores (name, bytes) VALUES (?, 0)", [name])?;
        Ok(Self { connection, store: connection.last_insert_rowid(), bytes: 0 })
    }

    pub fn get(&self, key: &str) -> Result<Value, Failure> {
        let mut statement = self.connection.prepare("SELECT value FROM entries WHERE store = ? AND key = ?")?;
        let mut rows = statement.query(params![self.store, key])?;
        rows.next()?.map_or(Ok(Value::UNDEFINED), value_of)
    }

    /// Whatever can refuse the value comes before the first change.
    pub fn set(&self, key: &str, value: &str) -> Result<(), Failure> {
        let old = self.locate(key)?;
        let growth = (key.len() + value.len()) as i64 - old.map_or(0, |(_, bytes)| bytes);
        if growth > 0 && self.bytes.saturating_add(growth) > MAX_STORE_BYTES {
            let full = coded("STORE_FULL", "a store may hold 256 MiB of keys and values; delete some".into());
            return Err(Throw::from(full).into());
        }
        let terms = terms::of_value(self.store, value)?;
        // SQLite copies the value into a record, and builds about as much index as it is given terms.
        let _charge = Realm::charge(value.len() + 2 * terms.len())?;
        Realm::check_running()?;

        let id = match old {
            Some((id, _)) => {
                self.connection.execute("UPDATE entries SET value = ? WHERE id = ?", params![value, id])?;
                self.connection.execute("DELETE FROM words WHERE rowid = ?", [id])?;
                id
            }
            None => {
                let insert = "INSERT INTO entries (store, key, value) VALUES (?, ?, ?)";
                self.connection.execute(insert, params![self.store, key, value])?;
                self.connection.last_insert_rowid()
            }
        };
        if !terms.is_empty() {
            self.connection.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", params![id, terms])?;
        }
        self.grow(growth)
    }

    pub fn delete(&self, key: &str) -> Result<bool, Failure> {
        let Some((id, bytes)) = self.locate(key)? else { return Ok(false) };
        self.connection.execute("DELETE FROM entries WHERE id = ?", [id])?;
        self.connection.execute("DELETE FROM words WHERE rowid = ?", [id])?;
        self.grow(-bytes)?;
        Ok(true)
    }

    pub fn list(&self, page: &Page) -> Result<Vec<Value>, Failure> {
        let mut first = page.prefix.as_bytes().to_vec();
        let mut end = [page.prefix.as_bytes(), &[PAST_ALL_TEXT]].concat();
        match &page.after {
            Some(after) if page.reverse => end = end.min(after.as_bytes().to_vec()),
            Some(after) => first = first.max([after.as_bytes(), &[0]].concat()),
            None => {}
        }
        let order = if page.reverse { "DESC" } else { "ASC" };
        let select =
            format!("SELECT value, key FROM entries WHERE store = ? AND key >= ? AND key < ? ORDER BY key {order}");
        let [first, end] = [&first, &end].map(|bound| ValueRef::Text(bound));
        let mut statement = self.connection.prepare(&select)?;
        let mut rows = statement.query(params![self.store, first, end])?;
        let mut entries = Vec::new();
        while entries.len() < page.limit
            && let Some(row) = rows.next()?
        {
            entries.push(entry_of(row)?);
        }
        Ok(entries)
    }

    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Value>, Failure> {
        let mut statement = self.connection.prepare("SELECT value, key FROM entries WHERE id = ?")?;
        let mut entries = Vec::new();
        for hit in self.best_hits(query, limit)? {
            if let Some(row) = statement.query([hit.id])?.next()? {
                entries.push(entry_of(row)?.with("score", hit.score));
            }
        }
        Ok(entries)
    }

    /// Ranks here, because nothing could interrupt SQLite's own sorting.
    fn best_hits(&self, query: &str, limit: usize) -> Result<Vec<Hit>, Failure> {
        let expression = terms::of_query(self.store, query)?;
        if expression.is_empty() {
            return Ok(Vec::new());
        }
        let mut statement = self.connection.prepare("SELECT -bm25(words), rowid FROM words WHERE words MATCH ?")?;
        let mut rows = statement.query([expression])?;
        let mut best = BinaryHeap::new();
        while let Some(row) = rows.next()? {
            Realm::check_running()?;
            best.push(Hit { score: row.get(0)?, id: row.get(1)? });
            if best.len() > limit {
                best.pop();
            }
        }
        Ok(best.into_sorted_vec())
    }

    /// The id of a key's entry, and its bytes.
    fn locate(&self, key: &str) -> Result<Option<(i64, i64)>, Failure> {
        let select = "SELECT id, octet_length(key) + octet_length(value) FROM entries WHERE store = ? AND key = ?";
        Ok(self.connection.query_row(select, params![self.store, key], |row| row.try_into()).optional()?)
    }

    fn grow(&self, bytes: i64) -> Result<(), Failure> {
        self.connection.execute("UPDATE stores SET bytes = bytes + ? WHERE id = ?", [bytes, self.store])?;
        Ok(())
    }
}

/// Of a row that has a value and then its key.
fn entry_of(row: &Row) -> Result<Value, Failure> {
    Ok(Value::object().with("key", row.get::<_, String>(1)?).with("value", value_of(row)?))
}

/// The first column, which another program may have changed.
fn value_of(row: &Row) -> Result<Value, Failure> {
    let is_json = |text: &&str| json::scan(text, &mut Unheeded).is_ok_and(|outline| outline.depth <= MAX_DEPTH);
    let Some(text) = row.get_ref(0)?.as_str().ok().filter(is_json) else {
        return Err(FileError::Damaged("a value is not JSON".into()).into());
    };
    let _charge = Realm::charge(text.len())?;
    let value = Value::from_text(text, false);
    Realm::check_running()?;
    Ok(value)
}

struct Unheeded;

impl json::Strings for Unheeded {
    fn key(&mut self, _: std::ops::Range<usize>, _: Escapes) {}

    fn value(&mut self, _: std::ops::Range<usize>, _: Escapes) {}
}

impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(other.id.cmp(&self.id))
    }
}

impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Hit {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Hit {}
