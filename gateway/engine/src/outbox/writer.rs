//! The one task that calls the store. It stores all replies' changes in group commits.

use super::log::ReplyLog;
use super::{closed, failed};
use crate::Error;
use crate::store::{Change, Store, Verdict};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout_at};
use tutur_channels::unix_millis;

/// How often the writer commits.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// How long input may stay unwritten when nobody waits for it.
    lazy: Duration,
    /// The least time from the start of one commit to that of the next, when many replies are open.
    least_gap: Duration,
}

impl Pace {
    pub(super) const ALONE: Self = Self { lazy: Duration::from_millis(250), least_gap: Duration::ZERO };
    /// Another node may be waiting for the input, and the database serves all of them.
    pub(super) const SHARED: Self = Self { lazy: Duration::from_millis(100), least_gap: Duration::from_millis(10) };

    /// A few replies make few commits anyway, so they are not held up.
    fn gap(self, open_replies: usize) -> Duration {
        self.least_gap.mul_f64((open_replies as f64 / MANY_REPLIES).min(1.0))
    }
}

const MANY_REPLIES: f64 = 500.0;
/// A sleep lasts at least this long, so a shorter gap is not kept.
const TIMER_STEP: Duration = Duration::from_millis(1);
/// After this long without a write, the store is compacted.
const QUIET: Duration = Duration::from_secs(2);
const PRUNE_INTERVAL: Duration = Duration::from_secs(600);
/// How long receipts, and the text of failed replies, are kept.
const KEEP_FOR: Duration = Duration::from_hours(7 * 24);
/// For how long after a failed write new replies are refused without trying to store them.
const REFUSE_FOR: Duration = Duration::from_secs(2);

type Query = Box<dyn FnOnce(Arc<dyn Store>) -> BoxFuture<'static, ()> + Send>;

/// The work that waits for the writer: one entry for each open reply at most, and one for each caller that waits.
#[derive(Default)]
pub(crate) struct Queue {
    work: Mutex<Work>,
    arrived: Notify,
    hurried: Notify,
    closing: Notify,
}

#[derive(Default)]
struct Work {
    logs: Vec<Arc<ReplyLog>>,
    queries: Vec<Query>,
    closed: bool,
    /// Dropped when the writer has closed the store.
    on_stopped: Vec<oneshot::Sender<()>>,
    stopped: bool,
    last_failure: Option<FailedWrite>,
}

struct FailedWrite {
    at: Instant,
    error: Error,
    /// A disk that is too full for a file may still have room for text.
    held_a_file: bool,
}

impl Queue {
    pub(super) fn add_log(&self, log: Arc<ReplyLog>) {
        let mut work = self.work.lock();
        if work.closed {
            drop(work);
            drop(log.take());
            return;
        }
        work.logs.push(log);
        if work.logs.len() == 1 {
            self.arrived.notify_one();
        }
    }

    /// Has the writer start at once, without waiting for more changes.
    pub(super) fn hurry(&self) {
        self.hurried.notify_one();
    }

    /// Runs after every change made before it is committed, except for streamed text that is not yet due.
    pub(crate) async fn query<T: Send + 'static, F: Future<Output = Result<T, Error>> + Send + 'static>(
        &self,
        query: impl FnOnce(Arc<dyn Store>) -> F + Send + 'static,
    ) -> Result<T, Error> {
        let (answer, answered) = oneshot::channel();
        {
            let mut work = self.work.lock();
            if work.closed {
                return Err(closed());
            }
            work.queries.push(Box::new(|store| guarded(query(store)).map(|result| drop(answer.send(result))).boxed()));
        }
        self.hurry();
        answered.await.unwrap_or_else(|_| Err(closed()))
    }

