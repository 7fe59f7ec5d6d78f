//! Blocks of content. A client may drop a whole reply over one block that it does not expect.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::revision::Revision;
use crate::{firewall::blank, json::Json};

/// The block as it is, if the revision has such blocks. Any other becomes text, so that the model still sees it.
pub fn block(mut given: Json, revision: Revision) -> Json {
    blank::payload(&mut given);
    if is_known(&given, revision) && has_sound_extras(&given) {
        return given;
    }
    match given["text"].as_str() {
        Some(words) if given["type"] == "text" => text(words.into()),
        _ => text(given.to_string()),
    }
}

pub fn text(text: String) -> Json {
    json!({ "type": "text", "text": text })
}

fn is_known(block: &Json, revision: Revision) -> bool {
    let is_media = || block["mimeType"].is_string() && is_base64(&block["data"]);
    match block["type"].as_str() {
        Some("text") => block["text"].is_string(),
        Some("image") => is_media(),
        Some("audio") => revision >= Revision::March2025 && is_media(),
        Some("resource_link") => {
            revision >= Revision::June2025 && block["uri"].is_string() && block["name"].is_string()
        }
        Some("resource") => {
            let resource = &block["resource"];
            let has_contents = resource["text"].is_string() || is_base64(&resource["blob"]);
            resource["uri"].is_string() && has_contents && has_sound_extras(resource)
        }
        _ => false,
    }
}

/// Whether each optional member that the protocol names has its type.
fn has_sound_extras(holder: &Json) -> bool {
    let is_role = |role: &Json| role == "user" || role == "assistant";
    holder.as_object().into_iter().flatten().all(|(key, member)| match key.as_str() {
        "title" | "description" | "mimeType" | "lastModified" => member.is_string(),
        "size" => member.is_u64(),
        "priority" => member.as_f64().is_some_and(|priority| (0.0..=1.0).contains(&priority)),
        "audience" => member.as_array().is_some_and(|roles| roles.iter().all(is_role)),
        "icons" => member.as_array().is_some_and(|icons| icons.iter().all(|icon| icon["src"].is_string())),
        "annotations" => member.is_object() && has_sound_extras(member),
        "_meta" => member.is_object(),
        _ => true,
    })
}

fn is_base64(data: &Json) -> bool {
    data.as_str().is_some_and(|data| BASE64_STANDARD.decode(data).is_ok())
}
