#![doc = include_str!("../README.md")]

mod database;
#[cfg(feature = "export")]
mod export;
mod migration;
mod notes;
mod replies;

#[cfg(feature = "export")]
pub use export::Export;

use database::{Database, Need};
use parking_lot::Mutex;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tutur_engine::store::{Change, Claim, State, Store, StoredReply, Summary, Verdict, async_trait};
use tutur_engine::{Error, ErrorKind};

/// A change with less content than this may use the space that is kept free, unless it only brings input.
const SMALL_CHANGE_BYTES: usize = 4096;

/// An outbox's SQLite database. One gateway at a time delivers from it, so that one holds every pending reply.
pub struct Sqlite {
    database: Arc<Mutex<Database>>,
    /// The replies of earlier processes have been claimed.
    has_claimed: AtomicBool,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Storage, format!("the outbox cannot be used: {cause}"))
}

impl Sqlite {
    /// Opens or creates the outbox in this folder for delivery, and migrates one of an earlier format.
    ///
    /// # Errors
    /// If another gateway is using it, a later release wrote it, or it cannot be read or migrated.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Database::open(folder).map(Self::new)
    }

    /// Opens the outbox for an operator, beside any gateway that is using it. Gives `None` if there is none yet.
    ///
    /// # Errors
    /// If a later release wrote it, or it cannot be read.
    pub fn inspect(folder: &Path) -> Result<Option<Self>, Error> {
        Ok(Database::inspect(folder)?.map(Self::new))
    }

    /// An outbox that ends with the process.
    ///
    /// # Errors
    /// If there is no memory for it.
    pub fn in_memory() -> Result<Self, Error> {
        Database::in_memory().map(Self::new).map_err(failed)
    }

    /// The same database, as the next process would find it. For simulations.
    #[doc(hidden)]
    #[must_use]
    pub fn reopened(&self) -> Self {
        Self { database: self.database.clone(), has_claimed: false.into() }
    }

    /// Runs SQL whose result is one number. For simulations.
    #[doc(hidden)]
    pub fn query(&self, sql: &str) -> Result<i64, Error> {
        self.database.lock().connection().query_row(sql, [], |row| row.get(0)).map_err(failed)
    }

    fn new(database: Database) -> Self {
        Self { database: Arc::new(Mutex::new(database)), has_claimed: false.into() }
    }

    fn select<T>(&self, select: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        select(self.database.lock().connection()).map_err(failed)
    }

    fn write<T>(&self, need: Need, write: impl Fn(&rusqlite::Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        self.database.lock().write(need, write).map_err(failed)
    }
}

fn brings_input(change: &Change) -> bool {
    let size = |record: &tutur_engine::store::Record| record.text.len() + record.data.as_ref().map_or(0, |it| it.len());
    let is_progress = change.checkpoint.is_some() || change.outcome.is_some();
    change.head.is_some() || !is_progress || change.records.iter().map(size).sum::<usize>() > SMALL_CHANGE_BYTES
}

fn only_closes(change: &Change) -> bool {
    change.head.is_none() && change.outcome.as_ref().is_some_and(|outcome| !outcome.retriable)
}

#[async_trait]
impl Store for Sqlite {
    async fn commit(&self, changes: &[Change], now: u64) -> Result<Vec<Verdict>, Error> {
        let need = if changes.iter().any(brings_input) { Need::NewInput } else { Need::Progress };
        let apply_all = |erase| {
            self.write(need, |db| changes.iter().map(|change| replies::apply(db, change, now, erase)).collect())
        };
        match apply_all(replies::Erase::Now) {
            // Erasing takes room in the log before it frees any, so on a full disk it is done a little at a time.
            Err(_) if changes.iter().all(only_closes) => {
                let verdicts = apply_all(replies::Erase::Later)?;
                self.compact().await;
                Ok(verdicts)
            }
            result => result,
        }
    }

    async fn claim(&self) -> Result<Claim, Error> {
        let is_first = !self.has_claimed.load(Relaxed);
        let claim = self.select(|db| replies::unclaimed(db, is_first))?;
        if self.select(replies::has_requests)? {
            match self.write(Need::Progress, |db| replies::clear_requests(db, &claim)) {
                // A full disk must not keep the gateway from starting. The requests are then seen a second time.
                Err(_) if is_first => {}
                cleared => cleared?,
            }
        }
        self.has_claimed.store(true, Relaxed);
        Ok(claim)
    }

    async fn summary(&self, id: &str) -> Result<Option<Summary>, Error> {
        self.select(|db| replies::summary(db, id))
    }

    async fn read(&self, id: &str) -> Result<Option<StoredReply>, Error> {
        self.select(|db| replies::read(db, id))
    }

    async fn list(&self) -> Result<Vec<Summary>, Error> {
        self.select(replies::list)
    }

    async fn retry(&self, id: &str, now: u64) -> Result<Option<State>, Error> {
        self.write(Need::Progress, |db| replies::retry(db, id, now))
    }

    async fn discard(&self, id: &str, receipt: &str, now: u64) -> Result<Option<State>, Error> {
        self.write(Need::Progress, |db| replies::discard(db, id, receipt, now))
    }

    async fn note(&self, key: &str, now: u64) -> Result<Option<String>, Error> {
        self.select(|db| notes::get(db, key, now))
    }

    async fn notes_under(&self, prefix: &str, now: u64) -> Result<Vec<String>, Error> {
        self.select(|db| notes::under(db, prefix, now))
    }

    async fn set_note(&self, key: &str, value: &str, expires_at: Option<u64>) -> Result<(), Error> {
        self.write(Need::NewInput, |db| notes::set(db, key, value, expires_at))
    }

    async fn delete_note(&self, key: &str) -> Result<(), Error> {
        self.write(Need::Progress, |db| notes::delete(db, key))
    }

    async fn prune(&self, ended_before: u64, now: u64) -> Result<(), Error> {
        self.write(Need::Progress, |db| replies::prune(db, ended_before).and_then(|()| notes::prune(db, now)))
    }

    async fn compact(&self) {
        self.database.lock().compact(replies::erase_some_leftovers);
    }
}

/// A time as SQLite holds it.
fn millis(time: u64) -> i64 {
    time.try_into().unwrap_or(i64::MAX)
}
