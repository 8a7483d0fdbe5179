//! Where questions are kept: in the outbox's notes, or in memory if there is no outbox.
//!
//! | Key | Value |
//! |---|---|
//! | `question/[reply, ask]` | The whole [`Record`], until nothing is left to do for it |
//! | `outcome/[reply, ask]` | Its [`Ending`], from then on |
//! | `typed/[channel, account, chat, sender, message]` | Nothing. That message was taken, and so is a repeat of it |
//! | `answers/[channel, account, bot]` | The cursor of an account that the engine listens to |

use super::record::{Key, Outcome, Record};
use crate::{Error, ErrorKind, Outbox};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;
use tutur_channels::{Incoming, unix_millis};

pub(crate) const KEY_PREFIX: &str = "question/";
/// As long as receipts are kept.
pub(super) const KEEP_FOR: Duration = Duration::from_hours(7 * 24);
const MOST_IN_MEMORY: usize = 8192;
/// A question that is still stored as open this long after it expired belongs to a gateway that is gone.
const ABANDONED_AFTER_MS: u64 = 60_000;

/// What the store has of a question.
pub(super) enum Kept {
    Whole(Box<Record>),
    Ended(Ending),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ending {
    /// Its first button's, which tells it from a question of a later reply with the same ids.
    token: String,
    outcome: Outcome,
}

impl Kept {
    pub(super) fn token(&self) -> &str {
        match self {
            Self::Whole(record) => record.choices.first_token(),
            Self::Ended(ending) => &ending.token,
        }
    }

    pub(super) fn outcome(self) -> Outcome {
        let is_abandoned = |record: &Record| unix_millis().saturating_sub(record.expires_at) > ABANDONED_AFTER_MS;
        match self {
            Self::Whole(record) if record.outcome == Outcome::Open && is_abandoned(&record) => Outcome::Closed,
            Self::Whole(record) => record.outcome,
            Self::Ended(ending) => ending.outcome,
        }
    }
}

pub(super) enum Notes {
    /// Weak, since the outbox closes with its engine, which a ticket may outlive.
    Outbox(Weak<Outbox>),
    /// The latest values, and their keys in order. Whole records are not among them.
    Memory(Mutex<(HashMap<String, String>, VecDeque<String>)>),
}

pub(super) fn stopped() -> Error {
    Error::new(ErrorKind::Busy, "Tutur has shut down")
}

fn record_key(key: &Key) -> String {
    format!("{KEY_PREFIX}{}", json!(key))
}

fn outcome_key(key: &Key) -> String {
    format!("outcome/{}", json!(key))
}

pub(super) fn typed_key((channel, account): (&str, &str), message: &Incoming) -> String {
    format!("typed/{}", json!([channel, account, message.address().chat(), message.sender(), message.id()]))
}

impl Notes {
    pub(super) fn new(outbox: Option<&Arc<Outbox>>) -> Self {
        outbox.map_or_else(|| Self::Memory(Mutex::default()), |outbox| Self::Outbox(Arc::downgrade(outbox)))
    }

    fn outbox(&self) -> Result<Option<Arc<Outbox>>, Error> {
        let Self::Outbox(outbox) = self else { return Ok(None) };
        outbox.upgrade().map(Some).ok_or_else(stopped)
    }

    pub(super) async fn get(&self, key: String) -> Result<Option<String>, Error> {
        match self {
            Self::Outbox(outbox) => outbox.upgrade().ok_or_else(stopped)?.note(key).await,
            Self::Memory(kept) => Ok(kept.lock().0.get(&key).cloned()),
        }
    }

    pub(super) async fn set(&self, key: String, value: String) -> Result<(), Error> {
        let kept = match self {
            Self::Outbox(outbox) => {
                return outbox.upgrade().ok_or_else(stopped)?.set_note(key, value, Some(KEEP_FOR)).await;
            }
            Self::Memory(kept) => kept,
        };
        let (values, order) = &mut *kept.lock();
        if values.insert(key.clone(), value).is_none() {
            order.push_back(key);
        }
        if order.len() > MOST_IN_MEMORY {
            order.pop_front().and_then(|oldest| values.remove(&oldest));
        }
        Ok(())
    }

    pub(super) async fn store(&self, record: &Record) -> Result<(), Error> {
        let Some(outbox) = self.outbox()? else { return Ok(()) };
        let keep_for = record.time_left().min(100 * 52 * KEEP_FOR) + KEEP_FOR;
        outbox.set_note(record_key(&record.key()), json!(record).to_string(), Some(keep_for)).await
    }

    /// Keeps only the outcome. The record goes last, so a reader that starts with it always finds one of the two.
    pub(super) async fn retire(&self, record: &Record) -> Result<(), Error> {
        if let Some(key) = &record.typed_in {
            self.set(key.clone(), String::new()).await?;
        }
        let ending = Ending { token: record.choices.first_token().to_owned(), outcome: record.outcome.clone() };
        self.set(outcome_key(&record.key()), json!(ending).to_string()).await?;
        let Some(outbox) = self.outbox()? else { return Ok(()) };
        outbox.delete_note(record_key(&record.key())).await
    }

    pub(super) async fn kept(&self, key: &Key) -> Result<Option<Kept>, Error> {
        let kept = match self.get(record_key(key)).await? {
            Some(json) => Some(serde_json::from_str(&json).map(Kept::Whole)),
            None => self.get(outcome_key(key)).await?.map(|json| serde_json::from_str(&json).map(Kept::Ended)),
        };
        // Reading it again would not help, so it counts as forgotten.
        let report = |_: &serde_json::Error| tracing::error!("a question in the outbox is damaged");
        Ok(kept.and_then(|kept| kept.inspect_err(report).ok()))
    }

    /// The target of a reply, if the store has a question of it as open.
    pub(super) async fn target_of_open(&self, reply: &str) -> Result<Option<crate::Target>, Error> {
        let Some(outbox) = self.outbox()? else { return Ok(None) };
        let stored = outbox.notes_under(&format!("{KEY_PREFIX}[{},", json!(reply))).await?;
        let mut records = stored.iter().filter_map(|json| serde_json::from_str::<Record>(json).ok());
        Ok(records.find(|record| record.outcome == Outcome::Open).map(|record| record.target))
    }

    pub(super) async fn outcome(&self, key: &Key) -> Result<Option<Outcome>, Error> {
        Ok(self.kept(key).await?.map(Kept::outcome))
    }
}
