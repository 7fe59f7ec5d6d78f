//! A namespace as clients see it: without its secrets, or else hidden.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Namespace, Settings, change::Path, form::Form};
use crate::{
    cordis::Owned,
    firewall::{self, Rules},
    json::{self, Json},
};

/// What shown namespaces may take of the reply to `settings/describe`. Hidden ones fit in the rest.
const MAX_DESCRIBED_BYTES: usize = 3 << 20;
const MAX_VIEW_BYTES: usize = 1 << 20;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct View {
    ns: Rc<str>,
    schema: Json,
    value: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<Json>,
    revision: u64,
    applies: Applies,
    secrets: Vec<Secret>,
    editable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    unsupported_reason: Option<String>,
    #[serde(skip)]
    bytes: usize,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Applies {
    #[default]
    Live,
    Restart,
}

#[derive(Serialize, JsonSchema)]
struct Secret {
    path: Path,
    set: bool,
}

impl Settings {
    /// In order of registration.
    pub fn describe(&self) -> Vec<Rc<View>> {
        let mut room = MAX_DESCRIBED_BYTES;
        let fitted = |namespace: Rc<Namespace>| {
            let view = namespace.view();
            let Some(left) = room.checked_sub(view.bytes) else {
                return namespace.hide("all namespaces together may take 3 MiB".into()).into();
            };
            room = left;
            view
        };
        self.all().into_iter().map(fitted).collect()
    }
}

impl Namespace {
    pub fn view(&self) -> Rc<View> {
        let cached = self.state.borrow().view.clone();
        cached.unwrap_or_else(|| {
            let shown = self.form.as_ref().map_err(String::clone).and_then(|form| self.show(form));
            let view = Rc::new(shown.unwrap_or_else(|why| self.hide(why)));
            self.state.borrow_mut().view.insert(view).clone()
        })
    }

    /// The declared secrets, and the stored keys that are named like credentials.
    pub(super) fn secrets(&self) -> Vec<Path> {
        let mut secrets = self.form.as_ref().map(|form| form.secrets.clone()).unwrap_or_default();
        if let Some(mut stored) = self.state.borrow().stored.clone() {
            remove_credentials(&mut stored, &mut Vec::new(), &mut secrets);
        }
        secrets
    }

    fn show(&self, form: &Form) -> Result<View, String> {
        let state = self.state.borrow();
        let value = state.resolved.json.as_ref().ok_or("its value is not plain JSON")?;
        let public = |given: &Json| {
            let mut layer = given.clone();
            form.secrets.iter().for_each(|secret| json::set_at(&mut layer, holder_of(secret, given), None));
            remove_credentials(&mut layer, &mut Vec::new(), &mut Vec::new());
            layer
        };
        let secret = |path: &Path| Secret { path: path.clone(), set: json::at(value, path).is_some() };
        let view = View {
            schema: form.envelope.clone(),
            value: public(value),
            base: self.base.as_ref().map(public),
            user: state.stored.as_ref().filter(|section| section.is_object()).map(public),
            secrets: form.secrets.iter().map(secret).collect(),
            editable: form.read_only.is_none(),
            unsupported_reason: form.read_only.map(String::from),
            ..self.labels()
        };
        let sent = json::to_json(&view);
        Rules::HOST.check(&sent).map_err(|why| format!("{why}; make that field a secret"))?;
        match json::encoded_len(&sent) {
            bytes @ ..=MAX_VIEW_BYTES if json::depth(&sent) < json::MAX_DEPTH - 4 => Ok(View { bytes, ..view }),
            _ => Err("it is larger than 1 MiB, or nests too deep".into()),
        }
    }

    fn hide(&self, why: String) -> View {
        self.realm.owner().report(&format!("the settings {} are hidden from the client", self.name), &why);
        View { unsupported_reason: Some(why), ..self.labels() }
    }

    fn labels(&self) -> View {
        View { ns: self.name.clone(), revision: self.state.borrow().revision, applies: self.applies, ..View::default() }
    }
}

/// The secret's path, or that of a parent which is not a map. A slip such as `token:abc` leaves the secret in there.
fn holder_of<'a>(secret: &'a [String], layer: &Json) -> &'a [String] {
    let is_mistyped =
        |path: &&[String]| json::at(layer, path).is_some_and(|parent| !parent.is_object() && !parent.is_null());
    (1..secret.len()).map(|length| &secret[..length]).find(is_mistyped).unwrap_or(secret)
}

fn remove_credentials(value: &mut Json, path: &mut Path, removed: &mut Vec<Path>) {
    let mut visit = |key: String, member: &mut Json| {
        let is_credential = firewall::refuses_key(&key);
        path.push(key);
        if is_credential {
            removed.push(path.clone())
        } else {
            remove_credentials(member, path, removed)
        }
        path.pop();
        !is_credential
    };
    match value {
        Json::Object(members) => members.retain(|key, member| visit(key.clone(), member)),
        Json::Array(items) => items.iter_mut().enumerate().for_each(|(index, item)| _ = visit(index.to_string(), item)),
        _ => {}
    }
}
