//! Makes the tables, or brings them to the current format.

use crate::Failure;
use sqlx::{Connection, Executor, PgConnection};

/// Step N brings format N - 1 to N. Nodes of the release before must keep working on its result.
const STEPS: [&str; 1] = [include_str!("format_1.sql")];
/// "tutur" in ASCII.
const LOCK: i64 = 0x74_7574_7572;

/// 0 if there are no tables. A format that this release does not know is refused.
pub(crate) async fn format_of(db: &mut PgConnection) -> Result<usize, Failure> {
    let sql =
        "SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = 'tutur_format' AND schemaname = current_schema())";
    if !sqlx::query_scalar::<_, bool>(sql).fetch_one(&mut *db).await? {
        return Ok(0);
    }
    let (found, known) =
        (sqlx::query_scalar::<_, i32>("SELECT version FROM tutur_format").fetch_one(db).await?, STEPS.len());
    match usize::try_from(found) {
        Ok(found) if found <= known => Ok(found),
        _ => Err(format!("it has format {found}, from a later Tutur; this one reads up to {known}").into()),
    }
}

/// All steps are one transaction. Of the nodes that start together, one takes them and the others wait.
pub(crate) async fn upgrade(db: &mut PgConnection) -> Result<(), Failure> {
    let sql = "SELECT current_setting('server_version_num')::integer, current_setting('server_encoding')";
    match sqlx::query_as::<_, (i32, String)>(sql).fetch_one(&mut *db).await? {
        (version @ ..150_000, _) => {
            return Err(format!("it is PostgreSQL {}; Tutur needs 15 or later", version / 10_000).into());
        }
        (_, encoding) if !matches!(&*encoding, "UTF8" | "SQL_ASCII") => {
            return Err(format!("its encoding is {encoding}; create it with ENCODING 'UTF8'").into());
        }
        _ => {}
    }
    if format_of(db).await? == STEPS.len() {
        return Ok(());
    }
    let mut transaction = db.begin().await?;
    // A node that freezes here must not keep the others from starting.
    transaction.execute("SET LOCAL idle_in_transaction_session_timeout = '5s'").await?;
    sqlx::query("SELECT pg_advisory_xact_lock($1)").bind(LOCK).execute(&mut *transaction).await?;
    let found = format_of(&mut transaction).await?;
    if found == 0 {
        transaction.execute("CREATE TABLE tutur_format AS SELECT 0 AS version").await?;
    }
    for step in &STEPS[found..] {
        transaction.execute(*step).await?;
        transaction.execute("UPDATE tutur_format SET version = version + 1").await?;
    }
    Ok(transaction.commit().await?)
}
