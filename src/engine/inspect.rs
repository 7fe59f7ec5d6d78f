//! Any value as short, readable text, for `console` and for thrown values.

use rquickjs_sys as q;

use super::{JsResult, Value};
use crate::{base::text, json::Json};

const MAX_DEPTH: usize = 5;
const MAX_ENTRIES: usize = 100;
/// Counted over the whole value, so that one that shares its parts cannot multiply the work.
const MAX_VALUES: usize = 2000;
const MAX_STRING_CHARACTERS: usize = 10_000;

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
        Inspector { parents: Vec::new(), left: MAX_VALUES }.show(self)
    }
}

struct Inspector {
    parents: Vec<Option<usize>>,
    left: usize,
}

impl Inspector {
    fn show(&mut self, value: &Value) -> String {
        self.left = self.left.saturating_sub(1);
        let shown = match value.tag() {
            q::JS_TAG_STRING | q::JS_TAG_STRING_ROPE => {
                value.with_str(|text| Json::from(text::cut(text, MAX_STRING_CHARACTERS)).to_string())
            }
            q::JS_TAG_SYMBOL => value.invoke("toString", &[]).and_then(|text| text.coerce_string()),
            q::JS_TAG_OBJECT if self.parents.contains(&value.identity()) => Ok("[Circular]".into()),
            q::JS_TAG_OBJECT => {
                self.parents.push(value.identity());
                let shown = self.object(value);
                self.parents.pop();
                shown
            }
            q::JS_TAG_BIG_INT | q::JS_TAG_SHORT_BIG_INT => value.coerce_string().map(|digits| digits + "n"),
            _ => value.coerce_string(),
        };
        shown.unwrap_or_else(|_| "[unreadable]".into())
    }

    fn object(&mut self, value: &Value) -> JsResult<String> {
        if value.is_function() {
            return Ok(format!("[Function {}]", value.get("name")?.as_string().unwrap_or_default()));
        }
        if value.is_error() {
            return Ok(value.coerce_string()? + &value.frames());
        }
        let class = if value.is_plain_object()? || value.is_array() { String::new() } else { value.class_name() + " " };
        match class.trim_end() {
            "Date" => return value.invoke("toJSON", &[])?.coerce_string(),
            "RegExp" | "URL" | "URLSearchParams" | "DOMException" => return value.coerce_string(),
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
                entries.push(format!("{}: {shown}", key.to_value().coerce_string()?));
            }
        }
        if let Some(excess) = entries.get_mut(MAX_ENTRIES) {
            *excess = "…".into();
        }
        let (open, close) = if is_list { ('[', ']') } else { ('{', '}') };
        Ok(format!("{class}{open}{}{close}", entries.join(", ")))
    }
}
