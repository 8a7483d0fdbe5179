//! Nodes, their leases, and what they pass to one another.

use crate::database::{cause, no_answer};
use crate::rows::{self, get, signed, unsigned};
use crate::{Failure, Postgres, arguments, failed, migration};
use async_trait::async_trait;
use sqlx::postgres::PgRow;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::time::timeout;
use tutur_engine::shared_store::{Claimed, Interest, LEASE, Member, News, Position, SharedStore};
use tutur_engine::{Error, ErrorKind};

const RENEW_WITHIN: Duration = Duration::from_secs(2);
/// It may have to wait for another node's migration.
const JOIN_WITHIN: Duration = Duration::from_secs(60);
/// For one account.
const MOST_LETTERS: i64 = 10_000;

impl Postgres {
    async fn try_to_join(&self) -> Result<i64, Failure> {
        let mut connection = self.database.connect().await?;
        migration::upgrade(&mut connection).await?;
        let sql = "WITH node AS (INSERT INTO tutur_nodes (host, pid, version) VALUES ($1, $2, $3) RETURNING epoch)
                   INSERT INTO tutur_writers (epoch) SELECT epoch FROM node RETURNING epoch";
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        let join = sqlx::query_scalar(sql).bind(host).bind(i64::from(std::process::id()));
        let epoch = join.bind(env!("CARGO_PKG_VERSION")).fetch_one(&mut connection).await?;
        *self.lease_connection.lock().await = Some(connection);
        Ok(epoch)
    }

    async fn try_to_renew(&self) -> Result<bool, Failure> {
        let mut kept = self.lease_connection.lock().await;
        let mut connection = match kept.take() {
            Some(connection) => connection,
            None => self.database.connect().await?,
        };
        let renew = sqlx::query("UPDATE tutur_nodes SET renewed_at = now() WHERE epoch = $1").bind(self.epoch());
        let renewed =
            timeout(RENEW_WITHIN, renew.execute(&mut connection)).await.map_err(|_| no_answer(RENEW_WITHIN))??;
        *kept = Some(connection);
        Ok(renewed.rows_affected() > 0)
    }
}

fn member(row: &PgRow) -> Result<Member, Error> {
    let span = |column| get(row, column).map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
    Ok(Member {
        epoch: unsigned(row, "epoch")?,
        host: get(row, "host")?,
        pid: unsigned(row, "pid")?,
        version: get(row, "version")?,
        age: span("age")?,
        silent_for: span("silent_for")?,
        is_leaving: get(row, "is_leaving")?,
        offers: get(row, "offers")?,
        accounts: get(row, "accounts")?,
        outdated: get(row, "outdated")?,
    })
}

/// From one reply's rows. Gives the number of its last record of input too.
fn claimed(rows: &[PgRow]) -> Result<(u64, Claimed), Error> {
    let last_input = rows.iter().rfind(|row| get::<&str>(row, "kind").is_ok_and(|kind| kind != "message"));
    let (Some(reply), Some(last)) = (rows::reply(rows)?, last_input) else {
        return Err(failed("a reply has no records"));
    };
    let at = Position { reply: unsigned(last, "number")?, record: unsigned(last, "position")? };
    let (account, is_cancelled) = (get(last, "account")?, get(last, "is_cancelled")?);
    Ok((at.record, Claimed { reply, account, position: get::<bool>(last, "has_reader")?.then_some(at), is_cancelled }))
}

#[async_trait]
impl SharedStore for Postgres {
    async fn join(&self) -> Result<u64, Error> {
        let joined = timeout(JOIN_WITHIN, self.try_to_join()).await.unwrap_or_else(|_| Err(no_answer(JOIN_WITHIN)));
        let epoch = joined.map_err(|failure| failed(cause(&failure)))?;
        self.epoch.store(epoch, Relaxed);
        Ok(epoch.unsigned_abs())
    }

