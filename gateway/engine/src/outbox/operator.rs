//! What `tutur outbox` does. It works whether or not a gateway is running: one that is learns of it from the store.

use super::records::{self, Content};
use super::to_json;
use crate::receipt::InputSummary;
use crate::store::{State, Store, Summary};
use crate::{Error, ErrorKind, Receipt, Target};
use serde::Serialize;
use tutur_channels::{Halt, Report, unix_millis};

/// Looks into a store and changes its replies, without delivering any.
pub struct Operator(pub Box<dyn Store>);

/// A reply that is waiting, or has failed and can be retried.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    /// Pending while it waits.
    #[serde(flatten)]
    pub receipt: Receipt,
    /// Its channel and chat are empty if it is damaged.
    pub target: Target,
    /// How long ago it began.
    pub age_ms: u64,
}

impl Operator {
    /// The replies that wait or have failed, oldest first.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub async fn list(&self) -> Result<Vec<Listed>, Error> {
        let listed = |summary: Summary| Listed {
            receipt: records::receipt(&summary),
            target: serde_json::from_str(&summary.target).unwrap_or_else(|_| Target::new("", "")),
            age_ms: unix_millis().saturating_sub(summary.created_at),
        };
        Ok(self.0.list().await?.into_iter().map(listed).collect())
    }

    /// Has a failed reply carry on from its first unconfirmed piece.
    ///
    /// # Errors
    /// If there is no such failed reply, or the store cannot be written.
    pub async fn retry(&self, id: &str) -> Result<(), Error> {
        match with_text(id, self.0.retry(id, unix_millis()).await?)? {
            State::Failed => Ok(()),
            _ => Err(Error::new(
                ErrorKind::BadInput,
                format!("reply {id} has not failed; it is being delivered, or waiting its turn"),
            )),
        }
    }

    /// Erases a reply's text. One that was waiting is recorded as cancelled.
    ///
    /// # Errors
    /// If no such reply waits or has failed, or the store cannot be written.
    pub async fn discard(&self, id: &str) -> Result<(), Error> {
        let reply = self.0.read(id).await?.unwrap_or_default();
        let checkpoint = Content::read(reply.records, reply.checkpoint.as_deref()).checkpoint;
        let cancelled = Receipt::new(id, Report::at(checkpoint, Some(Halt::Cancelled)), InputSummary::default());
        with_text(id, self.0.discard(id, &to_json(&cancelled), unix_millis()).await?).map(drop)
    }
}

/// The state of a reply that still has its text.
fn with_text(id: &str, state: Option<State>) -> Result<State, Error> {
    let refuse = |why: &str| Err(Error::new(ErrorKind::BadInput, format!("reply {id} {why}; see `tutur outbox list`")));
    match state {
        None => refuse("is not in the outbox"),
        Some(State::Done) => refuse("has ended, and its text is gone"),
        Some(state) => Ok(state),
    }
}
