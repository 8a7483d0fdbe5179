#![doc = include_str!("../README.md")]

mod database;
mod import;
mod migration;
mod node;
mod rows;
mod store;

pub use import::Imported;

use database::{Database, Refusal, arguments};
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{Arguments, PgConnection};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use tokio::sync::Mutex;
use tutur_engine::{Error, ErrorKind};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// One gateway's or operator's use of the database. All of its calls must come from one runtime.
pub struct Postgres {
    database: Database,
    /// 0 until it has joined.
    epoch: AtomicI64,
    /// The number of the latest write. They go one at a time, so that the database can tell a repeat by its number.
    writes: Mutex<i64>,
    /// For renewing the lease, which must wait for nothing else.
    lease_connection: Mutex<Option<PgConnection>>,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Storage, format!("the database cannot be used: {cause}"))
}

impl Postgres {
    /// For a node. Nothing is connected until it joins, which also makes or migrates the tables.
    ///
    /// # Errors
    /// If the URL is malformed.
    pub fn new(url: &str) -> Result<Self, Error> {
        Database::new(url, true).map(Self::on)
    }

    /// For an operator, whose calls fail if the database is away. Gives `None` if no gateway has used it yet.
    ///
    /// # Errors
    /// If it cannot be reached, or a later release has migrated it.
    pub async fn inspect(url: &str) -> Result<Option<Self>, Error> {
        let database = Database::new(url, false)?;
        let format = async { migration::format_of(&mut database.connect().await?).await }.await;
        Ok((format.map_err(|failure| failed(database::cause(&failure)))? > 0).then(|| Self::on(database)))
    }

    fn on(database: Database) -> Self {
        Self { database, epoch: 0.into(), writes: Mutex::default(), lease_connection: Mutex::default() }
    }

    fn epoch(&self) -> i64 {
        self.epoch.load(Relaxed)
    }

    /// Runs a statement that needs no lease, and is safe to repeat.
    async fn query(&self, sql: &'static str, arguments: PgArguments) -> Result<Vec<PgRow>, Error> {
        Ok(self.database.run(sql, arguments).await?)
    }

    /// Runs a statement whose last two parameters are the node's epoch and the write's number. Gives that number too.
    async fn write(&self, sql: &'static str, mut arguments: PgArguments) -> Result<(Vec<PgRow>, i64), Refusal> {
        let epoch = self.epoch();
        let mut number = self.writes.lock().await;
        *number += 1;
        arguments.add(epoch).and_then(|()| arguments.add(*number)).map_err(failed)?;
        Ok((self.database.run(sql, arguments).await?, *number))
    }

    /// The same, for a statement with no result.
    async fn change(&self, sql: &'static str, arguments: PgArguments) -> Result<(), Error> {
        Ok(self.write(sql, arguments).await.map(drop)?)
    }
}
