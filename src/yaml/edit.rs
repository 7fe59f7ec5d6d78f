//! The smallest splices that make a YAML text say something else.

use std::{collections::HashSet, fmt::Write, ops::Range};

use indexmap::IndexMap;

use super::{
    Error, lines,
    render::{self, Renderer},
    tree::{Entry, Node, Shape, Tree},
};
use crate::json::{Json, Members};

/// A part of the text, and what takes its place.
pub type Splice = (Range<usize>, String);

/// `text` is empty or ends in a newline. What lies more than `depth` deep is written afresh instead of being edited.
pub fn edit(text: &str, tree: &Tree, wanted: &Members, newline: &str, depth: usize) -> Result<String, Error> {
    let render = Renderer { long_numbers: &tree.long_numbers };
    let mut editor =
        Editor { text, render, comments: &tree.comments, splices: Vec::new(), flow_indent: 0, touched: HashSet::new() };
    match tree.root.as_deref() {
        Some(root @ Node { shape: Shape::Map(entries), .. }) => editor.map(root, entries, wanted, depth)?,
        _ => {
            let end_marker = text.find("\n...").or_else(|| text.find("\r..."));
            editor.append(end_marker.map_or(text.len(), |line_end| line_end + 1), wanted.iter(), 0);
        }
    }
    // An alias would change with its anchor, so it is first replaced by the value that it has now.
    let endangered = Vec::from_iter(tree.aliases.iter().filter_map(|alias| match &alias.shape {
        Shape::Alias(target) if editor.touched.contains(&target.anchor) => {
            Some((alias.span.clone(), render.flow(&target.to_json())))
        }
        _ => None,
    }));
    if endangered.is_empty() {
        return splice(text, 0..text.len(), editor.splices, newline);
    }
    let expanded = splice(text, 0..text.len(), endangered, newline)?;
    edit(&expanded, &Tree::parse(&expanded)?, wanted, newline, depth)
}

/// The part `within` of `text`, with the splices made.
pub fn splice(text: &str, within: Range<usize>, mut splices: Vec<Splice>, newline: &str) -> Result<String, Error> {
    splices.sort_by_key(|(range, _)| range.start);
    let mut edited = String::with_capacity(within.len());
    let mut copied = within.start;
    for (range, replacement) in splices {
        edited += text.get(copied..range.start).ok_or(Error::Unwritable)?;
        edited += &lines::with_newline(&replacement, newline);
        copied = range.end;
    }
    Ok(edited + text.get(copied..within.end).ok_or(Error::Unwritable)?)
}

pub struct Editor<'a> {
    pub text: &'a str,
    pub render: Renderer<'a>,
    pub splices: Vec<Splice>,
    comments: &'a [Range<usize>],
    /// The indentation of the block entry that holds the flow collection being edited.
    pub flow_indent: usize,
    /// The anchors whose values change or go.
    pub touched: HashSet<usize>,
}

impl<'a> Editor<'a> {
    pub fn map(
        &mut self,
        map: &Node,
        entries: &IndexMap<String, Entry>,
        wanted: &Members,
        depth: usize,
    ) -> Result<(), Error> {
        self.touched.insert(map.anchor);
        let last_kept = entries.keys().rposition(|key| wanted.contains_key(key));
        for (index, (key, entry)) in entries.iter().enumerate() {
            let Some(value) = wanted.get(key) else {
                self.touch(&entry.key);
                self.touch(&entry.value);
                // In flow style an entry takes one of the commas beside it along.
                let range = match last_kept.filter(|_| map.is_flow) {
                    Some(kept) if index < kept => entry.key.span.start..entries[index + 1].key.span.start,
                    Some(_) => entries[index - 1].end()..entry.end(),
                    None => lines::start(self.text, entry.key.span.start)..self.end_of_lines(entry),
                };
                let kept = if map.is_flow { self.flow_comments_in(range.clone()) } else { String::new() };
                self.splices.push((range, kept));
                continue;
            };
            self.entry(entry, value, map.is_flow, depth - 1)?;
        }

        let render = self.render;
        let added = wanted.iter().filter(|(key, _)| !entries.contains_key(*key));
        match entries.values().last() {
            Some(last) if !map.is_flow => self.append(self.end_of_lines(last), added, self.indent_of(last)),
            Some(last) => {
                self.insert(last.end(), added.map(|added| format!(", {}", render.flow_entry(added))).collect())
            }
            None => {
                self.insert(map.span.start + 1, Vec::from_iter(added.map(|added| render.flow_entry(added))).join(", "))
            }
        }
        Ok(())
    }

