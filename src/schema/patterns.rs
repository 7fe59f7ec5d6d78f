//! A schema's patterns, and what they may cost. Most are matched in linear time, but counted repeats can make a short
//! one very large. The others are matched within a count of steps.

use std::time::Duration;

use fancy_regex::Expr;

use super::{
    backtrack::{OutOfSteps, Program},
    dialect::{Engine, translate},
    linear::Automaton,
};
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
/// How many bytes may each visit one state for the price of applying a subschema.
const VISITS_PER_APPLICATION: usize = 400;
/// The library's own search cannot be ended at a deadline, so its price is that of the worst case.
const UNSTOPPABLE_VISITS_PER_APPLICATION: usize = 100;
/// For one name under `patternProperties`, which the library matches itself.
pub const MAX_BACKTRACKS: usize = 1000;

pub enum Pattern {
    Linear(Box<Automaton>),
    Backtracking(Program),
}

/// What the patterns may still take in one validation.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// For those that backtrack.
    pub steps: usize,
    /// For the others, in CPU time.
    pub deadline: Duration,
}

/// Which part of it has run out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exhausted {
    Steps,
    Time,
}

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("is not valid: {0}")]
    Syntax(String),
    #[error("repeats too much; use maxLength for a long count")]
    TooLarge,
}

#[derive(Debug, thiserror::Error)]
pub enum Excess {
    #[error("it may have {MAX_PATTERNS} patterns, of {MAX_BYTES} bytes each and {MAX_TOTAL_BYTES} in all")]
    TooMany,
    #[error("the pattern {0} {why}", why = PatternError::TooLarge)]
    TooLarge(String),
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, PatternError> {
        Self::within(pattern, LARGE_BYTES)
    }

    pub fn is_match(&self, text: &str, allowance: &mut Allowance) -> Result<bool, Exhausted> {
        match self {
            Self::Linear(automaton) => automaton.is_match(text, allowance.deadline),
            Self::Backtracking(program) => {
                program.is_match(text, &mut allowance.steps).map_err(|OutOfSteps| Exhausted::Steps)
            }
        }
    }

    fn within(pattern: &str, bytes: usize) -> Result<Self, PatternError> {
        if backtracking_parts(pattern) > 0 {
            let tree = Expr::parse_tree(&translate(pattern, Engine::Backtracking)).map_err(PatternError::syntax)?;
            return Program::new(&tree.expr).map(Self::Backtracking);
        }
        Ok(Self::Linear(Automaton::new(&translate(pattern, Engine::Linear), bytes)?.into()))
    }
}

impl PatternError {
    /// The engines show the translated pattern first, which its author would not know, and the cause last.
    pub fn syntax(error: impl ToString) -> Self {
        Self::Syntax(error.to_string().rsplit(": ").next().unwrap_or_default().into())
    }
}

pub fn check(schema: &Json) -> Result<(), Excess> {
    let mut patterns = Vec::new();
    collect(schema, &mut patterns);
    let lengths = || patterns.iter().map(|pattern| pattern.len());
    if patterns.len() > MAX_PATTERNS || lengths().max() > Some(MAX_BYTES) || lengths().sum::<usize>() > MAX_TOTAL_BYTES
    {
        return Err(Excess::TooMany);
    }
    let exceeds = |pattern: &str, bytes| matches!(Pattern::within(pattern, bytes), Err(PatternError::TooLarge));
    for (index, pattern) in patterns.into_iter().filter(|pattern| exceeds(pattern, USUAL_BYTES)).enumerate() {
        if index >= MAX_LARGE || exceeds(pattern, LARGE_BYTES) {
            return Err(Excess::TooLarge(pattern.into()));
        }
    }
    Ok(())
}

/// One match of `pattern`, in applications of a subschema. At worst each byte visits each state.
pub fn match_cost(pattern: &str, text: &str) -> usize {
    if backtracking_parts(pattern) > 0 {
        return 1;
    }
    1 + text.len().saturating_mul(states(pattern)) / VISITS_PER_APPLICATION
}

