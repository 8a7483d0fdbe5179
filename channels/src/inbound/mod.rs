//! Messages from users, and the loop that keeps listening for them.

mod incoming;
mod seen;

pub use incoming::Incoming;
pub(crate) use incoming::without_mention;
pub(crate) use seen::Seen;

use crate::{Channel, Failure, FailureKind};
use async_trait::async_trait;
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// A connection that lasted this long was sound, so the backoff starts afresh.
const SOUND_AFTER: Duration = Duration::from_secs(60);

/// Where a channel puts what it hears.
#[async_trait]
#[allow(unused_variables, reason = "the defaults name their parameters for implementors")]
pub trait Inbox: Send + Sync {
    /// Takes a message. The connection waits meanwhile, so answer it elsewhere.
    async fn deliver(&self, message: Incoming);

    /// The last cursor saved for this account, from which Telegram and Matrix go on after a restart.
    async fn cursor(&self) -> Option<String> {
        None
    }

    /// Keeps a cursor. Everything before it has been delivered.
    async fn save_cursor(&self, cursor: &str) {}

    /// Whether to accept this user's invitation to a Matrix room. Messages are delivered whoever sent them.
    fn allows(&self, sender: &str) -> bool {
        false
    }
}

/// Delivers an account's incoming messages, each once, and reconnects with a jittered backoff.
///
/// It returns only when no retry can help, as for a refused token, or with [`FailureKind::Unsupported`] for a channel
/// that cannot listen. Drop the future to stop.
pub async fn receive(channel: &dyn Channel, inbox: &dyn Inbox) -> Failure {
    let inbox = Remembering { cursor: Mutex::new(inbox.cursor().await), seen: Seen::default(), inbox };
    let (mut backoff, mut has_worked) = (FIRST_BACKOFF, false);
    loop {
        let connected = Instant::now();
        let failure = channel.listen(&inbox).await;
        if connected.elapsed() >= SOUND_AFTER {
            (backoff, has_worked) = (FIRST_BACKOFF, true);
        }
        let asked = match failure.kind() {
            // A proxy may answer 404 while the server behind it restarts.
            FailureKind::Permanent("refused") if has_worked => Duration::ZERO,
            FailureKind::Permanent(_) | FailureKind::Unsupported => return failure,
            FailureKind::ChatLimited(wait) | FailureKind::AccountLimited(wait) => wait.unwrap_or_default(),
            _ => Duration::ZERO,
        };
        let wait = asked.max(backoff.mul_f64(rand::random_range(0.5..=1.0)));
        // Platforms end sound connections as a matter of routine.
        if backoff == FIRST_BACKOFF && *failure.kind() == FailureKind::Transient {
            tracing::info!("{failure}; reconnecting");
        } else {
            tracing::warn!("{failure}; reconnecting in {wait:.1?}");
        }
        sleep(wait).await;
        backoff = MAX_BACKOFF.min(backoff * 2);
    }
}

/// Carries the cursor and the messages seen from one connection to the next.
struct Remembering<'a> {
    inbox: &'a dyn Inbox,
    cursor: Mutex<Option<String>>,
    seen: Seen,
}

#[async_trait]
impl Inbox for Remembering<'_> {
    async fn deliver(&self, message: Incoming) {
        if self.seen.is_new(&message) {
            self.inbox.deliver(message).await;
        }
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
