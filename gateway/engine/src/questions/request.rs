//! What a node asks of an account's owner about its questions. It is stored, so its form must stay readable.

use super::{AnswerInbox, close_all};
use crate::Error;
use crate::replies::Replies;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tutur_channels::{Incoming, Press};

#[derive(Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
pub(crate) enum Request {
    /// Closes a reply's questions.
    Close { reply: String },
    /// Takes a press. The answer is the line for that person.
    Press { at: (String, String), press: Press },
    /// Takes a message if it is an answer or `/stop`. The answer is whether it was.
    Message { at: (String, String), message: Incoming },
}

impl Request {
    pub(crate) async fn carry_out(self, replies: &Replies) -> Result<Value, Error> {
        Ok(match self {
            Self::Close { reply } => close_all(replies.questions.0.of_reply(&reply)).1.await?.into(),
            Self::Press { at, press } => replies.questions.acknowledge_press((&at.0, &at.1), &press).await.into(),
            Self::Message { at, message } => {
                let inbox = AnswerInbox::new(replies, (&at.0, &at.1), ());
                inbox.take(replies, &message, inbox.is_new(&message)).await?.into()
            }
        })
    }
}
