//! Reads a whole outbox, for another store to take over.

use crate::Sqlite;
use crate::database::{Database, FILE, Failure, LOCK, create_folder, unusable};
use crate::replies::{self, text};
use rusqlite::Connection;
use sha2::{Digest, Sha256};
use std::fs::{File, TryLockError};
use std::io::ErrorKind::NotFound;
use std::path::Path;
use tempfile::TempDir;
use tutur_engine::Error;
use tutur_engine::shared_store::Entry;

/// A copy of an outbox, in the current format. Opening the outbox itself could migrate it, or fold its log into it.
pub struct Export {
    store: Sqlite,
    /// Dropped after the store.
    _copy: TempDir,
    /// Keeps a gateway from starting on the outbox meanwhile.
    _lock: Option<File>,
}

impl Export {
    /// Copies the outbox in this folder, and changes nothing there.
    ///
    /// # Errors
    /// If there is none, a gateway is using it, or it cannot be read.
    pub fn of(folder: &Path) -> Result<Self, Error> {
        let copy = || -> Result<Self, Failure> {
            if folder.is_file() {
                return Err(format!("it is a file; name the folder that holds {FILE}").into());
            }
            if !folder.join(FILE).try_exists()? {
                return Err(format!("there is no {FILE}").into());
            }
            let lock = File::open(folder.join(LOCK)).ok();
            if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock_shared) {
                return Err("a gateway is using it; stop that first, or its replies would be delivered twice".into());
            }
            let copy = TempDir::new()?;
            let private = copy.path().join("outbox");
            create_folder(&private)?;
            for name in [FILE.to_owned(), format!("{FILE}-wal")] {
                // Not `fs::copy`, which would make the copy of a read-only file read-only.
                match File::open(folder.join(&name)) {
                    Err(error) if error.kind() == NotFound => {}
                    file => drop(std::io::copy(&mut file?, &mut File::create(private.join(name))?)?),
                }
            }
            let store = Database::try_open(&private).map(Sqlite::new)?;
            Ok(Self { store, _copy: copy, _lock: lock })
        };
        copy().map_err(|error| unusable(folder, error))
    }

    /// The same for as long as the outbox has the same replies and notes.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn fingerprint(&self) -> Result<String, Error> {
        let sql = "SELECT id || ' ' || state || ' ' || active_at FROM replies UNION ALL SELECT key || ' ' || value FROM notes";
        let mut digest = Sha256::new();
        self.store.select(|db| {
            db.prepare(sql)?.query_map([], |row| text(row, 0))?.try_for_each(|row| row.map(|it| digest.update(it)))
        })?;
        Ok(hex::encode(digest.finalize()))
    }

    /// Every reply, in the order in which they were last active, and then every note, in the order of their setting.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn entries(&self) -> Result<impl Iterator<Item = Result<Entry, Error>>, Error> {
        let rows = |sql| self.store.select(|db| db.prepare(sql)?.query_map([], |row| row.get(0))?.collect());
        let replies: Vec<i64> = rows("SELECT rowid FROM replies ORDER BY active_at, rowid")?;
        let notes: Vec<i64> = rows("SELECT rowid FROM notes ORDER BY rowid")?;
        let replies = replies.into_iter().map(|row| self.store.select(|db| reply(db, row)));
        Ok(replies.chain(notes.into_iter().map(|row| self.store.select(|db| note(db, row)))))
    }
}

fn reply(db: &Connection, row: i64) -> rusqlite::Result<Entry> {
    let sql = "SELECT id, state, target, receipt, created_at, active_at, frees_id FROM replies WHERE rowid = ?1";
    db.prepare_cached(sql)?.query_row([row], |row| {
        let summary = replies::summary_of(row)?;
        let mut content = Box::new(replies::read(db, &summary.id)?.unwrap_or_default());
        content.active_at = replies::time(row, 5)?;
        Ok(Entry::Reply { summary, content, frees_id: row.get(6)? })
    })
}

fn note(db: &Connection, row: i64) -> rusqlite::Result<Entry> {
    db.prepare_cached("SELECT key, value, expires_at FROM notes WHERE rowid = ?1")?.query_row([row], |row| {
        let expires_at = row.get::<_, Option<i64>>(2)?.map(i64::unsigned_abs);
        Ok(Entry::Note { key: text(row, 0)?, value: text(row, 1)?, expires_at })
    })
}
