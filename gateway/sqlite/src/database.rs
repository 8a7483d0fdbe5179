//! The outbox's file: private, locked, of a known format, and never too big for its disk.

use crate::migration;
use rusqlite::Connection;
use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tutur_engine::{Error, ErrorKind};

pub(crate) const FILE: &str = "outbox.sqlite";
pub(crate) const LOCK: &str = "lock";
/// `tutur outbox` and the gateway take turns at writing.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// New input leaves this much of the disk free, so that the replies already accepted can go on and end.
const KEPT_FREE: u64 = 256 << 10;

pub(crate) type Failure = Box<dyn std::error::Error>;

/// Why a write needs space.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    NewInput,
    /// To get on with what is stored, which frees space in the end.
    Progress,
}

pub(crate) struct Database {
    connection: Connection,
    /// Dropped after the connection: closing any handle of a file releases all of SQLite's locks on it.
    files: Option<Files>,
}

/// Held for as long as this process delivers from the folder.
struct Files {
    folder: PathBuf,
    database: File,
    _lock: File,
}

pub(crate) fn unusable(folder: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Storage, format!("cannot use the outbox in {}: {cause}", folder.display()))
}

pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false).write(true).open(path)
}

impl Database {
    /// Opens or creates the outbox for delivery, which one process at a time may do.
    pub(crate) fn open(folder: &Path) -> Result<Self, Error> {
        Self::try_open(folder).map_err(|error| unusable(folder, error))
    }

    pub(crate) fn try_open(folder: &Path) -> Result<Self, Failure> {
        create_folder(folder)?;
        let lock = create_private(&folder.join(LOCK))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                "another gateway is using it; give each its own gateway.stateDir, or all one gateway.database".into()
            }
            TryLockError::Error(error) => Failure::from(error),
        })?;
        // SQLite gives its other files the mode of this one.
        let files = Files { folder: folder.to_owned(), database: create_private(&folder.join(FILE))?, _lock: lock };
        let mut connection = prepare(Connection::open(folder.join(FILE))?)?;
        migration::upgrade(&mut connection)?;
        Ok(Self { connection, files: Some(files) })
    }

    /// Does not migrate it, since a gateway of an earlier release may be using it.
    pub(crate) fn inspect(folder: &Path) -> Result<Option<Self>, Error> {
        let open = || -> Result<Option<Self>, Failure> {
            if !folder.join(FILE).try_exists()? {
                return Ok(None);
            }
            Ok(Some(Self { connection: prepare(Connection::open(folder.join(FILE))?)?, files: None }))
        };
        open().map_err(|error| unusable(folder, error))
    }

    pub(crate) fn in_memory() -> Result<Self, Failure> {
        Ok(Self { connection: prepare(Connection::open_in_memory()?)?, files: None })
    }

    pub(crate) fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Runs `write` in a transaction. After a failure it tries once more, since SQLite's log may hold the very space
    /// that is missing.
    pub(crate) fn write<T>(
        &mut self,
        need: Need,
        write: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        self.try_write(need, &write).or_else(|_| {
            self.empty_log();
            self.try_write(need, &write).inspect_err(|_| self.empty_log())
        })
    }

    fn try_write<T>(&mut self, need: Need, write: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T, Failure> {
        let transaction = self.connection.transaction()?;
        let written = write(&transaction)?;
        if let Some(files) = &self.files {
            let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
            let size = transaction.prepare_cached(sql)?.query_row([], |row| row.get(0).map(i64::unsigned_abs))?;
            files.grow_to(size, need).map_err(|error| format!("database or disk is full: {error}"))?;
        }
        transaction.commit()?;
        Ok(written)
    }

    /// Erases what `erase_some` finds, a transaction at a time, and gives the free pages back to the disk.
    pub(crate) fn compact(&mut self, erase_some: fn(&Connection) -> rusqlite::Result<bool>) {
        while let Ok(found) = self.write(Need::Progress, erase_some).or_else(|_| self.write_without_zeroing(erase_some))
            && found
        {}
        // The pragma frees one page for each step.
        let _ = self.connection.pragma_query(None, "incremental_vacuum", |_| Ok(()));
        self.empty_log();
    }

    /// Overwriting an erased attachment takes as much room in the log as the attachment, which a full disk lacks.
    fn write_without_zeroing(&mut self, write: fn(&Connection) -> rusqlite::Result<bool>) -> Result<bool, Failure> {
        self.connection.execute_batch("PRAGMA secure_delete = FAST")?;
        let written = self.write(Need::Progress, write);
        self.connection.execute_batch("PRAGMA secure_delete = ON")?;
        written
    }

    fn empty_log(&self) {
        // If this fails, so does the write that needed the space, and that is reported.
        let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    }
}

impl Files {
    /// Takes the space before a commit. Otherwise SQLite's log could hold more than the file can take over from it,
    /// and a log that cannot be emptied leaves no room for any write, not even one that erases.
    fn grow_to(&self, size: u64, need: Need) -> io::Result<()> {
        let length = self.database.metadata()?.len();
        if size <= length {
            return Ok(());
        }
        if need == Need::NewInput && fs4::available_space(&self.folder).is_ok_and(|it| it < size - length + KEPT_FREE) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        match fs4::FileExt::allocate(&self.database, size) {
            Err(error) if error.kind() != io::ErrorKind::Unsupported => {
                // Some filesystems keep the part that did fit.
                self.database.set_len(length).and(Err(error))
            }
            _ => Ok(()),
        }
    }
}

fn prepare(mut connection: Connection) -> Result<Connection, Failure> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_transaction_behavior(rusqlite::TransactionBehavior::Immediate);
    let is_new = migration::format_of(&connection)? == 0;
    if is_new {
        connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
    }
    // A commit survives a power cut, and erased text is overwritten and not just unlinked.
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")?;
    if is_new {
        migration::upgrade(&mut connection)?;
    }
    Ok(connection)
}
