#![doc = include_str!("../README.md")]

#[cfg(feature = "simulator")]
pub mod simulator;
mod terminal;

pub use terminal::Terminal;
pub use tutur_channel_core::{
    AccountNotes, Ack, Address, Backoff, Budget, Button, ButtonLimits, ButtonStyle, Bytes, CallKind, Channel,
    CredentialKey, Credentials, Dialect, Failure, FailureKind, Heard, Inbox, Incoming, IncomingFile, MathStyle, Media,
    MediaSource, Mentions, MessageId, NativeStreaming, Outcome, Outgoing, Person, Platform, Press, Profile, Quote,
    RecentMessages, RenderOptions, Rendered, Scope, StreamPart, TableStyle, TaskCard, TaskStatus, Transport,
    WebhookAnswer, async_trait, http, is_loopback, receive,
};
pub use tutur_delivery::{
    Account, AccountStats, CallGate, Checkpoint, CodeFile, Courier, DeliveryOptions, Frame, FrameShown, Halt, Journal,
    LongCode, Notify, OnUncertain, Parcel, Posted, Posting, Problem, Progress, Prompt, QuestionJournal, QueuePlace,
    ReplyToMode, Report, StatusWords, as_text, unix_millis,
};
pub use tutur_render::Fitter;

/// Lists each platform, and its simulator, when its cargo feature is on.
macro_rules! list_platforms {
    ($($feature:literal => $library:ident,)+) => {
        const PLATFORMS: &[Platform] = &[$(#[cfg(feature = $feature)] $library::PLATFORM,)+];
        #[cfg(feature = "simulator")]
        const SIMULATORS: &[&dyn tutur_simulator::server::Server] = &[$(#[cfg(feature = $feature)] $library::SIMULATOR,)+];
    };
}

list_platforms! {
    "telegram" => tutur_telegram,
    "discord" => tutur_discord,
    "slack" => tutur_slack,
    "whatsapp" => tutur_whatsapp,
    "signal" => tutur_signal,
    "matrix" => tutur_matrix,
    "msteams" => tutur_msteams,
    "feishu" => tutur_feishu,
}

/// Every platform whose cargo feature is on.
pub fn platforms() -> &'static [Platform] {
    PLATFORMS
}
