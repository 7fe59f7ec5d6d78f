//! Recording a package. Its source is compiled, and none of it runs.

mod fence;

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    rc::Rc,
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Package, PackageEntry, Plugin, Runner, plugin::Origin};
use crate::{
    base::{
        quota::{Quota, Share},
        text,
        watched::Watched,
    },
    cordis::{Kind, journal::Journal},
    engine::Fault,
    firewall, json,
    os::{files, workspace::Boundary},
    packages::{EXTENSIONS, Entry},
};

pub const MAX_SOURCE_UNITS: usize = 240 << 10;
/// Names and purposes are listed by `inventory`, whose reply must always fit. Diagnostics have the rest of it.
const LISTED_BYTES: usize = 5 << 19;
const SOURCE_BYTES: usize = 64 << 20;
/// What an entry of `inventory` takes besides its own texts.
const PLUGIN_BYTES: usize = 600;
const PACKAGE_BYTES: usize = 110;

pub struct Definition<'a> {
    pub session: &'a str,
    pub plugin: Subject<'a>,
    pub name: &'a str,
    pub purpose: &'a str,
    pub host: Option<Source<'a>>,
    pub client: Option<&'a str>,
}

pub enum Subject<'a> {
    New { id_prefix: &'a str },
    Existing { plugin_id: &'a str },
}

pub enum Source<'a> {
    Text(&'a str),
    /// A path in the workspace.
    File(&'a str),
}

/// Where a plugin's packages come from.
pub enum Home {
    Session(Rc<str>),
    /// It changes when another file of the same name wins.
    File(RefCell<PathBuf>),
    /// The marketplace.
    Installed,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub plugin_id: Rc<str>,
    #[serde(flatten)]
    pub package: PackageEntry,
}

#[derive(Debug, thiserror::Error)]
pub enum DefineError {
    #[error("{0}")]
    Refused(String),
    #[error("the source holds text shaped like a credential, and none may enter the plugin host")]
    Credential,
}

pub(super) struct Room {
    listed: Quota,
    sources: Quota,
}

/// A package before it has an id.
pub(super) struct Draft {
    pub name: String,
    pub purpose: String,
    pub host: Option<String>,
    pub client: Option<String>,
    pub origin: Origin,
    pub kind: Result<Kind, Fault>,
}

impl Runner {
    /// A refused definition records nothing and takes no id.
    pub fn define(&self, definition: Definition) -> Result<Receipt, DefineError> {
        let Definition { session, plugin, name, purpose, host, client } = definition;
        let name = filled("name", name)?;
        let purpose = filled("purpose", purpose)?;
        let (host, origin) = match host {
            Some(host) => self.read_host(host).map(|(source, origin)| (Some(source), origin))?,
            None => (None, Origin::Text),
        };
        // The id that it will have, so that its start finds it compiled.
        let (id, file) = match plugin {
            Subject::New { id_prefix } => (self.free_id(id_prefix.trim()), None),
            Subject::Existing { plugin_id } => (plugin_id.into(), Some(format!("{}.js", text::cut(plugin_id, 130)))),
        };
        let check = |field: &str, entry: Entry| {
            let explain = |error| format!("{field} has {}", entry.explain(&error, file.as_deref().unwrap_or(field)));
            entry.check().map_err(explain)
        };
        let kind = host.as_ref().map(|source| check("code.host", origin.entry(&id, source.as_str()))).transpose()?;
        client.map(|source| check("code.client", Origin::Text.entry(&id, source))).transpose()?;
        let kind = Ok(kind.unwrap_or(Kind::FunctionBody));
        let draft = Draft { name, purpose, host, client: client.map(String::from), origin, kind };
        let (plugin, room) = match plugin {
            Subject::New { id_prefix } => {
                let prefix = id_prefix.trim();
                if !(3..=6).contains(&prefix.len()) || !prefix.bytes().all(|byte| byte.is_ascii_lowercase()) {
                    return Err(String::from("plugin.idPrefix must be 3 to 6 lower-case letters").into());
                }
                let room = self.room.for_package(&draft)?;
                let listing = self.room.for_plugin(session)?;
                self.plugin_ids.0.update(|count| count + 1);
                (self.add_plugin(id, Home::Session(session.into()), listing), room)
            }
            Subject::Existing { plugin_id } => {
                (self.find_editable(session, plugin_id)?, self.room.for_package(&draft)?)
            }
        };
        let package = self.add_package(&plugin, draft, room);
        Ok(Receipt { plugin_id: plugin.id.clone(), package: package.entry() })
    }

    /// Adds a package to the plugin of a file, which is made if need be.
    pub(super) fn define_standing(
        &self,
        id: &str,
        path: &Path,
        draft: Draft,
    ) -> Result<(Rc<Plugin>, Rc<Package>), String> {
        let known = self.plugins.borrow().get(id).cloned();
        let room = self.room.for_package(&draft)?;
        let plugin = match known {
            Some(plugin) => plugin,
            None => self.add_plugin(id.into(), Home::File(RefCell::default()), self.room.for_plugin(&id.repeat(2))?),
        };
        let Home::File(file) = &plugin.home else { return Err(format!("another plugin has the id {id}")) };
        file.replace(path.into());
        let package = self.add_package(&plugin, draft, room);
        Ok((plugin, package))
    }

    /// The source, which has no credential in it.
    pub(super) fn read_host(&self, host: Source) -> Result<(String, Origin), DefineError> {
        let (source, origin) = match host {
            Source::File(path) => self.read_host_file(path)?,
            Source::Text(source) => (fence::inside(source).map_or(source, |code| &source[code]).into(), Origin::Text),
        };
        // The wire has not seen what a file holds, or what a string of JSON spells.
        if firewall::refuses_text(&source) { Err(DefineError::Credential) } else { Ok((source, origin)) }
    }

    fn find_editable(&self, session: &str, plugin_id: &str) -> Result<Rc<Plugin>, String> {
        let plugin = self.find(session, plugin_id).map_err(|missing| missing.to_string())?;
        plugin.check_editable("cordis_define with keep").map(|()| plugin)
    }

    /// The next id, which is not taken by asking. A file called `1.js` has the one that the prefix `file` would give.
    fn free_id(&self, prefix: &str) -> Rc<str> {
        loop {
            let id = format!("{}-{}", text::cut(prefix, 10), self.plugin_ids.0.get() + 1);
            if !self.plugins.borrow().contains_key(&*id) {
                return id.into();
            }
            self.plugin_ids.0.update(|count| count + 1);
        }
    }

    fn add_plugin(&self, id: Rc<str>, home: Home, listing: Share) -> Rc<Plugin> {
        let plugin = self.new_plugin(id.clone(), home, listing);
        self.plugins.borrow_mut().insert(id, plugin.clone());
        plugin
    }

    pub(super) fn new_plugin(&self, id: Rc<str>, home: Home, listing: Share) -> Rc<Plugin> {
        let journal = Journal::new(id.clone(), self.cordis.config.echoes_faults).into();
        Rc::new(Plugin {
            id,
            home,
            journal,
            former_id: Default::default(),
            state: Watched::default(),
            _listing: listing,
        })
    }

    fn add_package(&self, plugin: &Plugin, draft: Draft, room: [Share; 2]) -> Rc<Package> {
        let package = draft.into_package(self.package_ids.next("pkg"), room);
        plugin.state.borrow_mut().packages.insert(package.id.clone(), package.clone());
        self.cordis.bump_revision();
        package
    }

    fn read_host_file(&self, path: &str) -> Result<(String, Origin), String> {
        let refuse =
            |why: &dyn std::fmt::Display| format!("code.hostFile {:?} cannot be used: {why}", text::cut(path, 200));
        let real = Boundary::of(&self.cordis.config.workspace).and_then(|boundary| boundary.confine(path.as_ref()));
        let real = real.map_err(|why| refuse(&why))?.ok_or_else(|| refuse(&"it lies outside the workspace"))?;
        if real.extension().is_none_or(|extension| !EXTENSIONS.iter().any(|known| extension == *known)) {
            return Err(refuse(&"it is not a .js, .mjs, .ts or .mts file"));
        }
        Ok((read_source(&real).map_err(|why| refuse(&why))?, Origin::File(real.into())))
    }
}

impl Draft {
    pub fn into_package(self, id: Rc<str>, room: [Share; 2]) -> Rc<Package> {
        let Self { name, purpose, host, client, origin, kind } = self;
        let [host, client] = [host, client].map(|source| source.map(Rc::from));
        let is_from_file = matches!(origin, Origin::File(_));
        let own_files = Rc::default();
        Rc::new(Package { id, name, purpose, host, client, is_from_file, origin, kind, own_files, _room: room })
    }
}

impl<'a> Source<'a> {
    pub fn either(host: Option<&'a str>, host_file: Option<&'a str>) -> Result<Self, &'static str> {
        host.map(Self::Text).xor(host_file.map(Self::File)).ok_or("code needs exactly one of host and hostFile")
    }
}

impl Plugin {
    pub fn file(&self) -> Option<PathBuf> {
        if let Home::File(path) = &self.home { Some(path.borrow().clone()) } else { None }
    }

    /// `other_way` is how the agent can do it to a standing plugin.
    pub(super) fn check_editable(&self, other_way: &str) -> Result<(), String> {
        let Some(path) = self.file() else { return Ok(()) };
        Err(format!("plugin {} is the file {}; edit or delete that file, or use {other_way}", self.id, path.display()))
    }
}

pub(super) fn read_source(path: &Path) -> Result<String, String> {
    // No character takes more than three bytes for each of its units.
    let file = files::read_text(path, 3 * (MAX_SOURCE_UNITS + 1)).map_err(|error| error.to_string())?;
    let source = text::without_bom(&file);
    if text::utf16_len(source) > MAX_SOURCE_UNITS {
        return Err(format!("it has more than {MAX_SOURCE_UNITS} characters"));
    }
    Ok(match fence::inside(source) {
        // Blank lines take the place of the fence, so that line numbers stay those of the file.
        Some(code) => "\n".repeat(source[..code.start].matches('\n').count()) + &source[code],
        None => source.into(),
    })
}

pub(super) fn filled(field: &str, text: &str) -> Result<String, DefineError> {
    match text.trim() {
        "" => Err(DefineError::Refused(format!("{field} is blank"))),
        text => Ok(text.into()),
    }
}

impl Room {
    pub fn for_plugin(&self, own_text: &str) -> Result<Share, String> {
        self.listed.take(PLUGIN_BYTES + json::encoded_len(own_text)).ok_or_else(Self::full)
    }

    pub fn for_package(&self, draft: &Draft) -> Result<[Share; 2], String> {
        let listed = self.listed.take(PACKAGE_BYTES + json::encoded_len(&[&draft.name, &draft.purpose]));
        let sources = self.sources.take([&draft.host, &draft.client].into_iter().flatten().map(String::len).sum());
        listed.zip(sources).map(Into::into).ok_or_else(Self::full)
    }

    fn full() -> String {
        "the host is full: all definitions may have 64 MiB of source, and 2.5 MiB in the inventory; undefine some"
            .into()
    }
}

impl Default for Room {
    fn default() -> Self {
        Self { listed: Quota::new(LISTED_BYTES), sources: Quota::new(SOURCE_BYTES) }
    }
}

impl From<String> for DefineError {
    fn from(message: String) -> Self {
        Self::Refused(message)
    }
}
