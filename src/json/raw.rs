//! A validated text, and handles to the values inside it.

use std::{borrow::Cow, fmt::Write, iter, ops::Range, rc::Rc};

use super::{Cursor, Json, Kind, Outline, SyntaxError, number};

#[derive(Debug)]
pub struct Document {
    text: String,
    outline: Outline,
}

impl Document {
    /// Validates `text` with `scan`, a call of [`scan`](super::scan) that may bring findings of its own.
    pub fn parse<T>(
        text: String,
        scan: impl FnOnce(&str) -> Result<(Outline, T), SyntaxError>,
    ) -> Result<(Raw, T), SyntaxError> {
        let (outline, findings) = scan(&text)?;
        Ok((Self { text, outline }.root(), findings))
    }

    /// Takes text that the host wrote itself or has validated before.
    pub fn trusted(text: String) -> Raw {
        Self { text, outline: Outline::default() }.root()
    }

    fn root(self) -> Raw {
        let span = self.text.len() - self.text.trim_ascii_start().len()..self.text.trim_ascii_end().len();
        Raw { document: Rc::new(self), span }
    }
}

/// One value of a [`Document`], which it keeps alive.
#[derive(Clone, Debug)]
pub struct Raw {
    document: Rc<Document>,
    span: Range<usize>,
}

impl Raw {
    pub fn text(&self) -> &str {
        &self.document.text[self.span.clone()]
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.document.text, self.span.start)
    }

    pub fn kind(&self) -> Kind {
        self.cursor().kind()
    }

    pub fn is_object(&self) -> bool {
        self.kind() == Kind::Object
    }

    /// How deep the whole document nests.
    pub fn document_depth(&self) -> usize {
        self.document.outline.depth
    }

    pub fn as_str(&self) -> Option<Cow<'_, str>> {
        (self.kind() == Kind::String).then(|| self.cursor().string())
    }

    pub fn as_f64(&self) -> Option<f64> {
        (self.kind() == Kind::Number).then(|| self.cursor().number())
    }

    /// The members of an object; nothing for any other value.
    pub fn members(&self) -> impl Iterator<Item = (Cow<'_, str>, Raw)> {
        self.entries(Kind::Object, |cursor| (cursor.key(), self.take(cursor)))
    }

    /// The items of an array; nothing for any other value.
    pub fn items(&self) -> impl Iterator<Item = Raw> {
        self.entries(Kind::Array, |cursor| self.take(cursor))
    }

    /// The member called `name`. Of several the last counts, as in JavaScript.
    pub fn get(&self, name: &str) -> Option<Raw> {
        self.members().filter(|(key, _)| key == name).last().map(|(_, value)| value)
    }

    /// Builds the whole value. The caller has checked its depth.
    pub fn to_json(&self) -> Json {
        build(&mut self.cursor())
    }

    pub fn contains(&self, offset: usize) -> bool {
        self.span.contains(&offset)
    }

    /// The way from this value, called `root`, to the key or value at `offset` of the document: `root.list[2].key`.
    pub fn path_to(&self, root: &str, offset: usize) -> String {
        let mut path = root.to_owned();
        let mut parent = self.clone();
        while parent.contains(offset) {
            let reaches = |child: &Raw| offset < child.span.end;
            parent = if let Some((key, child)) = parent.members().find(|(_, child)| reaches(child)) {
                _ = write!(path, ".{key}");
                child
            } else if let Some((index, child)) = parent.items().enumerate().find(|(_, child)| reaches(child)) {
                _ = write!(path, "[{index}]");
                child
            } else {
                break;
            };
        }
        path
    }

    fn entries<'a, T>(&'a self, kind: Kind, read: impl Fn(&mut Cursor<'a>) -> T) -> impl Iterator<Item = T> {
        let mut cursor = self.cursor();
        let mut open = cursor.kind() == kind;
        cursor.enter();
        iter::from_fn(move || {
            open = open && cursor.next_entry();
            open.then(|| read(&mut cursor))
        })
    }

    #[inline(always)]
    fn take(&self, cursor: &mut Cursor) -> Raw {
        let start = cursor.at;
        let containers = &self.document.outline.containers;
        let indexed = matches!(cursor.kind(), Kind::Array | Kind::Object)
            .then(|| containers.binary_search_by_key(&start, |span| span.start).ok());
        match indexed.flatten() {
            Some(index) => cursor.at = containers[index].end,
            None => cursor.skip(),
        }
        Raw { document: self.document.clone(), span: start..cursor.at }
    }
}

impl Default for Raw {
    fn default() -> Self {
        Self::from(&Json::Null)
    }
}

impl From<&Json> for Raw {
    fn from(value: &Json) -> Self {
        Document::trusted(value.to_string())
    }
}

/// Builds a text that the host has written or validated, and whose depth it has checked.
pub fn tree(text: &str) -> Json {
    build(&mut Cursor::new(text, 0))
}

/// The items of such a text, if it is an array.
pub fn items(text: &str) -> Vec<Json> {
    if let Json::Array(items) = tree(text) { items } else { Vec::new() }
}

fn build(cursor: &mut Cursor) -> Json {
    match cursor.kind() {
        Kind::String => cursor.string().into(),
        Kind::Number => number(cursor.number()),
        Kind::Array => {
            cursor.enter();
            iter::from_fn(|| cursor.next_entry().then(|| build(cursor))).collect()
        }
        Kind::Object => {
            cursor.enter();
            iter::from_fn(|| cursor.next_entry().then(|| (cursor.key(), build(cursor)))).collect()
        }
        Kind::Bool(value) => {
            cursor.skip();
            value.into()
        }
        Kind::Null => {
            cursor.skip();
            Json::Null
        }
    }
}
