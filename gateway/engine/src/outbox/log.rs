//! One reply's changes, between the actors that make them and the writer that stores them.

use super::records::{self, Content};
use super::to_json;
use super::writer::Queue;
use crate::cluster::Period;
use crate::reply::Step;
use crate::store::{Change, Head, Outcome, Verdict};
use crate::{Error, ErrorKind, Receipt, Status};
use async_trait::async_trait;
use parking_lot::Mutex;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::sync::oneshot;
use tutur_channels::{Checkpoint, Journal, Problem};

/// How long a reply that cannot be stored waits before it tries again.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// One reply's record. Whatever was added before a checkpoint is stored no later than that checkpoint.
pub(crate) struct ReplyLog {
    id: String,
    this: Weak<Self>,
    queue: Arc<Queue>,
    /// The node's term, if the store is shared. Nothing is stored after it.
    term: Option<Period>,
    state: Mutex<LogState>,
}

#[derive(Default)]
struct LogState {
    unwritten: Change,
    waiters: Waiters,
    queued: bool,
    /// More than streamed text and reasoning is unwritten, so it goes into the next commit.
    is_urgent: bool,
    pieces_confirmed: u32,
    messages_recorded: usize,
    head_stored: bool,
    outcome_stored: bool,
    /// Whoever delivers the reply reads its input from the store.
    is_relayed: bool,
    /// Once this is set, nothing more is stored.
    refusal: Option<Refusal>,
}

pub(super) type Waiters = Vec<oneshot::Sender<Result<(), Error>>>;

#[derive(Clone)]
enum Refusal {
    /// The head could not be stored, so the reply was never accepted.
    NeverStored(Error),
    /// The reply with this id is another gateway's.
    NotHeld,
}

impl Refusal {
    fn error(&self) -> Error {
        match self {
            Self::NeverStored(error) => error.clone(),
            Self::NotHeld => Error::new(ErrorKind::Busy, "another gateway has the reply with this id"),
        }
    }
}

/// Adds the steps of one event to a log, so that they are stored together or not at all.
pub(crate) struct StepWriter<'a> {
    state: &'a mut LogState,
}

impl StepWriter<'_> {
    pub(crate) fn text(&mut self, text: &str) {
        records::append_text(&mut self.state.unwritten.records, text);
    }

    pub(crate) fn step(&mut self, step: &Step) {
        let LogState { unwritten, is_relayed, is_urgent, .. } = self.state;
        *is_urgent |= !matches!(step, Step::Activity(_));
        match step {
            Step::Activity(activity) if *is_relayed => records::append_activity(&mut unwritten.records, activity),
            step => unwritten.records.extend(records::of_step(step)),
        }
    }
}

impl ReplyLog {
    pub(super) fn begin(id: &str, queue: Arc<Queue>, term: Option<Period>, head: Head, is_relayed: bool) -> Arc<Self> {
        let log = Self::new(id, queue, term, LogState { is_relayed, ..LogState::default() });
        log.change(|state| (state.unwritten.head, state.unwritten.is_relayed) = (Some(head), is_relayed));
        log
    }

    pub(super) fn resume(id: &str, queue: Arc<Queue>, term: Option<Period>, content: &Content) -> Arc<Self> {
        let (pieces_confirmed, messages_recorded) = (content.checkpoint.pieces_confirmed(), content.messages_recorded);
        Self::new(
            id,
            queue,
            term,
            LogState { pieces_confirmed, messages_recorded, head_stored: true, ..LogState::default() },
        )
    }

    fn new(id: &str, queue: Arc<Queue>, term: Option<Period>, state: LogState) -> Arc<Self> {
        Arc::new_cyclic(|this| Self { id: id.into(), this: this.clone(), queue, term, state: Mutex::new(state) })
    }

    pub(super) fn term_has_ended(&self) -> bool {
        self.term.as_ref().is_some_and(Period::has_ended)
    }

