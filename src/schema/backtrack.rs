//! Patterns with look-around or back-references, matched within a count of steps.
//!
//! `fancy-regex` parses them, but its own limit counts only backtracks, and each of those may scan the whole text.

use std::collections::HashMap;

use fancy_regex::{Assertion, Expr, LookAround};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use super::patterns::PatternError;

/// Counted repeats are written out.
const MAX_NODES: usize = 20_000;
const MAX_OPEN_CHOICES: usize = 1 << 20;

#[derive(Default)]
pub struct Program {
    steps: Vec<Step>,
    classes: Vec<ClassUnicode>,
    /// Two for each group, and one for each loop.
    slots: usize,
}

pub struct OutOfSteps;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Ahead,
    Behind,
}

/// A number is the index of a step, unless it is called something else.
enum Step {
    Take {
        class: usize,
        direction: Direction,
    },
    TakeAgain {
        group: usize,
        direction: Direction,
    },
    Choose {
        first: usize,
        second: usize,
    },
    Jump(usize),
    Mark {
        slot: usize,
    },
    /// Fails if a loop's round has taken nothing.
    CheckMoved {
        slot: usize,
    },
    Assert(Assertion),
    /// Its pattern follows, and ends in `Accept`.
    Look {
        wants_match: bool,
        next: usize,
    },
    Accept,
}

enum Undo {
    Resume { step: usize, at: usize },
    Restore { slot: usize, old: Option<usize> },
}

impl Program {
    pub fn new(pattern: &Expr) -> Result<Self, PatternError> {
        let mut compiler = Compiler::default();
        compiler.number_groups(pattern);
        compiler.program.slots = 2 * compiler.groups.len();
        compiler.add(pattern, Direction::Ahead)?;
        compiler.push(Step::Accept);
        Ok(compiler.program)
    }

