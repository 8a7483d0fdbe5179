//! What a channel keeps beyond the life of its process.

use crate::Failure;
use async_trait::async_trait;
use std::time::Duration;

/// One account's notes, which outlive the process and which all the gateways that share a database see.
///
/// A failure is [`Transient`](crate::FailureKind::Transient), and comes within a few seconds.
#[async_trait]
pub trait AccountNotes: Send + Sync {
    /// The value under a key.
    async fn get(&self, key: &str) -> Result<Option<String>, Failure>;

    /// Returns once the value is stored. It is removed after `keep_for`, if that is given.
    async fn set(&self, key: &str, value: &str, keep_for: Option<Duration>) -> Result<(), Failure>;

    /// Removes the value under a key, if there is one.
    async fn remove(&self, key: &str) -> Result<(), Failure>;
}
