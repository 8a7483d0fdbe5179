//! A stretch of time that tasks may act in, and whose end waits for them.

use std::sync::Arc;
use tokio::sync::watch;

/// Clones are the same period.
#[derive(Clone, Default)]
pub struct Period(Arc<Inner>);

#[derive(Default)]
struct Inner {
    has_ended: watch::Sender<bool>,
    holds: watch::Sender<()>,
}

/// What comes after a period waits until this is dropped.
pub struct Hold {
    _counted: watch::Receiver<()>,
}

impl Period {
    /// Whether it is over.
    pub fn has_ended(&self) -> bool {
        *self.0.has_ended.borrow()
    }

    /// Waits until it is.
    pub async fn ended(&self) {
        let _ = self.0.has_ended.subscribe().wait_for(|has_ended| *has_ended).await;
    }

    /// `None` if it is over.
    pub fn hold(&self) -> Option<Hold> {
        // Counted first, so that an end which this does not see waits for it.
        let hold = Hold { _counted: self.0.holds.subscribe() };
        (!self.has_ended()).then_some(hold)
    }

    /// Does the work, or drops it when the period ends.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let _hold = self.hold()?;
        tokio::select! {
            biased;
            () = self.ended() => None,
            done = work => Some(done),
        }
    }

    pub(super) fn end(&self) {
        self.0.has_ended.send_replace(true);
    }

    /// Waits until no hold is left.
    pub(super) async fn released(&self) {
        self.0.holds.closed().await;
    }
}