/// The same under `patternProperties`. Each backtrack may scan the name again, and so may each look-around in a loop.
pub fn name_cost(pattern: &str, name: &str) -> usize {
    let scans = match backtracking_parts(pattern) {
        0 => 1,
        parts => name.len().saturating_pow(parts as u32).saturating_add(MAX_BACKTRACKS),
    };
    1 + name.len().saturating_mul(states(pattern)).saturating_mul(scans) / UNSTOPPABLE_VISITS_PER_APPLICATION
}

fn states(pattern: &str) -> usize {
    let repeats = pattern
        .split('{')
        .skip(1)
        .filter_map(|count| count.split('}').next()?.split(',').filter_map(|bound| bound.parse().ok()).max());
    repeats.fold(pattern.len(), |states, count: usize| states.saturating_mul(count.max(1))).min(MAX_STATES)
}

/// How many look-arounds and back-references it has.
fn backtracking_parts(pattern: &str) -> usize {
    let mut count = 0;
    let mut in_class = false;
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let is_one = match character {
            '\\' => matches!(characters.next(), Some('1'..='9' | 'k')),
            '(' => ["?=", "?!", "?<=", "?<!"].iter().any(|opening| characters.as_str().starts_with(opening)),
            '[' | ']' => {
                in_class = character == '[';
                false
            }
            _ => false,
        };
        count += usize::from(is_one && !in_class);
    }
    count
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn is_match(pattern: &str, text: &str) -> bool {
        Pattern::new(pattern)
            .unwrap()
            .is_match(text, &mut Allowance { steps: 1_000_000, deadline: Duration::MAX })
            .unwrap()
    }

    #[test]
    fn patterns_mean_what_they_do_in_javascript() {
        let cases = [
            (r"^(?!\s*$).+", "a", "\u{3000}\u{feff}"),
            (r"^(?=.*\d)(?=.*[A-Z])\S{4,8}$", "ab1C", "ab١C"),
            (r"^((?!ab).)*$", "aacb", "aabb"),
            (r"(?<=\$\d+)\.\d\d\b", "$10.50é", "10.50"),
            (r"(?<!a|bc)d", "cd", "bcd"),
            (r#"^(['"]).*\1$"#, "'a'", "'a\""),
            (r"^(?<x>a+?)b\k<x>$", "aabaa", "aaba"),
            (r"^(?=(a+))\1b", "aab", "aa"),
            (r"^(?:(?=a)|a)*$", "aa", "ab"),
            (r"^\w\b.$", "aé", "a\r"),
            (r"\B", "aéé", "aéa"),
            (r"^[\w-.]\/\<[\b]\cJ\0$", "-/<\u{8}\n\0", "é/<\u{8}\n\0"),
            (r"^(?!a)[+--\d-x]{a}[^][]?\ud83d\ude42$", ",{a}\n🙂", "y{a}\n🙂"),
        ];
        for (pattern, taken, refused) in cases {
            assert!(is_match(pattern, taken) && !is_match(pattern, refused), "{pattern}");
        }
    }

    #[test]
    fn a_negated_class_is_all_the_rest() {
        let everything = String::from_iter('\0'..='\u{10100}');
        for [class, rest] in [[r"\d", r"\D"], [r"\w", r"\W"], [r"\s", r"\S"]] {
            assert!(is_match(&format!("^[{class}{rest}]*$"), &everything), "{rest}");
            assert!(!is_match(&format!("(?={class}){rest}"), &everything), "{rest}");
        }
    }

    proptest! {
        #![proptest_config(crate::json::tests::seeded(1000))]

        #[test]
        fn both_engines_agree(
            pattern in r"\^?(([ab.]|\[\^a\]|\\w|\((a|b\*|a\|b|a\?b\?|\|é)\))(\*|\+\?|\?|\{1,2\})?|\\b|\|){0,5}\$?",
            text in "[ab é]{0,6}",
        ) {
            prop_assert_eq!(is_match(&format!("(?=[^]|$)(?:{pattern})"), &text), is_match(&pattern, &text));
        }
    }
}
