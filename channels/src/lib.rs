#![doc = include_str!("../README.md")]

mod account;
// What the adapters share is all in use only when all of them are built.
#[cfg_attr(not(feature = "default"), allow(dead_code))]
mod adapters;
mod address;
mod channel;
mod courier;
mod dialect;
mod failure;
mod fit;
#[cfg_attr(not(feature = "default"), allow(dead_code, unused_imports))]
mod inbound;
mod media;
mod options;
mod pace;
#[cfg_attr(not(feature = "default"), allow(dead_code))]
mod platform;
mod profile;
#[cfg(any(
    feature = "telegram",
    feature = "discord",
    feature = "slack",
    feature = "whatsapp",
    feature = "signal",
    feature = "matrix"
))]
mod render;
#[cfg(feature = "simulator")]
pub mod simulator;
mod terminal;
#[cfg_attr(not(feature = "default"), allow(dead_code, unused_imports))]
mod transport;

pub use account::{Account, AccountStats};
pub use address::{Address, MessageId};
pub use async_trait::async_trait;
pub use channel::{Channel, Outgoing};
pub use courier::{Checkpoint, Courier, Frame, FrameShown, Halt, Journal, Parcel, Problem, Report, unix_millis};
pub use dialect::{Dialect, RenderOptions, Rendered, TableStyle};
pub use failure::{Ack, Failure, FailureKind, Outcome};
pub use fit::Fitter;
pub use inbound::{Inbox, Incoming, receive};
pub use media::{Media, MediaSource};
pub use options::{DeliveryOptions, OnUncertain, ReplyToMode};
pub use pace::{Budget, CallKind, Scope};
pub use platform::{CredentialKey, Credentials, Platform, platforms};
pub use profile::{NativeStreaming, Profile};
pub use terminal::Terminal;
pub use transport::Transport;

use dialect::Markdown;
