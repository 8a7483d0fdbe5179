//! The threads that accounts and replies run on.

use crate::{Error, ErrorKind};
use actix::{Arbiter, ArbiterHandle, System};
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tutur_channels::{Account, Channel};

pub(crate) enum Workers {
    /// Everything runs on the caller's thread, which must be inside an actix system or a `LocalSet`.
    Here,
    /// An actix system of its own, one arbiter to a core, so that the caller needs none.
    Threads { system: System, arbiters: Vec<ArbiterHandle>, hasher: RandomState, accounts: AtomicUsize },
}

impl Workers {
    pub(crate) fn threads() -> Result<Self, Error> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (started, handles) = std::sync::mpsc::channel();
        let run = move || {
            let runner = System::new();
            let arbiters = (1..cores).map(|_| Arbiter::new().handle()).chain([Arbiter::current()]).collect();
            let _ = started.send((System::current(), arbiters));
            runner.run()
        };
        let failed = |cause: String| Error::new(ErrorKind::Busy, format!("cannot start a thread: {cause}"));
        std::thread::Builder::new().name("tutur".into()).spawn(run).map_err(|error| failed(error.to_string()))?;
        let (system, arbiters) = handles.recv().map_err(|error| failed(error.to_string()))?;
        Ok(Self::Threads { system, arbiters, hasher: RandomState::new(), accounts: AtomicUsize::new(0) })
    }

    pub(crate) fn start_account(&self, channel: Arc<dyn Channel>) -> Account {
        match self {
            Self::Here => Account::start(channel),
            Self::Threads { arbiters, accounts, .. } => {
                Account::start_in(&arbiters[accounts.fetch_add(1, Relaxed) % arbiters.len()], channel)
            }
        }
    }

    /// Work with the same key runs on the same thread, and so starts in the order it was given.
    pub(crate) fn run(&self, key: impl Hash, work: impl FnOnce() + Send + 'static) {
        match self {
            Self::Here => work(),
            Self::Threads { arbiters, hasher, .. } => {
                arbiters[hasher.hash_one(key) as usize % arbiters.len()].spawn_fn(work);
            }
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if let Self::Threads { system, .. } = self {
            system.stop();
        }
    }
}
