//! A store that several gateways use as one. Each is then a *node*.
//!
//! A node has an *epoch*, a number that the store gives it as it joins. The store refuses every write of a node that
//! has been removed. A node *owns* the accounts that it has leased, and holds their pending replies. The node that
//! began a reply is its *reader*, and may add records to it whoever holds it.

use crate::Error;
use crate::store::{Record, Store, StoredReply, Summary, async_trait};
use std::time::Duration;

/// A node that has not renewed for this long, on the store's clock, may be removed.
pub const LEASE: Duration = Duration::from_secs(10);
pub(crate) const SILENT_AFTER: Duration = Duration::from_secs(3);

/// Every call of a node's store waits for as long as the database cannot be reached, unless it says otherwise. A write
/// takes effect once, however often it had to be tried.
#[async_trait]
pub trait SharedStore: Store {
    /// Becomes a node with a new epoch, which it gives. It tries once.
    async fn join(&self) -> Result<u64, Error>;

    /// Renews the node's lease, and tells whether it is still a node. It tries once.
    async fn renew(&self) -> Result<bool, Error>;

    /// Has the calls that wait for the database fail, and all later ones.
    fn stop_waiting(&self);

    /// Says which accounts this node can serve, and whether it is about to stop.
    async fn offer(&self, accounts: &[String], is_leaving: bool) -> Result<(), Error>;

    /// The nodes, oldest first.
    async fn nodes(&self) -> Result<Vec<Member>, Error>;

    /// Removes the nodes whose lease has run out. That frees their accounts and replies.
    async fn remove_expired(&self) -> Result<(), Error>;

    /// Leases those of these accounts that are free.
    async fn lease(&self, accounts: &[String]) -> Result<(), Error>;

    /// Frees an account and its replies.
    async fn release(&self, account: &str) -> Result<(), Error>;

    /// What concerns this node, as of one moment.
    async fn news(&self, interest: &Interest) -> Result<News, Error>;

    /// Takes the replies of these accounts that wait for a holder and have at most this number. They come in the
    /// order in which they last had input.
    async fn claim_up_to(&self, accounts: &[String], number: u64) -> Result<Vec<Claimed>, Error>;

    /// Asks whoever holds a pending reply, now or later, to cancel it.
    async fn request_cancel(&self, id: &str) -> Result<(), Error>;

    /// Leaves a letter for an account's owner, and gives its number.
    async fn post_letter(&self, account: &str, kind: &str, body: &str) -> Result<u64, Error>;

    /// The oldest letter of this kind that has no answer, with its number.
    async fn next_letter(&self, account: &str, kind: &str) -> Result<Option<(u64, String)>, Error>;

    /// Erases a letter. Its answer, if it has one, is kept for a while.
    async fn finish_letter(&self, number: u64, answer: Option<&str>) -> Result<(), Error>;

    /// A letter's answer, once it has one.
    async fn letter_answer(&self, number: u64) -> Result<Option<String>, Error>;
}

/// How the store names an account.
pub fn account_key(channel: &str, account: &str) -> String {
    format!("{channel}/{account}")
}

/// A node, as the store has it.
#[derive(Clone, Debug, Default)]
pub struct Member {
    /// Its epoch.
    pub epoch: u64,
    /// The name of its machine.
    pub host: String,
    /// Its process there.
    pub pid: u64,
    /// The release that it runs.
    pub version: String,
    /// How long ago it joined.
    pub age: Duration,
    /// How long ago it last renewed.
    pub silent_for: Duration,
    /// It is about to stop.
    pub is_leaving: bool,
    /// The accounts that it can serve.
    pub offers: Vec<String>,
    /// The accounts that it owns.
    pub accounts: Vec<String>,
    /// Those of them that have to be taken up afresh, because an import has added to them.
    pub outdated: Vec<String>,
}

impl Member {
    /// Whether it has missed several renewals. It is then given no accounts.
    pub fn is_silent(&self) -> bool {
        self.silent_for >= SILENT_AFTER
    }
}

/// How far a reply's records have been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The reply's number. Unlike its id, that is never used again.
    pub reply: u64,
    /// Records are numbered over all replies.
    pub record: u64,
}

/// What a node wants to hear of, besides what its leases imply.
#[derive(Debug, Default)]
pub struct Interest {
    /// The replies whose input it follows.
    pub followed: Vec<Position>,
    /// The ids of the replies whose end it awaits.
    pub awaited: Vec<String>,
    /// A reply on an account that no node offers may be claimed if it was last active before this time.
    pub expired_before: u64,
}

/// The answer to an [`Interest`].
#[derive(Debug, Default)]
pub struct News {
    /// It changes when nodes or leases do.
    pub layout: String,
    /// The new input of followed replies, in the order in which it was stored.
    pub input: Vec<(Position, Record)>,
    /// The numbers of the followed replies whose reader is gone. No input follows the above.
    pub orphaned: Vec<u64>,
    /// The accounts with replies for this node to claim, each with the number of its latest.
    pub waiting: Vec<(String, u64)>,
    /// The ids of the replies that it holds and is to cancel.
    pub cancelled: Vec<String>,
    /// The awaited replies that have ended, with their receipts. One that is not stored has none.
    pub ended: Vec<(String, Option<String>)>,
    /// Its accounts that have letters.
    pub with_letters: Vec<String>,
}

/// A reply that a node holds from now on.
#[derive(Debug, Default)]
pub struct Claimed {
    /// The reply so far.
    pub reply: StoredReply,
    /// Its account.
    pub account: String,
    /// Where to follow it from, if its reader lives.
    pub position: Option<Position>,
    /// It is to be cancelled.
    pub is_cancelled: bool,
}

/// One row of an outbox, for copying it to another store.
#[derive(Debug)]
#[allow(missing_docs, reason = "each field is as in the store's other types")]
pub enum Entry {
    /// A reply in any state. One that is done has no content.
    Reply { summary: Summary, content: Box<StoredReply>, frees_id: bool },
    /// A note.
    Note { key: String, value: String, expires_at: Option<u64> },
}
