//! Lets a channel keep notes of its own in the outbox.

use crate::{Error, Outbox};
use std::sync::{Arc, Weak};
use std::time::Duration;
use tutur_channels::{AccountNotes, Failure, FailureKind, async_trait};
use tutur_config::AccountConfig;

/// A shared database that is away would otherwise be waited for, and a call or a webhook with it.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Notes {
    /// An embedder's channel may outlive the engine, and must not keep its outbox open.
    outbox: Weak<Outbox>,
    prefix: String,
}

impl Notes {
    pub(crate) fn new(outbox: &Arc<Outbox>, account: &AccountConfig) -> Self {
        let prefix = format!("channel/{}/", serde_json::json!([account.channel, account.name]));
        Self { outbox: Arc::downgrade(outbox), prefix }
    }

    fn place(&self, key: &str) -> Result<(Arc<Outbox>, String), Failure> {
        let outbox = self.outbox.upgrade().ok_or_else(|| failure("it is closed"))?;
        Ok((outbox, [&self.prefix, key].concat()))
    }
}

fn failure(why: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Transient, format!("the channel cannot use its notes in the outbox: {why}"))
}

async fn in_time<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Failure> {
    tokio::time::timeout(PATIENCE, work).await.map_err(|_| failure("it did not answer"))?.map_err(failure)
}

#[async_trait]
impl AccountNotes for Notes {
    async fn get(&self, key: &str) -> Result<Option<String>, Failure> {
        let (outbox, key) = self.place(key)?;
        in_time(outbox.note(key)).await
    }

    async fn set(&self, key: &str, value: &str, keep_for: Option<Duration>) -> Result<(), Failure> {
        let (outbox, key) = self.place(key)?;
        in_time(outbox.set_note(key, value.to_owned(), keep_for)).await
    }

    async fn remove(&self, key: &str) -> Result<(), Failure> {
        let (outbox, key) = self.place(key)?;
        in_time(outbox.delete_note(key)).await
    }
}
