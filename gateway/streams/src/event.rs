//! What a reply is made of.

use tutur_channel_core::Media;

/// One step of a reply. A string converts into a [`TextDelta`](Self::TextDelta).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// More answer text, in Markdown. It may be cut anywhere, or be the whole answer.
    TextDelta(String),
    /// One text part is complete.
    TextEnd,
    /// One assistant message is complete; another may follow.
    MessageEnd,
    /// More reasoning.
    ReasoningDelta(String),
    /// The agent calls the tool of this name.
    ToolStart(String),
    /// A note about a tool, sent as its own message.
    ToolSummary(String),
    /// An attachment.
    Media(Media),
    /// The agent failed for this reason, and the reply ends.
    Error(String),
}

impl From<String> for Event {
    fn from(text: String) -> Self {
        Self::TextDelta(text)
    }
}

impl From<&str> for Event {
    fn from(text: &str) -> Self {
        Self::TextDelta(text.to_owned())
    }
}
