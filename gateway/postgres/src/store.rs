//! Replies and notes.

use crate::rows::{self, RecordColumns, get, signed};
use crate::{Postgres, Refusal, arguments};
use async_trait::async_trait;
use std::time::Duration;
use tutur_engine::Error;
use tutur_engine::shared_store::{Interest, SharedStore};
use tutur_engine::store::{Change, Claim, State, Store, StoredReply, Summary, Verdict};

/// A node that cannot say that it has stopped is removed when its lease runs out.
const LEAVE_WITHIN: Duration = Duration::from_secs(2);

#[async_trait]
impl Store for Postgres {
    async fn commit(&self, changes: &[Change], now: u64) -> Result<Vec<Verdict>, Error> {
        let (mut records, mut of_change) = (RecordColumns::default(), Vec::new());
        for (number, change) in (1_i32..).zip(changes) {
            records.add(change.head.as_ref(), &change.records);
            of_change.resize(records.kinds.len(), number);
        }
        macro_rules! column {
            ($it:ident => $value:expr) => {
                Vec::from_iter(changes.iter().map(|$it| $value))
            };
        }
        let arguments = arguments![
            signed(now),
            column!(it => &*it.id),
            column!(it => it.head.as_ref().map(|head| rows::account_of(&head.target))),
            column!(it => it.head.as_ref().map(|head| &*head.target)),
            column!(it => it.is_relayed),
            column!(it => it.checkpoint.as_deref()),
            column!(it => it.active),
            column!(it => it.outcome.as_ref().map(|outcome| &*outcome.receipt)),
            column!(it => it.outcome.as_ref().map(|outcome| outcome.retriable)),
            column!(it => it.outcome.as_ref().map(|outcome| outcome.frees_id)),
            of_change,
            records.kinds,
            records.texts,
            records.details,
            records.data,
        ];
        let sql =
            "SELECT tutur_commit($16, $17, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) AS stored";
        let stored: Vec<bool> = match self.write(sql, arguments).await {
            Ok((rows, _)) => rows.first().map_or(Ok(Vec::new()), |row| get(row, "stored"))?,
            Err(Refusal::LeaseLost) => vec![false; changes.len()],
            Err(Refusal::Other(error)) => return Err(error),
        };
        Ok(stored.into_iter().map(|is_stored| if is_stored { Verdict::Stored } else { Verdict::NotHeld }).collect())
    }

    async fn claim(&self) -> Result<Claim, Error> {
        let (news, mut claim) = (self.news(&Interest::default()).await?, Claim::default());
        let accounts: Vec<_> = news.waiting.into_iter().map(|(account, _)| account).collect();
        claim.replies = self.claim_up_to(&accounts, u64::MAX).await?.into_iter().map(|it| it.reply).collect();
        claim.discarded = news.cancelled;
        Ok(claim)
    }

    async fn summary(&self, id: &str) -> Result<Option<Summary>, Error> {
        let sql = "SELECT id, state, target, receipt, created_at FROM tutur_replies WHERE id = $1";
        self.query(sql, arguments![rows::id(id)]).await?.first().map(rows::summary).transpose()
    }

    async fn read(&self, id: &str) -> Result<Option<StoredReply>, Error> {
        let sql = "SELECT id, active_at, kind, text, detail, data,
                          CASE WHEN kind = 'settings' THEN target END AS target,
                          CASE WHEN kind = 'settings' THEN checkpoint END AS checkpoint
                   FROM tutur_replies JOIN tutur_records ON reply = number WHERE id = $1 ORDER BY position";
        rows::reply(&self.query(sql, arguments![rows::id(id)]).await?)
    }

