//! Editing a list. An item whose value is still wanted keeps its text and its comments, wherever it moves to.

use std::{
    collections::{HashMap, VecDeque},
    fmt::Write,
    ops::Range,
    rc::Rc,
};

use super::{
    Error,
    edit::{Editor, splice},
    lines,
    tree::{Entry, Node, Shape},
};
use crate::json::Json;

/// Where a wanted item comes from. The numbers are places in the old list.
#[derive(Clone, Copy)]
enum Origin {
    Kept(usize),
    Changed(usize),
    New,
}

/// An item of a flow list, ready to be written.
struct Piece {
    text: String,
    /// The part of the old text whose comments follow it.
    after: Range<usize>,
}

impl Editor<'_> {
    /// `wanted` is not empty.
    pub fn list(
        &mut self,
        entry: &Entry,
        items: &[Rc<Node>],
        wanted: &[Json],
        in_flow: bool,
        depth: usize,
    ) -> Result<(), Error> {
        let origins = origins(items, wanted);
        self.touched.insert(entry.value.anchor);
        // An anchor must come before its aliases, so one that may have been overtaken counts as gone.
        let mut is_safe = vec![false; items.len()];
        let mut latest = 0;
        for origin in &origins {
            if let Origin::Kept(index) | Origin::Changed(index) = *origin {
                is_safe[index] = index >= latest && matches!(origin, Origin::Kept(_));
                latest = latest.max(index);
            }
        }
        for (item, _) in items.iter().zip(is_safe).filter(|(_, is_safe)| !is_safe) {
            self.touch(item);
        }
        if entry.value.is_flow {
            self.flow_list(entry, items, &origins, wanted, in_flow, depth)
        } else {
            self.block_list(entry, items, &origins, wanted, depth)
        }
    }

    fn block_list(
        &mut self,
        entry: &Entry,
        items: &[Rc<Node>],
        origins: &[Origin],
        wanted: &[Json],
        depth: usize,
    ) -> Result<(), Error> {
        // Each item's dash, and its lines with the comments above it.
        let start = lines::next(self.text, entry.key.span.end);
        let mut places = Vec::new();
        let mut end = start;
        for item in items {
            let dash = self.skip_filler(end);
            if !self.text[dash..].starts_with('-') {
                return Err(Error::Unwritable);
            }
            let own = end..lines::end_with_comments(self.text, item.span.end.max(dash), lines::indent(self.text, dash));
            end = own.end;
            places.push((dash, own));
        }
        let indent = lines::indent(self.text, places.first().ok_or(Error::Unwritable)?.0);

        let mut gone = gone(items.len(), origins).into_iter().peekable();
        let mut text = String::new();
        for (origin, value) in origins.iter().zip(wanted) {
            let (Origin::Kept(index) | Origin::Changed(index)) = *origin else {
                text += &self.render.item(value, indent);
                continue;
            };
            while let Some(removed) = gone.next_if(|removed| *removed < index) {
                text += &self.comment_lines(places[removed].1.clone(), indent);
            }
            let (dash, own) = places[index].clone();
            self.flow_indent = indent;
            if matches!(origin, Origin::Kept(_)) {
                text += &self.text[own];
            } else if let Some(edited) = self.edited_map(&items[index], value, own.clone(), depth)? {
                text += &edited;
            } else if value.is_object() || value.is_array() {
                text += &self.comment_lines(own, indent);
                text += &self.render.item(value, indent);
            } else {
                let comments = self.kept_comments(dash..own.end, indent);
                _ = writeln!(text, "{}- {}{comments}", &self.text[own.start..dash], self.inline(&items[index], value));
            }
        }
        for removed in gone {
            text += &self.comment_lines(places[removed].1.clone(), indent);
        }
        self.splices.push((start..end, text));
        Ok(())
    }

    fn flow_list(
        &mut self,
        entry: &Entry,
        items: &[Rc<Node>],
        origins: &[Origin],
        wanted: &[Json],
        in_flow: bool,
        depth: usize,
    ) -> Result<(), Error> {
        let span = entry.value.span.clone();
        // An item's own span leaves out its anchor and its tag.
        let mut starts = vec![self.skip_filler(span.start + 1)];
        starts.extend(items.iter().map(|item| self.skip_filler(item.span.end)));

        let mut pieces = Vec::new();
        for (origin, value) in origins.iter().zip(wanted) {
            let (Origin::Kept(index) | Origin::Changed(index)) = *origin else {
                pieces.push(Piece { text: self.render.flow(value), after: 0..0 });
                continue;
            };
            let item = &items[index];
            let own = starts[index]..item.span.end;
            let text = match origin {
                Origin::Kept(_) => self.text.get(own).ok_or(Error::Unwritable)?.into(),
                _ => self.edited_map(item, value, own, depth)?.unwrap_or_else(|| self.inline(item, value)),
            };
            pieces.push(Piece { text, after: item.span.end..starts[index + 1] });
        }

        let grows = wanted.len() > items.len();
        if !grows && !self.text[span.clone()].contains(lines::BREAKS) {
            let texts = Vec::from_iter(pieces.into_iter().map(|piece| piece.text));
            self.splices.push((span, format!("[{}]", texts.join(", "))));
            return Ok(());
        }
        let indent = self.flow_indent + 2;
        let mut head = self.kept_comments(span.start..starts[0], indent);
        for removed in gone(items.len(), origins) {
            for comment in self.comments_in(starts[removed]..starts[removed + 1]) {
                _ = write!(head, "\n{:indent$}{}", "", &self.text[comment.clone()]);
            }
        }
        let is_bare = self.text[entry.key.span.end..span.start].trim_ascii() == ":";
        let as_block = grows && !in_flow && is_bare && !pieces.iter().any(|piece| piece.text.contains(lines::BREAKS));
        let mut body = String::new();
        for (Piece { text, after }, (origin, value)) in pieces.into_iter().zip(origins.iter().zip(wanted)) {
            let comments = self.kept_comments(after, indent);
            _ = match origin {
                Origin::New if as_block => body.write_str(&self.render.item(value, indent)),
                _ if as_block => writeln!(body, "{:indent$}- {text}{comments}", ""),
                _ => writeln!(body, "{:indent$}{text},{comments}", ""),
            };
        }
        if as_block {
            let end = lines::next(self.text, span.end);
            let beside = self.kept_comments(span.end..end, indent);
            self.splices.push((entry.key.span.end..end, format!(":{beside}{head}\n{body}")));
        } else {
            self.splices.push((span, format!("[{head}\n{body}{:indent$}]", "")));
        }
        Ok(())
    }

    /// The text `own` of an item that is a map, edited leaf by leaf. Its first key must stay, as that has the dash.
    fn edited_map(
        &mut self,
        item: &Node,
        wanted: &Json,
        own: Range<usize>,
        depth: usize,
    ) -> Result<Option<String>, Error> {
        let (Shape::Map(entries), Json::Object(members)) = (&item.shape, wanted) else { return Ok(None) };
        if !entries.keys().next().is_some_and(|first| members.contains_key(first)) {
            return Ok(None);
        }
        let earlier = self.splices.len();
        self.map(item, entries, members, depth)?;
        splice(self.text, own, self.splices.split_off(earlier), "\n").map(Some)
    }

    fn comment_lines(&self, within: Range<usize>, indent: usize) -> String {
        let mut text = String::new();
        for comment in self.comments_in(within) {
            _ = writeln!(text, "{:indent$}{}", "", &self.text[comment.clone()]);
        }
        text
    }

    /// The first place from `at` on that is not a space, a comma or in a comment.
    fn skip_filler(&self, mut at: usize) -> usize {
        loop {
            match self.text.as_bytes().get(at) {
                Some(b' ' | b'\t' | b'\r' | b'\n' | b',') => at += 1,
                Some(b'#') => at = lines::next(self.text, at),
                _ => return at,
            }
        }
    }
}

