//! The last look at a prompt. One bad text would abort every agent run of the app, so it is left out instead.

use std::{collections::HashSet, rc::Rc};

use super::{Assembly, Kind, Part};
use crate::{cordis::Owner, firewall::Rules, json, os::stderr};

/// The app's limit.
const MAX_TEXT_BYTES: usize = 128 << 10;

/// Plugins' share of the reply to `contributions`, as JSON.
const MAX_PROMPT_BYTES: usize = 1 << 20;

/// `only_section` is the `complete` section, which replaces all others if it is fit to be sent.
pub(super) fn screen(rules: Rules, mut assembly: Assembly, only_section: Option<Part>) -> Assembly {
    let mut room = MAX_PROMPT_BYTES;
    let mut take_room = |name: &str, text: &str| {
        let left = room.checked_sub(name.len() + json::encoded_len(text) + 24);
        left.map(|left| room = left).ok_or("all plugins' prompt text together may take 1 MiB")
    };
    assembly.variables.retain(|name, value| {
        take_room(name, value.as_deref().unwrap_or(""))
            .map_err(|why| leave_out(None, Kind::Variable, name, why))
            .is_ok()
    });

    let mut names = HashSet::new();
    let mut keeps = |kind: Kind, part: &Part| {
        let has_value = |name: &str| assembly.variables.get(name).is_some_and(Option::is_some);
        let verdict = match part.author {
            None => Ok(()),
            Some(_) => kind
                .check_name(&part.name, rules)
                .and_then(|()| check_text(rules, &part.text))
                .and_then(|()| check_placeholders(&part.text, has_value))
                .and_then(|()| Ok(take_room(&part.name, &part.text)?)),
        };
        let verdict = verdict
            .and_then(|()| names.insert((kind, part.name.clone())).then_some(()).ok_or("it is listed twice".into()));
        verdict.map_err(|why| leave_out(part.author.as_ref(), kind, &part.name, &why)).is_ok()
    };
    match only_section {
        Some(part) if keeps(Kind::Section, &part) => assembly.sections = vec![part],
        unfit => assembly
            .sections
            .retain(|part| unfit.as_ref().is_none_or(|unfit| unfit.name != part.name) && keeps(Kind::Section, part)),
    }
    assembly.contexts.retain(|part| keeps(Kind::Context, part));
    assembly
}

pub(super) fn check_text(rules: Rules, text: &str) -> Result<(), String> {
    if text.len() > MAX_TEXT_BYTES { Err("it is longer than 128 KiB".into()) } else { rules.check_text(text) }
}

pub(super) fn leave_out(author: Option<&Rc<Owner>>, kind: Kind, name: &str, why: &str) {
    let what = format!("{} is left out", kind.describe(name));
    match author {
        Some(author) => author.report(&what, why),
        None => stderr::notice(format_args!("{what}: {why}")),
    }
}

impl Assembly {
    /// One of its texts, with the values of the variables in place of their names.
    pub fn fill_in(&self, mut text: &str) -> String {
        let mut filled = String::new();
        while let Some((before, name, rest)) = next_placeholder(text) {
            filled.extend([before, self.variables.get(name).and_then(Option::as_deref).unwrap_or_default()]);
            text = rest;
        }
        filled + text
    }
}

/// The app has no escape for `{{…}}`, and throws at any that it cannot fill.
fn check_placeholders(mut text: &str, has_value: impl Fn(&str) -> bool) -> Result<(), String> {
    while let Some((_, name, rest)) = next_placeholder(text) {
        if !has_value(name) {
            return Err(format!(
                "{{{{{}}}}} is not a variable with a value. To show braces as they are, put that text in a variable \
                 (systemPrompt.variable): a variable's value is never scanned",
                crate::base::text::cut(name, 80)
            ));
        }
        text = rest;
    }
    Ok(())
}

/// What comes before it, its name, and what follows. A `{{` that is never closed is text.
fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    let (before, opened) = text.split_once("{{")?;
    opened.split_once("}}").map(|(name, rest)| (before, name, rest))
}
