//! Brings a database to the current format. A new format needs a step here, and a fixture beside the earlier ones.

mod from_1;

use crate::database::Failure;
use rusqlite::Connection;

const FORMAT: u32 = 2;

/// 0 for an empty database. A format that this release does not know is refused.
pub(crate) fn format_of(db: &Connection) -> Result<u32, Failure> {
    match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
        found @ ..=FORMAT => Ok(found),
        found => Err(format!("it has format {found}, from a later Tutur; this one reads up to {FORMAT}").into()),
    }
}

/// All steps are one transaction, so a failure leaves the database as it was.
pub(crate) fn upgrade(connection: &mut Connection) -> Result<(), Failure> {
    if format_of(connection)? == FORMAT {
        return Ok(());
    }
    let transaction = connection.transaction()?;
    let found = format_of(&transaction)?;
    let migrate = || {
        match found {
            0 => transaction.execute_batch(include_str!("../schema.sql"))?,
            1 => from_1::migrate(&transaction)?,
            _ => {}
        }
        transaction.pragma_update(None, "user_version", FORMAT)?;
        transaction.commit()
    };
    migrate().map_err(|error| match found {
        0 => error.into(),
        _ => format!("cannot migrate it from format {found} to {FORMAT}, so it is left as it was: {error}").into(),
    })
}
