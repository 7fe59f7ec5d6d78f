//! A YAML document as values that remember where in the text they are.

use std::{collections::HashMap, ops::Range, rc::Rc};

use granit_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput, StructureStyle, Tag};
use indexmap::IndexMap;

use super::{Error, lines};
use crate::json::{self, Json, MAX_DEPTH, Members};

/// Roughly the bytes of memory that aliases may add, so that a few lines cannot stand for gigabytes.
const MAX_ALIASED_WEIGHT: usize = 32 << 20;
const NODE_WEIGHT: usize = 100;
/// What `!!` stands for.
const CORE_TAGS: &str = "tag:yaml.org,2002:";

#[derive(Default)]
pub struct Tree {
    /// None for an empty document.
    pub root: Option<Rc<Node>>,
    pub comments: Vec<Range<usize>>,
    pub aliases: Vec<Rc<Node>>,
    /// The whole numbers that a double cannot hold, as they were typed, by the bits of the nearest double.
    pub long_numbers: HashMap<u64, String>,
}

pub struct Node {
    pub shape: Shape,
    pub span: Range<usize>,
    pub is_flow: bool,
    /// 0 without an anchor.
    pub anchor: usize,
    weight: usize,
    depth: usize,
}

pub enum Shape {
    Scalar(Json, ScalarStyle),
    List(Vec<Rc<Node>>),
    Map(IndexMap<String, Entry>),
    Alias(Rc<Node>),
}

pub struct Entry {
    pub key: Rc<Node>,
    pub value: Rc<Node>,
}

impl Tree {
    /// A map of sections.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_as(text, None)
    }

    pub fn parse_as(text: &str, code: Option<fn(&str) -> Json>) -> Result<Self, Error> {
        let parser = Parser::new_from_str(text);
        let tree = Self::default();
        let mut reader = Reader { text, code, parser, tree, anchored: HashMap::new(), aliased_weight: 0 };
        let mut has_document = false;
        loop {
            match reader.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(reader.tree),
                (Event::DocumentStart { .. }, span) if has_document => return Err(at(span.start, "a second document")),
                (Event::DocumentStart { .. }, _) => has_document = true,
                (Event::Scalar { style, .. }, _) if style.is_omitted() => {}
                (event @ Event::MappingStart { .. }, span) => reader.tree.root = Some(reader.node(event, span)?),
                (event, span) if event.is_node() && code.is_some() => {
                    reader.tree.root = Some(reader.node(event, span)?)
                }
                (event, span) if event.is_node() => return Err(at(span.start, "the root must map names to sections")),
                _ => {}
            }
        }
    }

    pub fn sections(&self) -> Members {
        match self.root.as_ref().map(|root| root.to_json()) {
            Some(Json::Object(sections)) => sections,
            _ => Members::new(),
        }
    }
}

impl Node {
    pub fn to_json(&self) -> Json {
        match &self.shape {
            Shape::Scalar(value, _) => value.clone(),
            Shape::List(items) => items.iter().map(|item| item.to_json()).collect(),
            Shape::Map(entries) => entries.iter().map(|(name, entry)| (name, entry.value.to_json())).collect(),
            Shape::Alias(target) => target.to_json(),
        }
    }

    /// The same as comparing [`to_json`](Self::to_json), but it builds nothing and stops at the first difference.
    pub fn equals(&self, value: &Json) -> bool {
        match (&self.shape, value) {
            (Shape::Scalar(own, _), _) => own == value,
            (Shape::List(items), Json::Array(values)) => {
                items.len() == values.len() && items.iter().zip(values).all(|(item, value)| item.equals(value))
            }
            (Shape::Map(entries), Json::Object(members)) => {
                entries.len() == members.len()
                    && entries
                        .iter()
                        .all(|(key, entry)| members.get(key).is_some_and(|value| entry.value.equals(value)))
            }
            (Shape::Alias(target), _) => target.equals(value),
            _ => false,
        }
    }

    /// The nodes directly within this one, keys included.
    pub fn children(&self) -> Vec<&Node> {
        match &self.shape {
            Shape::List(items) => items.iter().map(|item| &**item).collect(),
            Shape::Map(entries) => entries.values().flat_map(|entry| [&*entry.key, &*entry.value]).collect(),
            _ => Vec::new(),
        }
    }
}

impl Entry {
    pub fn end(&self) -> usize {
        self.key.span.end.max(self.value.span.end)
    }
}