    async fn renew(&self) -> Result<bool, Error> {
        let had_connection = self.lease_connection.lock().await.is_some();
        let mut renewed = self.try_to_renew().await;
        if renewed.is_err() {
            self.database.reconnect();
            // One connection that was closed is no outage.
            if had_connection {
                renewed = self.try_to_renew().await;
            }
        }
        renewed.map_err(|failure| failed(cause(&failure)))
    }

    fn stop_waiting(&self) {
        self.database.stop_waiting();
    }

    async fn offer(&self, accounts: &[String], is_leaving: bool) -> Result<(), Error> {
        let sql =
            "UPDATE tutur_nodes SET offers = $1, is_leaving = $2 WHERE epoch = $3 AND (SELECT tutur_fence($3, $4))";
        self.change(sql, arguments![accounts, is_leaving]).await
    }

    async fn nodes(&self) -> Result<Vec<Member>, Error> {
        let sql = "SELECT *, extract(epoch FROM now() - joined_at)::float8 AS age,
                       extract(epoch FROM now() - renewed_at)::float8 AS silent_for,
                       ARRAY(SELECT account FROM tutur_leases WHERE epoch = node.epoch ORDER BY account) AS accounts,
                       ARRAY(SELECT account FROM tutur_leases WHERE epoch = node.epoch AND is_outdated) AS outdated
                   FROM tutur_nodes AS node ORDER BY epoch";
        self.query(sql, arguments![]).await?.iter().map(member).collect()
    }

