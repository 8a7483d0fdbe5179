//! Where on a platform a message goes.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A message's id, as its platform writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MessageId(String);

impl MessageId {
    /// Wraps the platform's id.
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A chat, and the place in it that a reply answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Address {
    chat: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    thread: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reply_to: Option<MessageId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sender: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    team: Option<String>,
}

impl Address {
    /// The chat, room or phone number with this id.
    pub fn new(chat: impl Into<String>) -> Self {
        Self { chat: chat.into(), thread: None, reply_to: None, sender: None, team: None }
    }

    /// Aims at a thread or topic of the chat.
    #[must_use]
    pub fn with_thread(self, thread: impl Into<String>) -> Self {
        Self { thread: Some(thread.into()), ..self }
    }

    /// Names the message being answered.
    #[must_use]
    pub fn with_reply_to(self, message: impl Into<String>) -> Self {
        Self { reply_to: Some(MessageId::new(message)), ..self }
    }

    /// Names who wrote that message; some platforms need it to quote or to stream.
    #[must_use]
    pub fn with_sender(self, sender: impl Into<String>) -> Self {
        Self { sender: Some(sender.into()), ..self }
    }

    /// Names the sender's workspace; some platforms need it to stream.
    #[must_use]
    pub fn with_team(self, team: impl Into<String>) -> Self {
        Self { team: Some(team.into()), ..self }
    }

    /// Aims at this thread or topic, or with `None` at the chat itself.
    #[must_use]
    pub fn in_thread(self, thread: Option<impl Into<String>>) -> Self {
        Self { thread: thread.map(Into::into), ..self }
    }

    /// Follows a chat that [has a new id](crate::FailureKind::Moved).
    pub fn move_to(&mut self, chat: String) {
        self.chat = chat;
    }

    /// The chat's id.
    pub fn chat(&self) -> &str {
        &self.chat
    }

    /// The thread or topic.
    pub fn thread(&self) -> Option<&str> {
        self.thread.as_deref()
    }

    /// The message being answered. Whether a piece quotes it is told by [`Outgoing::quote`](crate::Outgoing::quote).
    pub fn reply_to(&self) -> Option<&MessageId> {
        self.reply_to.as_ref()
    }

    /// Who wrote the message being answered.
    pub fn sender(&self) -> Option<&str> {
        self.sender.as_deref()
    }

    /// The sender's workspace.
    pub fn team(&self) -> Option<&str> {
        self.team.as_deref()
    }
}
