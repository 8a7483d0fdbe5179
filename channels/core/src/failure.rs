//! How a call to a platform ended.

use crate::MessageId;
use std::time::Duration;

/// The result of one call to a platform.
pub type Outcome = Result<Ack, Failure>;

/// A call that the platform confirmed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ack {
    id: Option<MessageId>,
    cooldown: Option<Duration>,
}

impl Ack {
    /// A call that made no new message. "Not modified" and "already deleted" count too.
    pub fn done() -> Self {
        Self::default()
    }

    /// A call that made a message.
    pub fn message(id: impl Into<String>) -> Self {
        Self { id: Some(MessageId::new(id)), cooldown: None }
    }

    /// The platform says that this chat's budget is spent for this long.
    #[must_use]
    pub fn with_cooldown(self, cooldown: Duration) -> Self {
        Self { cooldown: Some(cooldown), ..self }
    }

    /// The new message's id.
    pub fn id(&self) -> Option<&MessageId> {
        self.id.as_ref()
    }

    /// How long the chat must now be left alone, as after [`FailureKind::ChatLimited`].
    pub fn cooldown(&self) -> Option<Duration> {
        self.cooldown
    }
}

/// A call that the platform did not confirm.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    kind: FailureKind,
    message: String,
}

/// The classes of failure. Each has one treatment, the same on every channel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// The chat is over a limit, for the time given or for a backoff if none is. The calls that share a budget of the
    /// [`Profile`](crate::Profile) with this one wait. If it has none, all calls wait, unless it is typing or a draft.
    ChatLimited(Option<Duration>),
    /// The same, for the whole account.
    AccountLimited(Option<Duration>),
    /// The call had no effect and may work later.
    Transient,
    /// The request left but no answer came, so it may have had its effect.
    Uncertain,
    /// The markup was refused; the text is sent again without it.
    Markup,
    /// The text or caption is too long; it is cut again.
    TooLong,
    /// The text shows nothing; it is skipped.
    Empty,
    /// The quoted message is gone; the quote is dropped.
    QuoteMissing,
    /// The message to edit is gone or cannot be edited; a new one is sent.
    MessageGone,
    /// The chat has this new id.
    Moved(String),
    /// The channel does not offer this call here, or a native stream has expired. Delivery falls back.
    Unsupported,
    /// The attachment was refused. A URL is posted as a link.
    Media,
    /// The chat's user stopped the reply.
    Stopped,
    /// No retry can help. Holds the receipt's `reason`: `unauthorized`, `blocked`, `chat_not_found`,
    /// `thread_not_found`, `forbidden`, `window_closed`, `unreachable` or `refused`.
    Permanent(&'static str),
    /// The attachment was refused as a picture; it is sent again [as a file](crate::Outgoing::as_file).
    NotAPicture,
}

impl FailureKind {
    /// Whether the same call may work later.
    pub fn is_retryable(&self) -> bool {
        self.is_rate_limit() || matches!(self, Self::Transient | Self::Uncertain)
    }

    /// Whether the platform asks for fewer calls.
    pub fn is_rate_limit(&self) -> bool {
        matches!(self, Self::ChatLimited(_) | Self::AccountLimited(_))
    }
}

impl Failure {
    /// A failure, with a sentence that a user can act on. It reaches logs and receipts, so it must hold no secret.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// A [`FailureKind::Unsupported`] that says "this channel cannot" and then `what`.
    pub fn unsupported(what: &str) -> Self {
        Self::new(FailureKind::Unsupported, format!("this channel cannot {what}"))
    }

    /// The same sentence under another class.
    #[must_use]
    pub fn with_kind(self, kind: FailureKind) -> Self {
        Self { kind, ..self }
    }

    /// The class of the failure.
    pub fn kind(&self) -> &FailureKind {
        &self.kind
    }
}
