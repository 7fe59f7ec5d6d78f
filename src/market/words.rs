//! Strangers' text, made fit for a reply.

use jiff::Timestamp;

use crate::firewall;

/// One line of at most `limit` UTF-16 units.
pub fn tidy(text: &str, limit: usize) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    redact_and_cut(&line, limit, char::len_utf16).0.trim_end().into()
}

/// `text` without credentials, cut between two characters so that their `size` is at most `limit`, and whether it was
/// cut.
pub fn redact_and_cut(text: &str, limit: usize, size: fn(char) -> usize) -> (String, bool) {
    let mut text = firewall::redact(text).into_owned();
    let mut is_cut = false;
    loop {
        let mut total = 0;
        let first_beyond = text.char_indices().find(|&(_, character)| {
            total += size(character);
            total > limit
        });
        let Some((end, _)) = first_beyond else { return (text, is_cut) };
        is_cut = true;
        // What is left of harmless words can have a credential's shape.
        text = firewall::redact(&text[..end]).into_owned();
    }
}

/// As JavaScript writes it, with exactly three decimals, which is what the app reads.
pub fn now() -> String {
    format!("{:.3}", Timestamp::now())
}
