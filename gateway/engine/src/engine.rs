//! Starts, reloads and stops the engine.

use crate::cluster::{ANSWER_WITHIN, LOOK_EVERY, Node, Tenure};
use crate::questions::AnswerInbox;
use crate::replies::Replies;
use crate::setup::{Channels, Setup};
use crate::workers::Workers;
use crate::{Error, ErrorKind, Memory, OpenOptions, OpenedOutbox, Receipt, Reply, Status, Target, Ticket, undelivered};
use futures_util::future::join_all;
use parking_lot::Mutex;
use rand::SeedableRng;
use rand::rngs::StdRng;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tutur_channels::{Account, Channel, Failure, Halt, Inbox, MessageId, Problem, Transport};
use tutur_config::Config;
use tutur_streams::redact::Patterns;

/// Once the grace period is over, how long interrupted replies get to show what they have, and then how long a call
/// in flight is awaited.
const LAST_CALLS: Duration = Duration::from_secs(2);
/// How often the store is asked for replies to take over or to cancel.
const CLAIM_INTERVAL: Duration = Duration::from_secs(1);

/// Hears of every reply that ends, with the time until the chat first showed something.
pub type Observer = Box<dyn Fn(&Target, &Receipt, Option<Duration>) + Send + Sync>;

/// Hears the start of the text of a reply that the bot did not open, on an account that it answers for. It is awaited
/// before the reply's receipt is given.
pub type UnpromptedObserver =
    Box<dyn Fn(Target, Receipt, String) -> futures_util::future::BoxFuture<'static, ()> + Send + Sync>;

/// Opens the outbox. It is called only once the config is known to be sound.
pub type OpenOutbox = Box<dyn FnOnce() -> Result<OpenedOutbox, Error> + Send>;

/// What an [`Engine`] starts with besides its config.
#[derive(Default)]
pub struct EngineOptions {
    /// Channels by id, which take the place of any platform with that id. The first of an id counts.
    pub channels: Vec<(String, Arc<dyn Channel>)>,
    /// Without one, replies do not survive the process.
    pub outbox: Option<OpenOutbox>,
    /// What is hidden in every reply, besides what the config hides.
    pub redactions: Vec<Arc<Patterns>>,
    /// For metrics.
    pub observer: Option<Observer>,
    /// For the bot's histories.
    pub unprompted: Option<UnpromptedObserver>,
    /// Listens for answers and `/stop` on the accounts with `receive`, where there is no bot to do that.
    pub listens: bool,
    /// Makes ids, pauses, jitter and idempotency keys repeatable.
    pub seed: Option<u64>,
    /// Runs on the current actix arbiter, with no threads of its own, so that a paused clock drives it.
    pub on_this_thread: bool,
}

/// The accounts and the open replies of one running Tutur. Clones share them.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Replies>);

impl Engine {
    /// Starts the accounts, and resumes the replies that the outbox holds.
    ///
    /// # Errors
    /// If the config does not suit the channels, or the outbox cannot be opened.
    pub fn start(config: Config, options: EngineOptions) -> Result<Self, Error> {
        let workers = if options.on_this_thread { Workers::Here } else { Workers::threads()? };
        let channels = Channels { custom: options.channels, transport: Transport::http() };
        let setup = Setup::new(config, &channels, &workers, None)?;
        let mut opened = options.outbox.map(|open| open()).transpose()?;
        let joined = opened.as_mut().and_then(|opened| opened.joined.take());
        if joined.is_some() && options.on_this_thread {
            return Err(Error::new(ErrorKind::Config, "a node needs threads of its own"));
        }
        let (outbox, held) = opened.map(|opened| (opened.outbox, (opened.unfinished, opened.questions))).unzip();
        setup.share_notes(outbox.as_ref());
        let replies = Arc::new_cyclic(|this| Replies {
            questions: crate::Questions::new(this.clone(), outbox.as_ref()),
            setup: Mutex::new(Arc::new(setup)),
            channels,
            registry: Mutex::default(),
            memory: Arc::default(),
            outbox,
            redactions: options.redactions,
            observer: options.observer,
            rng: Mutex::new(options.seed.map_or_else(rand::make_rng, StdRng::seed_from_u64)),
            workers,
            undelivered: Mutex::default(),
            unprompted: options.unprompted,
            listeners: options.listens.then(Default::default),
            node: joined.map(|joined| Node::new(this.clone(), joined)),
            sole_tenure: Tenure::default(),
        });
        if let Some(node) = &replies.node {
            node.start();
        } else if let Some((unfinished, questions)) = held {
            replies.questions.restore(&questions, |_| true, |id| unfinished.iter().any(|reply| reply.id == id));
            unfinished.into_iter().for_each(|reply| drop(replies.resume(reply, Some(replies.sole_tenure.clone()))));
            let weak = Arc::downgrade(&replies);
            replies.workers.run((), || drop(actix::spawn(keep_claiming(weak))));
        }
        replies.listeners.iter().for_each(|listeners| listeners.update(&replies));
        Ok(Self(replies))
    }

