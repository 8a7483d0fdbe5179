//! Messages from users, and the loop that keeps listening for them.

mod file;
mod incoming;
mod person;
mod press;
mod quote;
mod recent;
mod words;

pub use file::IncomingFile;
pub use incoming::{Incoming, without_mention};
pub use person::Person;
pub use press::Press;
pub use quote::Quote;
pub use recent::RecentMessages;
pub use words::in_words;

use crate::{Backoff, Channel, Failure, FailureKind};
use async_trait::async_trait;
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

const BACKOFF: Backoff = Backoff::up_to(Duration::from_secs(60));
/// A connection that lasted this long was healthy, so the backoff starts afresh.
const HEALTHY_AFTER: Duration = Duration::from_secs(60);

/// Where a channel puts what it hears.
#[async_trait]
#[allow(unused_variables, reason = "the defaults name their parameters for implementors")]
pub trait Inbox: Send + Sync {
    /// Takes a new message that has text. The connection waits meanwhile, so answer it elsewhere.
    async fn deliver(&self, message: Incoming);

    /// Takes any message, also an edit or one with only files. Channels call this, and by default it passes the new
    /// ones with text on to [`deliver`](Self::deliver).
    async fn deliver_any(&self, message: Incoming) {
        if let Some(message) = message.if_new_text() {
            self.deliver(message).await;
        }
    }

    /// Takes a press on a button. The channel acknowledges it when this returns, and platforms allow about three
    /// seconds for that. The result is a line of plain text for that person alone, shown where the platform can.
    async fn press(&self, press: Press) -> Option<String> {
        None
    }

    /// The last cursor saved for this account, from which a channel that polls goes on after a restart.
    async fn cursor(&self) -> Option<String> {
        None
    }

    /// Keeps a cursor. Everything before it has been delivered.
    async fn save_cursor(&self, cursor: &str) {}

    /// Whether to accept this user's invitation to a room. Messages are delivered whoever sent them.
    fn allows(&self, sender: &str) -> bool {
        false
    }

    /// Hears that a connection has ended, with how many have in a row without lasting a minute.
    #[doc(hidden)]
    fn note_disconnection(&self, in_a_row: u32) {}
}

/// Delivers an account's incoming messages, each once, and reconnects with a jittered backoff.
///
/// It returns only when no retry can help, as for a refused token, or with [`FailureKind::Unsupported`] for a channel
/// that cannot listen. Drop the future to stop.
pub async fn receive(channel: &dyn Channel, inbox: &dyn Inbox) -> Failure {
    let inbox = ResumingInbox { cursor: Mutex::new(inbox.cursor().await), seen: RecentMessages::default(), inbox };
    let (mut failures_in_a_row, mut has_worked) = (0u32, false);
    loop {
        let connected = Instant::now();
        let failure = channel.listen(&inbox).await;
        if connected.elapsed() >= HEALTHY_AFTER {
            (failures_in_a_row, has_worked) = (0, true);
        }
        failures_in_a_row = failures_in_a_row.saturating_add(1);
        inbox.inbox.note_disconnection(failures_in_a_row);
        let asked = match failure.kind() {
            // A proxy may answer 404 while the server behind it restarts, and a certificate may be renewed late.
            FailureKind::Permanent("refused" | "unreachable") if has_worked => Duration::ZERO,
            FailureKind::Permanent(_) | FailureKind::Unsupported => return failure,
            FailureKind::ChatLimited(wait) | FailureKind::AccountLimited(wait) => wait.unwrap_or_default(),
            _ => Duration::ZERO,
        };
        let wait = asked.max(BACKOFF.jittered(failures_in_a_row, rand::random()));
        // Platforms end healthy connections as a matter of routine.
        if failures_in_a_row == 1 && *failure.kind() == FailureKind::Transient {
            tracing::info!("{failure}; reconnecting");
        } else {
            tracing::warn!("{failure}; reconnecting in {wait:.1?}");
        }
        sleep(wait).await;
    }
}

/// Carries the cursor and the messages seen from one connection to the next.
struct ResumingInbox<'a> {
    inbox: &'a dyn Inbox,
    cursor: Mutex<Option<String>>,
    seen: RecentMessages,
}

#[async_trait]
impl Inbox for ResumingInbox<'_> {
    async fn deliver(&self, message: Incoming) {
        if self.seen.is_new(&message) {
            self.inbox.deliver(message).await;
        }
    }

    async fn deliver_any(&self, message: Incoming) {
        if self.seen.is_new(&message) {
            self.inbox.deliver_any(message).await;
        }
    }

    async fn press(&self, press: Press) -> Option<String> {
        self.inbox.press(press).await
    }

    async fn cursor(&self) -> Option<String> {
        self.cursor.lock().await.clone()
    }

    async fn save_cursor(&self, cursor: &str) {
        let last = self.cursor.lock().await.replace(cursor.to_owned());
        if last.as_deref() != Some(cursor) {
            self.inbox.save_cursor(cursor).await;
        }
    }

    fn allows(&self, sender: &str) -> bool {
        self.inbox.allows(sender)
    }
}
