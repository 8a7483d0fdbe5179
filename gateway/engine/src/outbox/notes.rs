//! Small values that outlive the process: the bot's histories, choices and cursors.

use super::Outbox;
use crate::Error;
use std::time::Duration;
use tutur_channels::unix_millis;

impl Outbox {
    /// Whether the engine has shut down, so that nothing more can be stored.
    pub fn is_closed(&self) -> bool {
        self.queue.is_closed()
    }
}

/// Each of these fails if the store does.
impl Outbox {
    /// The value under a key.
    pub async fn note(&self, key: String) -> Result<Option<String>, Error> {
        self.queue.query(|store| async move { store.note(&key, unix_millis()).await }).await
    }

    /// The values whose keys start with `prefix`, in the order they were set.
    pub async fn notes_under(&self, prefix: &str) -> Result<Vec<String>, Error> {
        let prefix = prefix.to_owned();
        self.queue.query(move |store| async move { store.notes_under(&prefix, unix_millis()).await }).await
    }

    /// Returns once the value is stored. It is removed after `keep_for`, if that is given.
    pub async fn set_note(&self, key: String, value: String, keep_for: Option<Duration>) -> Result<(), Error> {
        let expires_at = keep_for.map(|keep_for| unix_millis() + keep_for.as_millis() as u64);
        self.queue.query(move |store| async move { store.set_note(&key, &value, expires_at).await }).await
    }

    /// Removes the value under a key.
    pub async fn delete_note(&self, key: String) -> Result<(), Error> {
        self.queue.query(|store| async move { store.delete_note(&key).await }).await
    }
}
