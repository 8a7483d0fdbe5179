//! A press on a button.

use crate::Address;
use serde::{Deserialize, Serialize};

/// A user's press on a [`Button`](crate::Button). Anyone who sees a button can press it, and can forge its token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Press {
    address: Address,
    username: Option<String>,
    token: String,
}

impl Press {
    /// `address` is the chat and thread of the button's message, as a message written there would have them.
    pub fn new(address: Address, sender: impl Into<String>, token: impl Into<String>) -> Self {
        Self { address: address.with_sender(sender), username: None, token: token.into() }
    }

    /// Adds the sender's [other name](crate::Incoming::username).
    #[must_use]
    pub fn with_username(self, username: Option<&str>) -> Self {
        Self { username: username.map(str::to_owned), ..self }
    }

    /// The chat and thread, with the sender.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The id of whoever pressed.
    pub fn sender(&self) -> &str {
        self.address.sender().unwrap_or_default()
    }

    /// As [`Incoming::username`](crate::Incoming::username).
    pub fn username(&self) -> Option<&str> {
        self.username.as_deref()
    }

    /// The button's [token](crate::Button::token).
    pub fn token(&self) -> &str {
        &self.token
    }
}
