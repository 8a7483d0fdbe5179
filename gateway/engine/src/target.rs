//! Where a reply goes.

use serde::{Deserialize, Serialize};
use tutur_channels::Address;

/// A chat on one channel account.
///
/// ```
/// let target = tutur_engine::Target::new("telegram", "-100123").with_account("alerts").with_thread("7");
/// assert_eq!(target.address().thread(), Some("7"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    channel: String,
    account: Option<String>,
    #[serde(flatten)]
    address: Address,
}

impl Target {
    /// A chat, reached through the channel's account `default`, or its only one.
    pub fn new(channel: impl Into<String>, chat: impl Into<String>) -> Self {
        Self::at(channel, Address::new(chat))
    }

    /// The same, from a whole address.
    pub fn at(channel: impl Into<String>, address: Address) -> Self {
        Self { channel: channel.into(), account: None, address }
    }

    /// Sends from the account of this name.
    #[must_use]
    pub fn with_account(self, account: impl Into<String>) -> Self {
        Self { account: Some(account.into()), ..self }
    }

    /// Aims at a thread or topic of the chat.
    #[must_use]
    pub fn with_thread(self, thread: impl Into<String>) -> Self {
        Self { address: self.address.with_thread(thread), ..self }
    }

    /// Names the message to quote.
    #[must_use]
    pub fn with_reply_to(self, message: impl Into<String>) -> Self {
        Self { address: self.address.with_reply_to(message), ..self }
    }

    /// Names who wrote that message; Signal's quotes and Slack's streams need it.
    #[must_use]
    pub fn with_sender(self, sender: impl Into<String>) -> Self {
        Self { address: self.address.with_sender(sender), ..self }
    }

    /// Names the sender's workspace; Slack's streams need it.
    #[must_use]
    pub fn with_team(self, team: impl Into<String>) -> Self {
        Self { address: self.address.with_team(team), ..self }
    }

    /// The channel's id.
    pub fn channel(&self) -> &str {
        &self.channel
    }

    /// The account's name, if one was given.
    pub fn account(&self) -> Option<&str> {
        self.account.as_deref()
    }

    /// The place on the platform.
    pub fn address(&self) -> &Address {
        &self.address
    }

    pub(crate) fn account_key(&self) -> String {
        crate::shared_store::account_key(&self.channel, self.account().unwrap_or_default())
    }

    pub(crate) fn is_in_thread_of(&self, other: &Self) -> bool {
        let (own, others) = (&self.address, &other.address);
        // Where a thread is a chat of its own, what is written in it names only the thread.
        let is_its_own_chat = others.thread().is_none() && own.thread() == Some(others.chat());
        (is_same_id(own.chat(), others.chat()) && own.thread() == others.thread() || is_its_own_chat)
            && (&self.channel, &self.account) == (&other.channel, &other.account)
    }
}

/// A phone number's `+` is optional.
pub(crate) fn is_same_id(one: &str, other: &str) -> bool {
    one.strip_prefix('+').unwrap_or(one) == other.strip_prefix('+').unwrap_or(other)
}
