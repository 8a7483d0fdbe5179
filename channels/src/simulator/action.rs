//! A call in terms that hold on every platform.

use super::{Call, CallOutcome, Message, markup::Shown};
use crate::CallKind;
use std::time::Duration;

pub(super) struct Action {
    pub(super) kind: CallKind,
    pub(super) chat: String,
    /// What it would show. The id is that of the message aimed at, or one that the platform has already chosen.
    pub(super) message: Message,
    /// The text's size in the platform's unit.
    pub(super) size: usize,
    pub(super) key: Option<String>,
    pub(super) plain: bool,
    pub(super) stops_typing: bool,
    /// The quote is dropped, rather than the call refused, if its message is gone.
    pub(super) quote_is_optional: bool,
    /// The first rule that the request itself breaks.
    pub(super) flaw: Option<Refusal>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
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
    StillStreaming,
    NotStreaming,
    Stopped,
    NoSuchMethod,
    /// Anything else, in the platform's words.
    Invalid(&'static str),
}

impl Action {
    pub(super) fn new(kind: CallKind, chat: impl Into<String>) -> Self {
        Self {
            kind,
            chat: chat.into(),
            message: Message::default(),
            size: 0,
            key: None,
            plain: false,
            stops_typing: false,
            quote_is_optional: false,
            flaw: None,
        }
    }

    pub(super) fn require(&mut self, holds: bool, otherwise: Refusal) {
        if !holds {
            self.flaw.get_or_insert(otherwise);
        }
    }

    pub(super) fn show(&mut self, source: &str, shown: Result<Shown, String>) {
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
            stops_typing: self.stops_typing,
            outcome: CallOutcome::Ok,
        }
    }
}
