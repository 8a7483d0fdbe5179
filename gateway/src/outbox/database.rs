//! Opens the outbox's file: private, locked, and of a known version.

use crate::{Error, ErrorKind};
use rusqlite::Connection;
use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::path::Path;
use std::time::Duration;

const FILE: &str = "outbox.sqlite";
const VERSION: u32 = 1;
/// `tutur outbox` and the gateway take turns at writing.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Database {
    pub(super) connection: Connection,
    /// Held for as long as this process delivers from the folder.
    _lock: Option<File>,
}

fn unusable(folder: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Storage, format!("cannot use the outbox in {}: {cause}", folder.display()))
}

fn create_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false).write(true).open(path)
}

impl Database {
    /// Opens or creates the outbox for delivery, which one process at a time may do.
    pub(super) fn claim(folder: &Path) -> Result<Self, Error> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(|error| unusable(folder, error))?;
        let lock = create_private(&folder.join("lock")).map_err(|error| unusable(folder, error))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                unusable(folder, "another gateway is using it; give each its own gateway.stateDir")
            }
            TryLockError::Error(error) => unusable(folder, error),
        })?;
        // SQLite gives its other files the mode of this one.
        create_private(&folder.join(FILE)).map_err(|error| unusable(folder, error))?;
        Ok(Self { connection: connect(folder)?, _lock: Some(lock) })
    }

    /// Opens the outbox beside any gateway that is using it. Gives `None` if there is none yet.
    pub(crate) fn inspect(folder: &Path) -> Result<Option<Self>, Error> {
        let exists = folder.join(FILE).try_exists().map_err(|error| unusable(folder, error))?;
        exists.then(|| Ok(Self { connection: connect(folder)?, _lock: None })).transpose()
    }

    /// An outbox that ends with the process.
    pub(crate) fn in_memory() -> Result<Self, Error> {
        let connection = Connection::open_in_memory().map_err(super::failed)?;
        Ok(Self { connection: prepare(connection).map_err(super::failed)?, _lock: None })
    }
}

fn connect(folder: &Path) -> Result<Connection, Error> {
    let open = || prepare(Connection::open(folder.join(FILE))?);
    open().map_err(|error| unusable(folder, error))
}

fn prepare(mut connection: Connection) -> Result<Connection, Box<dyn std::error::Error>> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    let version =
        |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
    let found = version(&connection)?;
    if found > VERSION {
        return Err(format!("it has format {found}, from a later Tutur; this one reads up to {VERSION}").into());
    }
    // A commit survives a power cut, and pruned text is overwritten and not just unlinked.
    connection.execute_batch(
        "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         PRAGMA secure_delete = ON;",
    )?;
    connection.set_transaction_behavior(rusqlite::TransactionBehavior::Immediate);
    if found == 0 {
        let transaction = connection.transaction()?;
        if version(&transaction)? == 0 {
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.pragma_update(None, "user_version", VERSION)?;
        }
        transaction.commit()?;
    }
    Ok(connection)
}
