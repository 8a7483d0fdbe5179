//! What `tutur outbox` does. It works whether or not a gateway is running: one that is takes up the requests.

use super::rows::{self, json, to_json};
use super::{Database, failed, now};
use crate::receipt::InputSummary;
use crate::{Error, ErrorKind, Receipt, Target};
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use tutur_channels::{Checkpoint, Halt, Report};

/// A reply that is waiting, or has failed and can be retried.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listed {
    #[serde(flatten)]
    pub(crate) receipt: Receipt,
    pub(crate) target: Target,
    pub(crate) age_ms: u64,
}

impl Database {
    pub(crate) fn list(&self) -> Result<Vec<Listed>, Error> {
        let sql =
            "SELECT id, receipt, target, created_at FROM replies WHERE state IN ('pending', 'failed') ORDER BY rowid";
        let listed = |row: &rusqlite::Row<'_>| {
            let id: String = row.get(0)?;
            Ok(Listed {
                receipt: json::<Option<_>>(row, 1)?.unwrap_or_else(|| Receipt::pending(&id)),
                target: json(row, 2)?,
                age_ms: (now() - row.get::<_, i64>(3)?).max(0).unsigned_abs(),
            })
        };
        (|| self.connection.prepare(sql)?.query_map([], listed)?.collect::<Result<_, _>>())().map_err(failed)
    }

    /// Has a failed reply carry on from its first unconfirmed piece.
    pub(crate) fn retry(&mut self, id: &str) -> Result<(), Error> {
        let db = self.connection.transaction().map_err(failed)?;
        if state(&db, id)? == "pending" {
            return Err(Error::new(ErrorKind::BadInput, format!("reply {id} has not failed; it is waiting its turn")));
        }
        let sql =
            "UPDATE replies SET state = 'pending', request = 'retry', receipt = NULL, active_at = ?2 WHERE id = ?1";
        db.execute(sql, params![id, now()]).and_then(|_| db.commit()).map_err(failed)
    }

    /// Removes a reply's text. One that was waiting is recorded as cancelled.
    pub(crate) fn discard(&mut self, id: &str) -> Result<(), Error> {
        let db = self.connection.transaction().map_err(failed)?;
        state(&db, id)?;
        let close = || {
            let sql = "UPDATE replies SET request = 'drop' WHERE id = ?1 RETURNING receipt, checkpoint";
            let receipt = db.query_row(sql, [id], |row| {
                let checkpoint = json::<Checkpoint>(row, 1).unwrap_or_default();
                let cancelled =
                    || Receipt::new(id, Report::at(checkpoint, Some(Halt::Cancelled)), InputSummary::default());
                Ok(row.get::<_, Option<String>>(0)?.unwrap_or_else(|| to_json(&cancelled())))
            })?;
            rows::close(&db, id, &receipt, now())
        };
        close().and_then(|()| db.commit()).map_err(failed)
    }
}

/// The state of a reply that still has its text.
fn state(db: &Connection, id: &str) -> Result<String, Error> {
    let state = db.query_row("SELECT state FROM replies WHERE id = ?1", [id], |row| row.get::<_, String>(0));
    let refuse = |why: &str| Err(Error::new(ErrorKind::BadInput, format!("reply {id} {why}; see `tutur outbox list`")));
    match state.optional().map_err(failed)? {
        None => refuse("is not in the outbox"),
        Some(state) if state == "done" => refuse("has ended, and its text is gone"),
        Some(state) => Ok(state),
    }
}