    pub(crate) async fn term_ended(&self) {
        match &self.term {
            Some(term) => term.ended().await,
            None => std::future::pending().await,
        }
    }

    /// From now on another log has the delivery, and this one only the input.
    pub(crate) fn relay(&self) {
        self.state.lock().is_relayed = true;
    }

    fn change<T>(&self, change: impl FnOnce(&mut LogState) -> T) -> T {
        self.change_lazily(|state| {
            state.is_urgent = true;
            change(state)
        })
    }

    fn change_lazily<T>(&self, change: impl FnOnce(&mut LogState) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        if state.refusal.is_some() {
            (state.unwritten, state.waiters) = Default::default();
        } else if !std::mem::replace(&mut state.queued, true) {
            drop(state);
            self.this.upgrade().into_iter().for_each(|log| self.queue.add_log(log));
        }
        result
    }

    /// Notes that the reply has had input, which need not have led to any step.
    pub(crate) fn add_steps<T>(&self, add: impl FnOnce(StepWriter<'_>) -> T) -> T {
        self.change_lazily(|state| {
            state.unwritten.active = true;
            add(StepWriter { state })
        })
    }

    /// A cancelled reply may still await a call, and must not be resumed if the process dies meanwhile.
    pub(crate) fn add_cancel(&self) {
        self.change(|state| state.unwritten.records.push(records::cancelled()));
        self.queue.hurry();
    }

    /// The input has ended, with this problem if the reply is to fail. Only a holder elsewhere has to be told.
    pub(crate) fn note_end_of_input(&self, failure: Option<&Problem>) {
        if self.state.lock().is_relayed {
            self.change(|state| state.unwritten.records.extend(failure.map(records::failed)));
            self.queue.hurry();
        }
    }

    /// Text that still waits must reach the store before a new reply takes this id, or it would become part of that one.
    pub(crate) fn note_end_of_reply(&self) {
        self.state.lock().is_urgent = true;
    }

    /// Ends a reply that was begun and never started.
    pub(crate) fn abandon(&self, problem: Problem) {
        if self.state.lock().is_relayed {
            self.note_end_of_input(Some(&problem));
        } else {
            self.add_outcome(&Receipt::failed(&self.id, problem), false);
        }
    }

    /// Waits until the store has begun the reply.
    pub(crate) async fn head_stored(&self) -> Result<(), Error> {
        if self.state.lock().head_stored {
            return Ok(());
        }
        self.flush_until_stored().await.or_else(|error| self.state.lock().head_stored.then_some(()).ok_or(error))
    }

    pub(super) fn add_outcome(&self, receipt: &Receipt, retriable: bool) {
        let outcome = Outcome { receipt: to_json(receipt), retriable, frees_id: receipt.status() == Status::Failed };
        self.change(|state| state.unwritten.outcome = Some(outcome));
        self.queue.hurry();
    }

    /// Waits for one attempt to store everything so far.
    pub(crate) async fn flush(&self) -> Result<(), Error> {
        let (waiter, written) = oneshot::channel();
        self.change(|state| state.waiters.push(waiter));
        self.queue.hurry();
        written.await.unwrap_or_else(|_| Err(self.lasting_error().unwrap_or_else(super::closed)))
    }

    /// Waits until everything so far is stored, for as long as it still may be.
    pub(crate) async fn flush_until_stored(&self) -> Result<(), Error> {
        while self.flush().await.is_err() {
            if let Some(error) = self.lasting_error() {
                return Err(error);
            }
            let _ = tokio::time::timeout(RETRY_INTERVAL, self.queue.closed()).await;
        }
        Ok(())
    }

    /// Stores the receipt, and keeps the text only if the reply is `retriable`.
    pub(crate) async fn finish(&self, receipt: &Receipt, retriable: bool) -> Finished {
        self.add_outcome(receipt, retriable);
        match self.flush_until_stored().await {
            Ok(()) => Finished::Stored,
            // The outcome ends this gateway's hold on the reply, so a flush that comes just after it is refused.
            Err(_) if self.state.lock().outcome_stored => Finished::Stored,
            Err(_) if matches!(self.state.lock().refusal, Some(Refusal::NeverStored(_))) => Finished::NeverStored,
            Err(_) => Finished::LeftPending,
        }
    }

    fn lasting_error(&self) -> Option<Error> {
        let refusal = self.state.lock().refusal.as_ref().map(Refusal::error);
        refusal.or_else(|| self.queue.is_closed().then(super::closed))
    }

    pub(super) fn is_urgent(&self) -> bool {
        self.state.lock().is_urgent
    }

    pub(super) fn take(&self) -> (Change, Waiters) {
        let mut state = self.state.lock();
        (state.queued, state.is_urgent) = (false, false);
        let mut change = Change { id: self.id.clone(), ..std::mem::take(&mut state.unwritten) };
        if change.outcome.as_ref().is_some_and(|outcome| !outcome.retriable) {
            // They would be erased at once, and may be what the disk has no room for.
            (change.records, change.checkpoint) = Default::default();
        }
        (change, std::mem::take(&mut state.waiters))
    }

    /// Tells the waiters how the write went. A change that failed goes back in line, ahead of newer ones.
    pub(super) fn settle(&self, change: Change, waiters: Waiters, written: Result<Verdict, Error>) {
        let refuse = |refusal: Refusal| self.change(|state| Err(state.refusal.insert(refusal).error()));
        let result = match written {
            Ok(Verdict::Stored) => {
                let mut state = self.state.lock();
                state.head_stored = true;
                state.outcome_stored |= change.outcome.is_some();
                Ok(())
            }
            Ok(Verdict::NotHeld) => refuse(Refusal::NotHeld),
            Err(error) if change.head.is_some() => refuse(Refusal::NeverStored(error)),
            Err(error) => {
                self.change(|state| state.unwritten = followed_by(change, std::mem::take(&mut state.unwritten)));
                Err(error)
            }
        };
        for waiter in waiters {
            let _ = waiter.send(result.clone());
        }
    }
}

/// What became of a reply's receipt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Finished {
    Stored,
    /// The store has nothing of the reply, so nothing can contradict the receipt later.
    NeverStored,
    /// The store has the reply without this receipt, so the next start or another gateway ends it.
    LeftPending,
}

