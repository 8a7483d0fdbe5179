//! Starting the engine.

use crate::store::Store;
use crate::{Config, Error, RedactRule, Tutur};
use std::fmt;
use std::sync::Arc;
use tutur_channels::Channel;
use tutur_engine::{Engine, EngineOptions, Outbox};

/// What [`Tutur`] starts with besides its config.
#[must_use]
pub struct Builder {
    config: Config,
    pub(crate) options: EngineOptions,
}

impl Builder {
    pub(crate) fn new(config: Config) -> Self {
        Self { config, options: EngineOptions { listens: true, ..EngineOptions::default() } }
    }

    /// Adds a channel of your own, or replaces a built-in one. Its settings go under `channels.<id>` like any other's.
    /// For a platform with credentials and several accounts, see [`Config::load_with`].
    pub fn channel(self, id: impl Into<String>, channel: impl Channel) -> Self {
        self.shared_channel(id, Arc::new(channel))
    }

    /// The same, for a channel that is used elsewhere too.
    pub fn shared_channel(mut self, id: impl Into<String>, channel: Arc<dyn Channel>) -> Self {
        self.options.channels.insert(0, (id.into(), channel));
        self
    }

    /// Hides what this rule finds in every reply, whatever the config says. It stays in force across reloads.
    pub fn redact(mut self, rule: RedactRule) -> Self {
        self.options.redactions.push(Arc::new(rule.0));
        self
    }

    /// Keeps replies in this folder until they are delivered, and resumes those that it holds.
    #[cfg(feature = "outbox")]
    pub fn outbox(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
        let folder = folder.into();
        self.options.outbox = Some(Box::new(move || Outbox::start(Arc::new(tutur_sqlite::Sqlite::open(&folder)?))));
        self
    }

    /// Keeps replies in the PostgreSQL at this URL, and acts as one with the other programs that do. The URL is that of
    /// the gateway's `gateway.database`.
    #[cfg(feature = "postgres")]
    pub fn database(mut self, url: impl Into<String>) -> Self {
        let url = url.into();
        self.options.outbox =
            Some(Box::new(move || Outbox::start_shared(Arc::new(tutur_postgres::Postgres::new(&url)?))));
        self
    }

    /// Keeps replies in a store of your own until they are delivered, and resumes those that it holds.
    pub fn store(mut self, store: impl Store) -> Self {
        self.options.outbox = Some(Box::new(|| Outbox::start(Arc::new(store))));
        self
    }

    /// Makes ids, pauses, jitter and idempotency keys repeatable. For simulators only: a real platform swallows a
    /// message whose key it has seen. Unstable, as the simulators are.
    #[cfg(feature = "simulator")]
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = Some(seed);
        self
    }

    /// Starts on the current actix arbiter, with no threads of its own, so that a paused clock drives it. Unstable,
    /// as the simulators are.
    ///
    /// # Errors
    /// As [`start`](Self::start).
    #[cfg(feature = "simulator")]
    pub fn start_here(mut self) -> Result<Tutur, Error> {
        self.options.on_this_thread = true;
        self.start()
    }

    /// Starts a thread for each core. They end when the last handle is dropped and the last reply has ended.
    ///
    /// # Errors
    /// If the config does not suit the channels, or the outbox cannot be opened.
    pub fn start(self) -> Result<Tutur, Error> {
        Ok(Tutur { engine: Engine::start(self.config, self.options)? })
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("config", &self.config).finish_non_exhaustive()
    }
}
