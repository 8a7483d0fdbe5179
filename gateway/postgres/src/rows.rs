//! Tutur's values as PostgreSQL holds them.

use crate::failed;
use sqlx::postgres::PgRow;
use sqlx::{Decode, Postgres, Row, Type};
use tutur_engine::shared_store::account_key;
use tutur_engine::store::{Bytes, Head, Record, State, StoredReply, Summary};
use tutur_engine::{Error, Target};

pub(crate) fn get<'r, T: Decode<'r, Postgres> + Type<Postgres>>(row: &'r PgRow, column: &str) -> Result<T, Error> {
    row.try_get(column).map_err(failed)
}

/// A time or a count.
pub(crate) fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub(crate) fn unsigned(row: &PgRow, column: &str) -> Result<u64, Error> {
    get(row, column).map(i64::unsigned_abs)
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// No stored id has this character, which a `text` cannot hold.
pub(crate) fn id(id: &str) -> String {
    id.replace('\0', "\u{1}")
}

pub(crate) fn account_of(target: &str) -> String {
    let target = serde_json::from_str::<Target>(target);
    target.map(|it| account_key(it.channel(), it.account().unwrap_or_default())).unwrap_or_default()
}

pub(crate) fn state(row: &PgRow) -> Result<State, Error> {
    Ok(match get(row, "state")? {
        "pending" => State::Pending,
        "failed" => State::Failed,
        _ => State::Done,
    })
}

pub(crate) fn summary(row: &PgRow) -> Result<Summary, Error> {
    let mut summary = Summary::default();
    (summary.id, summary.state, summary.target) = (get(row, "id")?, state(row)?, get(row, "target")?);
    (summary.receipt, summary.created_at) = (get(row, "receipt")?, unsigned(row, "created_at")?);
    Ok(summary)
}

pub(crate) fn record(row: &PgRow) -> Result<Record, Error> {
    Ok(Record {
        kind: get::<String>(row, "kind")?.into(),
        text: text(get(row, "text")?),
        detail: get::<Option<_>>(row, "detail")?.map(text),
        data: get::<Option<Vec<u8>>>(row, "data")?.map(Bytes::from),
    })
}

/// From one reply's rows, a record each. Only the first has the target and the checkpoint.
pub(crate) fn reply(rows: &[PgRow]) -> Result<Option<StoredReply>, Error> {
    let Some((first, others)) = rows.split_first() else { return Ok(None) };
    let mut reply = StoredReply::default();
    (reply.id, reply.head) = (get(first, "id")?, Head::new(get::<&str>(first, "target")?, text(get(first, "text")?)));
    (reply.checkpoint, reply.active_at) = (get(first, "checkpoint")?, unsigned(first, "active_at")?);
    reply.records = others.iter().map(record).collect::<Result<_, _>>()?;
    Ok(Some(reply))
}

/// Records, as the columns that a statement unnests.
#[derive(Default)]
pub(crate) struct RecordColumns<'a> {
    pub(crate) kinds: Vec<&'a str>,
    pub(crate) texts: Vec<&'a [u8]>,
    pub(crate) details: Vec<Option<&'a [u8]>>,
    pub(crate) data: Vec<Option<&'a [u8]>>,
}

impl<'a> RecordColumns<'a> {
    /// A reply's settings are its first record, so that its row is small when it is rewritten.
    pub(crate) fn add(&mut self, head: Option<&'a Head>, records: &'a [Record]) {
        let settings = head.map(|head| ("settings", &head.settings, None, None));
        let records = records.iter().map(|it| (&*it.kind, &it.text, it.detail.as_deref(), it.data.as_deref()));
        for (kind, text, detail, data) in settings.into_iter().chain(records) {
            self.kinds.push(kind);
            self.texts.push(text.as_bytes());
            self.details.push(detail.map(str::as_bytes));
            self.data.push(data);
        }
    }
}
