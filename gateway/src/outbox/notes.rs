//! Small values that outlive the process: the bot's histories, choices and cursors.

use super::{Outbox, now};
use crate::Error;
use rusqlite::{OptionalExtension, params};
use std::time::Duration;

impl Outbox {
    pub(crate) async fn note(&self, key: String) -> Result<Option<String>, Error> {
        let sql = "SELECT value FROM notes WHERE key = ?1 AND (expires_at IS NULL OR expires_at >= ?2)";
        let now = now();
        self.queue
            .query(move |db| db.prepare_cached(sql)?.query_row(params![key, now], |row| row.get(0)).optional())
            .await
    }

    /// The values whose keys start with `prefix`, which holds none of `*?[`, in the order they were set.
    pub(crate) async fn notes_under(&self, prefix: &'static str) -> Result<Vec<String>, Error> {
        let sql =
            "SELECT value FROM notes WHERE key GLOB ?1 AND (expires_at IS NULL OR expires_at >= ?2) ORDER BY rowid";
        let asked = (format!("{prefix}*"), now());
        self.queue.query(move |db| db.prepare(sql)?.query_map(asked, |row| row.get(0))?.collect()).await
    }

    /// Returns once the value is on disk. It is pruned after `keep_for`, if that is given.
    pub(crate) async fn set_note(&self, key: String, value: String, keep_for: Option<Duration>) -> Result<(), Error> {
        let sql = "INSERT OR REPLACE INTO notes (key, value, expires_at) VALUES (?1, ?2, ?3)";
        let expires_at = keep_for.map(|keep_for| now() + keep_for.as_millis() as i64);
        self.queue.query(move |db| db.prepare_cached(sql)?.execute(params![key, value, expires_at]).map(drop)).await
    }

    pub(crate) async fn delete_note(&self, key: String) -> Result<(), Error> {
        self.queue
            .query(move |db| db.prepare_cached("DELETE FROM notes WHERE key = ?1")?.execute([key]).map(drop))
            .await
    }
}
