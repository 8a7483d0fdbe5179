//! What the bot and the server need to know of an engine that is one node of several.

use crate::cluster::{HEARD, NodeStats, Tenure};
use crate::shared_store::account_key;
use crate::{Engine, Error, InputQueue};
use futures_util::TryFutureExt;
use tutur_channels::Heard;

/// An engine that is no node owns every account, for good.
impl Engine {
    /// `None` unless it is a node.
    pub fn node_stats(&self) -> Option<NodeStats> {
        self.0.node.as_ref().map(|node| node.stats())
    }

    /// Its tenure of this channel's account, while it has one.
    pub fn tenure(&self, (channel, account): (&str, &str)) -> Option<Tenure> {
        self.0.tenure(|| account_key(channel, account))
    }

    /// Waits until it has one.
    pub async fn next_tenure(&self, (channel, account): (&str, &str)) -> Tenure {
        match &self.0.node {
            Some(node) => node.next_tenure(&account_key(channel, account)).await,
            None => self.0.sole_tenure.clone(),
        }
    }

    /// Starts the work whenever it may call for the account, and drops it whenever it may not, until it is done.
    pub async fn while_owner<F: Future>(&self, at: (&str, &str), work: impl Fn() -> F) -> F::Output {
        match &self.0.node {
            Some(node) => node.while_owner(&account_key(at.0, at.1), work).await,
            None => work().await,
        }
    }

    /// Does work that would otherwise wait for a shared database to come back.
    ///
    /// # Errors
    /// If the work fails, or the database cannot be used.
    pub async fn unless_away<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.0.unless_away(work).await
    }

    /// Whether this node delivers the reply while its producer is still at work on the node that opened it.
    pub fn follows(&self, id: &str) -> bool {
        self.0.registry.lock().claimed(id).is_some_and(|ticket| InputQueue::of(&ticket).is_open())
    }

    /// Stores what a webhook has heard for the account's owner, and gives back what the caller has to take itself.
    ///
    /// # Errors
    /// If it cannot be stored.
    pub async fn pass_to_owner(&self, at: (&str, &str), heard: Vec<Heard>) -> Result<Vec<Heard>, Error> {
        let Some(node) = self.0.node.as_ref().filter(|_| !heard.is_empty()) else { return Ok(heard) };
        node.post(account_key(at.0, at.1), HEARD, &heard).await.map(|_| Vec::new())
    }

    /// Takes what was [passed](Self::pass_to_owner) to the owner, in order, until the tenure ends.
    pub async fn take_passed<F: Future<Output = Result<(), Error>>>(
        &self,
        tenure: &Tenure,
        take: impl Fn(Vec<Heard>) -> F,
    ) {
        if let Some(node) = &self.0.node {
            node.read_letters(tenure, HEARD, |heard| take(heard).map_ok(|()| None)).await;
        }
    }
}
