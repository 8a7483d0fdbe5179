//! Notes as rows.

use crate::millis;
use crate::replies::text;
use rusqlite::{Connection, OptionalExtension, Result, params};

pub(crate) fn get(db: &Connection, key: &str, now: u64) -> Result<Option<String>> {
    let sql = "SELECT value FROM notes WHERE key = ?1 AND (expires_at IS NULL OR expires_at >= ?2)";
    db.prepare_cached(sql)?.query_row(params![key, millis(now)], |row| text(row, 0)).optional()
}

pub(crate) fn under(db: &Connection, prefix: &str, now: u64) -> Result<Vec<String>> {
    // No UTF-8 text has the byte FF, so this is above every key with the prefix.
    let sql = "SELECT value FROM notes WHERE key >= ?1 AND key < ?1 || CAST(x'FF' AS TEXT)
               AND (expires_at IS NULL OR expires_at >= ?2) ORDER BY rowid";
    db.prepare(sql)?.query_map(params![prefix, millis(now)], |row| text(row, 0))?.collect()
}

pub(crate) fn set(db: &Connection, key: &str, value: &str, expires_at: Option<u64>) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO notes (key, value, expires_at) VALUES (?1, ?2, ?3)";
    db.prepare_cached(sql)?.execute(params![key, value, expires_at.map(millis)]).map(drop)
}

pub(crate) fn delete(db: &Connection, key: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM notes WHERE key = ?1")?.execute([key]).map(drop)
}

pub(crate) fn prune(db: &Connection, now: u64) -> Result<()> {
    db.execute("DELETE FROM notes WHERE expires_at < ?1", [millis(now)]).map(drop)
}