    /// Opens a reply with the settings of this agent, or of none.
    ///
    /// # Errors
    /// If the config has no such channel, account or agent, a limit is reached, or the outbox cannot be written.
    pub async fn open(
        &self,
        agent: Option<&str>,
        target: Target,
        options: impl Into<OpenOptions>,
    ) -> Result<Reply, Error> {
        self.0.open(agent, target, options.into()).await
    }

    /// A handle on the reply with this id, while it is open.
    pub fn ticket(&self, id: &str) -> Option<Ticket> {
        self.0.registry.lock().ticket(id)
    }

    /// Cancels the replies that are open in this target's thread, and closes its questions. Tells how many of both
    /// there were. The bot's are left to the bot.
    pub async fn stop_thread(&self, target: &Target) -> usize {
        self.0.stop_thread(target).await
    }

    /// An inbox that takes an account's answers and `/stop`, and gives `rest` all else. The account counts as
    /// listened to for as long as it lives.
    ///
    /// # Errors
    /// If there is no such account, or the engine has a connection of its own to it.
    pub fn inbox<I: Inbox>(&self, channel: &str, account: Option<&str>, rest: I) -> Result<impl Inbox + use<I>, Error> {
        let setup = self.setup();
        let (config, account) = setup.account(channel, account)?;
        if config.receives && self.0.listeners.is_some() && !account.profile().webhooks {
            let message =
                "has `receive: true`, so Tutur listens to it itself; remove that to listen with your own inbox";
            return Err(Error::new(ErrorKind::Config, format!("{} {message}", config.written_at)));
        }
        Ok(AnswerInbox::new(&self.0, (&config.channel, &config.name), rest))
    }

    /// The questions that replies have asked.
    pub fn questions(&self) -> &crate::Questions {
        &self.0.questions
    }

    /// A reply's receipt, which is pending until it ends.
    ///
    /// # Errors
    /// If the outbox cannot be read.
    pub async fn receipt(&self, id: &str) -> Result<Option<Receipt>, Error> {
        self.unless_away(self.stored_receipt(id)).await
    }

    /// The same, but it waits for a shared database that is away.
    ///
    /// # Errors
    /// If the outbox cannot be read.
    pub async fn stored_receipt(&self, id: &str) -> Result<Option<Receipt>, Error> {
        match self.ticket(id) {
            Some(_) => Ok(Some(Receipt::pending(id))),
            None => self.0.past_receipt(id).await,
        }
    }

    /// Cancels a reply and closes its questions, on whichever node. Gives its receipt, if there is such a reply.
    ///
    /// # Errors
    /// If the outbox cannot be used.
    pub async fn cancel(&self, id: &str) -> Result<Option<Receipt>, Error> {
        let cancel = async {
            let ticket = self.ticket(id);
            if let Some(ticket) = &ticket {
                ticket.cancel();
                ticket.receipt().await;
            } else if let Some(node) = &self.0.node {
                node.request_cancel(id).await?;
                let deadline = tokio::time::Instant::now() + ANSWER_WITHIN;
                while self.receipt(id).await?.is_some_and(|it| it.status() == Status::Pending)
                    && tokio::time::Instant::now() < deadline
                {
                    tokio::time::sleep(LOOK_EVERY).await;
                }
            }
            self.0.questions.close_reply(id).await?;
            match ticket {
                Some(ticket) => Ok(Some(ticket.receipt().await)),
                None => self.receipt(id).await,
            }
        };
        self.unless_away(cancel).await
    }

    /// Whether a new reply would be taken now.
    ///
    /// # Errors
    /// With the reason why not.
    pub fn readiness(&self) -> Result<(), Error> {
        let limits = self.setup().config.gateway().limits;
        self.0.registry.lock().check(limits.open_replies)?;
        self.0.node.iter().try_for_each(|node| node.check())?;
        self.0.outbox.iter().try_for_each(|outbox| outbox.check())?;
        self.0.memory.check(&limits)
    }

