//! What a platform implements to be simulated: its side of the wire protocol.
//!
//! A [`Server`] turns a request into an [`Action`]. The simulator applies the [`Rules`], the pace and any fault to it,
//! and the server words the result. Servers read JSON by name, and not with the adapters' types, so that a misspelt
//! field in an adapter is refused.

pub use crate::action::{Action, Refusal};
pub use crate::feed::Feed;
pub use crate::pace::{Limit, Quota};
pub use crate::received::Received;
pub use crate::users::BadAcknowledgement;
pub use crate::world::{Chat, Done, World};

use crate::{Message, Pressed, Said};
use bytes::Bytes;
use http::{HeaderValue, StatusCode};
use serde_json::Value;
use std::time::Duration;
use tutur_channel_core::{Address, Platform};

/// A platform's server.
pub trait Server: Sync {
    /// The platform that it stands in for.
    fn platform(&self) -> &'static Platform;

    /// Its limits and sample ids.
    fn rules(&self) -> &'static Rules;

    /// Whether a request has the right credentials.
    fn is_authorized(&self, request: &Received) -> bool;

    /// Reads a request.
    fn route(&self, request: &Received, world: &mut World) -> Route;

    /// The answer to an action that was taken.
    fn confirm(&self, action: &Action, done: &Done, world: &mut World) -> Reply;

    /// The answer to a request that was refused.
    fn refuse(&self, action: Option<&Action>, refusal: &Refusal) -> Reply;

    /// The answer of a server that is restarting, if it gives one.
    fn restarting(&self) -> Option<Reply> {
        None
    }

    /// The events that tell of a user's message.
    fn said(&self, said: &Said, id: &str) -> Vec<Value>;

    /// The event that tells of a press on a message's button.
    fn pressed(&self, _pressed: &Pressed) -> Option<Value> {
        None
    }

    /// The event that tells of a press on the stop button.
    fn stopped(&self, _chat: &str, _thread: Option<&str>, _number: u64) -> Option<Value> {
        None
    }

    /// The event that tells of an invitation to a room.
    fn invited(&self, _room: &str, _sender: &str) -> Option<Value> {
        None
    }

    /// The answer to a long poll, given the events from the position `_from` on, which counts from [`Feed::first`].
    fn batch(&self, _events: &[Value], _from: usize) -> Reply {
        self.refuse(None, &Refusal::NoSuchMethod)
    }

    /// The request that tells a webhook of these events, if the platform has webhooks.
    fn webhook(&self, _events: &[Value], _world: &mut World) -> Option<http::Request<Bytes>> {
        None
    }

    /// Adds what the platform needs to show typing and native streams at this address.
    fn complete_address(&self, address: Address) -> Address {
        address
    }

    /// The protocol of the WebSocket that this request opens.
    fn session(&self, _request: &Received) -> Option<Box<dyn Session>> {
        None
    }
}

