//! The smallest splices that make a YAML text say something else.

use std::{collections::HashSet, fmt::Write, ops::Range};

use indexmap::IndexMap;

use super::{
    render,
    tree::{Entry, Node, Shape, Tree},
};
use crate::json::{Json, Members};

/// `text` is empty or ends in a newline. Maps more than `depth` deep are written afresh instead of being edited.
pub fn edit(text: &str, wanted: &Members, newline: &str, depth: usize) -> Result<String, String> {
    let tree = Tree::parse(text)?;
    let mut editor = Editor { text, comments: &tree.comments, splices: Vec::new(), touched: HashSet::new() };
    match tree.root.as_deref() {
        Some(root @ Node { shape: Shape::Map(entries), .. }) => editor.map(root, entries, wanted, depth),
        _ => editor.append(text.find("\n...").map_or(text.len(), |end_marker| end_marker + 1), wanted.iter(), 0),
    }
    // An alias would change with its anchor, so it is first replaced by the value that it has now.
    let endangered = tree.aliases.iter().filter_map(|alias| match &alias.shape {
        Shape::Alias(target) if editor.touched.contains(&target.anchor) => {
            Some((alias.span.clone(), render::flow(&target.to_json())))
        }
        _ => None,
    });
    match Vec::from_iter(endangered) {
        none if none.is_empty() => splice(text, editor.splices, newline),
        expansions => edit(&splice(text, expansions, newline)?, wanted, newline, depth),
    }
}

fn splice(text: &str, mut splices: Vec<(Range<usize>, String)>, newline: &str) -> Result<String, String> {
    splices.sort_by_key(|(range, _)| range.start);
    let mut edited = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in splices {
        edited += text.get(copied..range.start).ok_or("two edits overlap")?;
        edited += &replacement.replace('\n', newline);
        copied = range.end;
    }
    Ok(edited + &text[copied..])
}

struct Editor<'a> {
    text: &'a str,
    comments: &'a [Range<usize>],
    splices: Vec<(Range<usize>, String)>,
    /// The anchors whose values change or go.
    touched: HashSet<usize>,
}

impl Editor<'_> {
    fn map(&mut self, map: &Node, entries: &IndexMap<String, Entry>, wanted: &Members, depth: usize) {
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
                    None => self.line_start(entry.key.span.start)..self.end_of_lines(entry),
                };
                let kept = if map.is_flow { self.flow_comments_in(range.clone()) } else { String::new() };
                self.splices.push((range, kept));
                continue;
            };
            self.entry(entry, value, map.is_flow, depth - 1);
        }

        let added = wanted.iter().filter(|(key, _)| !entries.contains_key(*key));
        match entries.values().last() {
            Some(last) if !map.is_flow => self.append(self.end_of_lines(last), added, self.indent(last.key.span.start)),
            Some(last) => {
                self.insert(last.end(), added.map(|added| format!(", {}", render::flow_entry(added))).collect())
            }
            None => self.insert(map.span.start + 1, Vec::from_iter(added.map(render::flow_entry)).join(", ")),
        }
    }

    fn entry(&mut self, entry: &Entry, wanted: &Json, in_flow: bool, depth: usize) {
        let old = &*entry.value;
        if old.to_json() == *wanted {
            return;
        }
        if let (Shape::Map(entries), Json::Object(members), 1..) = (&old.shape, wanted, depth)
            && if old.is_flow { entries.keys().any(|key| members.contains_key(key)) } else { !members.is_empty() }
        {
            return self.map(old, entries, members, depth);
        }
        self.touch(old);
        let indent = self.indent(entry.key.span.start) + 2;
        let (head, lines) = match (&old.shape, wanted) {
            (Shape::Scalar(_, style), Json::String(text)) if style.is_single_quoted() => {
                (format!(" {}", render::single_quoted(text)), String::new())
            }
            (Shape::Scalar(_, style), Json::String(text)) if style.is_double_quoted() => {
                (format!(" {}", render::double_quoted(text)), String::new())
            }
            _ if in_flow || old.is_flow => (format!(" {}", render::flow(wanted)), String::new()),
            _ => render::block(wanted, indent),
        };
        let start = entry.key.span.end;
        if in_flow {
            let colon = self.text[entry.end()..].starts_with(':');
            self.splices.push((start..entry.end() + usize::from(colon), format!(":{head}")));
        } else {
            let range = start..self.next_line(entry.end());
            self.splices.push((range.clone(), format!(":{head}{}\n{lines}", self.comments_in(range, indent))));
        }
    }

    /// The comments of a value that is replaced: the one on its first line stays there, and the others follow.
    fn comments_in(&self, range: Range<usize>, indent: usize) -> String {
        let first = self.comments.partition_point(|comment| comment.start < range.start);
        let within = self.comments[first..].iter().take_while(|comment| comment.start < range.end);
        let second_line = self.next_line(range.start);
        within.fold(String::new(), |mut kept, comment| {
            if comment.start < second_line {
                kept += &self.text[self.text[..comment.start].trim_ascii_end().len()..comment.end];
            } else {
                _ = write!(kept, "\n{:indent$}{}", "", &self.text[comment.clone()]);
            }
            kept
        })
    }

    /// What lies between the entries of a flow map may be a neighbour's comment, so all of it is kept.
    fn flow_comments_in(&self, range: Range<usize>) -> String {
        let indent = self.indent(range.end);
        match self.comments_in(range, indent) {
            none if none.is_empty() => none,
            comments => format!("{comments}\n{:indent$}", ""),
        }
    }

    fn append<'m>(&mut self, at: usize, members: impl Iterator<Item = (&'m String, &'m Json)>, indent: usize) {
        self.insert(at, members.map(|(key, value)| render::entry(key, value, indent)).collect());
    }

    fn insert(&mut self, at: usize, text: String) {
        self.splices.push((at..at, text));
    }

    fn touch(&mut self, node: &Node) {
        self.touched.insert(node.anchor);
        node.children().into_iter().for_each(|child| self.touch(child));
    }

    /// The end of a block entry's lines, with the comments that follow and are indented as part of it.
    fn end_of_lines(&self, entry: &Entry) -> usize {
        let mut end = self.next_line(entry.end());
        let indent = self.indent(entry.key.span.start);
        while self.indent(end) > indent && self.text[end + self.indent(end)..].starts_with('#') {
            end = self.next_line(end);
        }
        end
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |newline| newline + 1)
    }

    fn next_line(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |newline| at + newline + 1)
    }

    fn indent(&self, at: usize) -> usize {
        self.text[self.line_start(at)..].bytes().take_while(|&byte| byte == b' ').count()
    }
}
