//! The trait that every chat platform implements.

use crate::{
    AccountNotes, Ack, Address, Button, Failure, Inbox, Incoming, IncomingFile, MediaSource, Mentions, MessageId,
    Outcome, Person, Profile, Quote, Rendered, TaskCard, WebhookAnswer,
};
use async_trait::async_trait;
use bytes::Bytes;
use std::sync::Arc;

/// One message on its way to a platform.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outgoing<'a> {
    /// The chat and thread.
    pub address: &'a Address,
    /// The message, or an attachment's caption, which may be empty.
    pub content: &'a Rendered,
    /// The message to quote, if this piece quotes.
    pub quote: Option<&'a MessageId>,
    /// Whether links may unfurl.
    pub link_preview: bool,
    /// An idempotency key of at most 25 letters and digits: the same on a retry, and never used for another payload.
    pub key: &'a str,
    /// Whether an attachment is to go as a plain file, whatever its type.
    pub as_file: bool,
    /// Whether it is to arrive without a sound, where the platform can do that. An edit repeats its message's.
    pub silent: bool,
    /// Whom it may notify, for a platform that is told so beside the text.
    pub mentions: Mentions,
    /// The buttons under it, within [`Profile::buttons`]. For an edit, `None` means that the message never had any,
    /// and an empty list removes them.
    pub buttons: Option<&'a [Button]>,
}

impl<'a> Outgoing<'a> {
    /// A message that quotes nothing and lets links unfurl.
    pub fn new(address: &'a Address, content: &'a Rendered, key: &'a str) -> Self {
        Self {
            address,
            content,
            quote: None,
            link_preview: true,
            key,
            as_file: false,
            silent: false,
            mentions: Mentions::Off,
            buttons: None,
        }
    }
}

/// One call of a native stream.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StreamPart<'a> {
    /// The chat and thread.
    pub address: &'a Address,
    /// The stream's message, or `None` to start one.
    pub id: Option<&'a MessageId>,
    /// What is added. For a [stream that grows](crate::NativeStreaming::Grow), all the text, in the last part too.
    pub markdown: &'a str,
    /// Whether the stream under `id` ends with it.
    pub is_last: bool,
    /// Whom it may notify.
    pub mentions: Mentions,
    /// The cards that are new or have changed, for a channel with [`Profile::task_cards`]. A stream has either cards
    /// or Markdown, never both.
    pub cards: &'a [TaskCard],
    /// Plain text above the cards. Every part of a stream of cards has it, but for the last.
    pub cards_title: Option<&'a str>,
    /// For a stream that grows: 1 at its start, and higher at every later call, also at a retry or after a restart.
    pub sequence: u32,
    /// For the start of a stream of Markdown, an idempotency key as in [`Outgoing::key`]. It is empty otherwise.
    pub key: &'a str,
    /// For the start of a stream of Markdown, the message to quote.
    pub quote: Option<&'a MessageId>,
    /// Whether the dialect was asked for a [rich message](crate::RenderOptions::rich).
    pub rich: bool,
}

impl<'a> StreamPart<'a> {
    /// A part that is not the last, and notifies nobody.
    pub fn new(address: &'a Address, id: Option<&'a MessageId>, markdown: &'a str) -> Self {
        Self {
            address,
            id,
            markdown,
            is_last: false,
            mentions: Mentions::Off,
            cards: &[],
            cards_title: None,
            sequence: 1,
            key: "",
            rich: false,
            quote: None,
        }
    }
}

