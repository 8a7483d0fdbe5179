//! An outbox for simulations. Unstable, as the simulators are.

use crate::{Builder, Error};
use std::sync::Arc;
use tutur_engine::Outbox;
use tutur_sqlite::Sqlite;

/// A real outbox database in memory. It outlives the engines that use it, one after another, and its writer runs on
/// the caller's thread, so a paused clock drives it.
#[derive(Clone)]
pub struct SimulatedDisk(Arc<Sqlite>);

impl SimulatedDisk {
    /// An empty disk.
    pub fn new() -> Result<Self, Error> {
        Ok(Self(Arc::new(Sqlite::in_memory()?)))
    }

    /// Makes this the outbox of an engine that is to be started with `start_here`.
    pub fn attach(&self, mut builder: Builder) -> Builder {
        let store = self.0.reopened();
        builder.options.outbox = Some(Box::new(|| Outbox::start_here(Arc::new(store))));
        builder
    }

    /// Runs SQL whose result is one number, such as a count or a pragma that fills the disk.
    pub fn query(&self, sql: &str) -> Result<i64, Error> {
        self.0.query(sql)
    }
}
