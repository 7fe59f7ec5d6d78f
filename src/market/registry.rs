//! `registry.json`: which packages are installed. Replacing it is the one step that makes a change take effect.

use std::{cell::RefCell, collections::HashSet, io::ErrorKind, path::PathBuf, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{
    error::{MarketError, Reason},
    patch::Entry,
    source::Source,
};
use crate::{
    base::{tasks, text},
    json::{Json, Members},
    os::files,
};

const VERSION: u32 = 1;
const MAX_BYTES: usize = 8 << 20;

pub struct Registry {
    path: PathBuf,
    document: RefCell<Rc<Document>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    schema_version: u32,
    plugins: Rc<[Record]>,
    #[serde(flatten)]
    unknown: Members,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: String,
    pub name: String,
    pub version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    pub source: Source,
    pub enabled: bool,
    pub installed_at: String,
    pub updated_at: String,
    /// From the marketplace's folder, as is `tarball`.
    pub directory: String,
    /// Only the Node host makes this file, but it cannot read a record that names none.
    pub tarball: String,
    /// It runs from `directory`, where its dependencies are too. Those of the Node host share one tree.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub self_contained: bool,
    pub entries: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native_client: Option<Members>,
    #[serde(flatten)]
    pub unknown: Members,
}

impl Registry {
    pub fn new(path: PathBuf) -> Self {
        Self { path, document: RefCell::default() }
    }

    /// Gives whether there is a file.
    pub fn read(&self) -> Result<bool, MarketError> {
        let damaged = |why: &dyn ToString| {
            let path = self.path.display();
            Reason::StartupFailed.with(format!("{path} cannot be read, and is left as it is: {}", why.to_string()))
        };
        let text = match files::read_text(&self.path, MAX_BYTES) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(false),
            outcome => outcome.map_err(|why| damaged(&why))?,
        };
        let json: Json = serde_json::from_str(text::without_bom(&text)).map_err(|why| damaged(&why))?;
        if json["schemaVersion"] != VERSION {
            return Err(damaged(&format!("its schemaVersion is {}, not {VERSION}", json["schemaVersion"])));
        }
        let document = Document::deserialize(json).map_err(|why| damaged(&why))?;
        let mut ids = HashSet::new();
        if let Some(twin) = document.plugins.iter().find(|record| !ids.insert(&record.id)) {
            return Err(damaged(&format!("it has {:?} twice", twin.id)));
        }
        self.document.replace(document.into());
        Ok(true)
    }

    pub fn records(&self) -> Rc<[Record]> {
        self.document.borrow().plugins.clone()
    }

    pub fn find(&self, id: &str) -> Result<Record, MarketError> {
        let record = self.records().iter().find(|record| record.id == id).cloned();
        record.ok_or_else(|| Reason::NotFound.with(format!("no plugin {:?} is installed", text::cut(id, 130))))
    }

    /// Saves it with `new` in place of the record that has the id `old`, if there is one. A failure changes nothing.
    pub async fn replace(&self, old: &str, new: Option<&Record>) -> Result<(), MarketError> {
        let plugins = self.records().iter().filter(|record| record.id != old).chain(new).cloned().collect();
        let document = Document { schema_version: VERSION, plugins, unknown: self.document.borrow().unknown.clone() };
        let bytes = serde_json::to_vec(&document).map_err(MarketError::plain)?;
        if bytes.len() > MAX_BYTES {
            return Err(MarketError::plain("the registry of plugins would have more than 8 MiB; uninstall some"));
        }
        let path = self.path.clone();
        tasks::on_thread(move || files::replace(&path, &bytes)).await??;
        self.document.replace(document.into());
        Ok(())
    }
}

impl Record {
    pub fn repository_key(&self) -> Option<&String> {
        self.source.repository_key.as_ref()
    }
}