    /// Notes that a message which the platform confirmed was not delivered after all. Its reply's receipt then lists
    /// it, if there is an outbox.
    ///
    /// # Errors
    /// If the outbox cannot store it.
    pub async fn note_undelivered(&self, at: (&str, &str), message: &MessageId, why: &Failure) -> Result<(), Error> {
        let is_news = match &self.0.outbox {
            Some(outbox) => self.unless_away(undelivered::store(outbox, at, message, why)).await?,
            None => true,
        };
        *self.0.undelivered.lock().entry((at.0.to_owned(), at.1.to_owned())).or_default() += u64::from(is_news);
        Ok(())
    }

    /// How many of this account's messages have been [noted](Self::note_undelivered) since the start.
    pub fn undelivered(&self, channel: &str, account: &str) -> u64 {
        self.0.undelivered.lock().get(&(channel.to_owned(), account.to_owned())).copied().unwrap_or(0)
    }

    /// Applies a config to the replies opened from now on.
    ///
    /// # Errors
    /// If it does not suit the channels. The old one then stays.
    pub fn reload(&self, config: Config) -> Result<(), Error> {
        let Replies { channels, workers, setup, .. } = &*self.0;
        let new = Setup::new(config, channels, workers, Some(&self.setup()))?;
        new.share_notes(self.0.outbox.as_ref());
        *setup.lock() = Arc::new(new);
        self.0.listeners.iter().for_each(|listeners| listeners.update(&self.0));
        self.0.node.iter().for_each(|node| node.review_accounts());
        Ok(())
    }

    /// Refuses new replies, and gives the open ones `grace` to end. Those still streaming are then interrupted.
    /// What is undelivered a moment later waits in the outbox for the next start, or fails if there is none.
    pub async fn shutdown(&self, grace: Duration) {
        let open = {
            let mut registry = self.0.registry.lock();
            registry.closing = true;
            registry.tickets()
        };
        self.0.node.iter().for_each(|node| node.review_accounts());
        let claimed = || self.0.registry.lock().all_claimed();
        let all_ended = |within| {
            let open = &open;
            tokio::time::timeout(within, async move {
                for ticket in open {
                    ticket.receipt().await;
                }
                for ticket in claimed() {
                    ticket.receipt().await;
                }
            })
        };
        let problem = Problem::new("shutdown", "Tutur was shut down before the reply was complete");
        let began = tokio::time::Instant::now();
        if all_ended(grace.min(LAST_CALLS)).await.is_err() {
            // An answer may take a day, and the question stays open without its reply.
            let waiting = open.iter().filter(|it| it.0.input.ends_in_question() && it.0.asker.has_open_question());
            waiting.for_each(|ticket| ticket.0.input.close(Some(problem.clone())));
        }
        if all_ended(grace.saturating_sub(LAST_CALLS)).await.is_err() {
            open.iter().for_each(|ticket| ticket.0.input.close(Some(problem.clone())));
            if all_ended(LAST_CALLS).await.is_err() {
                let halt = if self.0.outbox.is_some() { Halt::Suspended } else { Halt::Failed(problem) };
                open.iter().chain(&claimed()).for_each(|ticket| ticket.0.input.halt(halt.clone()));
                self.0.node.iter().for_each(|node| node.end_relays());
                let _ = all_ended(LAST_CALLS).await;
            }
        }
        self.0.listeners.iter().for_each(|listeners| listeners.stop());
        self.0.questions.stop(LAST_CALLS).await;
        if let Some(outbox) = &self.0.outbox {
            outbox.close().await;
        }
        let setup = self.setup();
        let cleanups = setup.accounts().filter_map(|(_, account)| account.ok()).map(Account::cleaned_up);
        let _ = tokio::time::timeout(grace.saturating_sub(began.elapsed()), join_all(cleanups)).await;
    }

    /// How many replies are open.
    pub fn open_replies(&self) -> usize {
        self.0.registry.lock().len()
    }

    /// The count of the bytes that wait for delivery.
    pub fn memory(&self) -> &Arc<Memory> {
        &self.0.memory
    }

    /// The config in force, with its accounts.
    pub fn setup(&self) -> Arc<Setup> {
        self.0.setup()
    }
}

async fn keep_claiming(replies: Weak<Replies>) {
    loop {
        tokio::time::sleep(CLAIM_INTERVAL).await;
        let Some(replies) = replies.upgrade().filter(|replies| !replies.registry.lock().closing) else { return };
        let Some(outbox) = &replies.outbox else { return };
        let (unfinished, discarded) = outbox.claim().await.unwrap_or_default();
        unfinished.into_iter().for_each(|reply| drop(replies.resume(reply, Some(replies.sole_tenure.clone()))));
        for id in discarded {
            let ticket = replies.registry.lock().ticket(&id);
            ticket.iter().for_each(Ticket::cancel);
        }
    }
}
