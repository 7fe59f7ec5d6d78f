//! What `check` has found, for people and for scripts.

use std::{fmt, rc::Rc};

use serde::Serialize;

use crate::{
    base::text,
    json::{self, Json},
    runner::Plugin,
};

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    pub files: Vec<FileReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<CallReport>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileReport {
    pub file: String,
    /// The services without which its `apply` has not run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waiting_for: Vec<String>,
    pub contributes: Vec<Contribution>,
    pub warnings: Vec<String>,
    pub faults: Vec<Located>,
}

#[derive(Serialize)]
pub struct Contribution {
    pub kind: &'static str,
    pub name: String,
}

#[derive(Serialize)]
pub struct CallReport {
    pub name: String,
    pub ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A fault, with the first place in a source that its text names.
#[derive(Serialize)]
pub struct Located {
    message: String,
    #[serde(flatten)]
    place: Option<Place>,
}

#[derive(Serialize)]
struct Place {
    file: String,
    line: usize,
    source: String,
}

impl Located {
    /// Stacks call a source `PLUGIN_ID.js` or by its real path, and the user knows it by the path that they gave.
    pub fn new(fault: &str, plugins: &[Rc<Plugin>]) -> Self {
        let names = Vec::from_iter(plugins.iter().flat_map(|plugin| names_of(plugin).map(move |name| (name, plugin))));
        let mentions = names.iter().filter_map(|(name, plugin)| Some((fault.split_once(name)?, plugin)));
        let first = mentions.min_by_key(|((before, _), _)| before.len());
        let rename =
            |text: String, (name, plugin): &(String, &Rc<Plugin>)| text.replace(name, &(path_of(plugin) + ":"));
        let message = names.iter().fold(fault.to_owned(), rename);
        Self { message, place: first.and_then(|((_, after), plugin)| Place::read(plugin, after)) }
    }
}

impl Place {
    fn read(plugin: &Plugin, after_name: &str) -> Option<Self> {
        let line: usize = after_name.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        let package = plugin.newest_package()?;
        let source = package.host.as_ref()?.lines().nth(line.checked_sub(1)?)?;
        Some(Self { file: path_of(plugin), line, source: text::cut(source.trim(), 200).into() })
    }
}

/// Each with the colon that comes before a line's number.
fn names_of(plugin: &Plugin) -> impl Iterator<Item = String> {
    let real = plugin.newest_package().and_then(|package| Some(format!("{}:", package.path()?.display())));
    real.into_iter().chain([format!("{}.js:", plugin.id)])
}

fn path_of(plugin: &Plugin) -> String {
    plugin.file().map(|path| path.display().to_string()).unwrap_or_default()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.files.iter().try_for_each(|file| file.fmt(out))?;
        match &self.call {
            Some(CallReport { name, error: Some(why), .. }) => writeln!(out, "{name} failed: {why}"),
            Some(CallReport { value: Some(value), .. }) => writeln!(out, "{}", json::as_text(value)),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for FileReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.faults.is_empty() {
            writeln!(out, "{}: failed", self.file)?;
        } else if !self.waiting_for.is_empty() {
            writeln!(out, "{}: waiting for {}", self.file, self.waiting_for.join(", "))?;
        } else {
            writeln!(out, "{}: ok", self.file)?;
        }
        self.contributes.iter().try_for_each(|Contribution { kind, name }| writeln!(out, "  {kind:<9}{name}"))?;
        self.warnings.iter().try_for_each(|warning| writeln!(out, "  warning: {warning}"))?;
        for Located { message, place } in &self.faults {
            let (headline, rest) = message.split_once('\n').unwrap_or((message, ""));
            match place {
                Some(Place { file, line, source }) => writeln!(out, "{file}:{line}: {headline}\n{line:>5} | {source}")?,
                None => writeln!(out, "{}: {headline}", self.file)?,
            }
            let is_news = |line: &&str| place.as_ref().is_none_or(|place| line.trim() != place.source);
            rest.lines().filter(is_news).try_for_each(|line| writeln!(out, "{line}"))?;
        }
        Ok(())
    }
}