    async fn remove_expired(&self) -> Result<(), Error> {
        let sql = "DELETE FROM tutur_nodes WHERE (SELECT tutur_fence($2, $3)) AND epoch IN (
                       SELECT epoch FROM tutur_nodes WHERE renewed_at <= now() - make_interval(secs => $1)
                       FOR UPDATE SKIP LOCKED)";
        self.change(sql, arguments![LEASE.as_secs_f64()]).await
    }

    async fn lease(&self, accounts: &[String]) -> Result<(), Error> {
        let sql = "INSERT INTO tutur_leases (account, epoch)
                   SELECT account, $2 FROM unnest($1::text[]) AS account WHERE (SELECT tutur_fence($2, $3))
                   ORDER BY account ON CONFLICT DO NOTHING";
        self.change(sql, arguments![accounts]).await
    }

    async fn release(&self, account: &str) -> Result<(), Error> {
        self.change("SELECT tutur_release($2, $1) WHERE (SELECT tutur_fence($2, $3))", arguments![account]).await
    }

    async fn news(&self, interest: &Interest) -> Result<News, Error> {
        let followed = interest.followed.iter().map(|at| (signed(at.reply), signed(at.record)));
        let (replies, records): (Vec<_>, Vec<_>) = followed.unzip();
        let arguments = arguments![self.epoch(), replies, records, &interest.awaited, signed(interest.expired_before)];
        let mut news = News::default();
        for row in &self.query(include_str!("news.sql"), arguments).await? {
            let (name, number) = (|| get::<String>(row, "name"), || unsigned(row, "number"));
            match get(row, "news")? {
                "input" => {
                    let at = Position { reply: number()?, record: unsigned(row, "position")? };
                    news.input.push((at, rows::record(row)?));
                }
                "orphaned" => news.orphaned.push(number()?),
                "waiting" => news.waiting.push((name()?, number()?)),
                "cancelled" => news.cancelled.push(name()?),
                "ended" => news.ended.push((name()?, get(row, "kind")?)),
                "letters" => news.with_letters.push(name()?),
                _ => news.layout = name()?,
            }
        }
        Ok(news)
    }

    async fn claim_up_to(&self, accounts: &[String], number: u64) -> Result<Vec<Claimed>, Error> {
        let sql = "UPDATE tutur_replies SET holder = $3, claimed_in = $4 WHERE (SELECT tutur_fence($3, $4)) AND id IN (
                       SELECT id FROM tutur_replies AS r WHERE holder = 0 AND account = ANY ($1) AND number + 0 <= $2
                       AND coalesce((SELECT epoch = $3 FROM tutur_leases WHERE account = r.account),
                                    NOT EXISTS (SELECT FROM tutur_nodes WHERE r.account = ANY (offers)))
                       ORDER BY id || '' FOR UPDATE)";
        let (_, write) = self.write(sql, arguments![accounts, signed(number)]).await?;
        // A statement of its own: an attempt whose answer was lost may have been the one that claimed them.
        let sql = "SELECT id, number, account, active_at, is_cancelled, position, kind, text, detail, data,
                          EXISTS (SELECT FROM tutur_nodes WHERE epoch = reader) AS has_reader,
                          CASE WHEN kind = 'settings' THEN target END AS target,
                          CASE WHEN kind = 'settings' THEN checkpoint END AS checkpoint
                   FROM tutur_replies JOIN tutur_records ON reply = number
                   WHERE holder = $1 AND claimed_in = $2 ORDER BY number + 0, position";
        let rows = self.query(sql, arguments![self.epoch(), write]).await?;
        let replies = rows.chunk_by(|one, next| unsigned(one, "number") == unsigned(next, "number"));
        let mut replies = replies.map(claimed).collect::<Result<Vec<_>, _>>()?;
        replies.sort_by_key(|(last_input, _)| *last_input);
        Ok(replies.into_iter().map(|(_, claimed)| claimed).collect())
    }

    async fn request_cancel(&self, id: &str) -> Result<(), Error> {
        // A reply on an account that no node has is taken off it, so that any node may end it.
        let sql = "UPDATE tutur_replies AS r SET is_cancelled = true, account = CASE
                       WHEN holder <> 0 OR EXISTS (SELECT FROM tutur_leases WHERE account = r.account)
                            OR EXISTS (SELECT FROM tutur_nodes WHERE r.account = ANY (offers))
                       THEN account ELSE '' END
                   WHERE id = $1 AND state = 'pending' AND (SELECT tutur_fence($2, $3))";
        self.change(sql, arguments![rows::id(id)]).await
    }

    async fn post_letter(&self, account: &str, kind: &str, body: &str) -> Result<u64, Error> {
        let sql = "INSERT INTO tutur_letters (account, kind, body, epoch, write) SELECT $1, $2, $3, $5, $6
                   WHERE (SELECT tutur_fence($5, $6))
                   AND (SELECT count(*) FROM tutur_letters WHERE account = $1 AND body IS NOT NULL) < $4
                   ON CONFLICT (epoch, write) DO UPDATE SET kind = excluded.kind RETURNING number";
        let (posted, _) = self.write(sql, arguments![account, kind, body, MOST_LETTERS]).await?;
        let full = || Error::new(ErrorKind::Busy, format!("{MOST_LETTERS} requests wait for the account's owner"));
        unsigned(posted.first().ok_or_else(full)?, "number")
    }

    async fn next_letter(&self, account: &str, kind: &str) -> Result<Option<(u64, String)>, Error> {
        let sql = "SELECT number, body FROM tutur_letters WHERE account = $1 AND kind = $2 AND body IS NOT NULL
                   ORDER BY number LIMIT 1";
        let found = self.query(sql, arguments![account, kind]).await?;
        found.first().map(|row| Ok((unsigned(row, "number")?, get(row, "body")?))).transpose()
    }

    /// Its row stays for a while, so that a repeat of the write that posted it is known as one.
    async fn finish_letter(&self, number: u64, answer: Option<&str>) -> Result<(), Error> {
        let sql =
            "UPDATE tutur_letters SET body = NULL, answer = $2 WHERE number = $1 AND (SELECT tutur_fence($3, $4))";
        self.change(sql, arguments![signed(number), answer]).await
    }

    async fn letter_answer(&self, number: u64) -> Result<Option<String>, Error> {
        let found =
            self.query("SELECT answer FROM tutur_letters WHERE number = $1", arguments![signed(number)]).await?;
        found.first().map_or(Ok(None), |row| get(row, "answer"))
    }
}
