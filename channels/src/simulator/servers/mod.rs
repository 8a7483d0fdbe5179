//! Each platform's side of its wire protocol.

mod discord;
mod matrix;
mod signal;
mod slack;
mod telegram;
mod whatsapp;

pub(super) use matrix::invite;
pub(super) use whatsapp::webhook;

use super::action::{Action, Refusal};
use super::world::{Done, World};
use super::{Message, Said, feed::Feed, pace::Limit, received::Received};
use crate::transport::id;
use bytes::Bytes;
use http::{HeaderValue, StatusCode};
use serde_json::Value;
use std::time::Duration;

pub(super) fn find(platform: &str) -> Option<&'static dyn Server> {
    Some(match platform {
        "telegram" => &telegram::Telegram,
        "discord" => &discord::Discord,
        "slack" => &slack::Slack,
        "whatsapp" => &whatsapp::WhatsApp,
        "signal" => &signal::Signal,
        "matrix" => &matrix::Matrix,
        _ => return None,
    })
}

pub(super) trait Server: Sync {
    fn rules(&self) -> &'static Rules;

    fn is_authorized(&self, request: &Received) -> bool;

    fn route(&self, request: &Received, world: &mut World) -> Route;

    fn confirm(&self, action: &Action, done: &Done, world: &mut World) -> Reply;

    fn refuse(&self, action: Option<&Action>, refusal: &Refusal) -> Reply;

    /// The events that tell of a user's message.
    fn said(&self, said: &Said, id: &str) -> Vec<Value>;

    /// The event that tells of a press on the stop button.
    fn stopped(&self, _chat: &str, _thread: Option<&str>, _number: u64) -> Option<Value> {
        None
    }

    /// The answer to a long poll, given the events from the index `_from` on.
    fn batch(&self, _events: &[Value], _from: usize) -> Reply {
        self.refuse(None, &Refusal::NoSuchMethod)
    }

    /// The request that tells a webhook of these events, if the platform has webhooks.
    fn webhook(&self, _events: &[Value]) -> Option<http::Request<Bytes>> {
        None
    }

    /// Adds what the platform needs to show typing and native streams at this address.
    fn complete_address(&self, address: crate::Address) -> crate::Address {
        address
    }

    /// The protocol of the WebSocket at this URL.
    fn session(&self, _url: &url::Url) -> Option<Box<dyn Session>> {
        None
    }
}

pub(super) enum Route {
    Act(Box<Action>),
    /// The answer to a call that shows nothing in any chat.
    Reply(Reply),
    Refuse(Refusal),
    Poll {
        from: usize,
        wait: Duration,
    },
    /// Server-sent events.
    Events,
}

/// The server's side of one WebSocket.
pub(super) trait Session: Send {
    fn hello(&mut self, feed: &mut Feed) -> Frame;
    fn hear(&mut self, frame: &Value, feed: &mut Feed) -> Vec<Frame>;
    /// The events that it has not sent yet.
    fn news(&mut self, feed: &Feed) -> Vec<Frame>;
    fn is_ready(&self) -> bool;
    /// Asks the client to reconnect.
    fn goodbye(&self) -> Frame;
}

pub(super) enum Frame {
    Json(Value),
    Close(u16),
}

pub(super) struct Rules {
    pub(super) root_key: &'static str,
    pub(super) credentials: &'static [(&'static str, &'static str)],
    pub(super) private_chat: &'static str,
    pub(super) group: &'static str,
    pub(super) thread: Option<&'static str>,
    pub(super) user: &'static str,
    pub(super) message_id: fn(u64) -> String,
    pub(super) is_group: fn(&str) -> bool,
    pub(super) is_blank: fn(&Message) -> bool,
    pub(super) text_limit: usize,
    pub(super) caption_limit: usize,
    pub(super) limits: &'static [Limit],
    pub(super) typing_lasts: Duration,
    pub(super) sending_ends_typing: bool,
    /// For how long a nonce or transaction id is known.
    pub(super) keys_last: Duration,
    pub(super) names_waits: bool,
    pub(super) may_refuse_markup: fn(&Action) -> bool,
    pub(super) refuses_unchanged: bool,
    /// An edit of a deleted message succeeds, and shows nothing.
    pub(super) edits_deleted: bool,
}

/// What most platforms have in common.
const USUAL: Rules = Rules {
    root_key: "apiRoot",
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
    may_refuse_markup: |_| false,
    refuses_unchanged: false,
    edits_deleted: false,
};

pub(super) type Reply = http::Response<Bytes>;

pub(super) fn reply(status: u16, body: impl ToString) -> Reply {
    let mut reply = Reply::new(body.to_string().into());
    *reply.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    reply
}

fn with_header(mut reply: Reply, name: &'static str, value: impl ToString) -> Reply {
    if let Ok(value) = HeaderValue::try_from(value.to_string()) {
        reply.headers_mut().insert(name, value);
    }
    reply
}

fn whole_seconds(wait: Duration) -> u64 {
    wait.as_secs() + u64::from(wait.subsec_nanos() > 0)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_digits(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_web_url(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}
