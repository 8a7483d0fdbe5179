//! The durable outbox, in SQLite.
//!
//! Actors only note changes in memory (`entry`). One writer stores them in group commits (`writer`), so no actor ever
//! waits on the disk, except that a piece is on record before it is sent.

#[cfg(feature = "cli")]
mod admin;
mod database;
mod entry;
#[cfg(feature = "cli")]
mod notes;
mod rows;
#[cfg(feature = "simulator")]
mod simulated;
mod writer;

#[cfg(feature = "cli")]
pub(crate) use admin::Listed;
pub(crate) use database::Database;
#[cfg(feature = "simulator")]
pub use simulated::SimulatedDisk;

use crate::config::Settings;
use crate::store::{ReplyLog, Requests, Store, Unfinished};
use crate::sync::lock;
use crate::{Error, ErrorKind, Receipt, Target};
use async_trait::async_trait;
use entry::Entry;
use rows::{Stored, to_json};
use rusqlite::Connection;
use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, Mutex};
use writer::Queue;

pub(crate) struct Outbox {
    queue: Arc<Queue>,
}

/// An outbox that has just been opened.
pub(crate) struct Opened {
    pub(crate) outbox: Arc<Outbox>,
    unfinished: Vec<Unfinished>,
}

impl Opened {
    pub(crate) fn into_parts(self) -> (Arc<dyn Store>, Vec<Unfinished>) {
        (self.outbox, self.unfinished)
    }
}

fn failed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Storage, format!("the outbox cannot be used: {cause}"))
}

fn closed() -> Error {
    failed("it is closed")
}

fn now() -> i64 {
    tutur_channels::unix_millis() as i64
}

/// A reply that cannot be read back is set aside, whole, so that it does not keep the others from resuming.
fn read_all(db: &Connection, ids: impl IntoIterator<Item = String>) -> Vec<Stored> {
    let read = |id: String| {
        let unreadable = |error: &_| tracing::error!(reply = id, "cannot resume from the outbox: {error}");
        rows::read(db, &id).inspect_err(unreadable).ok()
    };
    let mut replies: Vec<_> = ids.into_iter().filter_map(read).collect();
    // A reply that had begun gets its chat back first.
    replies.sort_by_key(|reply| !reply.checkpoint.has_begun());
    replies
}

impl Outbox {
    /// Opens or creates the outbox in a folder that no other process is delivering from.
    pub(crate) fn open(folder: &Path) -> Result<Opened, Error> {
        Self::on_thread(Database::claim(folder)?)
    }

    pub(crate) fn on_thread(database: Database) -> Result<Opened, Error> {
        let (opened, writer) = Self::with_writer(Arc::new(Mutex::new(database)))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(failed)?;
        std::thread::Builder::new()
            .name("tutur-outbox".into())
            .spawn(move || runtime.block_on(writer))
            .map_err(failed)?;
        Ok(opened)
    }

    /// The caller runs the writer. A simulation does so on its paused clock, and keeps the database across restarts.
    pub(crate) fn with_writer(database: Arc<Mutex<Database>>) -> Result<(Opened, impl Future<Output = ()>), Error> {
        let outbox = Arc::new(Self { queue: Arc::default() });
        let unfinished = {
            let db = &lock(&database).connection;
            // What was asked while no gateway ran is already in the rows.
            let _ = rows::take_requests(db);
            outbox.revive(read_all(db, rows::pending_ids(db).map_err(failed)?))
        };
        let writer = writer::run(outbox.queue.clone(), database);
        Ok((Opened { outbox, unfinished }, writer))
    }

    fn revive(&self, replies: Vec<Stored>) -> Vec<Unfinished> {
        let revive = |Stored { id, target, settings, checkpoint, active_at, events, ending, cancelled }| {
            let log = Entry::new(&id, self.queue.clone(), None, checkpoint.pieces_confirmed());
            Unfinished { id, target, settings, events, ending, cancelled, checkpoint, active_at, log }
        };
        replies.into_iter().map(revive).collect()
    }
}

#[async_trait]
impl Store for Outbox {
    fn begin(&self, id: &str, target: &Target, settings: &Settings) -> Result<Arc<dyn ReplyLog>, Error> {
        self.queue.check()?;
        Ok(Entry::new(id, self.queue.clone(), Some((to_json(target), to_json(settings))), 0))
    }

    async fn receipt(&self, id: &str) -> Result<Option<Receipt>, Error> {
        let id = id.to_owned();
        self.queue.query(move |db| rows::receipt(db, &id)).await
    }

    async fn take_requests(&self) -> Result<Requests, Error> {
        let take = |db: &Connection| {
            let (retry, drop): (Vec<_>, Vec<_>) = rows::take_requests(db)?.into_iter().partition(|it| it.1 == "retry");
            Ok((read_all(db, retry.into_iter().map(|it| it.0)), drop.into_iter().map(|it| it.0).collect()))
        };
        let (retry, drop) = self.queue.query(take).await?;
        Ok(Requests { retry: self.revive(retry), drop })
    }

    async fn close(&self) {
        let _ = self.queue.close().await;
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        self.queue.close();
    }
}
