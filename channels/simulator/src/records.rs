//! What a simulator shows of its chats and of the calls it got.

use super::Fault;
use std::{ops::Range, time::Duration};
use tutur_channel_core::{Button, CallKind};

/// A message as a reader sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Its id.
    pub id: String,
    /// When it was sent.
    pub at: Duration,
    /// The text or caption, without markup.
    pub text: String,
    /// The styles of `text`, by their start. They may overlap.
    pub spans: Vec<Span>,
    /// The text with its markup, as it was sent.
    pub source: String,
    /// Its thread.
    pub thread: Option<String>,
    /// The id of the message that it quotes.
    pub quote: Option<String>,
    /// Its attachment.
    pub attachment: Option<Attachment>,
    /// How often it was edited.
    pub edits: usize,
    /// Whether any version of it pinged someone.
    pub pings: bool,
    /// Whether its links may unfurl.
    pub link_preview: bool,
    /// Whether it arrived without a sound.
    pub silent: bool,
    /// Whether it is a rich message, whose `source` is its blocks.
    pub rich: bool,
    /// The buttons under it.
    pub buttons: Vec<Button>,
}

/// A styled part of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// Bytes of [`Message::text`].
    pub range: Range<usize>,
    /// How they look.
    pub style: Style,
}

/// How a part of a message looks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Style {
    Bold,
    Italic,
    Underline,
    Strike,
    Spoiler,
    Code,
    /// A code block, with its language or an empty string.
    Pre(String),
    /// A link to this URL.
    Link(String),
    Quote,
    Heading,
    Subscript,
    Superscript,
    /// A live mention of one person.
    Mention,
    /// A typeset formula.
    Formula {
        latex: String,
        /// Whether it has a line of its own.
        display: bool,
    },
    /// A section that the reader opens. It starts with its [`Summary`](Self::Summary).
    Fold,
    Summary,
    /// A real table. Its text has a line for each row, and ` | ` between cells.
    Table,
    /// A cell that is not empty, counted from 0.
    Cell {
        row: usize,
        column: usize,
        /// `left`, `center` or `right`.
        align: String,
    },
}

/// A file in a chat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// The file's name, or the URL that the platform was to fetch.
    pub name: String,
    /// The bytes uploaded; none for a URL.
    pub size: Option<usize>,
}

/// One call that reached the simulator.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// When it arrived.
    pub at: Duration,
    /// What it asked for.
    pub kind: CallKind,
    /// Its chat.
    pub chat: String,
    /// The thread that it named.
    pub thread: Option<String>,
    /// The message that it asked to quote.
    pub quote: Option<String>,
    /// The message that it made or aimed at.
    pub message: Option<String>,
    /// Its nonce, transaction id or draft id.
    pub key: Option<String>,
    /// Its text without markup; for a stream that is appended to, the new part only.
    pub text: String,
    /// Its text with markup.
    pub source: String,
    /// The request's body; for an upload, its other fields as JSON.
    pub body: String,
    /// Whether it turned markup off. Only Telegram and Slack have such a switch.
    pub plain: bool,
    /// Whether it pings someone.
    pub pings: bool,
    /// Whether it lets links unfurl.
    pub link_preview: bool,
    /// Whether it asks for no sound.
    pub silent: bool,
    /// Whether it holds a rich message.
    pub rich: bool,
    /// Whether it is a typing call that stops typing.
    pub stops_typing: bool,
    /// How it ended. A closure that decides on faults always sees `Ok`.
    pub outcome: CallOutcome,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallOutcome {
    /// It had its effect.
    Ok,
    /// It changed nothing: an edit to the same text, or a repeat of a known nonce or transaction id.
    Unchanged,
    /// It broke a rule, which is named.
    Refused(String),
    /// It broke the pace, or came during a 429's wait.
    RateLimited,
    /// It met an injected fault.
    Fault(Fault),
}
