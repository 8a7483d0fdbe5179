//! Reads the events for a message and a press, and a message that was looked up.

use crate::card::ButtonValue;
use crate::content::{Content, Mention};
use serde::Deserialize;
use tutur_channel_core::{Address, Incoming, MessageId, Press, Quote};
use tutur_transport::json::{self, Items};

pub(crate) enum Event {
    Message(Box<Received>),
    Press(Press),
}

#[derive(Deserialize)]
struct Envelope<'a> {
    header: Header,
    #[serde(borrow)]
    event: &'a serde_json::value::RawValue,
}

#[derive(Deserialize)]
struct Header {
    event_type: String,
}

/// `None` for any other event, and for a message that no person wrote.
pub(crate) fn read(payload: &[u8]) -> Option<Event> {
    let Envelope { header, event } = serde_json::from_slice(payload).ok()?;
    match header.event_type.as_str() {
        "im.message.receive_v1" => {
            json::parse::<Box<Received>>(event.get()).filter(|it| it.sender.sender_type == "user").map(Event::Message)
        }
        "card.action.trigger" => {
            let Pressed { operator, action: Action { value }, context } = json::parse(event.get())?;
            let address = Address::new(context.open_chat_id).in_thread(value.thread);
            Some(Event::Press(Press::new(address, operator.open_id, value.token)))
        }
        _ => None,
    }
}

#[derive(Deserialize)]
struct Pressed {
    operator: UserId,
    action: Action,
    context: Context,
}

#[derive(Deserialize)]
struct Action {
    value: ButtonValue,
}

#[derive(Deserialize)]
struct Context {
    open_chat_id: String,
}

#[derive(Deserialize)]
pub(crate) struct UserId {
    pub(crate) open_id: String,
}

#[derive(Deserialize)]
pub(crate) struct Received {
    sender: Sender,
    message: Message,
}

#[derive(Deserialize)]
struct Sender {
    sender_id: UserId,
    sender_type: String,
}

#[derive(Deserialize)]
struct Message {
    message_id: String,
    root_id: Option<String>,
    parent_id: Option<String>,
    thread_id: Option<String>,
    chat_id: String,
    chat_type: String,
    message_type: String,
    content: String,
    mentions: Items<Mention>,
}

/// Feishu writes a missing id as an empty string in some events.
fn present(id: &Option<String>) -> Option<&str> {
    id.as_deref().filter(|id| !id.is_empty())
}

impl Received {
    pub(crate) fn id(&self) -> &str {
        &self.message.message_id
    }

    fn is_group(&self) -> bool {
        self.message.chat_type != "p2p"
    }

    fn mentions(&self, bot: &str) -> bool {
        self.message.mentions.iter().any(|mention| mention.open_id() == bot)
    }

    /// The message that it replies to, if only that message's author can tell whether it is meant for the bot.
    pub(crate) fn parent_that_decides(&self, bot: &str) -> Option<&str> {
        present(&self.message.parent_id).filter(|_| self.is_group() && !self.mentions(bot))
    }

    pub(crate) fn incoming(&self, bot: &str, replies_to_bot: bool) -> Option<Incoming> {
        let (message, id) = (&self.message, self.id());
        let content = Content::read(id, &message.message_type, &message.content, &message.mentions, Some(bot));
        // A call reaches a thread only through one of its messages, so the first one stands for it.
        let thread = present(&message.thread_id).map(|_| present(&message.root_id).unwrap_or(id));
        let quote = present(&message.parent_id).map(|parent| {
            let mut quote = Quote::default();
            quote.id = Some(MessageId::new(parent));
            quote
        });
        let address = Address::new(&message.chat_id).in_thread(thread).with_reply_to(id);
        let incoming = Incoming::new(id, address, &self.sender.sender_id.open_id, &content.text)
            .with_full_text(&content.full_text)
            .with_files(content.files)
            .with_quote(quote)
            .with_bare_mention(self.mentions(bot))
            .unless_empty()?;
        Some(if self.is_group() { incoming.in_group(self.mentions(bot) || replies_to_bot) } else { incoming })
    }
}

#[derive(Deserialize)]
pub(crate) struct Found {
    pub(crate) items: Items<Stored>,
}

/// A message as a look-up gives it.
#[derive(Deserialize)]
pub(crate) struct Stored {
    pub(crate) message_id: String,
    #[serde(default)]
    pub(crate) deleted: bool,
    msg_type: String,
    sender: Option<Author>,
    body: Body,
    mentions: Items<Mention>,
}

#[derive(Deserialize)]
struct Author {
    id: String,
}

#[derive(Deserialize)]
struct Body {
    content: String,
}

impl Stored {
    /// A person's open id, or a bot's app id.
    pub(crate) fn sender(&self) -> Option<&str> {
        self.sender.as_ref().map(|sender| sender.id.as_str())
    }

    pub(crate) fn quote(&self) -> Quote {
        let content = Content::read(&self.message_id, &self.msg_type, &self.body.content, &self.mentions, None);
        let mut quote = Quote::default();
        (quote.id, quote.sender) = (Some(MessageId::new(&self.message_id)), self.sender().map(str::to_owned));
        (quote.text, quote.files) = (Some(content.full_text.trim().to_owned()), content.files);
        quote
    }
}
