//! Naming what was called. The engine only says "not a function", but its stack has the place.

use super::runtime;

const NAMELESS: &str = "not a function";

/// `message`, with the name of the callee if it lacks one and the source is at hand.
pub(super) fn name_in(message: String, frames: &str) -> String {
    if message == NAMELESS
        && let Some((file, line, column)) = frames.lines().find_map(place_of)
        && let Ok(loader) = runtime::current().modules.loader()
        && let callees = loader.callees_at(file, line, column)
        && !callees.is_empty()
    {
        return format!("{} is {NAMELESS}", callees.join(" or "));
    }
    message
}

/// The file, the line and the column of a line of a stack.
pub(super) fn place_of(frame: &str) -> Option<(&str, usize, usize)> {
    let frame = frame.trim_start().strip_prefix("at ")?;
    let place = frame.strip_suffix(')').and_then(|named| named.split_once(" (")).map_or(frame, |(_, place)| place);
    let (rest, column) = place.rsplit_once(':')?;
    let (file, line) = rest.rsplit_once(':')?;
    // Code that `eval` has made has no file.
    if file == "<input>" {
        return None;
    }
    Some((file, line.parse().ok()?, column.parse().ok()?))
}
