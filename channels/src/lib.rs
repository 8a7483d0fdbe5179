#![doc = include_str!("../README.md")]

mod address;
mod channel;
mod dialect;
mod failure;
mod media;
mod options;
mod pace;
mod profile;

pub use address::{Address, MessageId};
pub use async_trait::async_trait;
pub use channel::{Channel, Outgoing};
pub use dialect::{Dialect, RenderOptions, Rendered, TableStyle};
pub use failure::{Ack, Failure, FailureKind, Outcome};
pub use media::{Media, MediaSource};
pub use options::{OnUncertain, ReplyToMode};
pub use pace::{Budget, CallKind, Scope};
pub use profile::{NativeStreaming, Profile};

use dialect::Markdown;
