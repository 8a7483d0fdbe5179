//! Replies as rows.

use crate::millis;
use rusqlite::{Connection, OptionalExtension, Result, Row, params};
use tutur_engine::store::{Bytes, Change, Claim, Head, Record, State, StoredReply, Summary, Verdict};

/// When the records of a reply that is done are erased.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Erase {
    Now,
    /// By [`erase_some_leftovers`].
    Later,
}

/// A damaged text is given as far as it can be read. Tutur then fails that reply, and not the whole outbox.
fn optional_text(row: &Row<'_>, column: usize) -> Result<Option<String>> {
    Ok(row.get_ref(column)?.as_bytes_or_null()?.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
}

pub(crate) fn text(row: &Row<'_>, column: usize) -> Result<String> {
    optional_text(row, column).map(Option::unwrap_or_default)
}

pub(crate) fn time(row: &Row<'_>, column: usize) -> Result<u64> {
    row.get(column).map(i64::unsigned_abs)
}

fn state_named(name: &str) -> State {
    match name {
        "pending" => State::Pending,
        "failed" => State::Failed,
        _ => State::Done,
    }
}

fn state(db: &Connection, id: &str) -> Result<Option<State>> {
    let mut select = db.prepare_cached("SELECT state FROM replies WHERE id = ?1")?;
    select.query_row([id], |row| Ok(state_named(&text(row, 0)?))).optional()
}

pub(crate) fn apply(db: &Connection, change: &Change, now: u64, erase: Erase) -> Result<Verdict> {
    let (id, now) = (&change.id, millis(now));
    if let Some(head) = &change.head
        && !begin(db, id, head, now)?
    {
        return Ok(Verdict::NotHeld);
    }
    let sql = "UPDATE replies SET checkpoint = coalesce(?2, checkpoint), active_at = coalesce(?3, active_at)
               WHERE id = ?1 AND state = 'pending'";
    // A reply that an operator has discarded takes nothing but its outcome.
    let is_pending = db.prepare_cached(sql)?.execute(params![id, change.checkpoint, change.active.then_some(now)])? > 0;
    if is_pending {
        append(db, id, &change.records)?;
    }
    if let Some(outcome) = &change.outcome {
        let sql = "UPDATE replies SET state = 'failed', receipt = ?2, frees_id = ?3, active_at = ?4 WHERE id = ?1";
        db.prepare_cached(sql)?.execute(params![id, outcome.receipt, outcome.frees_id, now])?;
        if !(outcome.retriable && is_pending) {
            close(db, id, erase)?;
        }
    }
    Ok(Verdict::Stored)
}

/// Gives whether the id was free.
fn begin(db: &Connection, id: &str, head: &Head, now: i64) -> Result<bool> {
    if db.prepare_cached("DELETE FROM replies WHERE id = ?1 AND state != 'pending' AND frees_id")?.execute([id])? > 0 {
        erase_records(db, id)?;
    }
    let sql = "INSERT OR IGNORE INTO replies (id, state, target, settings, created_at, active_at)
               VALUES (?1, 'pending', ?2, ?3, ?4, ?4)";
    Ok(db.prepare_cached(sql)?.execute(params![id, head.target, head.settings, now])? > 0)
}

pub(crate) fn append(db: &Connection, id: &str, records: &[Record]) -> Result<()> {
    let sql = "INSERT INTO events (reply, kind, text, detail, data) VALUES (?1, ?2, ?3, ?4, ?5)";
    let mut insert = db.prepare_cached(sql)?;
    records.iter().try_for_each(|Record { kind, text, detail, data }| {
        insert.execute(params![id, kind, text, detail, data.as_deref()]).map(drop)
    })
}

/// Keeps the receipt and erases the content.
fn close(db: &Connection, id: &str, erase: Erase) -> Result<()> {
    if erase == Erase::Now {
        erase_records(db, id)?;
    }
    let sql = "UPDATE replies SET state = 'done', settings = NULL, checkpoint = NULL WHERE id = ?1";
    db.prepare_cached(sql)?.execute([id]).map(drop)
}

pub(crate) fn erase_records(db: &Connection, id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM events WHERE reply = ?1")?.execute([id]).map(drop)
}

/// Erases a few records of replies that are done, and gives whether it found any.
pub(crate) fn erase_some_leftovers(db: &Connection) -> Result<bool> {
    let sql = "DELETE FROM events WHERE rowid IN (
                   SELECT events.rowid FROM events CROSS JOIN replies ON id = reply WHERE state = 'done' LIMIT 8)";
    Ok(db.prepare_cached(sql)?.execute([])? > 0)
}

