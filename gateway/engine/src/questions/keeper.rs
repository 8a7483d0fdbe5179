//! The task that sees one question through: it stores each change, closes the question when it expires, shows the
//! outcome in its message, and in the end keeps only that outcome.

use super::asked::outcome_line;
use super::entry::{Entry, State};
use super::notes::KEEP_FOR;
use super::record::{Message, Outcome, Record};
use super::{Book, Error};
use crate::Tenure;
use crate::reply::delivery_options;
use actix::Actor;
use rand::RngExt;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{sleep, timeout};
use tutur_channels::{Courier, Halt, Parcel, Posted};
use tutur_chunker::Envelope;

pub(super) const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Tells the waiters, however the task ends.
struct Stopped<'a>(&'a Book, &'a Entry);

impl Drop for Stopped<'_> {
    fn drop(&mut self) {
        self.0.remove(self.1);
        self.1.change(|state| state.has_stopped = true);
    }
}

/// `earlier` is a question that had the same ids, and whose writes must not come after this one's.
pub(super) async fn keep(book: Arc<Book>, entry: Entry, earlier: Option<Entry>) {
    let _stopped = Stopped(&book, &entry);
    if let Some(earlier) = earlier {
        earlier.change(|state| state.must_stop = true);
        earlier.wait_until(|state| state.has_stopped).await;
    }
    let work = async {
        tokio::select! {
            biased;
            () = store_changes(&book, &entry) => {}
            () = see_through(&book, &entry) => {}
        }
        let record = entry.read(|state| state.record.clone());
        entry.change(|state| state.changes_stored = state.changes);
        while book.notes.retire(&record).await.is_err() {
            sleep(RETRY_INTERVAL).await;
        }
    };
    tokio::select! {
        biased;
        _ = entry.wait_until(|state| state.must_stop) => {}
        () = work => {}
    }
}

async fn store_changes(book: &Book, entry: &Entry) {
    let mut has_failed = false;
    while entry.wait_until(|state| !state.is_stored()).await {
        let stored = store(book, entry).await;
        let had_failed = std::mem::replace(&mut has_failed, stored.is_err());
        if let Err(error) = stored {
            if !had_failed {
                tracing::error!("cannot store a question, and will keep trying: {error}");
            }
            entry.note_failure(error);
            let changes = entry.read(|state| state.changes);
            let _ = timeout(RETRY_INTERVAL, entry.wait_until(|state| state.changes > changes)).await;
        }
    }
}

async fn store(book: &Book, entry: &Entry) -> Result<(), Error> {
    let (mut record, changes, is_settled) =
        entry.read(|state| (state.record.clone(), state.changes, state.is_settled()));
    let settles = !is_settled && record.outcome != Outcome::Open;
    // Another gateway on the same database may have settled it first.
    if settles && entry.read(|state| state.changes_stored > 0 || state.was_restored) {
        let stored = book.notes.outcome(&record.key()).await?.filter(|stored| *stored != Outcome::Open);
        record.outcome = stored.unwrap_or(record.outcome);
    }
    book.notes.store(&record).await?;
    book.note_stored(entry, changes, record.outcome);
    Ok(())
}

async fn see_through(book: &Book, entry: &Entry) {
    if timeout(entry.read(|state| state.record.time_left()), entry.wait_until(State::is_settled)).await.is_err() {
        entry.close();
    }
    entry.wait_until(|state| state.is_settled() && state.record.message != Message::Unconfirmed).await;
    let record = entry.read(|state| state.record.clone());
    if let Message::Posted(posted) = &record.message {
        let node = book.replies.upgrade().and_then(|replies| replies.node.clone());
        let tenure = match node {
            Some(node) => node.next_tenure(&record.target.account_key()).await,
            None => Tenure::default(),
        };
        if !show_outcome(book, &record, posted, &tenure).await {
            // The account's next owner shows it.
            std::future::pending::<()>().await;
        }
        entry.change_record(|it| it.message = Message::Final(posted.messages().last().cloned()));
    }
    // There may be no bot any more.
    let _ = timeout(KEEP_FOR, entry.wait_until(|state| state.record.is_heard)).await;
    entry.wait_until(State::is_stored).await;
}

/// Stops the courier if the keeper stops, so that the next start can show the outcome.
struct Running(actix::Addr<Courier>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.do_send(Halt::Suspended);
    }
}

/// Gives `false` if the tenure ended first.
async fn show_outcome(book: &Book, record: &Record, posted: &Posted, tenure: &Tenure) -> bool {
    let start = || {
        let replies = book.replies.upgrade()?;
        let setup = replies.setup();
        let (_, account) = setup.account(record.target.channel(), record.target.account()).ok()?;
        let (mut options, expiry) =
            (delivery_options(&record.settings, account.profile()), setup.config.gateway().limits.expiry);
        (options.expiry, options.retry_for, options.seed) = (expiry, expiry, Some(replies.rng.lock().random()));
        let mut courier = Courier::at(account.place_apart(record.address()), options).with_gate(tenure.gate());
        let (report, courier) = (courier.report(), Running(courier.start()));
        let outcome = outcome_line(record.chosen(&record.outcome), &record.settings.notices);
        courier.0.do_send(Envelope::Barrier(Parcel::Outcome(Box::new(posted.clone()), outcome)));
        courier.0.do_send(Envelope::End);
        Some((report, courier))
    };
    let Some((report, _courier)) = start() else { return true };
    let halt = report.await.halt;
    if let Some(Halt::Failed(problem)) = &halt {
        tracing::warn!("a question's message still shows its choices: {}", problem.message());
    }
    halt != Some(Halt::Suspended)
}
