//! A call in terms that hold on every platform.

use super::{Call, CallOutcome, Message, markup::Shown};
use std::time::Duration;
use tutur_channel_core::CallKind;

/// What a request asks for, in terms that hold on every platform.
#[derive(Debug)]
pub struct Action {
    /// The kind of call.
    pub kind: CallKind,
    /// The chat.
    pub chat: String,
    /// What it would show. The id is that of the message aimed at, or one that the platform has already chosen.
    pub message: Message,
    /// The text's size in the platform's unit.
    pub size: usize,
    /// Its nonce, transaction id or draft id.
    pub key: Option<String>,
    /// Whether it turns markup off.
    pub plain: bool,
    /// Whether it is a typing call that stops typing.
    pub stops_typing: bool,
    /// The quote is dropped, rather than the call refused, if its message is gone.
    pub quote_is_optional: bool,
    /// How long after the call its message shows.
    pub shows_after: Duration,
    /// Its number among the calls of a stream that grows, if it has one.
    pub sequence: Option<u64>,
    /// The first rule that the request itself breaks.
    pub(super) broken_rule: Option<Refusal>,
}

/// Why a call is refused. Each platform words it in its own way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Refusal {
    Unauthorized,
    RateLimited(Duration),
    Blocked,
    ChatNotFound,
    ThreadNotFound,
    QuoteMissing,
    MessageGone,
    NotModified,
    TooLong,
    Empty,
    Markup(String),
    Media,
    MayNotAttach,
    /// The chat has this new id.
    Moved(String),
    StillStreaming,
    NotStreaming,
    /// A stream that grows has outlived its time.
    StreamExpired,
    /// A call of a stream that grows has a number that is not above the last.
    OutOfOrder,
    /// Its text does not extend the last.
    NotAnExtension,
    Stopped,
    NoSuchMethod,
    /// Anything else, in the platform's words.
    Invalid(&'static str),
}

impl Action {
    /// An action that shows nothing yet.
    pub fn new(kind: CallKind, chat: impl Into<String>) -> Self {
        Self {
            kind,
            chat: chat.into(),
            message: Message::default(),
            size: 0,
            key: None,
            plain: false,
            stops_typing: false,
            quote_is_optional: false,
            shows_after: Duration::ZERO,
            sequence: None,
            broken_rule: None,
        }
    }

    /// Notes a broken rule, unless an earlier one is noted.
    pub fn require(&mut self, holds: bool, otherwise: Refusal) {
        if !holds {
            self.broken_rule.get_or_insert(otherwise);
        }
    }

    /// The first rule that it breaks.
    pub fn broken_rule(&self) -> Option<&Refusal> {
        self.broken_rule.as_ref()
    }

    /// Sets the text, given what a reader of markup made of `source`.
    pub fn show(&mut self, source: &str, shown: Result<Shown, String>) {
        source.clone_into(&mut self.message.source);
        match shown {
            Ok(shown) => shown.fill(&mut self.message),
            Err(why) => self.require(false, Refusal::Markup(why)),
        }
    }

    pub(super) fn record(&self, at: Duration, body: String) -> Call {
        let message = &self.message;
        Call {
            at,
            kind: self.kind,
            chat: self.chat.clone(),
            thread: message.thread.clone(),
            quote: message.quote.clone(),
            message: Some(message.id.clone()).filter(|id| !id.is_empty()),
            key: self.key.clone(),
            text: message.text.clone(),
            source: message.source.clone(),
            body,
            plain: self.plain,
            pings: message.pings,
            link_preview: message.link_preview,
            silent: message.silent,
            rich: message.rich,
            stops_typing: self.stops_typing,
            outcome: CallOutcome::Ok,
        }
    }
}