    fn entry(&mut self, entry: &Entry, wanted: &Json, in_flow: bool, depth: usize) -> Result<(), Error> {
        let old = &*entry.value;
        if old.equals(wanted) {
            return Ok(());
        }
        if !in_flow {
            self.flow_indent = self.indent_of(entry);
        }
        match (&old.shape, wanted, depth) {
            (Shape::Map(entries), Json::Object(members), 1..) if can_edit(old, entries, members) => {
                return self.map(old, entries, members, depth);
            }
            (Shape::List(items), Json::Array(values), 1..) if !values.is_empty() => {
                return self.list(entry, items, values, in_flow, depth);
            }
            _ => self.touch(old),
        }
        let start = entry.key.span.end;
        if in_flow {
            let colon = self.text[entry.end()..].starts_with(':');
            self.splices.push((start..entry.end() + usize::from(colon), format!(": {}", self.inline(old, wanted))));
            return Ok(());
        }
        let indent = self.indent_of(entry) + 2;
        let (head, below) = if old.is_flow || wanted.is_string() {
            (format!(" {}", self.inline(old, wanted)), String::new())
        } else {
            self.render.block(wanted, indent)
        };
        let range = start..lines::next(self.text, entry.end());
        self.splices.push((range.clone(), format!(":{head}{}\n{below}", self.kept_comments(range, indent))));
        Ok(())
    }

    /// `wanted` on one line, in the quotes that `old` has.
    pub fn inline(&self, old: &Node, wanted: &Json) -> String {
        match (&old.shape, wanted) {
            (Shape::Scalar(_, style), Json::String(text)) if style.is_single_quoted() => render::single_quoted(text),
            (Shape::Scalar(_, style), Json::String(text)) if style.is_double_quoted() => render::double_quoted(text),
            _ => self.render.flow(wanted),
        }
    }

    pub fn comments_in(&self, range: Range<usize>) -> &'a [Range<usize>] {
        let first = self.comments.partition_point(|comment| comment.start < range.start);
        let end = self.comments.partition_point(|comment| comment.start < range.end);
        &self.comments[first..end.max(first)]
    }

    /// The comments of a value that is replaced: the one on its first line stays there, and the others follow.
    pub fn kept_comments(&self, range: Range<usize>, indent: usize) -> String {
        let mut kept = String::new();
        for (index, comment) in self.comments_in(range.clone()).iter().enumerate() {
            if index == 0 && comment.start < lines::next(self.text, range.start) {
                kept += &self.text[self.text[..comment.start].trim_ascii_end().len()..comment.end];
            } else {
                _ = write!(kept, "\n{:indent$}{}", "", &self.text[comment.clone()]);
            }
        }
        kept
    }

    /// What lies between the entries of a flow map may be a neighbour's comment, so all of it is kept.
    fn flow_comments_in(&self, range: Range<usize>) -> String {
        if self.comments_in(range.clone()).is_empty() {
            return String::new();
        }
        let indent = lines::indent(self.text, range.end);
        format!("{}\n{:indent$}", self.kept_comments(range, indent), "")
    }

    fn append<'m>(&mut self, at: usize, members: impl Iterator<Item = (&'m String, &'m Json)>, indent: usize) {
        self.insert(at, members.map(|(key, value)| self.render.entry(key, value, indent)).collect());
    }

    fn insert(&mut self, at: usize, text: String) {
        self.splices.push((at..at, text));
    }

    pub fn touch(&mut self, node: &Node) {
        self.touched.insert(node.anchor);
        node.children().into_iter().for_each(|child| self.touch(child));
    }

    /// The end of a block entry's lines, with the comments that follow and are indented as part of it.
    fn end_of_lines(&self, entry: &Entry) -> usize {
        lines::end_with_comments(self.text, entry.end(), self.indent_of(entry))
    }

    pub fn indent_of(&self, entry: &Entry) -> usize {
        lines::key_indent(self.text, entry.key.span.start)
    }
}

/// A block map cannot be emptied, and a flow map needs an entry that stays for its commas to go by.
fn can_edit(map: &Node, entries: &IndexMap<String, Entry>, wanted: &Members) -> bool {
    if map.is_flow { entries.keys().any(|key| wanted.contains_key(key)) } else { !wanted.is_empty() }
}
