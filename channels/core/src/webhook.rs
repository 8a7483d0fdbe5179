//! What a channel makes of an HTTP request from its platform.

use crate::Incoming;
use bytes::Bytes;

/// The result of [`Channel::handle_webhook`](crate::Channel::handle_webhook).
#[derive(Debug)]
#[non_exhaustive]
pub struct WebhookAnswer {
    /// What the platform is told, once the messages are stored.
    pub response: http::Response<Bytes>,
    /// The users' messages in the request, repeats included.
    pub messages: Vec<Incoming>,
}

impl WebhookAnswer {
    /// An answer with this response and these messages.
    pub fn new(response: http::Response<Bytes>, messages: Vec<Incoming>) -> Self {
        Self { response, messages }
    }
}
