//! A session on Discord's gateway. It is kept as the account's cursor, so that the next process resumes it and gets the
//! events that came in between.

use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tutur_channel_core::Inbox;

/// Events that bring no message are harmless to get again, but Discord repeats only so many.
const SAVE_EVERY_EVENTS: u64 = 20;

/// Its serialised form is stored for good.
#[derive(Serialize, Deserialize)]
pub(crate) struct Session {
    pub(crate) id: String,
    pub(crate) url: String,
    /// The API that named `url`. The token goes there only for as long as that is the configured one.
    pub(crate) root: String,
    /// That of the last event that was delivered, so that a resume repeats those that still waited.
    pub(crate) sequence: AtomicU64,
    pub(crate) bot: String,
}

impl Session {
    pub(crate) async fn stored(inbox: &dyn Inbox, root: &str) -> Option<Self> {
        serde_json::from_str(&inbox.cursor().await?).ok().filter(|session: &Self| session.root == root)
    }

    /// Notes that an event has been delivered.
    pub(crate) async fn advance(&self, sequence: Option<u64>, must_save: bool, inbox: &dyn Inbox) {
        let Some(sequence) = sequence else { return };
        self.sequence.store(sequence, Relaxed);
        if must_save || sequence.is_multiple_of(SAVE_EVERY_EVENTS) {
            inbox.save_cursor(&serde_json::json!(self).to_string()).await;
        }
    }
}
