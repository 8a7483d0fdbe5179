//! Long polling.

use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// How long a platform may hold a request for new events.
pub const LONG_POLL: Duration = Duration::from_secs(30);

/// Keeps a loop from spinning on a server that answers at once with nothing. `asked` is when the poll began.
pub async fn pause_after_empty_poll(asked: Instant) {
    sleep_until(asked + Duration::from_millis(200)).await;
}
