//! The one task that touches the database. It stores all replies' changes in group commits.

use super::database::Database;
use super::entry::{Batch, Entry};
use super::{closed, failed, now, rows};
use crate::Error;
use crate::sync::lock;
use rusqlite::Connection;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout};

/// How long input may stay unwritten when nobody waits for it.
const LAZY_COMMIT: Duration = Duration::from_millis(250);
/// After this much quiet the write-ahead log is emptied, and pruned text with it.
const QUIET: Duration = Duration::from_secs(2);
const PRUNE_INTERVAL: Duration = Duration::from_secs(600);
/// How long a failed write makes the outbox refuse new replies unheard.
const REFUSE_FOR: Duration = Duration::from_secs(2);

type Query = Box<dyn FnOnce(&Connection) + Send>;

#[derive(Default)]
pub(super) struct Queue {
    work: Mutex<Work>,
    arrived: Notify,
    hurried: Notify,
}

#[derive(Default)]
struct Work {
    entries: Vec<Arc<Entry>>,
    queries: Vec<Query>,
    closed: bool,
    /// Dropped when the writer has let go of the folder.
    on_closed: Vec<oneshot::Sender<()>>,
    stopped: bool,
    /// When, why, and whether it held a file: a disk too full for that may still have room for text.
    last_failure: Option<(Instant, Error, bool)>,
}

impl Queue {
    pub(super) fn add_entry(&self, entry: Arc<Entry>) {
        let mut work = lock(&self.work);
        if work.closed {
            drop(work);
            drop(entry.take());
            return;
        }
        work.entries.push(entry);
        if work.entries.len() == 1 {
            self.arrived.notify_one();
        }
    }

    pub(super) fn hurry(&self) {
        self.hurried.notify_one();
    }

    /// Runs after every change made before it is committed.
    pub(super) async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (answer, answered) = oneshot::channel();
        {
            let mut work = lock(&self.work);
            if work.closed {
                return Err(closed());
            }
            work.queries.push(Box::new(|db| drop(answer.send(query(db).map_err(failed)))));
        }
        self.hurry();
        answered.await.unwrap_or_else(|_| Err(closed()))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let work = lock(&self.work);
        match &work.last_failure {
            _ if work.closed => Err(closed()),
            Some((at, error, false)) if at.elapsed() < REFUSE_FOR => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.work).closed
    }

    /// The receiver ends when the writer has.
    pub(super) fn close(&self) -> oneshot::Receiver<()> {
        let (done, ended) = oneshot::channel();
        let mut work = lock(&self.work);
        work.closed = true;
        if !work.stopped {
            work.on_closed.push(done);
        }
        self.hurry();
        ended
    }
}

/// Writes until the queue is closed. It blocks, so it needs a thread of its own unless the database is in memory.
pub(super) async fn run(queue: Arc<Queue>, database: Arc<Mutex<Database>>) {
    let (mut written_at, mut prune_at) = (None, Instant::now());
    loop {
        tokio::select! {
            biased;
            () = queue.hurried.notified() => {}
            () = queue.arrived.notified() => drop(timeout(LAZY_COMMIT, queue.hurried.notified()).await),
            () = tokio::time::sleep(QUIET) => {}
        }
        let (entries, queries, closed) = {
            let mut work = lock(&queue.work);
            (std::mem::take(&mut work.entries), std::mem::take(&mut work.queries), work.closed)
        };
        let db = &mut lock(&database).connection;
        if !entries.is_empty() {
            write_all(db, &queue, entries);
            written_at = Some(Instant::now());
        }
        queries.into_iter().for_each(|query| query(db));
        if closed {
            break;
        }
        // Both can wait for the next time if they fail, and a failing disk is reported by the writes.
        if prune_at <= Instant::now() {
            prune_at = Instant::now() + PRUNE_INTERVAL;
            let _ = commit(db, |db| rows::prune(db, now()));
        }
        if written_at.take_if(|at| at.elapsed() >= QUIET).is_some() {
            let _ = shrink(db);
        }
    }
    drop(database);
    let mut work = lock(&queue.work);
    work.stopped = true;
    work.on_closed.clear();
}

fn commit(db: &mut Connection, write: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> rusqlite::Result<()> {
    let transaction = db.transaction()?;
    write(&transaction)?;
    transaction.commit()
}

fn shrink(db: &Connection) -> rusqlite::Result<()> {
    // The pragma frees one page for each step.
    db.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
}

fn write_all(db: &mut Connection, queue: &Queue, entries: Vec<Arc<Entry>>) {
    let batches: Vec<(Arc<Entry>, Batch)> = entries.into_iter().map(|entry| (entry.clone(), entry.take())).collect();
    let now = now();
    let write = |db: &Connection, entry: &Entry, batch: &Batch| rows::write(db, &entry.id, &batch.changes, now);
    let together = commit(db, |db| batches.iter().try_for_each(|(entry, batch)| write(db, entry, batch)));
    if together.is_err() {
        // The log may hold the very space that is missing.
        let _ = shrink(db);
    }
    for (entry, batch) in batches {
        // One by one, so that an attachment too big for the disk holds up no other reply.
        let result = if together.is_ok() { Ok(()) } else { commit(db, |db| write(db, &entry, &batch)).map_err(failed) };
        if let Err(error) = &result {
            if lock(&queue.work).last_failure.as_ref().is_none_or(|(at, ..)| at.elapsed() >= REFUSE_FOR) {
                tracing::error!("{error}");
            }
            lock(&queue.work).last_failure = Some((Instant::now(), error.clone(), batch.changes.holds_a_file()));
        }
        entry.settle(batch, result);
    }
}
