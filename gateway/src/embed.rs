//! The embedding API: start Tutur, take a handle for an agent, open replies.

use crate::{Answer, Builder, Config, Error, Receipt, Reply, ReplyOptions, Target, Ticket};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use tutur_channels::{Channel, Inbox};
use tutur_engine::Engine;

/// A running Tutur. Clones share it. It runs on its own threads, so it works from any tokio program.
#[derive(Clone)]
pub struct Tutur {
    pub(crate) engine: Engine,
}

/// Opens replies with one agent's settings.
#[derive(Clone, Debug)]
pub struct Agent {
    tutur: Tutur,
    id: Arc<str>,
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
        self.engine.setup().config.agent(id)?;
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
        self.engine.open(None, target, options).await
    }

    /// A handle on the reply with this id, while it is open.
    pub fn ticket(&self, id: &str) -> Option<Ticket> {
        self.engine.ticket(id)
    }

    /// A reply's receipt, which is pending until it ends. The outbox keeps receipts for a week; without one, the
    /// latest 4,096 are kept.
    ///
    /// # Errors
    /// If the outbox cannot be read.
    pub async fn receipt(&self, id: &str) -> Result<Option<Receipt>, Error> {
        self.engine.receipt(id).await
    }

    /// Waits for the answer to the question `ask` of the reply with this id, as [`Ticket::answer`] does. It needs no
    /// handle, so it works after a restart. A question that is unknown or forgotten counts as closed.
    pub async fn answer(&self, reply: &str, ask: &str) -> Answer {
        self.engine.questions().answer(reply, ask).await
    }

    /// Cancels the reply with this id and closes its questions, even if another program on the same database has it.
    /// Gives its receipt, or `None` if there is no such reply.
    ///
    /// # Errors
    /// If the outbox cannot be used.
    pub async fn cancel(&self, id: &str) -> Result<Option<Receipt>, Error> {
        self.engine.cancel(id).await
    }

    /// Applies a config to the replies opened from now on.
    ///
    /// # Errors
    /// If it does not suit the channels. The old one then stays.
    pub fn reload(&self, config: Config) -> Result<(), Error> {
        self.engine.reload(config)
    }

    /// Refuses new replies, and gives the open ones `grace` to end. Those still streaming are then interrupted.
    /// What is undelivered a moment later waits in the outbox for the next start, or fails if there is none.
    pub async fn shutdown(&self, grace: Duration) {
        self.engine.shutdown(grace).await;
    }

    /// How many replies are open.
    pub fn open_replies(&self) -> usize {
        self.engine.open_replies()
    }

    /// How many bytes of text and attachments wait for delivery.
    pub fn buffered_bytes(&self) -> usize {
        self.engine.memory().used()
    }

    /// The adapter of an account, or without a name that of `default` or the channel's only one. Use it to
    /// [`receive`](crate::channels::receive) users' messages, or to hand it a webhook's request.
    ///
    /// # Errors
    /// If the config has no such account, or its credentials are malformed.
    pub fn channel(&self, channel: &str, account: Option<&str>) -> Result<Arc<dyn Channel>, Error> {
        Ok(self.engine.setup().account(channel, account)?.1.channel().clone())
    }

    /// For a program that receives an account's messages itself: an inbox that takes the answers to questions and
    /// `/stop`, and gives `rest` all else. Questions on that account can be answered for as long as it lives. A
    /// program that wants only the answers sets `receive: true` instead.
    ///
    /// # Errors
    /// As [`channel`](Self::channel), or if the account has `receive: true` and so is listened to already.
    pub fn inbox<I: Inbox>(&self, channel: &str, account: Option<&str>, rest: I) -> Result<impl Inbox + use<I>, Error> {
        self.engine.inbox(channel, account, rest)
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
        self.tutur.engine.open(Some(&self.id), target, options).await
    }
}

impl fmt::Debug for Tutur {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tutur").field("open_replies", &self.open_replies()).finish_non_exhaustive()
    }
}