/// What to do with a request.
pub enum Route {
    /// A call that concerns a chat.
    Act(Box<Action>),
    /// The answer to a call that shows nothing in any chat.
    Reply(Reply),
    /// A call outside any chat's pace that changes something, such as the acknowledgement of a press.
    Change(Box<dyn FnOnce(&mut World) -> Reply + Send>),
    /// A refusal of a call that concerns no chat.
    Refuse(Refusal),
    /// A long poll.
    Poll {
        /// The index of the first event wanted.
        from: usize,
        /// How long to wait for one.
        wait: Duration,
    },
    /// Server-sent events of this name.
    Events(&'static str),
}

/// The server's side of one WebSocket.
pub trait Session: Send {
    /// The first frame, if the server speaks first.
    fn hello(&mut self, feed: &mut Feed) -> Option<Frame>;
    /// The answers to a client's frame of JSON.
    fn hear(&mut self, frame: &Value, feed: &mut Feed) -> Vec<Frame>;
    /// The answers to a client's binary frame.
    fn hear_binary(&mut self, _frame: &[u8], _feed: &mut Feed) -> Vec<Frame> {
        Vec::new()
    }
    /// The events that it has not sent yet.
    fn news(&mut self, feed: &Feed) -> Vec<Frame>;
    /// Whether the client will be told of new events.
    fn is_ready(&self) -> bool;
    /// Asks the client to reconnect.
    fn goodbye(&self) -> Frame;
    /// The events that follow the goodbye, and that no other connection will get.
    fn last_news(&mut self, _feed: &mut Feed) -> Vec<Frame> {
        Vec::new()
    }
}

/// What a server writes to a WebSocket.
pub enum Frame {
    /// A text frame.
    Json(Value),
    /// A binary frame.
    Binary(Vec<u8>),
    /// A close frame with this code.
    Close(u16),
}

/// A platform's limits and habits, and its sample account. Start from [`USUAL`].
pub struct Rules {
    /// The setting that gives the API's root.
    pub root_key: &'static str,
    /// The settings that give the roots of the platform's other servers, for which the simulator stands in too.
    pub other_root_keys: &'static [&'static str],
    /// The account's other settings.
    pub credentials: &'static [(&'static str, &'static str)],
    /// A private chat with `user`.
    pub private_chat: &'static str,
    /// A group.
    pub group: &'static str,
    /// A thread of that group.
    pub thread: Option<&'static str>,
    /// A user.
    pub user: &'static str,
    /// Makes a message id of a number.
    pub message_id: fn(u64) -> String,
    /// Whether a chat is a group.
    pub is_group: fn(&str) -> bool,
    /// Whether a message is refused as empty.
    pub is_blank: fn(&Message) -> bool,
    /// The most that [`Action::size`] may be.
    pub text_limit: usize,
    /// The same, for a caption.
    pub caption_limit: usize,
    /// The rate limits.
    pub limits: &'static [Limit],
    /// How long typing shows.
    pub typing_lasts: Duration,
    /// Whether a new message ends typing.
    pub sending_ends_typing: bool,
    /// For how long a nonce or transaction id is known.
    pub keys_last: Duration,
    /// Whether a 429 says how long to wait.
    pub names_waits: bool,
    /// Whether a 429 holds only for the kind of call that met it. One for typing or a draft never holds a message.
    pub limits_kinds_apart: bool,
    /// Whether [`Fault::Moved`](crate::Fault::Moved) applies to groups.
    pub groups_move: bool,
    /// Whether [`Fault::Markup`](crate::Fault::Markup) applies to an action.
    pub may_refuse_markup: fn(&Action) -> bool,
    /// Whether an edit that changes nothing is refused.
    pub refuses_unchanged: bool,
    /// An edit of a deleted message succeeds, and shows nothing.
    pub edits_deleted: bool,
    /// Whether the Markdown of a native stream pings someone.
    pub stream_pings: fn(&str) -> bool,
    /// The most events that one request to a webhook tells of.
    pub events_in_a_webhook: usize,
    /// Set if each call of a native stream has all of its text, and not what is added.
    pub growing_streams: Option<GrowingStreams>,
}

/// The rules of streams whose every call has the whole text, and an [`Action::sequence`] above the last.
#[derive(Clone, Copy)]
pub struct GrowingStreams {
    /// How long one lives.
    pub life: Duration,
    /// Whether a text that does not extend the last is refused.
    pub must_extend: bool,
    /// Whether a start is refused while another stream of the chat is open.
    pub one_at_a_time: bool,
}

/// What most platforms have in common.
pub const USUAL: Rules = Rules {
    root_key: "apiRoot",
    other_root_keys: &[],
    credentials: &[],
    private_chat: "",
    group: "",
    thread: None,
    user: "",
    message_id: |number| number.to_string(),
    is_group: |_| false,
    is_blank: |message| message.source.trim().is_empty(),
    text_limit: usize::MAX,
    caption_limit: usize::MAX,
    limits: &[],
    typing_lasts: Duration::ZERO,
    sending_ends_typing: true,
    keys_last: Duration::ZERO,
    names_waits: true,
    limits_kinds_apart: false,
    groups_move: false,
    may_refuse_markup: |_| false,
    refuses_unchanged: false,
    edits_deleted: false,
    stream_pings: |_| false,
    events_in_a_webhook: usize::MAX,
    growing_streams: None,
};

/// An HTTP response.
pub type Reply = http::Response<Bytes>;

/// A response with this status and body.
pub fn reply(status: u16, body: impl ToString) -> Reply {
    let mut reply = Reply::new(body.to_string().into());
    *reply.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    reply
}

/// Adds a header.
pub fn with_header(mut reply: Reply, name: &'static str, value: impl ToString) -> Reply {
    if let Ok(value) = HeaderValue::try_from(value.to_string()) {
        reply.headers_mut().insert(name, value);
    }
    reply
}

/// A wait, rounded up.
pub fn whole_seconds(wait: Duration) -> u64 {
    wait.as_secs() + u64::from(wait.subsec_nanos() > 0)
}

/// A string, or an empty one for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An id that is written as a string or a number.
pub fn id(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
}

/// Whether an id is a number with no sign.
pub fn is_digits(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a URL is HTTP or HTTPS.
pub fn is_web_url(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}

/// An array's items, or none for anything else.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A value without the members that are null, at any depth.
pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(members) => {
            let present = members.into_iter().filter(|(_, value)| !value.is_null());
            present.map(|(name, value)| (name, without_nulls(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