    pub fn is_match(&self, text: &str, fuel: &mut usize) -> Result<bool, OutOfSteps> {
        spend(fuel, self.slots)?;
        let mut slots = vec![None; self.slots];
        for (start, _) in text.char_indices().chain([(text.len(), ' ')]) {
            if self.run(text, 0, start, &mut slots, fuel)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// After a failure `slots` are as they were.
    fn run(
        &self,
        text: &str,
        mut step: usize,
        mut at: usize,
        slots: &mut [Option<usize>],
        fuel: &mut usize,
    ) -> Result<bool, OutOfSteps> {
        let mut trail = Vec::new();
        loop {
            spend(fuel, 1)?;
            if trail.len() > MAX_OPEN_CHOICES {
                return Err(OutOfSteps);
            }
            let current = &self.steps[step];
            step += 1;
            let reached = match *current {
                Step::Accept => return Ok(true),
                Step::Take { class, direction } => take(&self.classes[class], text, at, direction),
                Step::TakeAgain { group, direction } => {
                    let span = slots[2 * group].zip(slots[2 * group + 1]);
                    let taken = span.and_then(|(start, end)| text.get(start..end)).unwrap_or_default();
                    spend(fuel, taken.len() / 16)?;
                    match direction {
                        Direction::Ahead => text[at..].starts_with(taken).then(|| at + taken.len()),
                        Direction::Behind => text[..at].strip_suffix(taken).map(str::len),
                    }
                }
                Step::Choose { first, second } => {
                    trail.push(Undo::Resume { step: second, at });
                    step = first;
                    Some(at)
                }
                Step::Jump(next) => {
                    step = next;
                    Some(at)
                }
                Step::Mark { slot } => {
                    trail.push(Undo::Restore { slot, old: slots[slot].replace(at) });
                    Some(at)
                }
                Step::CheckMoved { slot } => (slots[slot] != Some(at)).then_some(at),
                Step::Assert(assertion) => holds(assertion, &text[..at], &text[at..]).then_some(at),
                Step::Look { wants_match, next } => {
                    spend(fuel, slots.len())?;
                    let mut inner = slots.to_vec();
                    let is_match = self.run(text, step, at, &mut inner, fuel)?;
                    for (slot, mark) in inner.into_iter().enumerate() {
                        if slots[slot] != mark {
                            trail.push(Undo::Restore { slot, old: std::mem::replace(&mut slots[slot], mark) });
                        }
                    }
                    step = next;
                    (is_match == wants_match).then_some(at)
                }
            };
            at = match reached {
                Some(reached) => reached,
                None => loop {
                    match trail.pop() {
                        None => return Ok(false),
                        Some(Undo::Restore { slot, old }) => slots[slot] = old,
                        Some(Undo::Resume { step: other, at }) => {
                            step = other;
                            break at;
                        }
                    }
                },
            };
        }
    }
}

#[derive(Default)]
struct Compiler {
    program: Program,
    groups: HashMap<*const Expr, usize>,
    classes: HashMap<(String, bool), usize>,
    nodes: usize,
}

impl Compiler {
    fn number_groups(&mut self, node: &Expr) {
        if let Expr::Group(_) = node {
            self.groups.insert(node, self.groups.len());
        }
        node.children_iter().for_each(|child| self.number_groups(child));
    }

    fn add(&mut self, node: &Expr, direction: Direction) -> Result<(), PatternError> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(PatternError::TooLarge);
        }
        match node {
            Expr::Empty => {}
            Expr::Any { newline, .. } => self.take(if *newline { "(?s)." } else { "." }, false, direction)?,
            Expr::Delegate { inner, casei } => self.take(inner, *casei, direction)?,
            Expr::Literal { val, casei } => {
                for character in in_order(val.chars(), direction) {
                    self.take(&format!(r"\x{{{:x}}}", u32::from(character)), *casei, direction)?;
                }
            }
            Expr::Concat(parts) => in_order(parts.iter(), direction).try_for_each(|part| self.add(part, direction))?,
            Expr::Alt(branches) => self.alternatives(branches, direction)?,
            Expr::Repeat { child, lo, hi, greedy } => self.repeat(child, *lo, *hi, *greedy, direction)?,
            Expr::Group(inner) => {
                let start = 2 * self.groups[&std::ptr::from_ref(node)];
                self.push(Step::Mark { slot: start + usize::from(direction == Direction::Behind) });
                self.add(inner, direction)?;
                self.push(Step::Mark { slot: start + usize::from(direction == Direction::Ahead) });
            }
            Expr::Backref { group, .. } if (1..=self.groups.len()).contains(group) => {
                self.push(Step::TakeAgain { group: group - 1, direction });
            }
            Expr::Assertion(assertion) => _ = self.push(Step::Assert(*assertion)),
            Expr::LookAround(inner, kind) => {
                let look = self.push(Step::Accept);
                let is_ahead = matches!(kind, LookAround::LookAhead | LookAround::LookAheadNeg);
                self.add(inner, if is_ahead { Direction::Ahead } else { Direction::Behind })?;
                let next = self.push(Step::Accept) + 1;
                let wants_match = matches!(kind, LookAround::LookAhead | LookAround::LookBehind);
                self.program.steps[look] = Step::Look { wants_match, next };
            }
            _ => {
                return Err(PatternError::Syntax(
                    "it has a construct that ECMAScript does not, or refers to a missing group".into(),
                ));
            }
        }
        Ok(())
    }

