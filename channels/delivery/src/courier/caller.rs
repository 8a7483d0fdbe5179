//! Makes a reply's calls to the platform: waits for a permit, calls, and tells the account what came of it.

use super::gate::CallGate;
use super::mailbox::Mailbox;
use super::report::Halt;
use super::retry::{Attempts, LONGEST_WAIT, RetryPolicy};
use super::status::Cards;
use crate::account::{Class, Permit};
use crate::{Address, Button, CallKind, DeliveryOptions, Failure, FailureKind, MediaSource, MessageId, Outcome};
use crate::{Mentions, Outgoing, Profile, QueuePlace, Rendered, ReplyToMode, StreamPart};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep_until, timeout};

/// The built-in adapters time out long before this; it frees a chat from a custom channel that never answers.
const CALL_TIMEOUT: Duration = Duration::from_secs(600);

/// A payload and how it is sent.
#[derive(Clone, Copy)]
pub(super) struct Content<'a> {
    pub(super) payload: &'a Rendered,
    pub(super) key: &'a str,
    /// Links in a frame or a list of sources must not unfurl.
    pub(super) may_unfurl: bool,
    pub(super) silent: bool,
    pub(super) buttons: Option<&'a [Button]>,
}

#[derive(Clone, Copy)]
pub(super) enum Call<'a> {
    Send {
        content: Content<'a>,
        media: Option<&'a MediaSource>,
        as_file: bool,
        is_first: bool,
    },
    Edit(&'a MessageId, Content<'a>),
    Delete(&'a MessageId),
    Typing(bool),
    Draft(Content<'a>),
    StreamStart {
        markdown: &'a str,
        key: &'a str,
        is_first: bool,
    },
    StreamAppend(&'a MessageId, &'a str),
    StreamStop(&'a MessageId, &'a str),
    /// Gives a stream that grows all of its text.
    StreamGrow {
        id: &'a MessageId,
        text: &'a str,
        sequence: u32,
        is_last: bool,
    },
    /// Sends or edits the status, under this key.
    Status(Option<&'a MessageId>, &'a Rendered, &'a str),
    /// Starts a stream of cards, or adds to it.
    Cards(Option<&'a MessageId>, &'a Cards),
}

impl Call<'_> {
    fn kind(&self) -> CallKind {
        match self {
            Self::Send { .. } | Self::Status(None, ..) => CallKind::Send,
            Self::Edit(..) | Self::Status(Some(_), ..) => CallKind::Edit,
            Self::Delete(_) => CallKind::Delete,
            Self::Typing(_) => CallKind::Typing,
            Self::Draft(_) => CallKind::Draft,
            Self::StreamStart { .. } | Self::Cards(None, _) => CallKind::StreamStart,
            Self::StreamAppend(..) | Self::Cards(Some(_), _) => CallKind::StreamAppend,
            Self::StreamStop(..) | Self::StreamGrow { is_last: true, .. } => CallKind::StreamStop,
            Self::StreamGrow { .. } => CallKind::StreamAppend,
        }
    }
}

pub(super) struct Caller {
    pub(super) place: QueuePlace,
    pub(super) retry: RetryPolicy,
    pub(super) gate: Option<Arc<dyn CallGate>>,
    /// The gate has refused a call, so no other is worth waiting for, not even to clean up.
    is_shut_out: bool,
    address: Address,
    mailbox: Rc<Mailbox>,
    reply_to: ReplyToMode,
    link_preview: bool,
    mentions: Mentions,
    rich: bool,
    chat_moved: bool,
}

impl Caller {
    pub(super) fn new(place: QueuePlace, options: &DeliveryOptions, retry: RetryPolicy, mailbox: Rc<Mailbox>) -> Self {
        Self {
            address: place.address().clone(),
            place,
            retry,
            gate: None,
            is_shut_out: false,
            mailbox,
            reply_to: options.reply_to,
            link_preview: options.link_preview,
            mentions: options.fitter.options().mentions,
            rich: options.fitter.options().rich,
            chat_moved: false,
        }
    }

    pub(super) fn profile(&self) -> &Profile {
        self.place.account().profile()
    }

    pub(super) fn chat(&self) -> &str {
        self.address.chat()
    }

    pub(super) fn unfurls_links(&self) -> bool {
        self.link_preview
    }

    pub(super) fn mentions_users(&self) -> bool {
        self.mentions == Mentions::Users
    }

    pub(super) fn quotes(&self) -> bool {
        self.reply_to != ReplyToMode::Off
    }

    pub(super) fn stop_quoting(&mut self) {
        self.reply_to = ReplyToMode::Off;
    }

    /// The chat's new id, if it has got one since this was last asked.
    pub(super) fn take_new_chat_id(&mut self) -> Option<String> {
        std::mem::take(&mut self.chat_moved).then(|| self.address.chat().to_owned())
    }

    pub(super) fn attempts(&self) -> Attempts {
        self.retry.attempts(Instant::now())
    }

    /// Waits for `future`, unless the reply is halted or the call expires first.
    pub(super) async fn wait<T>(&self, attempts: &Attempts, future: impl Future<Output = T>) -> Result<T, Halt> {
        if self.is_shut_out && self.retry.is_cleaning_up() {
            return Err(Halt::Suspended);
        }
        tokio::select! {
            biased;
            halt = self.mailbox.halted(), if !self.retry.is_cleaning_up() => Err(halt),
            value = future => Ok(value),
            () = sleep_until(attempts.deadline) => Err(attempts.expired()),
        }
    }

    /// Waits for the permit to make a call that the reply cannot do without.
    pub(super) async fn permit(&self, kind: CallKind, attempts: &Attempts) -> Result<Permit, Halt> {
        let request = self.place.request(Class::Urgent(kind), attempts.not_before);
        self.wait(attempts, request).await?.map_err(|_| Halt::account_stopped())
    }

    /// Makes a call that is safe to repeat until it works, is refused, or has failed for too long.
    pub(super) async fn call_with_retry(&mut self, call: Call<'_>, mut attempts: Attempts) -> Result<Outcome, Halt> {
        loop {
            let permit = self.permit(call.kind(), &attempts).await?;
            let failure = match self.call(permit, call).await {
                Ok(ack) => return Ok(Ok(ack)),
                Err(failure) => failure,
            };
            if let Err(failure) = self.retry.plan(&mut attempts, failure, Instant::now()) {
                return Ok(Err(failure));
            }
        }
    }

    /// Makes the call once, and returns the permit with whatever wait the platform asked for.
    pub(super) async fn call(&mut self, mut permit: Permit, call: Call<'_>) -> Outcome {
        if let Err(halt) = self.pass_gate().await {
            self.is_shut_out = halt == Halt::Suspended;
            self.mailbox.halt(halt);
            return Err(Failure::new(FailureKind::Transient, "this gateway may not call for the account now"));
        }
        let began = Instant::now();
        let no_answer = |why| Err(Failure::new(FailureKind::Uncertain, why));
        let outcome = tokio::select! {
            biased;
            () = self.must_abandon_call() => no_answer("this gateway lost the account before the channel answered"),
            answer = timeout(CALL_TIMEOUT, self.call_channel(call)) => {
                answer.unwrap_or_else(|_| no_answer("the channel did not answer"))
            }
        };
        // A failure may not have travelled at all, so only a success tells how fast the way is.
        permit.usage.took = Some(if outcome.is_ok() { began.elapsed() } else { Duration::MAX });
        self.place.account().count_call(outcome.as_ref().err().map(Failure::kind));
        self.retry.count_call(outcome.is_err());
        let failure = match outcome {
            Ok(ack) => {
                tracing::debug!(call = ?call.kind(), "confirmed");
                permit.usage.chat_wait = ack.cooldown().unwrap_or_default().min(LONGEST_WAIT);
                return Ok(ack);
            }
            Err(failure) => failure,
        };
        tracing::debug!(call = ?call.kind(), "{failure}");
        match failure.kind() {
            FailureKind::ChatLimited(wait) => permit.usage.chat_wait = self.rate_limit_wait(*wait),
            FailureKind::AccountLimited(wait) => permit.usage.account_wait = self.rate_limit_wait(*wait),
            FailureKind::Stopped => self.mailbox.halt(Halt::Cancelled),
            FailureKind::Moved(chat) if chat != self.address.chat() => {
                tracing::warn!("the chat's id is now {chat}");
                self.move_to(chat);
                self.chat_moved = true;
                let kind = match call.kind() {
                    CallKind::Edit | CallKind::Delete => FailureKind::MessageGone,
                    _ => FailureKind::Transient,
                };
                return Err(Failure::new(kind, failure.to_string()));
            }
            _ => {}
        }
        Err(failure)
    }

    /// A permit says that the pace allows a call, and this that the account is still this gateway's.
    async fn pass_gate(&self) -> Result<(), Halt> {
        let Some(gate) = &self.gate else { return Ok(()) };
        if Box::pin(self.wait(&self.attempts(), gate.may_call())).await? { Ok(()) } else { Err(Halt::Suspended) }
    }

    async fn must_abandon_call(&self) {
        match &self.gate {
            Some(gate) => gate.must_abandon_call().await,
            None => std::future::pending().await,
        }
    }

    /// Waits until the platform answers a call that shows nothing. Gives the last failure if it stays down.
    pub(super) async fn wait_until_reachable(&mut self, attempts: &mut Attempts) -> Result<Result<(), Failure>, Halt> {
        loop {
            self.wait(attempts, sleep_until(attempts.not_before)).await?;
            self.pass_gate().await?;
            let answer = self.wait(attempts, timeout(CALL_TIMEOUT, self.place.account().channel().verify())).await?;
            let is_down = |failure: &Failure| matches!(failure.kind(), FailureKind::Transient | FailureKind::Uncertain);
            let Some(failure) = answer.ok().and_then(Result::err).filter(is_down) else { return Ok(Ok(())) };
            self.retry.count_call(true);
            if let Err(failure) = self.retry.plan(attempts, failure, Instant::now()) {
                return Ok(Err(failure));
            }
        }
    }

    pub(super) fn move_to(&mut self, chat: &str) {
        self.address.move_to(chat.to_owned());
        self.place.enter(&self.address);
        // The quoted id would name another message in the new chat.
        self.stop_quoting();
    }

    fn rate_limit_wait(&mut self, named: Option<Duration>) -> Duration {
        let wait = self.retry.rate_limit_wait(named);
        tracing::warn!("the platform asks to slow down; waiting {wait:.1?}");
        wait
    }

    async fn call_channel(&self, call: Call<'_>) -> Outcome {
        let (channel, address) = (self.place.account().channel(), &self.address);
        match call {
            Call::Send { content, media, as_file, is_first } => {
                let mut message = self.outgoing(content);
                message.quote = self.quote(is_first);
                message.as_file = as_file;
                match media {
                    Some(media) => channel.send_media(media, message).await,
                    None => channel.send(message).await,
                }
            }
            Call::Edit(id, content) => channel.edit(id, self.outgoing(content)).await,
            Call::Delete(id) => channel.delete(address, id).await,
            Call::Typing(on) => channel.typing(address, on).await,
            Call::Draft(content) => channel.draft(self.outgoing(content)).await,
            Call::StreamStart { markdown, key, is_first } => {
                let mut part = self.stream_part(None, markdown, false);
                (part.key, part.quote) = (key, self.quote(is_first));
                channel.write_stream(part).await
            }
            Call::StreamGrow { id, text, sequence, is_last } => {
                let mut part = self.stream_part(Some(id), text, is_last);
                part.sequence = sequence;
                channel.write_stream(part).await
            }
            Call::StreamAppend(id, markdown) => channel.write_stream(self.stream_part(Some(id), markdown, false)).await,
            Call::StreamStop(id, markdown) => channel.write_stream(self.stream_part(Some(id), markdown, true)).await,
            Call::Status(id, payload, key) => {
                let mut message = Outgoing::new(address, payload, key);
                (message.silent, message.link_preview) = (true, false);
                match id {
                    Some(id) => channel.edit(id, message).await,
                    None => channel.send(message).await,
                }
            }
            Call::Cards(id, Cards { title, cards }) => {
                let mut part = StreamPart::new(address, id, "");
                (part.cards_title, part.cards) = (Some(title.as_str()), cards.as_slice());
                channel.write_stream(part).await
            }
        }
    }

    fn quote(&self, is_first: bool) -> Option<&MessageId> {
        let quotes = self.reply_to == ReplyToMode::All || self.reply_to == ReplyToMode::First && is_first;
        self.address.reply_to().filter(|_| quotes)
    }

    fn stream_part<'a>(&'a self, id: Option<&'a MessageId>, markdown: &'a str, is_last: bool) -> StreamPart<'a> {
        let mut part = StreamPart::new(&self.address, id, markdown);
        (part.is_last, part.mentions, part.rich) = (is_last, self.mentions, self.rich);
        part
    }

    fn outgoing<'a>(&'a self, content: Content<'a>) -> Outgoing<'a> {
        let mut outgoing = Outgoing::new(&self.address, content.payload, content.key);
        outgoing.link_preview = self.link_preview && content.may_unfurl;
        (outgoing.silent, outgoing.mentions, outgoing.buttons) = (content.silent, self.mentions, content.buttons);
        outgoing
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        self.place.leave();
    }
}
