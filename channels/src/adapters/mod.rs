//! One module for each platform. To add one, write its module and list its `PLATFORM` here.

use crate::{Ack, Failure, FailureKind, Outcome, Platform};
use serde_json::Value;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

#[cfg(feature = "discord")]
mod discord;
#[cfg(feature = "matrix")]
mod matrix;
#[cfg(feature = "signal")]
mod signal;
#[cfg(feature = "slack")]
mod slack;
#[cfg(feature = "telegram")]
mod telegram;
#[cfg(feature = "whatsapp")]
mod whatsapp;

pub(crate) const PLATFORMS: &[Platform] = &[
    #[cfg(feature = "telegram")]
    telegram::PLATFORM,
    #[cfg(feature = "discord")]
    discord::PLATFORM,
    #[cfg(feature = "slack")]
    slack::PLATFORM,
    #[cfg(feature = "whatsapp")]
    whatsapp::PLATFORM,
    #[cfg(feature = "signal")]
    signal::PLATFORM,
    #[cfg(feature = "matrix")]
    matrix::PLATFORM,
];

/// How long a platform may hold a request for news.
const LONG_POLL: Duration = seconds(30);

/// Keeps a loop from spinning on a server that answers a long poll at once with nothing.
async fn rest_after(asked: Instant) {
    sleep_until(asked + Duration::from_millis(200)).await;
}

/// The items of what should be an array.
fn items(array: &Value) -> std::slice::Iter<'_, Value> {
    array.as_array().map_or(&[][..], Vec::as_slice).iter()
}

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn reclassify(failure: &Failure, kind: FailureKind) -> Failure {
    Failure::new(kind, failure.to_string())
}

/// A message that is already gone has been deleted well enough.
fn deleted<T>(result: Result<T, Failure>) -> Outcome {
    match result {
        Err(failure) if *failure.kind() != FailureKind::MessageGone => Err(failure),
        _ => Ok(Ack::done()),
    }
}

/// The failure of a call that prepares a send. It shows nothing in the chat, so it is always safe to repeat.
fn preparing(failure: Failure) -> Failure {
    match failure.kind() {
        FailureKind::Uncertain => reclassify(&failure, FailureKind::Transient),
        _ => failure,
    }
}

/// The failure of an upload that is apart from its message.
fn uploading(failure: Failure) -> Failure {
    match failure.kind() {
        FailureKind::TooLong | FailureKind::Permanent("refused") => reclassify(&failure, FailureKind::Media),
        _ => preparing(failure),
    }
}

/// The failure of a call that delivery can do without, for which any refusal is a reason to fall back.
fn optional(failure: Failure) -> Failure {
    match failure.kind() {
        FailureKind::Permanent(_) => reclassify(&failure, FailureKind::Unsupported),
        _ => failure,
    }
}

type Connected = Result<std::sync::Arc<dyn crate::Channel>, Failure>;

trait IfText: Sized {
    fn if_text(self) -> Option<Self>;
}

impl IfText for crate::Incoming {
    fn if_text(self) -> Option<Self> {
        (!self.text().is_empty()).then_some(self)
    }
}
