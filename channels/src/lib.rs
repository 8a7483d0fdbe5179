#![doc = include_str!("../README.md")]

// What the adapters share is all in use only when all of them are built.
#[cfg_attr(not(feature = "default"), allow(dead_code))]
mod adapters;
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

pub use terminal::Terminal;
pub use tutur_channel_core::{
    Ack, Address, Backoff, Budget, Bytes, CallKind, Channel, CredentialKey, Credentials, Dialect, Failure, FailureKind,
    Inbox, Incoming, Media, MediaSource, MessageId, NativeStreaming, Outcome, Outgoing, Platform, Profile,
    RenderOptions, Rendered, Scope, TableStyle, Transport, WebhookAnswer, async_trait, http, is_loopback, receive,
};
pub use tutur_delivery::{
    Account, AccountStats, Checkpoint, Courier, DeliveryOptions, Frame, FrameShown, Halt, Journal, OnUncertain, Parcel,
    Problem, ReplyToMode, Report, unix_millis,
};
pub use tutur_render::Fitter;

/// Every platform whose cargo feature is on.
pub fn platforms() -> &'static [Platform] {
    adapters::PLATFORMS
}