/// Equal values pair up in order. A value that is left over is a change of the old item in its place, if that is left
/// over too.
fn origins(items: &[Rc<Node>], wanted: &[Json]) -> Vec<Origin> {
    let mut unpaired: HashMap<Json, VecDeque<usize>> = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        unpaired.entry(item.to_json()).or_default().push_back(index);
    }
    let pair = |value| unpaired.get_mut(value).and_then(VecDeque::pop_front).map_or(Origin::New, Origin::Kept);
    let mut origins = Vec::from_iter(wanted.iter().map(pair));

    let mut is_free = vec![false; items.len()];
    unpaired.into_values().flatten().for_each(|index| is_free[index] = true);
    let mut next = 0;
    for origin in &mut origins {
        if let Origin::Kept(index) = *origin {
            next = index + 1;
        } else if is_free.get_mut(next).is_some_and(std::mem::take) {
            *origin = Origin::Changed(next);
            next += 1;
        }
    }
    origins
}

/// The places of the old items that nothing comes from, in order.
fn gone(count: usize, origins: &[Origin]) -> Vec<usize> {
    let mut is_used = vec![false; count];
    for origin in origins {
        if let Origin::Kept(index) | Origin::Changed(index) = *origin {
            is_used[index] = true;
        }
    }
    (0..count).filter(|&index| !is_used[index]).collect()
}
