//! One call to the platform: waiting for its turn, making it, and backing off.

use super::lane::Lane;
use super::report::Halt;
use crate::account::{Class, Turn};
use crate::{CallKind, Failure, FailureKind, MediaSource, MessageId, Outcome, Outgoing, Rendered, ReplyToMode};
use rand::RngExt;
use rand::distr::{Alphanumeric, SampleString};
use std::time::Duration;
use tokio::time::{Instant, sleep_until, timeout};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// Waits from outside are kept in this range: zero would spin, and a huge one would overflow the clock.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(366 * 24 * 3600);
/// The built-in adapters time out long before this; it frees a chat from a custom channel that never answers.
const CALL_TIMEOUT: Duration = Duration::from_secs(600);
const KEY_LENGTH: usize = 22;

/// A payload and how it is sent.
#[derive(Clone, Copy)]
pub(super) struct Content<'a> {
    pub(super) payload: &'a Rendered,
    pub(super) key: &'a str,
    /// It is a frame, so links must not unfurl.
    pub(super) live: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Call<'a> {
    Send(Content<'a>, Option<&'a MediaSource>),
    Edit(&'a MessageId, Content<'a>),
    Delete(&'a MessageId),
    Typing(bool),
    Draft(Content<'a>),
    StreamStart(&'a str),
    StreamAppend(&'a MessageId, &'a str),
    StreamStop(&'a MessageId, &'a str),
}

impl Call<'_> {
    fn kind(&self) -> CallKind {
        match self {
            Self::Send(..) => CallKind::Send,
            Self::Edit(..) => CallKind::Edit,
            Self::Delete(_) => CallKind::Delete,
            Self::Typing(_) => CallKind::Typing,
            Self::Draft(_) => CallKind::Draft,
            Self::StreamStart(_) => CallKind::StreamStart,
            Self::StreamAppend(..) => CallKind::StreamAppend,
            Self::StreamStop(..) => CallKind::StreamStop,
        }
    }
}

/// The attempts at one call.
pub(super) struct Retry {
    deadline: Instant,
    patience: Duration,
    not_before: Instant,
    failing_since: Option<Instant>,
    last: Option<Failure>,
}

impl Retry {
    pub(super) fn new(lane: &Lane, patience: Duration) -> Self {
        let now = Instant::now();
        Self {
            deadline: lane.tidy_until.unwrap_or(now + lane.options.expiry.min(LONGEST_WAIT)),
            patience: patience.min(lane.options.retry_for),
            not_before: now,
            failing_since: None,
            last: None,
        }
    }

    pub(super) fn not_before(self, not_before: Instant) -> Self {
        Self { not_before, ..self }
    }

    fn expired(&self) -> Halt {
        let cause = self.last.as_ref().map_or(String::new(), |failure| format!(": {failure}"));
        Halt::failed("expired", format!("the reply expired before it could be delivered{cause}"))
    }
}

impl Lane {
    pub(super) fn new_key(&mut self) -> String {
        Alphanumeric.sample_string(&mut self.rng, KEY_LENGTH)
    }

    pub(super) fn backoff(&mut self) -> Duration {
        let full = FIRST_BACKOFF.saturating_mul(1 << self.strikes.saturating_sub(1).min(16)).min(LONGEST_BACKOFF);
        full.mul_f64(self.rng.random_range(0.5..=1.0))
    }

    /// Waits for `future`, unless the reply is halted or expires first.
    pub(super) async fn wait<T>(&self, retry: &Retry, future: impl Future<Output = T>) -> Result<T, Halt> {
        tokio::select! {
            biased;
            halt = self.mailbox.halted(), if self.tidy_until.is_none() => Err(halt),
            value = future => Ok(value),
            () = sleep_until(retry.deadline) => Err(retry.expired()),
        }
    }

    pub(super) async fn turn(&self, kind: CallKind, retry: &Retry) -> Result<Turn, Halt> {
        let turn = self.wait(retry, self.seat.request(Class::Urgent(kind), retry.not_before)).await?;
        turn.map_err(|_| Halt::failed("internal", "the account has stopped"))
    }

    /// Plans the next attempt, or gives the failure back if there is to be none.
    pub(super) fn try_again(&mut self, retry: &mut Retry, failure: Failure) -> Result<(), Failure> {
        if !failure.kind().is_retryable() {
            return Err(failure);
        }
        let now = Instant::now();
        if failure.kind().is_rate_limit() {
            retry.failing_since = None;
        } else {
            let patience = retry.patience.saturating_sub(now - *retry.failing_since.get_or_insert(now));
            if patience.is_zero() {
                return Err(failure);
            }
            retry.not_before = now + self.backoff().min(patience);
            tracing::warn!("{failure}; trying again in {:.1?}", retry.not_before - now);
        }
        retry.last = Some(failure);
        Ok(())
    }

    /// Makes a call that is safe to repeat until it works, is refused, or has failed for too long.
    pub(super) async fn insist(&mut self, call: Call<'_>, mut retry: Retry) -> Result<Outcome, Halt> {
        loop {
            let turn = self.turn(call.kind(), &retry).await?;
            let failure = match self.perform(turn, call).await {
                Ok(ack) => return Ok(Ok(ack)),
                Err(failure) => failure,
            };
            if let Err(failure) = self.try_again(&mut retry, failure) {
                return Ok(Err(failure));
            }
        }
    }

    /// Makes the call, and hands the turn back with whatever wait the platform asked for.
    pub(super) async fn perform(&mut self, mut turn: Turn, call: Call<'_>) -> Outcome {
        turn.usage.called = true;
        let no_answer = |_| Err(Failure::new(FailureKind::Uncertain, "the channel did not answer"));
        let outcome = timeout(CALL_TIMEOUT, self.call_channel(call)).await.unwrap_or_else(no_answer);
        self.account.count_call(outcome.as_ref().is_err_and(|failure| failure.kind().is_rate_limit()));
        let failure = match outcome {
            Ok(ack) => {
                tracing::debug!(call = ?call.kind(), "confirmed");
                self.strikes = 0;
                turn.usage.chat_wait = ack.cooldown().unwrap_or_default().min(LONGEST_WAIT);
                return Ok(ack);
            }
            Err(failure) => failure,
        };
        tracing::debug!(call = ?call.kind(), "{failure}");
        self.strikes += 1;
        match failure.kind() {
            FailureKind::ChatLimited(wait) => turn.usage.chat_wait = self.ordered_wait(*wait),
            FailureKind::AccountLimited(wait) => turn.usage.account_wait = self.ordered_wait(*wait),
            FailureKind::CallLimited(wait) => turn.usage.call_wait = self.ordered_wait(*wait),
            FailureKind::Stopped => self.mailbox.halt(Halt::Cancelled),
            FailureKind::Moved(chat) if chat != self.address.chat() => {
                tracing::warn!("the chat's id is now {chat}");
                self.address.move_to(chat.clone());
                self.seat = self.account.seat(&self.address);
                // The old chat's ids would name other messages in the new one.
                (self.state.page, self.options.reply_to) = (None, ReplyToMode::Off);
                self.state.retired.clear();
                let kind = match call {
                    Call::Edit(..) | Call::Delete(_) => FailureKind::MessageGone,
                    _ => FailureKind::Transient,
                };
                return Err(Failure::new(kind, failure.to_string()));
            }
            _ => {}
        }
        Err(failure)
    }

    fn ordered_wait(&mut self, wait: Option<Duration>) -> Duration {
        let wait = wait.unwrap_or_else(|| self.backoff()).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        tracing::warn!("the platform asks to slow down; waiting {wait:.1?}");
        wait
    }

    async fn call_channel(&self, call: Call<'_>) -> Outcome {
        let (channel, address) = (self.account.channel(), &self.address);
        match call {
            Call::Send(content, None) => channel.send(self.outgoing(content, true)).await,
            Call::Send(content, Some(media)) => channel.send_media(media, self.outgoing(content, true)).await,
            Call::Edit(id, content) => channel.edit(id, self.outgoing(content, false)).await,
            Call::Delete(id) => channel.delete(address, id).await,
            Call::Typing(on) => channel.typing(address, on).await,
            Call::Draft(content) => channel.draft(self.outgoing(content, false)).await,
            Call::StreamStart(markdown) => channel.start_stream(address, markdown).await,
            Call::StreamAppend(id, markdown) => channel.append_stream(address, id, markdown).await,
            Call::StreamStop(id, markdown) => channel.stop_stream(address, id, markdown).await,
        }
    }

    fn outgoing<'a>(&'a self, content: Content<'a>, new_message: bool) -> Outgoing<'a> {
        let quotes = match self.options.reply_to {
            ReplyToMode::First => self.state.confirmed == 0,
            ReplyToMode::All => true,
            ReplyToMode::Off => false,
        };
        let mut outgoing = Outgoing::new(&self.address, content.payload, content.key);
        outgoing.quote = self.address.reply_to().filter(|_| new_message && quotes);
        outgoing.link_preview = self.options.link_preview && !content.live;
        outgoing
    }
}
