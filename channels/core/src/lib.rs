#![doc = include_str!("../README.md")]

mod address;
mod backoff;
mod button;
mod channel;
mod dialect;
mod failure;
mod inbound;
mod loopback;
mod media;
mod notes;
mod pace;
mod platform;
mod profile;
mod task;
mod transport;
mod webhook;

pub use address::{Address, MessageId};
pub use async_trait::async_trait;
pub use backoff::Backoff;
pub use button::{Button, ButtonLimits, ButtonStyle};
pub use bytes::Bytes;
pub use channel::{Channel, Outgoing, StreamPart};
pub use dialect::{Dialect, MathStyle, Mentions, RenderOptions, Rendered, TableStyle};
pub use failure::{Ack, Failure, FailureKind, Outcome};
pub use http;
pub use inbound::{
    Inbox, Incoming, IncomingFile, Person, Press, Quote, RecentMessages, in_words, receive, without_mention,
};
pub use loopback::is_loopback;
pub use media::{Media, MediaSource};
pub use notes::AccountNotes;
pub use pace::{Budget, CallKind, Scope};
pub use platform::{CredentialKey, Credentials, Platform};
pub use profile::{NativeStreaming, Profile};
pub use task::{TaskCard, TaskStatus};
pub use transport::Transport;
pub use webhook::{Heard, WebhookAnswer};
