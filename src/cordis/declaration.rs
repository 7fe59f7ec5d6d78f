//! The plugin API as data. Each module declares its part beside its code, in a strict subset of TypeScript:
//!
//! - An item is a `type`, a `declare function`, `const` or `class` on one line, or an `interface` with one member a
//!   line. Interfaces of the same name merge.
//! - A `declare module` is kept as it is written, up to a `}` at the start of a line.
//! - Each item and member follows a one-line `/** … */`, which may end in `@param NAME TEXT` and `@mode MODE`.

use std::fmt;

use indexmap::IndexMap;

#[derive(Default)]
pub struct Api {
    items: IndexMap<String, Item>,
    modules: Vec<Module>,
}

/// One that a plugin can import.
pub struct Module {
    pub name: String,
    pub description: String,
    /// Its whole `declare module`.
    pub declaration: String,
}

pub struct Item {
    pub kind: Kind,
    pub head: Member,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Type,
    Interface,
    Global,
}

/// One line of a declaration, with its comment.
pub struct Member {
    pub name: String,
    pub signature: String,
    comment: String,
}

impl Api {
    pub fn of(declaration: &str) -> Self {
        let mut api = Self::default();
        api.add(declaration);
        api
    }

    pub fn add(&mut self, declaration: &str) {
        let mut comment = "";
        let mut open = None;
        let mut lines = declaration.lines().filter(|line| !line.trim().is_empty());
        while let Some(line) = lines.next().map(str::trim) {
            if let Some(rest) = line.strip_prefix("declare module '") {
                let body = Vec::from_iter(lines.by_ref().take_while(|line| *line != "}")).join("\n");
                self.modules.push(Module {
                    name: rest.split('\'').next().unwrap_or(rest).into(),
                    description: std::mem::take(&mut comment).into(),
                    declaration: format!("{line}\n{body}\n}}"),
                });
                continue;
            }
            if let Some(text) = line.strip_prefix("/** ") {
                comment = text.trim_end_matches(" */");
                continue;
            }
            let entry = Member::new(line, std::mem::take(&mut comment));
            let kind = match (line.split(' ').next(), open) {
                (Some("}"), _) => {
                    open = None;
                    continue;
                }
                (_, Some(index)) => {
                    let interface: &mut Item = &mut self.items[index];
                    interface.members.push(entry);
                    continue;
                }
                (Some("interface"), None) => Kind::Interface,
                (Some("type"), None) => Kind::Type,
                _ => Kind::Global,
            };
            let slot = self.items.entry(entry.name.clone());
            open = (kind == Kind::Interface).then_some(slot.index());
            slot.or_insert(Item { kind, head: entry, members: Vec::new() });
        }
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.items.values()
    }

    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    pub fn item(&self, name: &str) -> Option<&Item> {
        self.items.get(name)
    }

    /// The members of an interface; none if there is no such interface.
    pub fn members(&self, interface: &str) -> &[Member] {
        self.item(interface).map_or(&[], |item| &item.members)
    }

    /// A mounted service's own interface, which is the first of its declaration.
    pub fn interface_of(&self, declaration: &str) -> &Item {
        let head = declaration.lines().find(|line| line.starts_with("interface "));
        head.and_then(|head| self.item(&Member::new(head, "").name)).expect("every service declares an interface")
    }

    /// The types that `signatures` name, and those that they name in turn. Those in `leaves` are not looked into.
    pub fn referenced<'a>(&'a self, signatures: impl IntoIterator<Item = &'a str>, leaves: &[&str]) -> Vec<&'a Item> {
        let mut pending = std::collections::VecDeque::from_iter(signatures);
        let mut found = IndexMap::new();
        while let Some(signature) = pending.pop_front() {
            let types =
                signature.split(|c: char| !c.is_alphanumeric()).filter(|word| word.starts_with(char::is_uppercase));
            for item in types.filter_map(|word| self.item(word)).filter(|item| item.kind != Kind::Global) {
                if found.insert(&item.head.name, item).is_none() && !leaves.contains(&&*item.head.name) {
                    pending.extend([&item.head].into_iter().chain(&item.members).map(|entry| &*entry.signature));
                }
            }
        }
        found.into_values().collect()
    }
}

impl Member {
    fn new(line: &str, comment: &str) -> Self {
        let keywords = ["interface ", "type ", "declare function ", "declare const ", "declare class "];
        let named = keywords.iter().find_map(|keyword| line.strip_prefix(keyword)).unwrap_or(line);
        let name = named.split([' ', '(', '<', ':', '?']).next().unwrap_or(named).trim_matches('\'');
        Self { name: name.into(), signature: line.into(), comment: comment.into() }
    }

    pub fn description(&self) -> &str {
        self.comment.split(" @").next().unwrap_or_default()
    }

    /// What follows `@NAME` in the comment.
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.comment.split(" @").skip(1).find_map(|tag| tag.strip_prefix(name)?.strip_prefix(' '))
    }

    /// The name and the type of each parameter.
    pub fn parameters(&self) -> Vec<(&str, &str)> {
        let Some((_, list)) = self.signature.split_once('(').filter(|(head, _)| !head.contains(": ")) else {
            return Vec::new();
        };
        let mut parameters = Vec::new();
        let mut start = 0;
        let mut depth = 0;
        for (at, byte) in list.bytes().enumerate() {
            match byte {
                b'>' if list[..at].ends_with('=') => {}
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b',' | b')' if depth == 0 => {
                    parameters.extend(
                        list[start..at].split_once(": ").map(|(name, kind)| (name.trim_matches([' ', '.', '?']), kind)),
                    );
                    start = at + 1;
                    if byte == b')' {
                        break;
                    }
                }
                b')' | b']' | b'}' | b'>' => depth -= 1,
                _ => {}
            }
        }
        parameters
    }
}

/// As TypeScript, with its comments.
impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "/** {} */\n{}", self.head.comment, self.head.signature)?;
        for member in &self.members {
            write!(formatter, "\n  /** {} */\n  {}", member.comment, member.signature)?;
        }
        formatter.write_str(if self.kind == Kind::Interface { "\n}" } else { "" })
    }
}

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "/** {} */\n{}", self.description, self.declaration)
    }
}
