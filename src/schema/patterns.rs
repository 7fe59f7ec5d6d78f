//! What a schema's patterns may cost. They never backtrack, but counted repeats can make a short one very large.

use regex::RegexBuilder;

use crate::json::Json;

const MAX_PATTERNS: usize = 64;
/// The library takes quadratic time to translate a pattern from JavaScript's dialect.
const MAX_BYTES: usize = 1024;
const MAX_TOTAL_BYTES: usize = 8192;
/// Compiled sizes. A count of a Unicode class, as in `\p{L}{1,64}`, takes megabytes, so a few may be large.
const USUAL_BYTES: usize = 256 << 10;
const LARGE_BYTES: usize = 8 << 20;
const MAX_LARGE: usize = 3;
/// About as many as can be live at once in a large pattern.
const MAX_STATES: usize = 200_000;

pub fn check(schema: &Json) -> Result<(), String> {
    let mut patterns = Vec::new();
    collect(schema, &mut patterns);
    let lengths = || patterns.iter().map(|pattern| pattern.len());
    if patterns.len() > MAX_PATTERNS || lengths().max() > Some(MAX_BYTES) || lengths().sum::<usize>() > MAX_TOTAL_BYTES
    {
        return Err(format!(
            "it may have {MAX_PATTERNS} patterns, of {MAX_BYTES} bytes each and {MAX_TOTAL_BYTES} in all"
        ));
    }
    let mut large = patterns.iter().filter(|pattern| is_too_large(pattern, USUAL_BYTES)).enumerate();
    large
        .find(|(index, pattern)| *index >= MAX_LARGE || is_too_large(pattern, LARGE_BYTES))
        .map_or(Ok(()), |(_, pattern)| {
            Err(format!("the pattern {pattern} repeats too much; use maxLength for a long count"))
        })
}

/// One match, in applications of a subschema. At worst each byte visits each state.
pub fn match_cost(pattern: &str, text: &str) -> usize {
    let repeats = pattern
        .split('{')
        .skip(1)
        .filter_map(|count| count.split('}').next()?.split(',').filter_map(|bound| bound.parse().ok()).max());
    let states = repeats.fold(pattern.len(), |states, count: usize| states.saturating_mul(count.max(1)));
    1 + text.len().saturating_mul(states.min(MAX_STATES)) / 400
}

/// Anywhere in the document, because a `$ref` can make a schema of any part.
fn collect<'a>(value: &'a Json, patterns: &mut Vec<&'a str>) {
    match value {
        Json::Array(items) => items.iter().for_each(|item| collect(item, patterns)),
        Json::Object(members) => {
            patterns.extend(value["pattern"].as_str());
            patterns.extend(value["patternProperties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()));
            members.values().for_each(|member| collect(member, patterns));
        }
        _ => {}
    }
}

/// JavaScript's classes are ASCII, and those of the same name here are far larger, so a small class stands in.
fn is_too_large(pattern: &str, limit: usize) -> bool {
    let stand_in = [r"\w", r"\W", r"\d", r"\D", r"\c"]
        .iter()
        .fold(super::dialect::translate(pattern), |pattern, class| pattern.replace(class, "[0-9_a-z]"));
    matches!(RegexBuilder::new(&stand_in).size_limit(limit).build(), Err(regex::Error::CompiledTooBig(_)))
}
