//! Naming what was called. The engine only says "not a function", but its stack has the place.

use super::runtime;

const NAMELESS: &str = "not a function";
const MAX_NAME_BYTES: usize = 120;

/// `message`, with the name of the callee if it lacks one and the source is at hand.
pub(super) fn name_in(message: String, frames: &str) -> String {
    if message != NAMELESS {
        return message;
    }
    let callee = frames.lines().find_map(place_of).and_then(|(file, line, column)| {
        callee_at(&runtime::current().tenant.source_line(file, line)?, column).map(String::from)
    });
    callee.map_or(message, |callee| format!("{callee} is {NAMELESS}"))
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

/// The chain of names that ends at the parenthesis in `column`, which counts bytes from 1.
fn callee_at(line: &str, column: usize) -> Option<&str> {
    let before = line.get(..column.checked_sub(1)?)?.trim_end().trim_end_matches("?.");
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '#' | '.' | '?');
    let chain = before[before.trim_end_matches(is_part).len()..].trim_start_matches(['.', '?']);
    (1..=MAX_NAME_BYTES).contains(&chain.len()).then_some(chain)
}