/// A change that could not be stored, joined to what has happened since.
fn followed_by(mut failed: Change, newer: Change) -> Change {
    failed.records.extend(newer.records);
    Change {
        checkpoint: newer.checkpoint.or(failed.checkpoint),
        active: newer.active || failed.active,
        // Closing the reply frees space, where keeping it for a retry would need more.
        outcome: failed.outcome.map(|outcome| Outcome { retriable: false, ..outcome }).or(newer.outcome),
        ..failed
    }
}

#[async_trait]
impl Journal for ReplyLog {
    /// The messages' ids are appended as records: inside each checkpoint, they would be written again for every piece.
    fn record(&self, checkpoint: &Checkpoint) {
        let (json, confirmed) = (to_json(&checkpoint.without_messages()), checkpoint.pieces_confirmed());
        self.change(|state| {
            let recorded = std::mem::replace(&mut state.messages_recorded, checkpoint.messages().len());
            state.unwritten.records.extend(checkpoint.messages().iter().skip(recorded).map(records::of_message));
            state.unwritten.active |= std::mem::replace(&mut state.pieces_confirmed, confirmed) != confirmed;
            state.unwritten.checkpoint = Some(json);
        });
        self.queue.hurry();
    }

    /// A reply that was accepted waits for the disk: sending without a record could repeat text after a crash.
    async fn sync(&self) -> Result<(), Problem> {
        self.flush_until_stored().await.map_err(|error| error.problem())
    }
}
