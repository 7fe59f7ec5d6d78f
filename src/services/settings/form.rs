//! From a schema's `{uid, refs}` envelope to the form that a client may see. What is not understood is not shown.

use std::collections::HashMap;

use serde_json::json;

use super::change::Path;
use crate::{
    base::text,
    firewall::{self, Rules},
    json::{self, Json, Members},
};

const MAX_DEPTH: usize = 64;
/// Shared nodes can make a small envelope describe exponentially many fields.
const MAX_SECRETS: usize = 1024;

pub struct Form {
    /// The envelope, cut down to what the root reaches and without its secrets.
    pub envelope: Json,
    pub secrets: Vec<Path>,
    /// Why clients may only read it.
    pub read_only: Option<&'static str>,
}

impl Form {
    /// An error says why the whole namespace must stay hidden.
    pub fn read(envelope: &Json) -> Result<Self, String> {
        let mut walk = Walk { refs: &envelope["refs"], shown: Members::new(), done: HashMap::new(), read_only: None };
        let (_, root) = walk.find(&envelope["uid"])?;
        if root["type"] != "object" || is_secret(root) {
            return Err("the root of its schema must be an object that is not a secret".into());
        }
        let secrets = walk.node(&envelope["uid"], 0)?;
        let envelope = json!({ "uid": envelope["uid"], "refs": walk.shown });
        Rules::HOST.check(&envelope).map_err(|why| format!("its schema cannot be sent: {why}"))?;
        Ok(Self { envelope, secrets, read_only: walk.read_only })
    }
}

struct Walk<'a> {
    refs: &'a Json,
    shown: Members,
    /// The secrets below each finished node.
    done: HashMap<String, Vec<Path>>,
    read_only: Option<&'static str>,
}

impl<'a> Walk<'a> {
    fn find(&self, id: &Json) -> Result<(String, &'a Json), String> {
        let key = id.as_str().map(String::from).or(id.as_i64().map(|id| id.to_string()));
        let node = key.as_ref().and_then(|key| self.refs.get(key));
        let node = node.filter(|node| node["type"].is_string() && (node["meta"].is_object() || node["meta"].is_null()));
        key.zip(node).ok_or_else(|| "its schema has a missing or malformed node".into())
    }

    /// Shows a node, and gives the paths of the secrets below it.
    fn node(&mut self, id: &Json, depth: usize) -> Result<Vec<Path>, String> {
        let (key, node) = self.find(id)?;
        if let Some(secrets) = self.done.get(&key) {
            return Ok(secrets.clone());
        } else if depth > MAX_DEPTH {
            return Err("its schema has a cycle, or nests too deep".into());
        }
        let meta = node["meta"].as_object().cloned().unwrap_or_default();
        let mut shown = json!({ "type": node["type"], "meta": meta });
        let mut secrets = Vec::new();
        match node["type"].as_str().unwrap_or_default() {
            "boolean" | "number" | "string" => {}
            "const" => shown["value"] = node.get("value").ok_or("its schema has a const without a value")?.clone(),
            "object" => secrets = self.fields(node, &mut shown, depth)?,
            "union" => {
                let list =
                    node["list"].as_array().filter(|list| !list.is_empty()).ok_or("its schema has an empty union")?;
                list.iter().try_for_each(|option| self.part(option, Some("const"), depth))?;
                shown["list"] = node["list"].clone();
            }
            kind @ ("array" | "dict") => {
                self.read_only = Some("the client's form cannot edit a list or a dictionary");
                self.part(&node["inner"], None, depth)?;
                shown["inner"] = node["inner"].clone();
                if let Some(keys) = node.get("sKey").filter(|_| kind == "dict") {
                    self.part(keys, Some("string"), depth)?;
                    shown["sKey"] = keys.clone();
                }
            }
            other => {
                return Err(format!(
                    "a form cannot show a field of type {:?}",
                    text::cut(&firewall::redact(other), 40)
                ));
            }
        }
        self.shown.insert(key.clone(), shown);
        self.done.insert(key, secrets.clone());
        Ok(secrets)
    }

    fn fields(&mut self, object: &Json, shown: &mut Json, depth: usize) -> Result<Vec<Path>, String> {
        let mut dict = Members::new();
        let mut secrets = Vec::new();
        for (name, id) in object["dict"].as_object().ok_or("its schema has an object without a dict")? {
            if firewall::refuses_key(name) || is_secret(self.find(id)?.1) {
                secrets.push(vec![name.clone()]);
            } else {
                secrets.extend(self.node(id, depth + 1)?.into_iter().map(|below| [vec![name.clone()], below].concat()));
                dict.insert(name.clone(), id.clone());
            }
            if secrets.len() > MAX_SECRETS {
                return Err(format!("its schema has more than {MAX_SECRETS} secrets"));
            }
        }
        shown["dict"] = dict.into();
        if let Some(default) = shown["meta"].get_mut("default") {
            secrets.iter().for_each(|secret| json::set_at(default, secret, None));
        }
        Ok(secrets)
    }

    /// A child that has no path of its own, so that no secret in it could be removed.
    fn part(&mut self, id: &Json, only: Option<&str>, depth: usize) -> Result<(), String> {
        let (_, node) = self.find(id)?;
        if only.is_some_and(|kind| node["type"] != kind) {
            return Err("a form can show only unions of constants, and dictionaries with string keys".into());
        } else if is_secret(node) || !self.node(id, depth + 1)?.is_empty() {
            return Err("its schema has a secret within a list, a dictionary or a union".into());
        }
        Ok(())
    }
}

fn is_secret(node: &Json) -> bool {
    node["meta"]["role"] == "secret" || Rules::HOST.check(&node["meta"]).is_err()
}