/// One account on a chat platform.
///
/// Each method makes one call and classifies the answer. It never retries: pacing, retries and fallbacks
/// are the same for every channel and happen above it. Only [`send`](Channel::send) is required.
#[async_trait]
#[allow(unused_variables, reason = "the defaults name their parameters for implementors")]
pub trait Channel: Send + Sync + 'static {
    /// What the channel can do. Read once.
    fn profile(&self) -> Profile {
        Profile::default()
    }

    /// Whether budgets of [`Scope::Group`](crate::Scope::Group) apply to this chat.
    fn is_group(&self, chat: &str) -> bool {
        false
    }

    /// Takes the place where the account may keep what must outlive the process, such as an address for each chat. An
    /// engine that has an outbox calls it before any call or webhook, and again at a reload.
    fn use_notes(&self, notes: Arc<dyn AccountNotes>) {}

    /// Sends a message, and gives its id in [`Ack::message`].
    async fn send(&self, message: Outgoing<'_>) -> Outcome;

    /// Sends an attachment, with the message as its caption.
    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        Err(Failure::unsupported("send attachments"))
    }

    /// Replaces a message's text.
    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        Err(Failure::unsupported("edit messages"))
    }

    /// Deletes a message.
    async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
        Err(Failure::unsupported("delete messages"))
    }

    /// Shows typing, or stops it.
    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        Ok(Ack::done())
    }

    /// Shows a native draft. Calls with the same key replace one another.
    async fn draft(&self, message: Outgoing<'_>) -> Outcome {
        Err(Failure::unsupported("show drafts"))
    }

    /// Starts a native stream with its first Markdown, and gives the id of the message it makes.
    async fn start_stream(&self, address: &Address, markdown: &str) -> Outcome {
        Err(Failure::unsupported("stream"))
    }

    /// Appends Markdown to a native stream. No `<…>` token is split between two parts.
    async fn append_stream(&self, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
        Err(Failure::unsupported("stream"))
    }

    /// Ends a native stream with its last Markdown, which may be empty. The message can then be edited.
    async fn stop_stream(&self, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
        Err(Failure::unsupported("stream"))
    }

    /// What delivery calls for a native stream. It leads to one of the three methods above, so only a channel that
    /// needs the rest of `part` implements it.
    async fn write_stream(&self, part: StreamPart<'_>) -> Outcome {
        match part.id {
            None => self.start_stream(part.address, part.markdown).await,
            Some(id) if part.is_last => self.stop_stream(part.address, id, part.markdown).await,
            Some(id) => self.append_stream(part.address, id, part.markdown).await,
        }
    }

    /// Checks the credentials with the platform, and gives the bot's name.
    async fn verify(&self) -> Result<String, Failure> {
        Err(Failure::unsupported("check its credentials"))
    }

    /// Delivers users' messages for the life of one connection, and tells why it ended. Bots' messages and the
    /// account's own are left out. [`receive`](crate::receive) calls it, reconnects and drops repeats.
    async fn listen(&self, inbox: &dyn Inbox) -> Failure {
        Failure::unsupported("listen for messages")
    }

    /// Fetches a user's file, from the platform's own hosts only. One of over `limit` bytes fails as
    /// [`TooLong`](crate::FailureKind::TooLong), with no more than that read.
    async fn download(&self, file: &IncomingFile, limit: usize) -> Result<Bytes, Failure> {
        Err(Failure::unsupported("fetch files"))
    }

    /// Reads the message with this id, for a [`Quote`] that came without its text.
    async fn look_up(&self, address: &Address, id: &MessageId) -> Result<Quote, Failure> {
        Err(Failure::unsupported("read earlier messages"))
    }

    /// Finds the sender's display name and language, on a platform whose messages lack them.
    async fn describe_sender(&self, address: &Address) -> Result<Person, Failure> {
        Err(Failure::unsupported("look users up"))
    }

    /// Takes any HTTP request that the platform made to the account's webhook. [`Profile::webhooks`] announces it.
    ///
    /// The caller stores the messages before it sends the response, and drops repeats itself, so give every message
    /// each time it comes. A failure is answered by its kind:
    ///
    /// | Kind | Status | For |
    /// |---|---|---|
    /// | `Permanent("unauthorized")` | 401 | a wrong signature |
    /// | `Permanent("forbidden")` | 403 | a wrong token in a request that verifies the webhook |
    /// | `Unsupported` | 404 | no webhook, or a method that it does not take |
    /// | one that [may work later](crate::FailureKind::is_retryable) | 503 | signing keys or notes that are out of reach |
    /// | any other | 400 | a malformed request |
    async fn handle_webhook(&self, request: http::Request<Bytes>) -> Result<WebhookAnswer, Failure> {
        Err(Failure::unsupported("take webhooks"))
    }

    /// Learns of a message that another gateway's [`handle_webhook`](Channel::handle_webhook) gave. It is for a channel
    /// that remembers what it hears, where several gateways share the account.
    fn note_message(&self, message: &Incoming) {}

    /// Answers the request that verifies a webhook, given its query string: the result is the response's body.
    ///
    /// A wrong token fails with the reason `unauthorized`, and a malformed request with `refused`. A new channel
    /// implements [`handle_webhook`](Channel::handle_webhook) instead.
    fn webhook_challenge(&self, query: &str) -> Result<String, Failure> {
        Err(Failure::unsupported("take webhooks"))
    }

    /// Checks a webhook's signature, given the header that holds it, and gives the messages not seen before.
    ///
    /// A wrong signature fails with the reason `unauthorized`, and a malformed body with `refused`. A new channel
    /// implements [`handle_webhook`](Channel::handle_webhook) instead.
    fn webhook(&self, signature: Option<&str>, body: &[u8]) -> Result<Vec<Incoming>, Failure> {
        Err(Failure::unsupported("take webhooks"))
    }
}
