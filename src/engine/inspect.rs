//! Any value as short, readable text, for `console` and for thrown values.

use rquickjs_sys as q;

use super::{JsResult, Realm, Value};
use crate::{base::text, json::Json};

const MAX_DEPTH: usize = 5;
const MAX_ENTRIES: usize = 100;
/// Counted over the whole value, so that one that shares its parts cannot multiply the work.
const MAX_VALUES: usize = 2000;
/// For a string, a key, a name or a message. Once the whole is that long, each further one is cut shorter.
const MAX_TEXT_CHARACTERS: usize = 10_000;
const LATE_TEXT_CHARACTERS: usize = 100;

/// The web's classes keep their state out of sight, so these members are shown for them.
const SHOWN_MEMBERS: &[(&str, &[&str])] = &[
    ("Request", &["method", "url", "headers", "bodyUsed"]),
    ("Response", &["status", "statusText", "url", "redirected", "headers", "bodyUsed"]),
    ("Blob", &["size", "type"]),
    ("File", &["name", "size", "type"]),
    ("AbortSignal", &["aborted"]),
    ("Event", &["type"]),
    ("CustomEvent", &["type", "detail"]),
];

impl Value {
    pub fn inspect(&self) -> String {
        Inspector { parents: Vec::new(), left: MAX_VALUES, characters: 0 }.show(self)
    }
}

struct Inspector {
    parents: Vec<Option<usize>>,
    left: usize,
    characters: usize,
}

impl Inspector {
    fn show(&mut self, value: &Value) -> String {
        self.left = self.left.saturating_sub(1);
        let shown = match value.tag() {
            _ if Realm::check_running().is_err() => Ok("…".into()),
            q::JS_TAG_STRING | q::JS_TAG_STRING_ROPE => self.text(value).map(|text| Json::from(text).to_string()),
            q::JS_TAG_SYMBOL => value.invoke("toString", &[]).and_then(|text| self.text(&text)),
            q::JS_TAG_OBJECT if self.parents.contains(&value.identity()) => Ok("[Circular]".into()),
            q::JS_TAG_OBJECT => {
                self.parents.push(value.identity());
                let shown = self.object(value);
                self.parents.pop();
                shown
            }
            q::JS_TAG_BIG_INT | q::JS_TAG_SHORT_BIG_INT => self.text(value).map(|digits| digits + "n"),
            _ => value.coerce_string(),
        };
        shown.unwrap_or_else(|_| "[unreadable]".into())
    }

    fn text(&mut self, value: &Value) -> JsResult<String> {
        value.with_str(|text| self.cut(text))
    }

    fn cut(&mut self, text: &str) -> String {
        let limit = if self.characters < MAX_TEXT_CHARACTERS { MAX_TEXT_CHARACTERS } else { LATE_TEXT_CHARACTERS };
        let text = text::cut(text, limit);
        self.characters += text.chars().count();
        text.into()
    }

    fn object(&mut self, value: &Value) -> JsResult<String> {
        if value.is_function() {
            let name = value.get("name")?;
            return Ok(format!("[Function {}]", if name.is_string() { self.text(&name)? } else { String::new() }));
        }
        if value.is_error() {
            return Ok(self.text(value)? + &self.cut(&value.frames()));
        }
        let is_plain = value.is_plain_object()? || value.is_array();
        let class = if is_plain { String::new() } else { self.cut(&value.class_name()) + " " };
        match class.trim_end() {
            "Date" => return self.text(&value.invoke("toJSON", &[])?),
            "RegExp" | "URL" | "URLSearchParams" | "DOMException" => return self.text(value),
            _ if self.parents.len() > MAX_DEPTH || self.left == 0 => return Ok(format!("{class}{{…}}")),
            _ => {}
        }
        let mut entries = Vec::new();
        let is_collection = matches!(class.trim_end(), "Map" | "Set" | "Headers" | "FormData");
        let is_list = value.is_array() || is_collection || class.ends_with("Array ");
        if let Some(iterator) = is_list.then(|| value.iterator(false)).transpose()?.flatten() {
            while entries.len() <= MAX_ENTRIES {
                let step = iterator.invoke("next", &[])?;
                if step.get("done")?.is_truthy() {
                    break;
                }
                entries.push(self.show(&step.get("value")?));
            }
        } else {
            let keys = value.own_keys(q::JS_GPN_STRING_MASK | q::JS_GPN_ENUM_ONLY)?;
            // A plugin's own class of that name has members of its own.
            if keys.is_empty()
                && let Some((_, names)) = SHOWN_MEMBERS.iter().find(|(name, _)| *name == class.trim_end())
            {
                for name in *names {
                    entries.push(format!("{name}: {}", self.show(&value.get(name)?)));
                }
            }
            for key in keys.iter().take(MAX_ENTRIES + 1) {
                let member = value.own_value(key)?;
                let shown = member.map_or_else(|| "[Getter]".into(), |member| self.show(&member));
                entries.push(format!("{}: {shown}", self.text(&key.to_value())?));
            }
        }
        if let Some(excess) = entries.get_mut(MAX_ENTRIES) {
            *excess = "…".into();
        }
        let (open, close) = if is_list { ('[', ']') } else { ('{', '}') };
        Ok(format!("{class}{open}{}{close}", entries.join(", ")))
    }
}
