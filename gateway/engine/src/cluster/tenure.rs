//! One node's ownership of one account, from when it takes the account until it gives it up or loses it.

use super::Period;
use super::lease::{CALLS_END_BY, CALLS_START_WITHIN, Renewal};
use crate::Target;
use async_trait::async_trait;
use std::sync::Arc;
use tokio::sync::watch;
use tutur_channels::CallGate;

/// Clones are the same tenure. An engine that is no node has one for all accounts, which never ends.
#[derive(Clone, Default)]
pub struct Tenure(Arc<Inner>);

#[derive(Default)]
struct Inner {
    /// The account, and the lease that it is owned under.
    leased: Option<(String, watch::Receiver<Renewal>)>,
    period: Period,
    /// A little longer, for the calls that are in flight when `period` ends.
    last_calls: Period,
    term: Period,
    letters: watch::Sender<()>,
}

impl Tenure {
    pub(super) fn new(account: String, renewal: watch::Receiver<Renewal>, term: Period) -> Self {
        Self(Arc::new(Inner { leased: Some((account, renewal)), term, ..Inner::default() }))
    }

    /// The next owner starts only once this has ended and nothing holds it.
    pub fn period(&self) -> &Period {
        &self.0.period
    }

    /// The time for which the node may write to the outbox. It ends if the other nodes take this one for dead.
    pub fn term(&self) -> &Period {
        &self.0.term
    }

    /// Whether it is for this target's account.
    pub fn covers(&self, target: &Target) -> bool {
        self.account().is_none_or(|account| account == target.account_key())
    }

    /// Whether both are the same tenure.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Does work that calls the platform, or drops it once that is no longer allowed.
    pub(super) async fn run_calls<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        if !self.may_call().await {
            return None;
        }
        tokio::select! {
            biased;
            () = self.must_abandon_call() => None,
            done = self.period().run(work) => done,
        }
    }

    /// As [`account_key`](crate::shared_store::account_key) names it, unless the tenure is for all.
    pub fn account(&self) -> Option<&str> {
        self.0.leased.as_ref().map(|(account, _)| &**account)
    }

    pub(super) fn abandon_calls(&self) {
        self.0.last_calls.end();
    }

    /// It changes whenever the account is found to have letters.
    pub(super) fn letters(&self) -> &watch::Sender<()> {
        &self.0.letters
    }

    pub(crate) fn gate(&self) -> Option<Arc<dyn CallGate>> {
        self.account().map(|_| Arc::new(self.clone()) as _)
    }
}

#[async_trait]
impl CallGate for Tenure {
    async fn may_call(&self) -> bool {
        let Some((_, renewal)) = &self.0.leased else { return true };
        let mut renewal = renewal.clone();
        tokio::select! {
            biased;
            () = self.period().ended() => false,
            renewed = renewal.wait_for(|renewal| renewal.age() < CALLS_START_WITHIN) => renewed.is_ok(),
        }
    }

    async fn must_abandon_call(&self) {
        let Some((_, renewal)) = &self.0.leased else { return std::future::pending().await };
        let lapsed = async {
            while let Some(left) = { CALLS_END_BY.checked_sub(renewal.borrow().age()) } {
                tokio::time::sleep(left).await;
            }
        };
        self.0.last_calls.run(lapsed).await;
    }
}
