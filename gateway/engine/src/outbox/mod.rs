//! The outbox: keeps replies in a [`Store`] until they are delivered.
//!
//! Actors only note changes in memory (`log`). One task stores them in group commits (`writer`), so no actor ever
//! waits on the store, except that a piece is on record before it is sent.

mod log;
mod notes;
mod operator;
mod records;
mod writer;

pub(crate) use log::{Finished, ReplyLog, StepWriter};
pub use operator::{Listed, Operator};
pub(crate) use records::{Content, stored_receipt};
pub(crate) use writer::Queue;

use crate::cluster::{Period, Renewal};
use crate::reply::SharedReply;
use crate::shared_store::SharedStore;
use crate::store::{Claim, Head, Store, StoredReply};
use crate::{Error, ErrorKind, Receipt, Target};
use futures_util::FutureExt;
use std::fmt::Display;
use std::sync::Arc;
use tutur_config::Settings;
use writer::Pace;

/// How long a closed outbox waits for a database that cannot be reached.
const LAST_WRITES: std::time::Duration = std::time::Duration::from_secs(2);

/// A running outbox. It closes its store when it is dropped.
pub struct Outbox {
    queue: Arc<Queue>,
}

/// An outbox that has just been opened, with the replies that it held unfinished.
pub struct OpenedOutbox {
    /// For keeping notes beside the replies.
    pub outbox: Arc<Outbox>,
    pub(crate) unfinished: Vec<Unfinished>,
    /// The notes of the questions that it held.
    pub(crate) questions: Vec<String>,
    /// If the store is shared. The replies and questions then come with their accounts.
    pub(crate) joined: Option<Joined>,
}

/// A shared store that has just taken this gateway as a node.
pub(crate) struct Joined {
    pub(crate) store: Arc<dyn SharedStore>,
    pub(crate) queue: Arc<Queue>,
    /// That of the outbox's thread.
    pub(crate) runtime: tokio::runtime::Handle,
    pub(crate) epoch: u64,
    pub(crate) renewal: Renewal,
}

/// A reply that was left unfinished, and is now this process's to go on with.
pub(crate) struct Unfinished {
    pub(crate) id: String,
    pub(crate) target: Target,
    pub(crate) settings: Settings,
    pub(crate) content: Content,
    /// When it last had input or got a piece through, in milliseconds since the Unix epoch.
    pub(crate) active_at: u64,
    pub(crate) log: Arc<ReplyLog>,
    /// The node that reads its input lives, and may store more.
    pub(crate) is_followed: bool,
}

fn failed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Storage, format!("the outbox cannot be used: {cause}"))
}

fn closed() -> Error {
    failed("it is closed")
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

async fn take_up(store: &dyn Store) -> Result<(Claim, Vec<String>), Error> {
    let questions = store.notes_under(crate::questions::KEY_PREFIX, tutur_channels::unix_millis()).await?;
    Ok((store.claim().await?, questions))
}

/// Gives the result of `first`, after which the thread goes on with `writer`.
fn on_own_thread<T: Send + 'static>(
    first: impl Future<Output = Result<T, Error>> + Send + 'static,
    writer: impl Future<Output = ()> + Send + 'static,
) -> Result<T, Error> {
    let (sender, result) = std::sync::mpsc::channel();
    let run = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime.block_on(async move {
            let _ = sender.send(first.await);
            writer.await;
        }),
        Err(error) => drop(sender.send(Err(failed(error)))),
    };
    std::thread::Builder::new().name("tutur-outbox".into()).spawn(run).map_err(failed)?;
    result.recv().map_err(|_| failed("its store panicked; see the log"))?
}

impl Outbox {
    /// Starts the writer on a thread of its own.
    ///
    /// # Errors
    /// If the store cannot give the replies that it holds.
    pub fn start(store: Arc<dyn Store>) -> Result<OpenedOutbox, Error> {
        let outbox = Self { queue: Arc::default() };
        let writer = writer::run(outbox.queue.clone(), store.clone(), Pace::ALONE);
        Ok(outbox.opened(on_own_thread(async move { take_up(&*store).await }, writer)?))
    }

