//! The skill catalogue: what the client syncs, and what plugins add.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use serde_json::json;

use crate::{
    base::text,
    cordis::{Cordis, Fiber, HostService},
    engine::{JsResult, Throw, Value},
    json::{self, Json, Members},
};

const DECLARATION: &str = include_str!("skills.d.ts");

const MAX_SYNCED: usize = 256;

pub struct Skills {
    cordis: &'static Cordis,
    synced: RefCell<Catalogue>,
    registered: RefCell<Catalogue>,
}

/// Skills by name, each as `ctx.skills.get` gives it.
pub type Catalogue = BTreeMap<String, Members>;

pub enum SkillError {
    Malformed(String),
    Refused(String),
}

impl HostService for Skills {
    fn key(&self) -> &'static str {
        "skills"
    }

    fn declaration(&self) -> &'static str {
        DECLARATION
    }

    fn object(&'static self, fiber: &Rc<Fiber>) -> JsResult<Value> {
        let fiber = fiber.clone();
        Ok(Value::object()
            .async_method("list", |_| Ok(Value::from(&self.summaries())))
            .async_method("snapshot", |_| Ok(Value::from(&json!({ "skills": self.summaries(), "complete": true }))))
            .async_method("get", |args| {
                Ok(args[0].as_string().and_then(|name| self.find(&name)).map(|skill| Value::from_serde(&skill)))
            })
            .method("register", move |args| self.register(&fiber, &args[0])))
    }
}

impl Skills {
    pub fn new(cordis: &'static Cordis) -> Self {
        Self { cordis, synced: RefCell::default(), registered: RefCell::default() }
    }

    pub fn synced_count(&self) -> usize {
        self.synced.borrow().len()
    }

    /// Checks the `skills` of a sync, and changes nothing.
    pub fn read_catalogue(list: &Json) -> Result<Catalogue, SkillError> {
        let malformed = || SkillError::Malformed(format!("skills must be an array of at most {MAX_SYNCED}"));
        let mut catalogue = Catalogue::new();
        for given in list.as_array().filter(|list| list.len() <= MAX_SYNCED).ok_or_else(malformed)? {
            let (name, skill) = read(given, "harness-mobile").map_err(SkillError::Malformed)?;
            if catalogue.insert(name.clone(), skill).is_some() {
                return Err(SkillError::Malformed(format!("skills has {name:?} twice")));
            }
        }
        catalogue.iter().try_for_each(|(name, skill)| admit(name, skill)).map_err(SkillError::Refused)?;
        Ok(catalogue)
    }

    pub fn replace_synced(&self, catalogue: Catalogue) {
        let previous = self.synced.replace(catalogue);
        let only_in = |one: &Catalogue, other: &Catalogue| {
            one.iter().filter(|(name, skill)| other.get(*name) != Some(skill)).count()
        };
        let changes = only_in(&previous, &self.synced.borrow()) + only_in(&self.synced.borrow(), &previous);
        crate::engine::in_one_turn(|| (0..changes).for_each(|_| self.changed()));
    }

    fn changed(&self) {
        self.cordis.events.emit("skills/change", || Ok(Vec::new()));
    }

    fn find(&self, name: &str) -> Option<Members> {
        self.registered.borrow().get(name).or(self.synced.borrow().get(name)).cloned()
    }

    fn summaries(&self) -> Json {
        let synced = self.synced.borrow();
        let registered = self.registered.borrow();
        let summary = |skill: &Members| {
            Json::from_iter(
                skill
                    .iter()
                    .filter(|(key, _)| !matches!(key.as_str(), "content" | "path"))
                    .map(|(key, value)| (key, value.clone())),
            )
        };
        BTreeMap::from_iter(synced.iter().chain(registered.iter())).into_values().map(summary).collect()
    }

    fn register(&'static self, fiber: &Rc<Fiber>, given: &Value) -> JsResult<Value> {
        let given = given.to_json("the skill")?;
        let (name, skill) = read(&given, given["provider"].as_str().unwrap_or("runtime")).map_err(Throw::type_error)?;
        admit(&name, &skill).map_err(Throw::type_error)?;
        fiber.check_open()?;
        if self.find(&name).is_some() {
            return Ok(Value::function("dispose", |_| Ok(())));
        }
        let charge = fiber.owner.charge(json::encoded_len(&skill))?;
        self.registered.borrow_mut().insert(name.clone(), skill);
        let disposer = fiber.own(move || {
            drop(charge);
            self.registered.borrow_mut().remove(&name);
            self.changed();
        });
        self.changed();
        Ok(disposer)
    }
}

/// Optional fields of the wrong type are ignored.
fn read(given: &Json, provider: &str) -> Result<(String, Members), String> {
    let name = given["name"].as_str().ok_or("each of skills needs a string name")?;
    let mut skill = Members::new();
    for key in ["name", "description", "content", "whenToUse", "path"] {
        match &given[key] {
            text @ Json::String(_) => drop(skill.insert(key.into(), text.clone())),
            _ if matches!(key, "description" | "content") => {
                return Err(format!("the skill {name:?} needs a string {key}"));
            }
            _ => {}
        }
    }
    let invocation = &given["invocation"];
    let [model, user] = ["modelInvocable", "userInvocable"]
        .map(|key| if invocation.is_object() { invocation[key].as_bool() } else { Some(true) });
    let (model, user) =
        model.zip(user).ok_or_else(|| format!("the invocation of the skill {name:?} needs both booleans"))?;
    skill.insert("invocation".into(), json!({ "modelInvocable": model, "userInvocable": user }));
    skill.insert("source".into(), given["source"].as_str().unwrap_or("custom").into());
    skill.insert("provider".into(), provider.into());
    if let Some(path) =
        given["resourceBase"].as_str().or(given["resourceBase"]["path"].as_str()).filter(|path| !path.is_empty())
    {
        skill.insert("resourceBase".into(), json!({ "kind": "directory", "path": path }));
    }
    Ok((name.into(), skill))
}

fn admit(name: &str, skill: &Members) -> Result<(), String> {
    if !name.split('-').all(|word| text::is_name(word, "", usize::MAX) && word == word.to_ascii_lowercase()) {
        return Err(format!("the skill name {name:?} must be in kebab-case"));
    }
    if skill["description"] == "" {
        return Err(format!("the skill {name:?} needs a description"));
    }
    Ok(())
}