    fn alternatives(&mut self, branches: &[Expr], direction: Direction) -> Result<(), PatternError> {
        let Some((last, others)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for branch in others {
            let choice = self.push(Step::Accept);
            self.add(branch, direction)?;
            exits.push(self.push(Step::Accept));
            self.program.steps[choice] = Step::Choose { first: choice + 1, second: self.program.steps.len() };
        }
        self.add(last, direction)?;
        for exit in exits {
            self.program.steps[exit] = Step::Jump(self.program.steps.len());
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        child: &Expr,
        least: usize,
        most: usize,
        is_greedy: bool,
        direction: Direction,
    ) -> Result<(), PatternError> {
        (0..least).try_for_each(|_| self.add(child, direction))?;
        let mut choices = Vec::new();
        if most == usize::MAX {
            let choice = self.push(Step::Accept);
            choices.push(choice);
            if matches!(child, Expr::Any { .. } | Expr::Delegate { .. } | Expr::Literal { .. }) {
                self.add(child, direction)?;
            } else {
                let slot = self.program.slots;
                self.program.slots += 1;
                self.push(Step::Mark { slot });
                self.add(child, direction)?;
                self.push(Step::CheckMoved { slot });
            }
            self.push(Step::Jump(choice));
        } else {
            for _ in least..most {
                choices.push(self.push(Step::Accept));
                self.add(child, direction)?;
            }
        }
        let end = self.program.steps.len();
        for choice in choices {
            self.program.steps[choice] = if is_greedy {
                Step::Choose { first: choice + 1, second: end }
            } else {
                Step::Choose { first: end, second: choice + 1 }
            };
        }
        Ok(())
    }

    /// `class` is a pattern for one character.
    fn take(&mut self, class: &str, ignores_case: bool, direction: Direction) -> Result<(), PatternError> {
        let count = self.classes.len();
        let index = *self.classes.entry((class.into(), ignores_case)).or_insert(count);
        if index == count {
            let parsed = regex_syntax::ParserBuilder::new().case_insensitive(ignores_case).build().parse(class);
            self.program.classes.push(match parsed.map_err(PatternError::syntax)?.into_kind() {
                HirKind::Class(Class::Unicode(class)) => class,
                HirKind::Literal(literal) => ClassUnicode::new(
                    String::from_utf8_lossy(&literal.0).chars().map(|only| ClassUnicodeRange::new(only, only)),
                ),
                _ => ClassUnicode::empty(),
            });
        }
        self.push(Step::Take { class: index, direction });
        Ok(())
    }

    /// Gives the step's index. A step whose target is not known yet is pushed as `Accept`, and set later.
    fn push(&mut self, step: Step) -> usize {
        self.program.steps.push(step);
        self.program.steps.len() - 1
    }
}

fn in_order<T>(parts: impl Iterator<Item = T>, direction: Direction) -> impl Iterator<Item = T> {
    let mut parts = Vec::from_iter(parts);
    if direction == Direction::Behind {
        parts.reverse();
    }
    parts.into_iter()
}

fn take(class: &ClassUnicode, text: &str, at: usize, direction: Direction) -> Option<usize> {
    let character = match direction {
        Direction::Ahead => text[at..].chars().next()?,
        Direction::Behind => text[..at].chars().next_back()?,
    };
    let ranges = class.ranges();
    if ranges.get(ranges.partition_point(|range| range.end() < character))?.start() > character {
        return None;
    }
    Some(if direction == Direction::Ahead { at + character.len_utf8() } else { at - character.len_utf8() })
}

fn holds(assertion: Assertion, before: &str, after: &str) -> bool {
    let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let is_line_end = |character: char| matches!(character, '\n' | '\r' | '\u{2028}' | '\u{2029}');
    match assertion {
        Assertion::StartText => before.is_empty(),
        Assertion::EndText => after.is_empty(),
        Assertion::StartLine { .. } => before.is_empty() || before.ends_with(is_line_end),
        Assertion::EndLine { .. } => after.is_empty() || after.starts_with(is_line_end),
        Assertion::NotWordBoundary => before.ends_with(is_word) == after.starts_with(is_word),
        _ => before.ends_with(is_word) != after.starts_with(is_word),
    }
}

fn spend(fuel: &mut usize, steps: usize) -> Result<(), OutOfSteps> {
    *fuel = fuel.checked_sub(steps).ok_or(OutOfSteps)?;
    Ok(())
}