struct Reader<'a> {
    text: &'a str,
    /// Without it, a tag that is not known is passed over.
    code: Option<fn(&str) -> Json>,
    parser: Parser<'a, StrInput<'a>>,
    tree: Tree,
    anchored: HashMap<usize, Rc<Node>>,
    aliased_weight: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Error> {
        loop {
            match self.parser.next().ok_or(Error::Truncated)? {
                Ok((Event::Comment { .. }, span)) => self.tree.comments.extend(span.byte_range()),
                Ok(event) => return Ok(event),
                Err(error) => return Err(at(*error.marker(), &error.info())),
            }
        }
    }

    /// The parser limits the nesting, and with it this recursion.
    fn node(&mut self, event: Event, place: Span) -> Result<Rc<Node>, Error> {
        let span = place.byte_range().unwrap_or_default();
        let anchor = event.anchor_id().unwrap_or(0);
        let mut node =
            Node { shape: Shape::List(Vec::new()), span, is_flow: false, anchor, weight: NODE_WEIGHT, depth: 0 };
        match event {
            Event::Scalar { value, style, tag, .. } => {
                node.span.end = self.end_of_scalar(node.span.end, &value, style);
                node.weight += value.len();
                let read = match self.code.zip(tag.as_deref().filter(|tag| tag.is_custom())) {
                    Some((code, tag)) if tag.suffix_in_namespace(CORE_TAGS).as_deref() == Some("js") => code(&value),
                    Some(_) => return Err(at(place.start, "a tag that is neither !!js nor one of JSON's types")),
                    None => scalar(&value, style, tag.as_deref()),
                };
                if let Some(number) = read.as_f64().filter(|number| number.abs() > json::MAX_SAFE_INTEGER as f64) {
                    self.tree.long_numbers.entry(number.to_bits()).or_insert_with(|| value.to_string());
                }
                node.shape = Shape::Scalar(read, style);
            }
            Event::SequenceStart { style, .. } => {
                node.shape = Shape::List(self.children(&mut node, style)?.into_iter().map(|(item, _)| item).collect());
            }
            Event::MappingStart { style, .. } => node.shape = Shape::Map(entries(&self.children(&mut node, style)?)?),
            other => {
                let target = other.alias_id().and_then(|id| self.anchored.get(&id));
                let target = target.ok_or_else(|| at(place.start, "an alias within its own anchor"))?.clone();
                self.aliased_weight += target.weight;
                node.weight = target.weight;
                node.depth = target.depth;
                node.shape = Shape::Alias(target);
            }
        }
        if self.aliased_weight > MAX_ALIASED_WEIGHT || node.depth > MAX_DEPTH {
            return Err(at(place.start, "it nests too deep, or its aliases expand too far"));
        }
        let node = Rc::new(node);
        if matches!(node.shape, Shape::Alias(_)) {
            self.tree.aliases.push(node.clone());
        } else if anchor != 0 {
            self.anchored.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn children(&mut self, parent: &mut Node, style: StructureStyle) -> Result<Vec<(Rc<Node>, Marker)>, Error> {
        parent.is_flow = style == StructureStyle::Flow;
        let mut children = Vec::new();
        loop {
            let (event, place) = self.next()?;
            if !event.is_node() {
                parent.span.end =
                    place.byte_range().filter(|_| parent.is_flow).map_or(parent.span.end, |span| span.end);
                return Ok(children);
            }
            let child = self.node(event, place)?;
            parent.weight += child.weight;
            parent.depth = parent.depth.max(child.depth + 1);
            parent.span.end = parent.span.end.max(child.span.end);
            children.push((child, place.start));
        }
    }

    /// The span of a block scalar, or of a value that is left out, can reach into the lines that follow.
    fn end_of_scalar(&self, end: usize, value: &str, style: ScalarStyle) -> usize {
        let keeps_blank_lines = (style.is_literal() || style.is_folded()) && value.ends_with("\n\n");
        let before = &self.text[..end];
        if !keeps_blank_lines {
            return before.trim_ascii_end().len();
        }
        let whole_lines = &before[..lines::start(before, end)];
        whole_lines.len().saturating_sub(if whole_lines.ends_with("\r\n") { 2 } else { 1 })
    }
}

fn entries(children: &[(Rc<Node>, Marker)]) -> Result<IndexMap<String, Entry>, Error> {
    let mut entries = IndexMap::new();
    for [(key, place), (value, _)] in children.as_chunks().0 {
        let entry = Entry { key: key.clone(), value: value.clone() };
        if entries.insert(json::as_text(&key.to_json()), entry).is_some() {
            return Err(at(*place, "a key that its map has already"));
        }
    }
    Ok(entries)
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Json {
    let is_typed = match tag {
        Some(tag) => matches!(tag.core_suffix(), Some("null" | "bool" | "int" | "float")),
        None => style.is_plain(),
    };
    let text = if style.is_omitted() { "" } else { text };
    is_typed.then(|| typed(text)).flatten().unwrap_or_else(|| text.into())
}

/// What YAML 1.2's core schema makes of a plain scalar, unless that is a string. JSON has `null` for `.inf` and `.nan`.
fn typed(text: &str) -> Option<Json> {
    let whole = |prefix: &str, radix: u32| {
        let digits = text.strip_prefix(prefix).filter(|digits| !digits.is_empty())?;
        digits.chars().try_fold(0.0, |sum, digit| Some(sum * f64::from(radix) + f64::from(digit.to_digit(radix)?)))
    };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let decimal = || text.parse().ok().filter(|_| unsigned.starts_with(|c: char| c == '.' || c.is_ascii_digit()));
    match text {
        "" | "~" | "null" | "Null" | "NULL" | ".nan" | ".NaN" | ".NAN" => Some(Json::Null),
        "true" | "True" | "TRUE" => Some(true.into()),
        "false" | "False" | "FALSE" => Some(false.into()),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => Some(Json::Null),
        _ => whole("0x", 16).or_else(|| whole("0o", 8)).or_else(decimal).map(json::number),
    }
}

fn at(place: Marker, problem: &str) -> Error {
    Error::Invalid { line: place.line(), column: place.col() + 1, problem: problem.into() }
}
