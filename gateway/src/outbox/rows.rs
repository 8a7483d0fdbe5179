//! Replies as rows.

use crate::config::Settings;
use crate::store::Ending;
use crate::{Event, Receipt, Target};
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Result, Row, params};
use serde::de::DeserializeOwned;
use std::time::Duration;
use tutur_channels::{Checkpoint, Media, MediaSource, Problem};

/// How long receipts, and the text of failed replies, are kept.
const KEEP_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// What has happened to one reply since it was last written.
#[derive(Default)]
pub(super) struct Changes {
    /// The target and settings, until the reply has its row.
    pub(super) head: Option<(String, String)>,
    pub(super) events: Vec<Event>,
    pub(super) ending: Option<Ending>,
    pub(super) cancelled: bool,
    pub(super) checkpoint: Option<String>,
    /// It had input, or got a piece through.
    pub(super) active: bool,
    /// The receipt, and whether a retry could do more.
    pub(super) outcome: Option<(String, bool)>,
}

/// A pending reply, read back.
pub(super) struct Stored {
    pub(super) id: String,
    pub(super) target: Target,
    pub(super) settings: Settings,
    pub(super) checkpoint: Checkpoint,
    pub(super) active_at: u64,
    pub(super) events: Vec<Event>,
    pub(super) ending: Option<Ending>,
    pub(super) cancelled: bool,
}

impl Changes {
    pub(super) fn holds_a_file(&self) -> bool {
        self.events.iter().map(columns).any(|(.., data)| data.is_some())
    }
}

pub(super) fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    let text = row.get_ref(column)?.as_str_or_null()?.unwrap_or("null");
    serde_json::from_str(text)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}

pub(super) fn write(db: &Connection, id: &str, changes: &Changes, now: i64) -> Result<()> {
    if let Some((target, settings)) = &changes.head {
        delete_events(db, id)?;
        db.prepare_cached(
            "INSERT OR REPLACE INTO replies (id, state, target, settings, created_at, active_at)
             VALUES (?1, 'pending', ?2, ?3, ?4, ?4)",
        )?
        .execute(params![id, target, settings, now])?;
    }
    if let Some((receipt, false)) = &changes.outcome {
        return close(db, id, receipt, now);
    }
    let mut insert =
        db.prepare_cached("INSERT INTO events (reply, kind, text, detail, data) VALUES (?1, ?2, ?3, ?4, ?5)")?;
    let input = changes.events.iter().map(columns).chain(changes.ending.iter().map(ending_columns));
    for (kind, text, detail, data) in input.chain(changes.cancelled.then_some(("cancelled", "", None, None))) {
        insert.execute(params![id, kind, text, detail, data])?;
    }
    if changes.checkpoint.is_some() || changes.active {
        db.prepare_cached(
            "UPDATE replies SET checkpoint = coalesce(?2, checkpoint), active_at = coalesce(?3, active_at)
             WHERE id = ?1 AND state = 'pending'",
        )?
        .execute(params![id, changes.checkpoint, changes.active.then_some(now)])?;
    }
    if let Some((receipt, true)) = &changes.outcome {
        db.prepare_cached(
            "UPDATE replies SET state = 'failed', receipt = ?2, active_at = ?3 WHERE id = ?1 AND state = 'pending'",
        )?
        .execute(params![id, receipt, now])?;
    }
    Ok(())
}

/// Keeps the receipt and prunes the text.
pub(super) fn close(db: &Connection, id: &str, receipt: &str, now: i64) -> Result<()> {
    delete_events(db, id)?;
    db.prepare_cached(
        "UPDATE replies SET state = 'done', receipt = ?2, settings = NULL, checkpoint = NULL, active_at = ?3 WHERE id = ?1",
    )?
    .execute(params![id, receipt, now])
    .map(drop)
}

fn delete_events(db: &Connection, id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM events WHERE reply = ?1")?.execute([id]).map(drop)
}

type Columns<'a> = (&'static str, &'a str, Option<&'a str>, Option<&'a [u8]>);

