//! Recording a package. Its source is compiled, and none of it runs.

mod fence;

use std::{
    path::{Path, PathBuf},
    rc::Rc,
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Package, PackageEntry, Plugin, Runner};
use crate::{
    base::{
        quota::{Quota, Share},
        text,
    },
    cordis::journal::Journal,
    engine::{self, Fault},
    firewall, json,
    os::{files, workspace::Boundary},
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
    File(PathBuf),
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
#[derive(Default)]
pub(super) struct Draft {
    pub name: String,
    pub purpose: String,
    pub host: Option<String>,
    pub client: Option<String>,
    pub is_from_file: bool,
    pub defect: Option<Fault>,
}

impl Runner {
    /// A refused definition records nothing and takes no id.
    pub fn define(&self, definition: Definition) -> Result<Receipt, DefineError> {
        let Definition { session, plugin, name, purpose, host, client } = definition;
        let name = filled("name", name)?;
        let purpose = filled("purpose", purpose)?;
        let is_from_file = matches!(host, Some(Source::File(_)));
        let host = match host {
            Some(Source::File(path)) => Some(self.read_host_file(path)?),
            Some(Source::Text(source)) => Some(fence::inside(source).map_or(source, |code| &source[code]).into()),
            None => None,
        };
        // The wire has not seen what a file holds, or what a string of JSON spells.
        if host.as_deref().is_some_and(firewall::refuses_text) {
            return Err(DefineError::Credential);
        }
        for (field, source) in [("code.host", host.as_deref()), ("code.client", client)] {
            let file = match plugin {
                Subject::Existing { plugin_id } => format!("{}.js", text::cut(plugin_id, 130)),
                Subject::New { .. } => field.into(),
            };
            source
                .iter()
                .try_for_each(|source| check_syntax(source, &file))
                .map_err(|why| format!("{field} has {why}"))?;
        }
        let draft = Draft { name, purpose, host, client: client.map(String::from), is_from_file, defect: None };
        let (plugin, room) = match plugin {
            Subject::New { id_prefix } => {
                let prefix = id_prefix.trim();
                if !(3..=6).contains(&prefix.len()) || !prefix.bytes().all(|byte| byte.is_ascii_lowercase()) {
                    return Err(String::from("plugin.idPrefix must be 3 to 6 lower-case letters").into());
                }
                let room = self.room.for_package(&draft)?;
                let listing = self.room.for_plugin(session)?;
                (self.add_plugin(self.free_id(prefix), Home::Session(session.into()), listing), room)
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
            Some(plugin) if plugin.file() == Some(path) => plugin,
            Some(_) => return Err(format!("another plugin has the id {id}")),
            None => self.add_plugin(id.into(), Home::File(path.into()), self.room.for_plugin(&id.repeat(2))?),
        };
        let package = self.add_package(&plugin, draft, room);
        Ok((plugin, package))
    }

    fn find_editable(&self, session: &str, plugin_id: &str) -> Result<Rc<Plugin>, String> {
        let plugin = self.find(session, plugin_id).map_err(|missing| missing.to_string())?;
        plugin.check_editable().map(|()| plugin)
    }

    /// A file called `1.js` has the id that the prefix `file` would give.
    fn free_id(&self, prefix: &str) -> Rc<str> {
        loop {
            let id = self.plugin_ids.next(prefix);
            if !self.plugins.borrow().contains_key(&id) {
                return id;
            }
        }
    }

    fn add_plugin(&self, id: Rc<str>, home: Home, listing: Share) -> Rc<Plugin> {
        let journal = Journal::new(id.clone(), self.cordis.config.echoes_faults).into();
        let plugin = Rc::new(Plugin { id: id.clone(), home, journal, state: Default::default(), _listing: listing });
        self.plugins.borrow_mut().insert(id, plugin.clone());
        plugin
    }

    fn add_package(&self, plugin: &Plugin, draft: Draft, room: [Share; 2]) -> Rc<Package> {
        let Draft { name, purpose, host, client, is_from_file, defect } = draft;
        let id = self.package_ids.next("pkg");
        let package =
            Rc::new(Package { id: id.clone(), name, purpose, host, client, is_from_file, defect, _room: room });
        plugin.state.borrow_mut().packages.insert(id, package.clone());
        self.cordis.bump_revision();
        package
    }

    fn read_host_file(&self, path: &str) -> Result<String, String> {
        let refuse =
            |why: &dyn std::fmt::Display| format!("code.hostFile {:?} cannot be used: {why}", text::cut(path, 200));
        let real = Boundary::of(&self.cordis.config.workspace).and_then(|boundary| boundary.confine(path.as_ref()));
        let real = real.map_err(|why| refuse(&why))?.ok_or_else(|| refuse(&"it lies outside the workspace"))?;
        if real.extension().is_none_or(|extension| extension != "js") {
            return Err(refuse(&"it is not a .js file"));
        }
        read_source(&real).map_err(|why| refuse(&why))
    }
}

impl<'a> Source<'a> {
    pub fn either(host: Option<&'a str>, host_file: Option<&'a str>) -> Result<Self, &'static str> {
        host.map(Self::Text).xor(host_file.map(Self::File)).ok_or("code needs exactly one of host and hostFile")
    }
}

impl Plugin {
    pub fn file(&self) -> Option<&Path> {
        if let Home::File(path) = &self.home { Some(path) } else { None }
    }

    pub(super) fn check_editable(&self) -> Result<(), String> {
        self.file().map_or(Ok(()), |path| {
            Err(format!("plugin {} is the file {}; edit or delete that file instead", self.id, path.display()))
        })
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

fn filled(field: &str, text: &str) -> Result<String, DefineError> {
    match text.trim() {
        "" => Err(DefineError::Refused(format!("{field} is blank"))),
        text => Ok(text.into()),
    }
}

pub(super) fn check_syntax(source: &str, file: &str) -> Result<(), String> {
    engine::check_syntax(source).map_err(|engine::SyntaxError { message, line, excerpt }| {
        let is_module_syntax = ["import ", "export "].iter().any(|keyword| excerpt.starts_with(keyword));
        let hint = if is_module_syntax {
            "\nA source is the body of a function, not a module: end it with `return { apply(ctx) { … } }`."
        } else {
            ""
        };
        format!("a syntax error at {file}:{line}: {message}\n    {excerpt}{hint}")
    })
}

impl Room {
    fn for_plugin(&self, own_text: &str) -> Result<Share, String> {
        self.listed.take(PLUGIN_BYTES + json::encoded_len(own_text)).ok_or_else(Self::full)
    }

    fn for_package(&self, draft: &Draft) -> Result<[Share; 2], String> {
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
