//! `settings/describe` and the three ways to write.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Answer, Call, Name, overview::NoParams};
use crate::{
    json::{Members, Raw},
    os::stderr,
    services::settings::{Change, Op, Settings, View, WriteError, Writer},
    wire::{Code, RpcError},
};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    writable: bool,
    has_document: bool,
    namespaces: Vec<Rc<View>>,
}

/// Each kind of write has these fields and one more. The order of the checks is part of the protocol, so all but the
/// first are read when their turn comes.
macro_rules! write_params {
    ($name:ident, $field:ident: $shape:literal) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            ns: Name,
            #[schemars(with = "u64")]
            expected_revision: Option<Raw>,
            #[schemars(with = $shape)]
            $field: Option<Raw>,
        }
    };
}

write_params!(MutateParams, ops: "Vec<Op>");
write_params!(UpdateParams, patch: "Members");
write_params!(ReplaceParams, section: "Members");

pub async fn describe(call: Call, _: NoParams) -> Answer<Description> {
    let namespaces = call.after_standing().await.runner.services.settings.describe();
    Ok(Description { writable: true, has_document: true, namespaces })
}

pub async fn mutate(call: Call, params: MutateParams) -> Answer<Rc<View>> {
    write(call, &params.ns, params.expected_revision, Change::mutate(&params.ops.unwrap_or_default())).await
}

pub async fn update(call: Call, params: UpdateParams) -> Answer<Rc<View>> {
    write(call, &params.ns, params.expected_revision, Change::update(&params.patch.unwrap_or_default())).await
}

pub async fn replace(call: Call, params: ReplaceParams) -> Answer<Rc<View>> {
    write(call, &params.ns, params.expected_revision, Change::replace(&params.section.unwrap_or_default())).await
}

async fn write(call: Call, ns: &str, expected: Option<Raw>, change: Result<Change, String>) -> Answer<Rc<View>> {
    let settings = call.runner.services.settings;
    let error = |code, why: &str| RpcError::new(code, format!("the settings {ns:?} cannot be written: {why}"));

    Settings::check_name(ns).map_err(|why| error(Code::Failed, why))?;
    let expected: u64 = expected.unwrap_or_default().parse().map_err(|error| error.within("expectedRevision"))?;
    let namespace = settings.find(ns).ok_or_else(|| error(Code::SettingsRejected, "no running plugin has them"))?;
    if let Some(why) = namespace.read_only() {
        return Err(error(Code::SettingsReadOnly, why).because("unsupported-schema"));
    }
    let change = change.map_err(RpcError::invalid_params)?;

    match settings.write(&namespace, &change, Some(expected), Writer::Client).await {
        Ok(()) => Ok(namespace.view()),
        Err(WriteError::Secret(path)) => {
            let why = format!("{path} is a secret, which only settings.yaml and plugins can set");
            Err(error(Code::Credential, &why).with(json!({ "path": format!("{ns}.{path}") })))
        }
        Err(WriteError::Conflict(actual)) => {
            let data = json!({ "reason": "settings-conflict", "ns": ns, "expectedRevision": expected, "actualRevision": actual });
            Err(error(Code::SettingsConflict, &format!("they are at revision {actual}, not {expected}")).with(data))
        }
        // The cause may quote a secret value, so the client is not told it.
        Err(WriteError::Rejected(why)) => {
            stderr::notice(format_args!("a write to the settings {ns} was rejected: {why}"));
            let data = json!({ "reason": "settings-rejected", "ns": ns });
            Err(error(Code::SettingsRejected, "the write was rejected; the host's stderr has the cause").with(data))
        }
    }
}