fn columns(event: &Event) -> Columns<'_> {
    let (kind, text) = match event {
        Event::TextDelta(text) => ("text", text.as_str()),
        Event::TextEnd => ("text_end", ""),
        Event::MessageEnd => ("message_end", ""),
        Event::ReasoningDelta(text) => ("reasoning", text.as_str()),
        Event::ToolStart(name) => ("tool_start", name.as_str()),
        Event::ToolSummary(text) => ("tool_summary", text.as_str()),
        Event::Error(message) => ("broken", message.as_str()),
        Event::Media(media) => match media.source() {
            MediaSource::File { name, data } => return ("file", name, media.caption(), Some(data)),
            MediaSource::Url(url) => return ("url", url, media.caption(), None),
            _ => ("tool_summary", media.caption().unwrap_or_default()),
        },
    };
    (kind, text, None, None)
}

fn ending_columns(ending: &Ending) -> Columns<'_> {
    match ending {
        Ending::Complete => ("complete", "", None, None),
        Ending::Broken(problem) => ("broken", problem.message(), Some(problem.reason()), None),
    }
}

/// The ids of the pending replies, in the order they were opened.
pub(super) fn pending_ids(db: &Connection) -> Result<Vec<String>> {
    db.prepare("SELECT id FROM replies WHERE state = 'pending' ORDER BY rowid")?
        .query_map([], |row| row.get(0))?
        .collect()
}

pub(super) fn read(db: &Connection, id: &str) -> Result<Stored> {
    let sql = "SELECT target, settings, checkpoint, active_at FROM replies WHERE id = ?1";
    let mut reply = db.prepare_cached(sql)?.query_row([id], |row| {
        Ok(Stored {
            id: id.to_owned(),
            target: json(row, 0)?,
            settings: json(row, 1)?,
            checkpoint: json::<Option<_>>(row, 2)?.unwrap_or_default(),
            active_at: row.get::<_, i64>(3)?.unsigned_abs(),
            events: Vec::new(),
            ending: None,
            cancelled: false,
        })
    })?;
    let mut select =
        db.prepare_cached("SELECT kind, text, detail, data FROM events WHERE reply = ?1 ORDER BY rowid")?;
    let mut rows = select.query([id])?;
    while let Some(row) = rows.next()? {
        let (kind, text, detail): (String, String, Option<String>) = (row.get(0)?, row.get(1)?, row.get(2)?);
        let event = match kind.as_str() {
            "text" => Event::TextDelta(text),
            "text_end" => Event::TextEnd,
            "message_end" => Event::MessageEnd,
            "reasoning" => Event::ReasoningDelta(text),
            "tool_start" => Event::ToolStart(text),
            "tool_summary" => Event::ToolSummary(text),
            "url" => Event::Media(detail.into_iter().fold(Media::url(text), Media::with_caption)),
            "file" => {
                Event::Media(detail.into_iter().fold(Media::file(text, row.get::<_, Vec<u8>>(3)?), Media::with_caption))
            }
            "complete" | "broken" => {
                reply.ending =
                    Some(detail.map_or(Ending::Complete, |reason| Ending::Broken(Problem::new(reason, text))));
                continue;
            }
            "cancelled" => {
                reply.cancelled = true;
                break;
            }
            _ => return Err(rusqlite::Error::InvalidColumnType(0, kind, Type::Text)),
        };
        reply.events.push(event);
    }
    Ok(reply)
}

pub(super) fn receipt(db: &Connection, id: &str) -> Result<Option<Receipt>> {
    let stored = db.prepare_cached("SELECT receipt FROM replies WHERE id = ?1")?.query_row([id], |row| json(row, 0));
    Ok(stored.optional()?.map(|receipt: Option<_>| receipt.unwrap_or_else(|| Receipt::pending(id))))
}

/// The requests that `tutur outbox` has left, as (id, request), each given once.
pub(super) fn take_requests(db: &Connection) -> Result<Vec<(String, String)>> {
    let mut select = db.prepare_cached("SELECT id, request FROM replies WHERE request IS NOT NULL")?;
    let requests: Vec<(String, String)> =
        select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_>>()?;
    for (id, request) in &requests {
        db.execute("UPDATE replies SET request = NULL WHERE id = ?1 AND request = ?2", [id, request])?;
    }
    Ok(requests)
}

/// Removes what has been kept long enough.
pub(super) fn prune(db: &Connection, now: i64) -> Result<()> {
    let before = now - KEEP_FOR.as_millis() as i64;
    let old = "FROM replies WHERE state IN ('done', 'failed') AND active_at < ?1";
    db.execute(&format!("DELETE FROM events WHERE reply IN (SELECT id {old})"), [before])?;
    db.execute(&format!("DELETE {old}"), [before])?;
    db.execute("DELETE FROM notes WHERE expires_at < ?1", [now]).map(drop)
}
