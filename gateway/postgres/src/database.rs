//! The connections, and how a statement is tried until the database answers it.

use crate::{Failure, failed};
use parking_lot::Mutex;
use sqlx::postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgRow, PgSslMode};
use sqlx::{ConnectOptions, Executor, PgConnection, PgPool};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tutur_engine::{Error, ErrorKind};

/// The writer and the look for news have one each, and a connection is checked for a moment after its use.
const MOST_CONNECTIONS: u32 = 4;
/// Short, so that an outage is soon noticed. It doubles with each attempt that runs into it, or a node on a slow or busy
/// machine would never get back in.
const CONNECT_WITHIN: Duration = Duration::from_secs(3);
const LONGEST_CONNECT: Duration = Duration::from_secs(12);
/// It doubles with each attempt that runs into it, since a statement may carry large attachments.
const ANSWER_WITHIN: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_millis(200);
/// Every statement finds its rows by an index. A plan that was made while a table was empty must do so too.
const SESSION: &str = "SET default_transaction_isolation = 'read committed'; SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET jit = off";
/// What `tutur_fence` raises.
const LEASE_LOST: &str = "TU001";

/// Builds a statement's arguments. They are encoded once, and sent with each attempt.
macro_rules! arguments {
    ($($value:expr),* $(,)?) => {{
        #[allow(unused_mut, reason = "some statements have none")]
        let mut arguments = sqlx::postgres::PgArguments::default();
        $(sqlx::Arguments::add(&mut arguments, $value).map_err($crate::failed)?;)*
        arguments
    }};
}
pub(crate) use arguments;

pub(crate) struct Database {
    options: PgConnectOptions,
    connect_within: Mutex<Duration>,
    /// Made at its first use, since it belongs to the runtime that makes it.
    pool: Mutex<Option<PgPool>>,
    /// Whether a statement waits for a database that cannot be reached. A change ends the attempts in flight.
    waits: watch::Sender<bool>,
}

pub(crate) enum Refusal {
    /// The node has been removed.
    LeaseLost,
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::LeaseLost => failed("this node has lost its lease"),
            Refusal::Other(error) => error,
        }
    }
}

/// The driver adds the line of the server's source, which helps nobody.
pub(crate) fn cause(failure: &Failure) -> String {
    match failure.downcast_ref() {
        Some(sqlx::Error::Database(error)) => match error.code().as_deref() {
            Some("42501") => format!("{}; its user needs the rights to make tables and to use them", error.message()),
            Some("3F000") => format!("{}; create the schema that search_path names", error.message()),
            _ => error.message().to_owned(),
        },
        Some(sqlx::Error::Io(error)) => error.to_string(),
        _ => failure.to_string(),
    }
}

fn code(failure: &Failure) -> Option<String> {
    Some(failure.downcast_ref::<sqlx::Error>()?.as_database_error()?.code()?.into_owned())
}

/// Whether the same statement may work later, with nothing done about it here.
fn will_pass(failure: &Failure) -> bool {
    // A lost connection, a refused login, a deadlock, a shutdown or timeout, no free connection, and a standby.
    const PASSING: [&str; 7] = ["08", "28", "3D", "40", "57", "53300", "25006"];
    code(failure).is_none_or(|code| PASSING.iter().any(|start| code.starts_with(start)))
}

impl Database {
    pub(crate) fn new(url: &str, waits: bool) -> Result<Self, Error> {
        let refuse = |why: String| Error::new(ErrorKind::Config, format!("gateway.database: {why}"));
        let url = tutur_config::database_url(url).map_err(refuse)?;
        let options = PgConnectOptions::from_url(&url).map_err(|error| refuse(error.to_string()))?;
        // As PostgreSQL's own client has it. The driver would never encrypt for the one, nor verify for the other.
        let options = match options.get_ssl_mode() {
            PgSslMode::Allow => options.ssl_mode(PgSslMode::Prefer),
            PgSslMode::Require if url.query_pairs().any(|(name, _)| name == "sslrootcert") => {
                options.ssl_mode(PgSslMode::VerifyCa)
            }
            _ => options,
        };
        let name = options.get_application_name().unwrap_or("tutur").to_owned();
        let options = options.application_name(&name).disable_statement_logging();
        // No lease runs out while the first connection is made.
        Ok(Self {
            options,
            connect_within: Mutex::new(LONGEST_CONNECT),
            pool: Mutex::default(),
            waits: watch::Sender::new(waits),
        })
    }

    /// A connection outside the pool, which would hide why none can be made.
    pub(crate) async fn connect(&self) -> Result<PgConnection, Failure> {
        let connect = async {
            let mut connection = self.options.connect().await?;
            connection.execute(SESSION).await?;
            Ok(connection)
        };
        let within = *self.connect_within.lock();
        let connected = timeout(within, connect).await;
        *self.connect_within.lock() = if connected.is_ok() { CONNECT_WITHIN } else { LONGEST_CONNECT.min(within * 2) };
        connected.unwrap_or_else(|_| Err(no_answer(within)))
    }

    /// Gives up the pool's connections, which may lead nowhere without knowing it.
    pub(crate) fn reconnect(&self) {
        self.pool.lock().take();
        self.waits.send_modify(|_| ());
    }

    pub(crate) fn stop_waiting(&self) {
        self.waits.send_replace(false);
    }

    fn pool(&self) -> PgPool {
        let new = || {
            PgPoolOptions::new()
                .max_connections(MOST_CONNECTIONS)
                .acquire_timeout(LONGEST_CONNECT)
                .test_before_acquire(false)
                .after_connect(|connection, _| Box::pin(async move { connection.execute(SESSION).await.map(drop) }))
                .connect_lazy_with(self.options.clone())
        };
        self.pool.lock().get_or_insert_with(new).clone()
    }

    /// Runs a statement that is safe to repeat.
    pub(crate) async fn run(&self, sql: &'static str, arguments: PgArguments) -> Result<Vec<PgRow>, Refusal> {
        let mut within = ANSWER_WITHIN;
        loop {
            let mut waits = self.waits.subscribe();
            let failure = tokio::select! {
                _ = waits.changed() => "it cannot be reached".into(),
                rows = timeout(within, self.attempt(sql, arguments.clone())) => match rows {
                    Ok(Ok(rows)) => return Ok(rows),
                    Ok(Err(failure)) => failure,
                    Err(_) => {
                        within *= 2;
                        no_answer(within / 2)
                    }
                },
            };
            if code(&failure).is_some_and(|code| code == LEASE_LOST) {
                return Err(Refusal::LeaseLost);
            }
            if !will_pass(&failure) || !*waits.borrow() {
                return Err(failed(cause(&failure)).into());
            }
            tracing::debug!("trying a statement again: {}", cause(&failure));
            sleep(RETRY_AFTER).await;
        }
    }

    async fn attempt(&self, sql: &'static str, arguments: PgArguments) -> Result<Vec<PgRow>, Failure> {
        /// The pool would wait for the rest of an answer that may never come.
        struct Unfinished(Option<sqlx::pool::PoolConnection<sqlx::Postgres>>);

        impl Drop for Unfinished {
            fn drop(&mut self) {
                self.0.take().map(sqlx::pool::PoolConnection::detach);
            }
        }

        let mut unfinished = Unfinished(None);
        let connection = unfinished.0.insert(self.pool().acquire().await?);
        let rows = sqlx::query_with(sql, arguments).fetch_all(&mut **connection).await?;
        unfinished.0.take();
        Ok(rows)
    }
}

pub(crate) fn no_answer(within: Duration) -> Failure {
    format!("it gave no answer in {within:?}").into()
}
