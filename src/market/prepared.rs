//! Archives that wait, each under a token, while the app tries to make a plugin of its own from their sources.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use indexmap::IndexMap;
use uuid::Uuid;

use super::{
    Candidate, Market, SourceRequest,
    archive::Archive,
    error::{MarketError, Reason},
    snapshot,
};
use crate::base::tasks;

const MAX_PREPARED: usize = 8;
const LIFETIME: Duration = Duration::from_secs(30 * 60);

/// By token, the oldest first.
#[derive(Default)]
pub struct Prepared(RefCell<IndexMap<String, Archive>>);

impl Market {
    /// Gives the token, and the sources if there are any.
    pub async fn prepare(
        &'static self,
        request: &SourceRequest,
        deadline: Instant,
    ) -> Result<(String, Option<Candidate>), MarketError> {
        let _turn = self.take_turn(deadline).await?;
        let archive = self.fetch(request, deadline).await?;
        let tree = self.unpack(&archive).await?;
        let source = archive.source.clone();
        let candidate = tree.examine(|tree| snapshot::take(tree, source, "native-first-analysis".into())).await??;
        tree.remove().await;
        Ok((self.prepared.keep(archive), candidate))
    }

    pub async fn discard(&'static self, token: &str, deadline: Instant) -> Result<(), MarketError> {
        let _turn = self.take_turn(deadline).await?;
        self.prepared.take(token).map(drop)
    }
}

impl Prepared {
    fn keep(&'static self, archive: Archive) -> String {
        let token = Uuid::new_v4().simple().to_string();
        let mut archives = self.0.borrow_mut();
        if archives.len() == MAX_PREPARED {
            archives.shift_remove_index(0);
        }
        archives.insert(token.clone(), archive);
        let expiring = token.clone();
        tasks::spawn(async move {
            tokio::time::sleep(LIFETIME).await;
            self.0.borrow_mut().shift_remove(&expiring);
        });
        token
    }

    /// Uses the token up.
    pub fn take(&self, token: &str) -> Result<Option<Archive>, MarketError> {
        if token.len() != 32 || !token.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')) {
            return Err(Reason::InvalidPreparedSource.with("a preparedToken has 32 lower-case hexadecimal digits"));
        }
        Ok(self.0.borrow_mut().shift_remove(token))
    }

    pub fn clear(&self) {
        self.0.take();
    }
}
