//! What a channel makes of an HTTP request from its platform.

use crate::{Failure, Inbox, Incoming, MessageId, Press};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// The result of [`Channel::handle_webhook`](crate::Channel::handle_webhook).
#[derive(Debug)]
#[non_exhaustive]
pub struct WebhookAnswer {
    /// What the platform is told, once the messages are stored.
    pub response: http::Response<Bytes>,
    /// The users' new messages with text, repeats included. [`take_heard`](Self::take_heard) gives all else too.
    pub messages: Vec<Incoming>,
    /// Messages that the platform confirmed and then could not deliver. Their ids must be unique in the account.
    pub undelivered: Vec<(MessageId, Failure)>,
    /// All else that users did, each with the number of `messages` that came before it.
    others: Vec<(usize, Heard)>,
}

/// Something that a user did.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a request holds few, and only for a moment")]
pub enum Heard {
    /// A message of any kind, as [`Inbox::deliver_any`] gets it.
    Message(Incoming),
    /// A press on a button.
    Press(Press),
}

impl WebhookAnswer {
    /// An answer with this response and these messages.
    pub fn new(response: http::Response<Bytes>, messages: Vec<Incoming>) -> Self {
        Self { response, messages, undelivered: Vec::new(), others: Vec::new() }
    }

    /// Adds what a user did next.
    pub fn add(&mut self, heard: Heard) {
        match heard {
            Heard::Message(message) if message.is_new_text() => self.messages.push(message),
            other => self.others.push((self.messages.len(), other)),
        }
    }

    /// Takes out all that users did, in its order: `messages`, edits, messages with no text, and presses.
    pub fn take_heard(&mut self) -> Vec<Heard> {
        let mut all = std::mem::take(&mut self.others);
        all.extend(self.messages.drain(..).map(Heard::Message).enumerate());
        all.sort_by_key(|(before, _)| *before);
        all.into_iter().map(|(_, heard)| heard).collect()
    }

    /// Gives all that users did to an inbox. A response cannot show the line that a press returns, so that is dropped.
    pub async fn deliver_to(&mut self, inbox: &dyn Inbox) {
        for heard in self.take_heard() {
            match heard {
                Heard::Message(message) => inbox.deliver_any(message).await,
                Heard::Press(press) => drop(inbox.press(press).await),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Address;

    #[test]
    fn messages_holds_only_new_text_and_all_is_heard_in_its_order() {
        let message = |id, text| Incoming::new(id, Address::new("chat"), "7", text);
        let mut answer = WebhookAnswer::new(http::Response::default(), vec![message("1", "/stop")]);
        answer.add(Heard::Press(Press::new(Address::new("chat"), "7", "2")));
        for message in [message("3", ""), message("4", "hello"), message("5", "edited").with_edit(true)] {
            answer.add(Heard::Message(message));
        }
        assert_eq!(Vec::from_iter(answer.messages.iter().map(Incoming::id)), ["1", "4"]);
        let id = |heard| match heard {
            Heard::Message(message) => message.id().to_owned(),
            Heard::Press(press) => press.token().to_owned(),
        };
        assert_eq!(String::from_iter(answer.take_heard().into_iter().map(id)), "12345");
    }
}
