//! Decides whether a failed call is tried again, and when. It has no clock and does no I/O.

use super::report::Halt;
use crate::{Backoff, DeliveryOptions, Failure};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use std::time::Duration;
use tokio::time::Instant;

const BACKOFF: Backoff = Backoff::up_to(Duration::from_secs(30));
/// Waits from outside are kept in this range: zero would spin, and a huge one would overflow the clock.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(366 * 24 * 3600);

/// How all the calls of one reply are retried.
pub(super) struct RetryPolicy {
    retry_for: Duration,
    expiry: Duration,
    /// Set once the reply has ended: every call that follows gives up at this time.
    cleanup_deadline: Option<Instant>,
    failures_in_a_row: u32,
    jitter: Xoshiro256PlusPlus,
}

/// The attempts at one call.
pub(super) struct Attempts {
    /// When the call expires, whatever it is waiting for.
    pub(super) deadline: Instant,
    /// The earliest time for the next attempt.
    pub(super) not_before: Instant,
    /// For how long it may keep failing. Rate limits do not count.
    retry_for: Duration,
    failing_since: Option<Instant>,
    last_failure: Option<Failure>,
}

impl RetryPolicy {
    pub(super) fn new(options: &DeliveryOptions, jitter: Xoshiro256PlusPlus) -> Self {
        let (retry_for, expiry) = (options.retry_for, options.expiry.min(LONGEST_WAIT));
        Self { retry_for, expiry, cleanup_deadline: None, failures_in_a_row: 0, jitter }
    }

    pub(super) fn start_cleanup(&mut self, deadline: Instant) {
        self.cleanup_deadline = Some(deadline);
    }

    pub(super) fn is_cleaning_up(&self) -> bool {
        self.cleanup_deadline.is_some()
    }

    pub(super) fn attempts(&self, now: Instant) -> Attempts {
        Attempts {
            deadline: self.cleanup_deadline.unwrap_or(now + self.expiry),
            not_before: now,
            retry_for: self.retry_for,
            failing_since: None,
            last_failure: None,
        }
    }

    pub(super) fn count_call(&mut self, failed: bool) {
        self.failures_in_a_row = if failed { self.failures_in_a_row.saturating_add(1) } else { 0 };
    }

    pub(super) fn backoff(&mut self) -> Duration {
        BACKOFF.jittered(self.failures_in_a_row, self.jitter.random())
    }

    /// How long a rate limit holds, given the wait that the platform named.
    pub(super) fn rate_limit_wait(&mut self, named: Option<Duration>) -> Duration {
        named.unwrap_or_else(|| self.backoff()).clamp(SHORTEST_WAIT, LONGEST_WAIT)
    }

    /// Plans the next attempt, or gives the failure back if there is to be none.
    pub(super) fn plan(&mut self, attempts: &mut Attempts, failure: Failure, now: Instant) -> Result<(), Failure> {
        if !failure.kind().is_retryable() {
            return Err(failure);
        }
        if failure.kind().is_rate_limit() {
            // The account enforces the wait.
            attempts.failing_since = None;
        } else {
            let time_left = attempts.retry_for.saturating_sub(now - *attempts.failing_since.get_or_insert(now));
            if time_left.is_zero() {
                return Err(failure);
            }
            attempts.not_before = now + self.backoff().min(time_left);
            tracing::warn!("{failure}; trying again in {:.1?}", attempts.not_before - now);
        }
        attempts.last_failure = Some(failure);
        Ok(())
    }
}

impl Attempts {
    /// Gives up sooner than the policy would, for a call that has a fallback.
    pub(super) fn retry_at_most(self, retry_for: Duration) -> Self {
        Self { retry_for: self.retry_for.min(retry_for), ..self }
    }

    /// Waits at least this long before the next attempt, as far as the time for retries allows.
    pub(super) fn pause(&mut self, pause: Duration, now: Instant) {
        let time_left = self.retry_for.saturating_sub(now - self.failing_since.unwrap_or(now));
        self.not_before = self.not_before.max(now + pause.min(time_left));
    }

    pub(super) fn expired(&self) -> Halt {
        let cause = self.last_failure.as_ref().map_or(String::new(), |failure| format!(": {failure}"));
        Halt::failed("expired", format!("the reply expired before it could be delivered{cause}"))
    }
}
