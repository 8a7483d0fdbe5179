//! The embedding API: start Tutur, take a handle for an agent, open replies.

mod builder;
mod core;
mod registry;
mod setup;
mod workers;

pub use builder::Builder;
pub(crate) use setup::Setup;

use self::core::Core;
use crate::reply::Tap;
use crate::store::Ending;
use crate::sync::lock;
use crate::{Config, Error, Overrides, Receipt, Reply, Target, Ticket};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use tutur_channels::{Halt, Problem};

/// Once the grace period is over, how long interrupted replies get to show what they have, and then how long a call
/// in flight is awaited.
const LAST_CALLS: Duration = Duration::from_secs(2);

/// A running Tutur. Clones share it. It runs on its own threads, so it works from any tokio program.
#[derive(Clone)]
pub struct Tutur {
    core: Arc<Core>,
}

/// Opens replies with one agent's settings.
#[derive(Clone, Debug)]
pub struct Agent {
    tutur: Tutur,
    id: Arc<str>,
}

/// What sets one reply apart from its agent's others.
#[derive(Clone, Default)]
#[must_use]
pub struct ReplyOptions {
    id: Option<String>,
    overrides: Option<Overrides>,
    on_this_thread: bool,
    tap: Option<Tap>,
}

impl ReplyOptions {
    /// Gives the reply an id, which is its idempotency key: a later reply with the same id sends nothing and gets the
    /// first one's receipt, unless that failed.
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Lays these settings over all others.
    pub fn with_overrides(self, overrides: Overrides) -> Self {
        Self { overrides: Some(overrides), ..self }
    }

    pub(crate) fn with_tap(self, tap: Tap) -> Self {
        Self { tap: Some(tap), ..self }
    }

    /// Runs the reply's actors on the caller's arbiter, which saves waking another thread for each delta. That
    /// arbiter has to outlive [`Tutur::shutdown`].
    pub(crate) fn on_this_thread(self) -> Self {
        Self { on_this_thread: true, ..self }
    }
}

impl Tutur {
    /// Starts with the built-in channels and no outbox.
    ///
    /// # Errors
    /// If the config does not suit the channels.
    pub fn start(config: Config) -> Result<Self, Error> {
        Self::builder(config).start()
    }

    /// Prepares a start with channels of your own, or an outbox.
    pub fn builder(config: Config) -> Builder {
        Builder::new(config)
    }

    /// The agent with this id in `agents.list`.
    ///
    /// # Errors
    /// If there is none.
    pub fn agent(&self, id: &str) -> Result<Agent, Error> {
        self.setup().config.agent(id)?;
        Ok(Agent { tutur: self.clone(), id: id.into() })
    }

    /// Opens a reply that belongs to no agent.
    ///
    /// # Errors
    /// If the config has no such channel or account, a limit is reached, or the outbox cannot be written.
    pub async fn open(&self, target: Target) -> Result<Reply, Error> {
        self.open_with(target, ReplyOptions::default()).await
    }

    /// Opens a reply that belongs to no agent, with an id or settings of its own.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub async fn open_with(&self, target: Target, options: ReplyOptions) -> Result<Reply, Error> {
        self.open_as(None, target, options).await
    }

    pub(crate) async fn open_as(
        &self,
        agent: Option<&str>,
        target: Target,
        options: ReplyOptions,
    ) -> Result<Reply, Error> {
        self.core.open(agent, target, options).await
    }

    /// A handle on the reply with this id, while it is open.
    pub fn ticket(&self, id: &str) -> Option<Ticket> {
        lock(&self.core.registry).ticket(id)
    }

    /// A reply's receipt, which is pending until it ends. The outbox keeps receipts for a week; without one, the
    /// latest 4,096 are kept.
    ///
    /// # Errors
    /// If the outbox cannot be read.
    pub async fn receipt(&self, id: &str) -> Result<Option<Receipt>, Error> {
        match self.ticket(id) {
            Some(_) => Ok(Some(Receipt::pending(id))),
            None => self.core.past_receipt(id).await,
        }
    }

    /// Applies a config to the replies opened from now on.
    ///
    /// # Errors
    /// If it does not suit the channels. The old one then stays.
    pub fn reload(&self, config: Config) -> Result<(), Error> {
        let Core { channels, workers, setup, .. } = &*self.core;
        let new = Setup::new(config, channels, workers, Some(&self.setup()))?;
        *lock(setup) = Arc::new(new);
        Ok(())
    }

    /// Refuses new replies, and gives the open ones `grace` to end. Those still streaming are then interrupted.
    /// What is undelivered a moment later waits in the outbox for the next start, or fails if there is none.
    pub async fn shutdown(&self, grace: Duration) {
        let open = {
            let mut registry = lock(&self.core.registry);
            registry.closing = true;
            registry.tickets()
        };
        let all_ended = |within| {
            let open = &open;
            tokio::time::timeout(within, async move {
                for ticket in open {
                    ticket.receipt().await;
                }
            })
        };
        let problem = Problem::new("shutdown", "Tutur was shut down before the reply was complete");
        if all_ended(grace).await.is_err() {
            open.iter().for_each(|ticket| ticket.0.door.close(Ending::Broken(problem.clone())));
            if all_ended(LAST_CALLS).await.is_err() {
                let halt = if self.core.store.is_some() { Halt::Suspended } else { Halt::Failed(problem) };
                open.iter().for_each(|ticket| ticket.0.door.halt(halt.clone()));
                let _ = all_ended(LAST_CALLS).await;
            }
        }
        if let Some(store) = &self.core.store {
            store.close().await;
        }
    }

    /// How many replies are open.
    pub fn open_replies(&self) -> usize {
        lock(&self.core.registry).len()
    }

    /// How many bytes of text and attachments wait for delivery.
    pub fn buffered_bytes(&self) -> usize {
        self.core.memory.used()
    }

    pub(crate) fn memory(&self) -> Arc<crate::reply::Memory> {
        self.core.memory.clone()
    }

    pub(crate) fn setup(&self) -> Arc<Setup> {
        self.core.setup()
    }
}

impl Agent {
    /// The agent's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Opens a reply.
    ///
    /// # Errors
    /// As [`Tutur::open`].
    pub async fn open(&self, target: Target) -> Result<Reply, Error> {
        self.open_with(target, ReplyOptions::default()).await
    }

    /// Opens a reply with an id or settings of its own.
    ///
    /// # Errors
    /// As [`Tutur::open`].
    pub async fn open_with(&self, target: Target, options: ReplyOptions) -> Result<Reply, Error> {
        self.tutur.open_as(Some(&self.id), target, options).await
    }
}

impl fmt::Debug for ReplyOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplyOptions").field("id", &self.id).field("overrides", &self.overrides).finish_non_exhaustive()
    }
}

impl fmt::Debug for Tutur {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tutur").field("open_replies", &self.open_replies()).finish_non_exhaustive()
    }
}
