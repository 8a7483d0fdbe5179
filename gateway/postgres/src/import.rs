//! Copies another outbox in.

use crate::database::{Database, cause};
use crate::rows::{self, RecordColumns, signed};
use crate::{Failure, Postgres, failed, migration};
use sqlx::{Connection, Executor, PgConnection};
use tutur_engine::shared_store::Entry;
use tutur_engine::store::{State, StoredReply, Summary};
use tutur_engine::{Error, ErrorKind};

/// What an import has copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Imported {
    /// Replies, in any state.
    pub replies: usize,
    /// Those of them that are still to be delivered.
    pub pending: usize,
    /// Histories, questions, cursors and the like.
    pub notes: usize,
    /// Replies and notes that were left out, because the database has its own under the same id or key.
    pub known: usize,
}

impl Postgres {
    /// Copies all of the entries or none, and makes the tables if there are none. Nodes may be running.
    ///
    /// # Errors
    /// If an outbox with this fingerprint has been imported before, an entry cannot be read, or the database fails.
    pub async fn import(
        url: &str,
        fingerprint: &str,
        entries: impl Iterator<Item = Result<Entry, Error>>,
    ) -> Result<Imported, Error> {
        let database = Database::new(url, false)?;
        copy(&database, fingerprint, entries).await.map_err(|failure| match failure.downcast::<Error>() {
            Ok(error) => *error,
            Err(failure) => failed(cause(&failure)),
        })
    }
}

async fn copy(
    database: &Database,
    fingerprint: &str,
    entries: impl Iterator<Item = Result<Entry, Error>>,
) -> Result<Imported, Failure> {
    let mut connection = database.connect().await?;
    migration::upgrade(&mut connection).await?;
    let (mut db, mut imported) = (connection.begin().await?, Imported::default());
    let first = sqlx::query("INSERT INTO tutur_imports VALUES ($1) ON CONFLICT DO NOTHING").bind(fingerprint);
    if first.execute(&mut *db).await?.rows_affected() == 0 {
        return Err(
            Error::new(ErrorKind::BadInput, "this outbox has been imported already; nothing was changed").into()
        );
    }
    for entry in entries {
        match entry? {
            Entry::Reply { summary, content, frees_id } => {
                let is_new = add_reply(&mut db, &summary, &content, frees_id).await?;
                *(if is_new { &mut imported.replies } else { &mut imported.known }) += 1;
                imported.pending += usize::from(is_new && summary.state == State::Pending);
            }
            Entry::Note { key, value, expires_at } => {
                let sql = "INSERT INTO tutur_notes (key, value, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
                let add = sqlx::query(sql).bind(key.as_bytes()).bind(value.as_bytes()).bind(expires_at.map(signed));
                let is_new = add.execute(&mut *db).await?.rows_affected() > 0;
                *(if is_new { &mut imported.notes } else { &mut imported.known }) += 1;
            }
        }
    }
    // An owner reads an account's questions and waiting messages only as it takes the account.
    db.execute("UPDATE tutur_leases SET is_outdated = true").await?;
    db.commit().await?;
    Ok(imported)
}

/// Tells whether its id was free.
async fn add_reply(
    db: &mut PgConnection,
    summary: &Summary,
    content: &StoredReply,
    frees_id: bool,
) -> Result<bool, Failure> {
    let mut records = RecordColumns::default();
    let state = match summary.state {
        State::Pending => "pending",
        State::Failed => "failed",
        State::Done => "done",
    };
    if summary.state != State::Done {
        records.add(Some(&content.head), &content.records);
    }
    let sql = "WITH reply AS (
                   INSERT INTO tutur_replies (id, number, account, state, holder, frees_id, target, checkpoint, receipt,
                                              created_at, active_at, ended_at)
                   VALUES ($1, nextval('tutur_reply_numbers'), $2, $3, CASE WHEN $3 = 'pending' THEN 0 END, $4, $5, $6,
                           $7, $8, $9, CASE WHEN $3 <> 'pending' THEN $9 END)
                   ON CONFLICT (id) DO NOTHING RETURNING number
               ), records AS (
                   INSERT INTO tutur_records (reply, kind, text, detail, data)
                   SELECT number, r.* FROM reply, unnest($10::text[], $11::bytea[], $12::bytea[], $13::bytea[]) AS r
               ) SELECT FROM reply";
    let add = sqlx::query(sql).bind(&summary.id).bind(rows::account_of(&summary.target)).bind(state).bind(frees_id);
    let add = add.bind(&summary.target).bind(&content.checkpoint).bind(&summary.receipt);
    let add = add.bind(signed(summary.created_at)).bind(signed(content.active_at));
    let add = add.bind(records.kinds).bind(records.texts).bind(records.details).bind(records.data);
    Ok(add.fetch_optional(db).await?.is_some())
}
