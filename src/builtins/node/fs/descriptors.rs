//! A run's open files. Their numbers are the run's own, so none can name a descriptor of the host's.

use std::{
    collections::BTreeMap,
    fs::File,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{builtins::node::errno::refusal, engine::HostError};

const MAX_OF_ONE_RUN: usize = 128;
/// With those of child processes, this leaves the host some of the usual 1,024.
const MAX_OF_ALL_RUNS: usize = 256;
/// Programs take the numbers below this for the standard streams.
const FIRST_NUMBER: u32 = 3;

static ROOM: Semaphore = Semaphore::const_new(MAX_OF_ALL_RUNS);

type Table = BTreeMap<u32, (Arc<File>, SemaphorePermit<'static>)>;

#[derive(Default)]
pub struct Descriptors(Mutex<Table>);

impl Descriptors {
    /// Asks for room first, since opening may create or empty the file.
    pub fn add(&self, open: impl FnOnce() -> Result<File, HostError>) -> Result<u32, HostError> {
        let has_room = self.table().len() < MAX_OF_ONE_RUN;
        let Some(permit) = ROOM.try_acquire().ok().filter(|_| has_room) else {
            let why = format!("a plugin may have {MAX_OF_ONE_RUN} files open, and all together {MAX_OF_ALL_RUNS}");
            return Err(refusal(libc::EMFILE, &why));
        };
        let file = open()?;
        let mut table = self.table();
        let number = (FIRST_NUMBER..).find(|number| !table.contains_key(number)).expect("the table is small");
        table.insert(number, (file.into(), permit));
        Ok(number)
    }

    pub fn get(&self, number: u32) -> Result<Arc<File>, HostError> {
        self.table().get(&number).map(|(file, _)| file.clone()).ok_or_else(not_open)
    }

    pub fn close(&self, number: u32) -> Result<(), HostError> {
        self.table().remove(&number).map(drop).ok_or_else(not_open)
    }

    pub fn close_all(&self) {
        self.table().clear();
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn not_open() -> HostError {
    refusal(libc::EBADF, "the plugin has no such file open")
}