    /// Joins the other gateways on this store, and starts the writer on a thread of its own.
    ///
    /// # Errors
    /// If the store cannot be reached.
    pub fn start_shared(store: Arc<dyn SharedStore>) -> Result<OpenedOutbox, Error> {
        let outbox = Self { queue: Arc::default() };
        let (queue, waiting) = (outbox.queue.clone(), store.clone());
        let writer = async move {
            let stop_waiting = async {
                queue.closed().await;
                tokio::time::sleep(LAST_WRITES).await;
                waiting.stop_waiting();
                std::future::pending().await
            };
            tokio::select! {
                () = writer::run(queue.clone(), waiting.clone(), Pace::SHARED) => {}
                () = stop_waiting => {}
            }
        };
        let queue = outbox.queue.clone();
        let join = async move {
            let (renewal, runtime) = (Renewal::now(), tokio::runtime::Handle::current());
            Ok(Joined { epoch: store.join().await?, store, queue, runtime, renewal })
        };
        Ok(OpenedOutbox { joined: Some(on_own_thread(join, writer)?), ..outbox.opened(Default::default()) })
    }

    /// Starts the writer on the current arbiter, so that a paused clock drives it.
    ///
    /// # Errors
    /// If the store cannot give the replies that it holds without waiting.
    pub fn start_here(store: Arc<dyn Store>) -> Result<OpenedOutbox, Error> {
        let claim = take_up(&*store).now_or_never().ok_or_else(|| failed("its store needs a thread of its own"))??;
        let outbox = Self { queue: Arc::default() };
        actix::spawn(writer::run(outbox.queue.clone(), store, Pace::ALONE));
        Ok(outbox.opened(claim))
    }

    fn opened(self, (claim, questions): (Claim, Vec<String>)) -> OpenedOutbox {
        OpenedOutbox { unfinished: self.read_all(claim.replies), questions, outbox: Arc::new(self), joined: None }
    }

    /// Starts a reply's record.
    pub(crate) fn begin(
        &self,
        reply: &SharedReply,
        term: Option<Period>,
        is_relayed: bool,
    ) -> Result<Arc<ReplyLog>, Error> {
        self.check()?;
        let head = Head::new(to_json(&reply.asker.target), to_json(&reply.asker.settings));
        Ok(ReplyLog::begin(&reply.id, self.queue.clone(), term, head, is_relayed))
    }

    /// Whether a new reply is worth trying to store.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.queue.check()
    }

    /// Whether a pending reply's input is stored, up to a clean end.
    pub(crate) async fn is_whole(&self, id: &str) -> Result<bool, Error> {
        let id = id.to_owned();
        let reply = self.queue.query(|store| async move { store.read(&id).await }).await?;
        Ok(reply.is_some_and(|reply| records::is_whole(&reply.records)))
    }

    /// A reply's receipt, and its target if that can be read.
    pub(crate) async fn receipt(&self, id: &str) -> Result<Option<(Receipt, Option<Target>)>, Error> {
        let id = id.to_owned();
        let summary = self.queue.query(|store| async move { store.summary(&id).await }).await?;
        Ok(summary.map(|summary| (records::receipt(&summary), serde_json::from_str(&summary.target).ok())))
    }

    /// The replies to take over, and the ids of those to cancel.
    pub(crate) async fn claim(&self) -> Result<(Vec<Unfinished>, Vec<String>), Error> {
        let claim = self.queue.query(|store| async move { store.claim().await }).await?;
        Ok((self.read_all(claim.replies), claim.discarded))
    }

    /// Stores what is left, and closes the store.
    pub(crate) async fn close(&self) {
        let _ = self.queue.close().await;
    }

    fn read_all(&self, replies: Vec<StoredReply>) -> Vec<Unfinished> {
        let mut replies: Vec<_> = replies.into_iter().filter_map(|reply| self.read(reply, None)).collect();
        // A reply that had begun gets its chat back first. The others were last active when their input ended.
        replies.sort_by_key(|reply| (!reply.content.checkpoint.has_begun(), reply.active_at));
        replies
    }

    /// A reply that cannot be read back fails, and is kept whole.
    pub(crate) fn read(&self, reply: StoredReply, term: Option<Period>) -> Option<Unfinished> {
        let StoredReply { id, head, records, checkpoint, active_at } = reply;
        let content = Content::read(records, checkpoint.as_deref());
        let log = ReplyLog::resume(&id, self.queue.clone(), term, &content);
        let damage = match (serde_json::from_str(&head.target), serde_json::from_str(&head.settings), content.damage) {
            (Ok(target), Ok(settings), None) => {
                return Some(Unfinished { id, target, settings, content, active_at, log, is_followed: false });
            }
            (Err(_), ..) => "target",
            (_, Err(_), _) => "settings",
            (.., Some(damage)) => damage,
        };
        let receipt = records::damaged(&id, damage, content.checkpoint);
        tracing::error!(reply = id, "cannot resume from the outbox: {receipt}");
        log.add_outcome(&receipt, true);
        None
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        self.queue.close();
    }
}
