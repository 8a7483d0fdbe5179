//! An outbox for simulations. Unstable, as the simulators are.

use super::{Database, Outbox, failed};
use crate::sync::lock;
use crate::{Builder, Error};
use std::sync::{Arc, Mutex};

/// A real outbox database in memory. It outlives the engines that use it, one after another, and its writer runs on
/// the caller's thread, so a paused clock drives it.
#[derive(Clone)]
pub struct SimulatedDisk(Arc<Mutex<Database>>);

impl SimulatedDisk {
    /// An empty disk.
    pub fn new() -> Result<Self, Error> {
        Ok(Self(Arc::new(Mutex::new(Database::in_memory()?))))
    }

    /// Makes this the outbox of an engine that is to be started with `start_here`.
    pub fn attach(&self, builder: Builder) -> Builder {
        let database = self.0.clone();
        builder.store(Box::new(|| {
            let (opened, writer) = Outbox::with_writer(database)?;
            actix::spawn(writer);
            Ok(opened.into_parts())
        }))
    }

    /// Runs SQL whose result is one number, such as a count or a pragma that fills the disk.
    pub fn query(&self, sql: &str) -> Result<i64, Error> {
        lock(&self.0).connection.query_row(sql, [], |row| row.get(0)).map_err(failed)
    }
}
