//! The file: opening it, its format, and transactions that never wait for a lock.

use std::{
    cell::RefCell,
    fs::{DirBuilder, File, Metadata},
    io::{self, ErrorKind},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
    rc::Rc,
    time::Duration,
};

use rusqlite::{Connection, OpenFlags};

use super::error::FileError;
use crate::{base::config::HOST_FOLDER, os::files};

/// Kept in `user_version`. What [`super::terms`] makes of a text is part of the format.
const FORMAT: i32 = 1;

/// `bytes` counts a store's keys and values. A row of `words` has the id of its entry.
const TABLES: &str = "
    CREATE TABLE stores (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, bytes INTEGER NOT NULL) STRICT;
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY, store INTEGER NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (store, key)
    ) STRICT;
    CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = 'ascii', content = '', contentless_delete = 1);";

/// The journal stays SQLite's default, a rollback journal, which is known to work in iSH. The pages make 2 GiB.
const SETTINGS: &str = "PRAGMA cache_size = -2048; PRAGMA temp_store = MEMORY; PRAGMA max_page_count = 524288;";

pub struct Database {
    pub path: PathBuf,
    open: RefCell<Option<(Identity, Rc<Connection>)>>,
}

/// A file's device and inode.
type Identity = (u64, u64);

/// It is rolled back unless it is committed.
pub struct Transaction {
    /// `None` for a reader of a file that nothing has been written to.
    connection: Option<Rc<Connection>>,
}

impl Database {
    pub fn new(workspace: &Path) -> Self {
        Self { path: workspace.join(HOST_FOLDER).join("plugin-store.sqlite"), open: RefCell::default() }
    }

    pub fn begin_reading(&self) -> Result<Transaction, FileError> {
        let file = match self.path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Transaction { connection: None }),
            file => file?,
        };
        let connection = self.connect(&file)?;
        let transaction = Transaction::begin(&connection, "BEGIN")?;
        Ok(if has_tables(&connection)? { transaction } else { Transaction { connection: None } })
    }

    /// Takes the whole lock at once, so that the commit cannot find a reader in its way.
    pub fn begin_writing(&self) -> Result<Transaction, FileError> {
        let file = match self.path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => self.create()?,
            file => file?,
        };
        let connection = self.connect(&file)?;
        let transaction = Transaction::begin(&connection, "BEGIN EXCLUSIVE")?;
        if !has_tables(&connection)? {
            connection.execute_batch(&format!("{TABLES} PRAGMA user_version = {FORMAT};"))?;
        }
        Ok(transaction)
    }

    /// SQLite would let everybody read it.
    fn create(&self) -> io::Result<Metadata> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.path.parent().unwrap_or(&self.path))?;
        File::options().append(true).create(true).mode(0o600).open(&self.path)?.metadata()
    }

    /// A file that has been replaced, as by restoring a copy, is opened anew.
    fn connect(&self, file: &Metadata) -> Result<Rc<Connection>, FileError> {
        let identity = (file.dev(), file.ino());
        if let Some((known, connection)) = &*self.open.borrow()
            && *known == identity
        {
            return Ok(connection.clone());
        }
        self.open.take();
        if !file.is_file() {
            return Err(files::not_regular().into());
        }
        // SQLite takes a file of one byte for an empty one, and would overwrite it.
        if file.len() == 1 {
            return Err(FileError::Damaged("it is not a database".into()));
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Rc::new(Connection::open_with_flags(&self.path, flags)?);
        connection.busy_timeout(Duration::ZERO)?;
        connection.execute_batch(SETTINGS)?;
        self.open.replace(Some((identity, connection.clone())));
        Ok(connection)
    }
}

/// Fails for a file of any other format. Each transaction asks, since a newer host may share the file.
fn has_tables(connection: &Connection) -> Result<bool, FileError> {
    match connection.query_row("PRAGMA user_version", [], |row| row.get(0))? {
        FORMAT => Ok(true),
        newer if newer > FORMAT => Err(FileError::Newer(newer)),
        0 if !connection.prepare("SELECT 1 FROM sqlite_schema")?.exists([])? => Ok(false),
        _ => Err(FileError::Damaged("it is the database of some other program".into())),
    }
}

impl Transaction {
    fn begin(connection: &Rc<Connection>, statement: &str) -> Result<Self, FileError> {
        connection.execute_batch(statement)?;
        Ok(Self { connection: Some(connection.clone()) })
    }

    pub fn connection(&self) -> Option<&Connection> {
        self.connection.as_deref()
    }

    pub fn commit(&self) -> Result<(), FileError> {
        self.connection().map_or(Ok(()), |connection| Ok(connection.execute_batch("COMMIT")?))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(connection) = self.connection().filter(|connection| !connection.is_autocommit()) {
            // If this fails too, the journal stays, and whoever opens the file next rolls back.
            _ = connection.execute_batch("ROLLBACK");
        }
    }
}
