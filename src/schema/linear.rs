//! Patterns without look-around or back-references, matched in one pass that ends at a deadline.
//!
//! `regex` takes linear time too, but a long pattern on megabytes takes seconds, and its search cannot be left.

use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

use regex_automata::{
    Input, MatchKind,
    hybrid::dfa::{Cache, DFA},
    nfa::thompson::{NFA, WhichCaptures},
};

use super::patterns::{Exhausted, PatternError};
use crate::os::clock;

/// At worst each byte visits each state. The clock is read after this many such visits.
const VISITS_PER_CHECK: usize = 1 << 20;

pub struct Automaton {
    dfa: DFA,
    /// The validator library wants its keywords `Sync`.
    cache: Mutex<Cache>,
}

impl Automaton {
    pub fn new(pattern: &str, max_bytes: usize) -> Result<Self, PatternError> {
        let config = NFA::config().nfa_size_limit(Some(max_bytes)).which_captures(WhichCaptures::None);
        let nfa = NFA::compiler().configure(config).build(pattern).map_err(|error| match error.size_limit() {
            Some(_) => PatternError::TooLarge,
            None => PatternError::syntax(std::error::Error::source(&error).unwrap_or(&error)),
        })?;
        let config = DFA::config().match_kind(MatchKind::All).skip_cache_capacity_check(true);
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa).map_err(PatternError::syntax)?;
        Ok(Self { cache: dfa.create_cache().into(), dfa })
    }

    /// `deadline` is in CPU time.
    pub fn is_match(&self, text: &str, deadline: Duration) -> Result<bool, Exhausted> {
        // The automaton fails only when it is set to give up, which this one is not.
        let cache = &mut self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state = self.dfa.start_state_forward(cache, &Input::new(text)).or(Err(Exhausted::Time))?;
        let stretch = VISITS_PER_CHECK.div_ceil(self.dfa.get_nfa().states().len());
        for (start, bytes) in (0..).step_by(stretch).zip(text.as_bytes().chunks(stretch)) {
            if clock::rough_cpu_time() >= deadline {
                return Err(Exhausted::Time);
            }
            for (at, &byte) in (start..).zip(bytes) {
                state = self.dfa.next_state(cache, state, byte).or(Err(Exhausted::Time))?;
                // A match shows one byte after its end. An empty one may lie within a character, where it is none.
                if state.is_dead() || (state.is_match() && text.is_char_boundary(at)) {
                    return Ok(state.is_match());
                }
            }
        }
        Ok(self.dfa.next_eoi_state(cache, state).or(Err(Exhausted::Time))?.is_match())
    }
}
