//! Filling in the `default` of each argument that a caller has left out.

use crate::json::{self, Json};

/// A long list of objects would otherwise multiply a large default.
const MAX_ADDED_BYTES: usize = 1 << 20;

/// Only objects that are there get members, so an optional one that is left out stays so.
pub fn fill(schema: &Json, value: &mut Json) {
    visit(schema, value, &mut { MAX_ADDED_BYTES });
}

fn visit(schema: &Json, value: &mut Json, room: &mut usize) {
    match value {
        Json::Object(members) => {
            for (name, field) in schema["properties"].as_object().into_iter().flatten() {
                if *room > 0
                    && !members.contains_key(name)
                    && let Some(default) = field.get("default")
                {
                    *room = room.saturating_sub(name.len() + json::encoded_len(default));
                    members.insert(name.clone(), default.clone());
                }
                if let Some(member) = members.get_mut(name) {
                    visit(field, member, room);
                }
            }
        }
        Json::Array(items) => items.iter_mut().for_each(|item| visit(&schema["items"], item, room)),
        _ => {}
    }
}
