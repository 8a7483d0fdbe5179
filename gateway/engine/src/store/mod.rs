//! Where an outbox is kept. Implement [`Store`] to keep it in a database of your own, and check it with
//! [`conformance::check`].
//!
//! A store holds replies and notes. A reply is a head, a list of records that only grows, a checkpoint that is
//! replaced, and in the end a receipt. A note is a small value under a key. A store gives back what it was given and
//! need understand none of it, so new kinds of event do not change it. Times are milliseconds since the Unix epoch.
//!
//! Several gateways may share one database, each through a `Store` of its own. A pending reply is then *held* by one
//! of them: the one that began it, or the last one that [claimed](Store::claim) it.

pub mod conformance;

use crate::Error;
pub use async_trait::async_trait;
pub use bytes::Bytes;
use std::borrow::Cow;

/// One gateway's connection to the database behind an outbox.
///
/// Tutur calls it from a thread that serves nothing else, so a call may block. A call that writes returns only once
/// the write would survive a crash. Its errors have the kind [`Storage`](crate::ErrorKind::Storage); they reach logs
/// and receipts, so they must hold no secret and nothing that was stored.
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// Applies the changes, in order, in one transaction. Gives a verdict for each; after an error, none is applied.
    async fn commit(&self, changes: &[Change], now: u64) -> Result<Vec<Verdict>, Error>;

    /// Takes over the pending replies that no running gateway holds: those of a gateway that is gone, and those that
    /// were [retried](Self::retry). Each is given to one gateway, once. It is called at the start and every second.
    async fn claim(&self) -> Result<Claim, Error>;

    /// A reply without its records, if there is one with this id.
    async fn summary(&self, id: &str) -> Result<Option<Summary>, Error>;

    /// A reply that is pending or failed, whole.
    async fn read(&self, id: &str) -> Result<Option<StoredReply>, Error>;

    /// The replies that are pending or failed, in the order in which they began.
    async fn list(&self) -> Result<Vec<Summary>, Error>;

    /// Makes a failed reply pending again, with no receipt, held by nobody and active `now`. Any other reply stays as
    /// it is. Gives the state that it had.
    async fn retry(&self, id: &str, now: u64) -> Result<Option<State>, Error>;

    /// Makes a pending or failed reply done, with this receipt unless it has one. Gives the state that it had. A
    /// gateway that holds it learns of this from its next [`claim`](Self::claim), and may still store its outcome.
    async fn discard(&self, id: &str, receipt: &str, now: u64) -> Result<Option<State>, Error>;

    /// The note under this key, unless it expired before `now`.
    async fn note(&self, key: &str, now: u64) -> Result<Option<String>, Error>;

    /// The notes whose keys start with `prefix` and that have not expired, in the order in which they were last set.
    async fn notes_under(&self, prefix: &str, now: u64) -> Result<Vec<String>, Error>;

    /// Sets a note, which is kept for good unless it has a time to expire.
    async fn set_note(&self, key: &str, value: &str, expires_at: Option<u64>) -> Result<(), Error>;

    /// Removes a note, if it is there.
    async fn delete_note(&self, key: &str) -> Result<(), Error>;

    /// Removes the replies that ended before `ended_before`, and the notes that expired before `now`.
    async fn prune(&self, ended_before: u64, now: u64) -> Result<(), Error>;

    /// Gives back the space of what was removed. It is called when writes have paused.
    async fn compact(&self) {}

    /// The gateway has stopped, so others may claim the replies that it holds. No call follows.
    async fn close(&self) {}
}

/// What has happened to one reply since it was last stored. The fields are applied in their order here.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Change {
    /// The reply's id.
    pub id: String,
    /// Begins the reply: pending, active now, and held by this gateway. If the id is in use, the earlier reply is
    /// replaced if its outcome [freed the id](Outcome::frees_id); otherwise the verdict is [`Verdict::NotHeld`].
    pub head: Option<Head>,
    /// Records to append.
    pub records: Vec<Record>,
    /// Replaces the checkpoint.
    pub checkpoint: Option<String>,
    /// The reply is active now.
    pub active: bool,
    /// Ends the reply now.
    pub outcome: Option<Outcome>,
    /// The reply that begins is for its account's owner to claim. Only Tutur's own shared store is told so.
    #[doc(hidden)]
    pub is_relayed: bool,
}

/// What is fixed when a reply begins.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Head {
    /// Where it goes: a [`Target`](crate::Target), as JSON.
    pub target: String,
    /// Its resolved settings.
    pub settings: String,
}

impl Head {
    /// A head as it was stored.
    pub fn new(target: impl Into<String>, settings: impl Into<String>) -> Self {
        Self { target: target.into(), settings: settings.into() }
    }
}

/// One entry of a reply's content. Its texts may hold any character, U+0000 too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// A short word that tells Tutur how to read the rest.
    pub kind: Cow<'static, str>,
    /// Its text, which may be empty.
    pub text: String,
    /// A second text.
    pub detail: Option<String>,
    /// An attachment's content.
    pub data: Option<Bytes>,
}

/// How a reply ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Its receipt.
    pub receipt: String,
    /// The reply becomes [`State::Failed`], and not [`State::Done`]. One that was discarded stays done.
    pub retriable: bool,
    /// A new reply may take its id.
    pub frees_id: bool,
}

/// What became of a [`Change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is stored.
    Stored,
    /// Nothing of it is stored, because this gateway does not hold the reply. The gateway sends no more of it.
    NotHeld,
}

/// How far a stored reply has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// It has no receipt yet.
    #[default]
    Pending,
    /// It has ended, and all of it is kept for a retry.
    Failed,
    /// It has ended. Its records, checkpoint and settings are erased.
    Done,
}

/// A reply without its content. Start from the default and set every field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The reply's id.
    pub id: String,
    /// How far it has come.
    pub state: State,
    /// As in its [`Head`].
    pub target: String,
    /// As in its [`Outcome`], once it has ended.
    pub receipt: Option<String>,
    /// When it began.
    pub created_at: u64,
}

/// A reply with all that is needed to go on with it. Start from the default and set every field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredReply {
    /// The reply's id.
    pub id: String,
    /// As it began.
    pub head: Head,
    /// In the order in which they were appended.
    pub records: Vec<Record>,
    /// The last one stored.
    pub checkpoint: Option<String>,
    /// When it was last active.
    pub active_at: u64,
}

/// What a gateway has to take up. Start from the default and set every field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// The replies that it holds from now on, in the order in which they began.
    pub replies: Vec<StoredReply>,
    /// The ids of the replies that were discarded while it held them. Any other id here is ignored.
    pub discarded: Vec<String>,
}
