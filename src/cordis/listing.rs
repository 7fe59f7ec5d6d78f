//! Room in the reply to `contributions`, taken when something is registered so that the reply always fits.

use std::{cell::Cell, rc::Rc};

use super::{Cordis, Fiber};
use crate::{
    json,
    sandbox::{JsResult, Throw},
};

/// Tools, commands and handlers share half of a reply. Prompt text and services have the other half.
const HOST_BYTES: usize = 2 << 20;
const RUN_BYTES: usize = 512 << 10;

/// What an entry needs besides its own fields: ids, names of members and punctuation.
const ENTRY_BYTES: usize = 100;

/// Gives its room back when dropped.
pub struct Listing {
    cordis: &'static Cordis,
    of_run: Rc<Cell<usize>>,
    bytes: usize,
}

impl Fiber {
    pub fn list(&self, what: &str, entry: &(impl serde::Serialize + ?Sized)) -> JsResult<Listing> {
        let bytes = json::encoded_len(entry) + ENTRY_BYTES;
        if self.listed.get() + bytes > RUN_BYTES {
            return Err(Throw::range_error(format!(
                "{what}: one plugin's tools, commands and handlers may take 512 KiB"
            )));
        }
        if self.cordis.listed.get() + bytes > HOST_BYTES {
            return Err(Throw::range_error(format!(
                "{what}: all plugins' tools, commands and handlers may take 2 MiB"
            )));
        }
        self.listed.update(|listed| listed + bytes);
        self.cordis.listed.update(|listed| listed + bytes);
        Ok(Listing { cordis: self.cordis, of_run: self.listed.clone(), bytes })
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        self.of_run.update(|listed| listed - self.bytes);
        self.cordis.listed.update(|listed| listed - self.bytes);
    }
}
