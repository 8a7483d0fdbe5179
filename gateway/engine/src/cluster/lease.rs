//! Keeps the node's lease, and joins again once it is lost.

use super::{Node, Period, accounts};
use crate::shared_store::{LEASE, SILENT_AFTER};
use crate::{Error, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use tokio::time::{Instant, sleep};

const RENEW_EVERY: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_millis(250);
/// Counted from the last renewal, as is the next. What is left of the lease is for the call to end.
pub(super) const CALLS_START_WITHIN: Duration = LEASE.saturating_sub(Duration::from_secs(3));
pub(super) const CALLS_END_BY: Duration = LEASE.saturating_sub(Duration::from_millis(500));

/// The moment at which the node asked for a renewal that it then got.
#[derive(Clone, Copy)]
pub(crate) struct Renewal {
    at: Instant,
    /// The steady clock may stand still while a machine is suspended.
    on_wall_clock: SystemTime,
    /// Since when it has renewed without a gap.
    pub(super) steady_since: Instant,
}

impl Renewal {
    pub(crate) fn now() -> Self {
        Self { at: Instant::now(), on_wall_clock: SystemTime::now(), steady_since: Instant::now() }
    }

    pub(super) fn age(&self) -> Duration {
        self.at.elapsed().max(self.on_wall_clock.elapsed().unwrap_or_default())
    }
}

impl Node {
    pub(super) async fn keep_lease(self: Arc<Self>) {
        loop {
            sleep(if self.trouble.borrow().is_some() { RETRY_AFTER } else { RENEW_EVERY }).await;
            let asked = Renewal::now();
            match self.store.renew().await {
                Ok(true) => self.note_renewal(asked),
                Ok(false) => self.join_again().await,
                Err(error) => self.note_trouble(error),
            }
        }
    }

    fn note_renewal(&self, asked: Renewal) {
        let had_trouble = self.trouble.borrow().is_some();
        self.renewal.send_modify(|last| {
            let is_steady = !had_trouble && last.age() < SILENT_AFTER;
            *last = Renewal { steady_since: if is_steady { last.steady_since } else { Instant::now() }, ..asked };
        });
        if had_trouble {
            self.trouble.send_replace(None);
            tracing::info!("the database is in use again");
        }
    }

    fn note_trouble(&self, error: Error) {
        if self.trouble.send_replace(Some(error.clone())).is_none() {
            tracing::error!("{error}; new replies are refused, and the others wait");
        }
    }

    /// Nothing that was begun under the old epoch may write under the new one, so all of that is stopped first.
    async fn join_again(self: &Arc<Self>) {
        let cause = "this node lost its lease, and has yet to join the others again";
        self.note_trouble(Error::new(ErrorKind::Storage, cause));
        let term = self.term();
        term.end();
        accounts::lose_all(self).await;
        term.released().await;
        loop {
            let asked = Renewal::now();
            // Behind the writes that are already waiting.
            match self.call(|store| async move { store.join().await }).await {
                Ok(epoch) => {
                    let mut state = self.state.lock();
                    (state.epoch, state.term, state.leases_lost) = (epoch, Period::default(), state.leases_lost + 1);
                    drop(state);
                    tracing::warn!("this node was taken for dead, and is now node {epoch}");
                    self.note_renewal(asked);
                    return self.start_term();
                }
                Err(error) => self.note_trouble(error),
            }
            sleep(RETRY_AFTER).await;
        }
    }
}
