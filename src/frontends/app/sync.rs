//! `context/sync`: all of a batch is taken in, or none of it.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Answer, Call, Name};
use crate::{
    json::{Json, Raw},
    services::{
        sessions::{SyncError, SyncedEvent},
        skills::{SkillError, Skills},
    },
    wire::{Code, RpcError},
};

const MAX_EVENTS: usize = 512;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SyncParams {
    session_id: Name,
    starting_at_seq: usize,
    #[schemars(with = "Vec<SyncedEvent>", length(max = MAX_EVENTS))]
    events: Vec<Raw>,
    /// Replaces the catalogue of skills.
    skills: Option<Json>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Synced {
    session_id: Rc<str>,
    appended_events: usize,
    /// `startingAtSeq` plus the batch's length, even if the log is longer.
    total_events: usize,
    skill_count: usize,
}

pub async fn sync(call: Call, params: SyncParams) -> Answer<Synced> {
    let services = &call.runner.services;
    let SyncParams { session_id, starting_at_seq, events, skills } = params;
    if events.len() > MAX_EVENTS {
        return Err(RpcError::invalid_params(format!("events may have {MAX_EVENTS} items")));
    }
    let session = services.sessions.open(&session_id);
    let batch = session.check_batch(starting_at_seq, &events).map_err(|error| match error {
        SyncError::Sequence(held) => {
            let message =
                format!("the batch at seq {starting_at_seq} does not continue the log, which has {held} events");
            RpcError::new(Code::SyncSequence, message).with(json!({ "expectedStartingAtSeq": held }))
        }
        SyncError::Malformed(why) => RpcError::invalid_params(why),
        SyncError::Refused(why) => RpcError::failed(why),
    })?;
    let catalogue = skills.as_ref().map(Skills::read_catalogue).transpose().map_err(|error| match error {
        SkillError::Malformed(why) => RpcError::invalid_params(why),
        SkillError::Refused(why) => RpcError::failed(why),
    })?;

    let appended_events = services.sessions.commit(batch);
    if let Some(catalogue) = catalogue {
        services.skills.replace_synced(catalogue);
    }
    Ok(Synced {
        session_id: session.id.clone(),
        appended_events,
        total_events: starting_at_seq + events.len(),
        skill_count: services.skills.synced_count(),
    })
}