pub(crate) fn records(db: &Connection, id: &str) -> Result<Vec<Record>> {
    let record = |row: &Row<'_>| {
        let data = row.get::<_, Option<Vec<u8>>>(3)?.map(Bytes::from);
        Ok(Record { kind: row.get::<_, String>(0)?.into(), text: row.get(1)?, detail: row.get(2)?, data })
    };
    // No kind has this name, so the reply fails as damaged.
    let damaged = || Record { kind: "unreadable".into(), text: String::new(), detail: None, data: None };
    let mut select =
        db.prepare_cached("SELECT kind, text, detail, data FROM events WHERE reply = ?1 ORDER BY rowid")?;
    select.query_map([id], |row| Ok(record(row).unwrap_or_else(|_: rusqlite::Error| damaged())))?.collect()
}

pub(crate) fn read(db: &Connection, id: &str) -> Result<Option<StoredReply>> {
    let sql = "SELECT target, settings, checkpoint, active_at FROM replies WHERE id = ?1 AND state != 'done'";
    let reply = db.prepare_cached(sql)?.query_row([id], |row| {
        let mut reply = StoredReply::default();
        (reply.id, reply.head) = (id.to_owned(), Head::new(text(row, 0)?, text(row, 1)?));
        (reply.checkpoint, reply.active_at) = (optional_text(row, 2)?, time(row, 3)?);
        reply.records = records(db, id)?;
        Ok(reply)
    });
    reply.optional()
}

const SELECT_SUMMARY: &str = "SELECT id, state, target, receipt, created_at FROM replies";

pub(crate) fn summary_of(row: &Row<'_>) -> Result<Summary> {
    let mut summary = Summary::default();
    (summary.id, summary.state, summary.target) = (text(row, 0)?, state_named(&text(row, 1)?), text(row, 2)?);
    (summary.receipt, summary.created_at) = (optional_text(row, 3)?, time(row, 4)?);
    Ok(summary)
}

pub(crate) fn summary(db: &Connection, id: &str) -> Result<Option<Summary>> {
    db.prepare_cached(&format!("{SELECT_SUMMARY} WHERE id = ?1"))?.query_row([id], summary_of).optional()
}

pub(crate) fn list(db: &Connection) -> Result<Vec<Summary>> {
    let sql = format!("{SELECT_SUMMARY} WHERE state IN ('pending', 'failed') ORDER BY rowid");
    db.prepare(&sql)?.query_map([], summary_of)?.collect()
}

fn ids_where(db: &Connection, condition: &str) -> Result<Vec<String>> {
    let mut select = db.prepare_cached(&format!("SELECT id FROM replies WHERE {condition} ORDER BY rowid"))?;
    select.query_map([], |row| text(row, 0))?.collect()
}

/// At the `start` that is every pending reply, and later those that an operator has retried.
pub(crate) fn unclaimed(db: &Connection, start: bool) -> Result<Claim> {
    let mut claim = Claim::default();
    for id in ids_where(db, if start { "state = 'pending'" } else { "request = 'retry' AND +state = 'pending'" })? {
        claim.replies.extend(read(db, &id)?);
    }
    claim.discarded = ids_where(db, "request = 'drop'")?;
    Ok(claim)
}

pub(crate) fn has_requests(db: &Connection) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM replies WHERE request IS NOT NULL")?.exists([])
}

/// Only the requests that this claim answers: an operator may have made another since.
pub(crate) fn clear_requests(db: &Connection, claim: &Claim) -> Result<()> {
    let retried = claim.replies.iter().map(|reply| (&reply.id, "retry"));
    let mut clear = db.prepare_cached("UPDATE replies SET request = NULL WHERE id = ?1 AND request = ?2")?;
    retried.chain(claim.discarded.iter().map(|id| (id, "drop"))).try_for_each(|it| clear.execute(it).map(drop))
}

pub(crate) fn retry(db: &Connection, id: &str, now: u64) -> Result<Option<State>> {
    let before = state(db, id)?;
    let sql = "UPDATE replies SET state = 'pending', request = 'retry', receipt = NULL, active_at = ?2
               WHERE id = ?1 AND state = 'failed'";
    // An operator's command does not migrate the file, and format 1 lacks this column.
    if db.execute(sql, params![id, millis(now)])? > 0 && db.column_exists(None, "replies", "frees_id")? {
        db.execute("UPDATE replies SET frees_id = 0 WHERE id = ?1", [id])?;
    }
    Ok(before)
}

pub(crate) fn discard(db: &Connection, id: &str, receipt: &str, now: u64) -> Result<Option<State>> {
    let before = state(db, id)?;
    let sql = "UPDATE replies SET request = 'drop', receipt = coalesce(receipt, ?2), active_at = ?3
               WHERE id = ?1 AND state != 'done'";
    if db.execute(sql, params![id, receipt, millis(now)])? > 0 {
        close(db, id, Erase::Now)?;
    }
    Ok(before)
}

pub(crate) fn prune(db: &Connection, ended_before: u64) -> Result<()> {
    let old = "FROM replies WHERE state IN ('done', 'failed') AND active_at < ?1";
    db.execute(&format!("DELETE FROM events WHERE reply IN (SELECT id {old})"), [millis(ended_before)])?;
    db.execute(&format!("DELETE {old}"), [millis(ended_before)]).map(drop)
}