    /// Whether a new reply is worth trying to store.
    pub(super) fn check(&self) -> Result<(), Error> {
        let work = self.work.lock();
        match &work.last_failure {
            _ if work.closed => Err(closed()),
            Some(failure) if !failure.held_a_file && failure.at.elapsed() < REFUSE_FOR => Err(failure.error.clone()),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.work.lock().closed
    }

    /// Waits until the queue takes no more work.
    pub(crate) async fn closed(&self) {
        let closing = self.closing.notified();
        if !self.is_closed() {
            closing.await;
        }
    }

    /// The receiver ends when the writer has.
    pub(super) fn close(&self) -> oneshot::Receiver<()> {
        let (done, ended) = oneshot::channel();
        let mut work = self.work.lock();
        work.closed = true;
        if !work.stopped {
            work.on_stopped.push(done);
        }
        self.closing.notify_waiters();
        self.hurry();
        ended
    }

    fn note_failure(&self, error: &Error, change: &Change) {
        let held_a_file = change.records.iter().any(|record| record.data.is_some());
        let failure = FailedWrite { at: Instant::now(), error: error.clone(), held_a_file };
        let earlier = self.work.lock().last_failure.replace(failure);
        if earlier.is_none_or(|earlier| earlier.at.elapsed() >= REFUSE_FOR) {
            tracing::error!("{error}");
        }
    }
}

/// A store may be an embedder's, and its panic must not leave every reply waiting for a writer that is gone.
async fn guarded<T>(call: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    AssertUnwindSafe(call).catch_unwind().await.unwrap_or_else(|_| Err(failed("its store panicked; see the log")))
}

/// Writes until the queue is closed.
pub(super) async fn run(queue: Arc<Queue>, store: Arc<dyn Store>, pace: Pace) {
    let (mut written_at, mut prune_at, mut next_commit) = (None, Instant::now(), Instant::now());
    let (mut unwritten, mut all_due_at) = (Vec::new(), Instant::now());
    loop {
        let mut may_wait = true;
        if unwritten.is_empty() {
            may_wait = tokio::select! {
                biased;
                () = queue.hurried.notified() => false,
                () = queue.arrived.notified() => true,
                () = tokio::time::sleep(QUIET) => false,
            };
            all_due_at = Instant::now() + pace.lazy;
        }
        if may_wait {
            let _ = timeout_at(all_due_at, queue.hurried.notified()).await;
        }
        if next_commit > Instant::now() + TIMER_STEP && !(unwritten.is_empty() && queue.work.lock().logs.is_empty()) {
            tokio::time::sleep_until(next_commit).await;
        }
        let (queries, closed) = {
            let mut work = queue.work.lock();
            unwritten.append(&mut work.logs);
            (std::mem::take(&mut work.queries), work.closed)
        };
        // If streamed text went along with every other reply's commit, each delta would become a row of its own.
        let all_are_due = closed || all_due_at <= Instant::now();
        let mut logs: Vec<_> = unwritten.extract_if(.., |log| all_are_due || log.is_urgent()).collect();
        for log in logs.extract_if(.., |log| log.term_has_ended()) {
            let (change, waiters) = log.take();
            log.settle(change, waiters, Ok(Verdict::NotHeld));
        }
        if !logs.is_empty() {
            // Each open reply's log holds the queue.
            next_commit = Instant::now() + pace.gap(Arc::strong_count(&queue));
            write_all(&*store, &queue, logs).await;
            written_at = Some(Instant::now());
        }
        for query in queries {
            query(store.clone()).await;
        }
        if closed {
            break;
        }
        // Both can wait for the next time if they fail, and a failing store is reported by the writes.
        if prune_at <= Instant::now() {
            prune_at = Instant::now() + PRUNE_INTERVAL;
            let now = unix_millis();
            let _ = guarded(store.prune(now.saturating_sub(KEEP_FOR.as_millis() as u64), now)).await;
        }
        if written_at.take_if(|at| at.elapsed() >= QUIET).is_some() {
            let _ = guarded(store.compact().map(Ok)).await;
        }
    }
    let _ = guarded(store.close().map(Ok)).await;
    drop(store);
    let mut work = queue.work.lock();
    work.stopped = true;
    work.on_stopped.clear();
}

async fn commit(store: &dyn Store, changes: &[Change]) -> Result<Vec<Verdict>, Error> {
    let verdicts = guarded(store.commit(changes, unix_millis())).await?;
    if verdicts.len() == changes.len() { Ok(verdicts) } else { Err(failed("its store gave no verdict on a change")) }
}

async fn write_all(store: &dyn Store, queue: &Queue, logs: Vec<Arc<ReplyLog>>) {
    let (changes, waiters): (Vec<_>, Vec<_>) = logs.iter().map(|log| log.take()).unzip();
    let together = commit(store, &changes).await;
    for (index, (change, waiters)) in changes.into_iter().zip(waiters).enumerate() {
        let written = match &together {
            Ok(verdicts) => Ok(verdicts[index]),
            Err(error) if logs.len() == 1 => Err(error.clone()),
            // One by one, so that an attachment too big for the disk holds up no other reply.
            Err(_) => commit(store, std::slice::from_ref(&change)).await.map(|verdicts| verdicts[0]),
        };
        if let Err(error) = &written {
            queue.note_failure(error, &change);
        }
        logs[index].settle(change, waiters, written);
    }
}
