//! Room in the reply to `contributions`, taken when something is registered so that the reply always fits.

use super::Fiber;
use crate::{
    base::quota::Share,
    engine::{JsResult, Throw},
    json,
};

/// Tools, commands and handlers share half of a reply. Prompt text and services have the other half.
pub(super) const HOST_BYTES: usize = 2 << 20;
pub(super) const RUN_BYTES: usize = 512 << 10;
/// What an entry needs besides its own fields: ids, names of members and punctuation.
const ENTRY_BYTES: usize = 100;

/// A share of the run's room, and one of the host's.
pub type Listing = [Share; 2];

impl Fiber {
    pub fn list(&self, what: &str, entry: &(impl serde::Serialize + ?Sized)) -> JsResult<Listing> {
        let bytes = json::encoded_len(entry) + ENTRY_BYTES + self.owner.journal.plugin_id.len();
        let full =
            |whose, room| Throw::range_error(format!("{what}: {whose} tools, commands and handlers may take {room}"));
        Ok([
            self.family.listed.take(bytes).ok_or_else(|| full("one plugin's", "512 KiB"))?,
            self.cordis.listed.take(bytes).ok_or_else(|| full("all plugins'", "2 MiB"))?,
        ])
    }
}