    async fn list(&self) -> Result<Vec<Summary>, Error> {
        let sql = "SELECT id, state, target, receipt, created_at FROM (
                       SELECT * FROM tutur_replies WHERE holder IS NOT NULL AND state = 'pending'
                       UNION ALL SELECT * FROM tutur_replies WHERE state = 'failed'
                   ) AS listed ORDER BY number";
        self.query(sql, arguments![]).await?.iter().map(rows::summary).collect()
    }

    async fn retry(&self, id: &str, now: u64) -> Result<Option<State>, Error> {
        let sql = "WITH before AS (SELECT id, state FROM tutur_replies WHERE id = $1 FOR UPDATE), changed AS (
                       UPDATE tutur_replies AS it SET state = 'pending', holder = 0, receipt = NULL, frees_id = false,
                                                      is_cancelled = false, active_at = $2, ended_at = NULL
                       FROM before WHERE it.id = before.id AND before.state = 'failed'
                   ) SELECT state FROM before";
        self.query(sql, arguments![rows::id(id), signed(now)]).await?.first().map(rows::state).transpose()
    }

    async fn discard(&self, id: &str, receipt: &str, now: u64) -> Result<Option<State>, Error> {
        let sql = "WITH before AS (SELECT id, state FROM tutur_replies WHERE id = $1 FOR UPDATE), changed AS (
                       UPDATE tutur_replies AS it SET state = 'done', holder = nullif(holder, 0), reader = NULL,
                           is_cancelled = true, checkpoint = NULL, receipt = coalesce(receipt, $2), ended_at = $3
                       FROM before WHERE it.id = before.id AND before.state <> 'done'
                   ) SELECT state FROM before";
        let before = self.query(sql, arguments![rows::id(id), receipt, signed(now)]).await?;
        // A statement of its own, so that it sees the records of a commit that the first had to wait for.
        let sql = "DELETE FROM tutur_records WHERE reply = (SELECT number FROM tutur_replies WHERE id = $1 AND state = 'done')";
        self.query(sql, arguments![rows::id(id)]).await?;
        before.first().map(rows::state).transpose()
    }

    async fn note(&self, key: &str, now: u64) -> Result<Option<String>, Error> {
        let sql = "SELECT value FROM tutur_notes WHERE key = $1 AND (expires_at IS NULL OR expires_at >= $2)";
        let found = self.query(sql, arguments![key.as_bytes(), signed(now)]).await?;
        found.first().map(|row| get(row, "value").map(rows::text)).transpose()
    }

    async fn notes_under(&self, prefix: &str, now: u64) -> Result<Vec<String>, Error> {
        // No UTF-8 text has the byte FF, so the second bound is above every key with the prefix.
        let sql = r"SELECT value FROM tutur_notes WHERE key >= $1 AND key < $1 || '\xff'::bytea
                    AND (expires_at IS NULL OR expires_at >= $2) ORDER BY position";
        let found = self.query(sql, arguments![prefix.as_bytes(), signed(now)]).await?;
        found.iter().map(|row| get(row, "value").map(rows::text)).collect()
    }

    async fn set_note(&self, key: &str, value: &str, expires_at: Option<u64>) -> Result<(), Error> {
        let sql =
            "INSERT INTO tutur_notes (key, value, expires_at) SELECT $1, $2, $3 WHERE (SELECT tutur_fence($4, $5))
                   ON CONFLICT (key) DO UPDATE
                   SET value = excluded.value, expires_at = excluded.expires_at, position = excluded.position";
        self.change(sql, arguments![key.as_bytes(), value.as_bytes(), expires_at.map(signed)]).await
    }

    async fn delete_note(&self, key: &str) -> Result<(), Error> {
        let sql = "DELETE FROM tutur_notes WHERE key = $1 AND (SELECT tutur_fence($2, $3))";
        self.change(sql, arguments![key.as_bytes()]).await
    }

    /// A little at a time, and without waiting for what another node is removing.
    async fn prune(&self, ended_before: u64, now: u64) -> Result<(), Error> {
        let sql = "WITH replies AS (
                       DELETE FROM tutur_replies WHERE id IN (
                           SELECT id FROM tutur_replies WHERE ended_at < $1 LIMIT 5000 FOR UPDATE SKIP LOCKED)
                       RETURNING number
                   ), records AS (
                       DELETE FROM tutur_records WHERE reply IN (SELECT number FROM replies)
                   ), notes AS (
                       DELETE FROM tutur_notes WHERE key IN (
                           SELECT key FROM tutur_notes WHERE expires_at < $2 LIMIT 5000 FOR UPDATE SKIP LOCKED)
                       RETURNING 1
                   ), letters AS (
                       DELETE FROM tutur_letters WHERE number IN (
                           SELECT number FROM tutur_letters
                           WHERE posted_at < now() - CASE WHEN body IS NULL THEN '10 minutes' ELSE interval '7 days' END
                           FOR UPDATE SKIP LOCKED)
                   ) SELECT WHERE EXISTS (SELECT FROM replies) OR EXISTS (SELECT FROM notes)";
        while !self.query(sql, arguments![signed(ended_before), signed(now)]).await?.is_empty() {}
        Ok(())
    }

    async fn close(&self) {
        let leave = async { self.query("DELETE FROM tutur_nodes WHERE epoch = $1", arguments![self.epoch()]).await };
        let _ = tokio::time::timeout(LEAVE_WITHIN, leave).await;
    }
}
