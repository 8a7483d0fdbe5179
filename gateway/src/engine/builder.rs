//! Starting the engine.

use super::Tutur;
use super::core::{Core, Observer};
use super::setup::{Channels, Setup};
use super::workers::Workers;
use crate::store::{Store, Unfinished};
use crate::sync::lock;
use crate::{Config, Error};
use rand::SeedableRng;
use rand::rngs::StdRng;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use tutur_channels::{Channel, Transport};

/// How often the outbox is checked for what `tutur outbox` has asked.
const REQUEST_INTERVAL: Duration = Duration::from_secs(1);

/// Opens a store, and gives the replies that it holds unfinished.
pub(crate) type OpenStore = Box<dyn FnOnce() -> Result<(Arc<dyn Store>, Vec<Unfinished>), Error> + Send>;

/// What [`Tutur`] starts with besides its config.
#[must_use]
pub struct Builder {
    config: Config,
    channels: Channels,
    store: Option<OpenStore>,
    observer: Option<Observer>,
    seed: Option<u64>,
}

impl Builder {
    pub(super) fn new(config: Config) -> Self {
        let channels = Channels { custom: Vec::new(), transport: Transport::http() };
        Self { config, channels, store: None, observer: None, seed: None }
    }

    /// Adds a channel of your own, or replaces a built-in one. Its settings go under `channels.<id>` like any other's.
    pub fn channel(self, id: impl Into<String>, channel: impl Channel) -> Self {
        self.shared_channel(id, Arc::new(channel))
    }

    /// The same, for a channel that is used elsewhere too.
    pub fn shared_channel(mut self, id: impl Into<String>, channel: Arc<dyn Channel>) -> Self {
        self.channels.custom.insert(0, (id.into(), channel));
        self
    }

    /// Keeps replies in this folder until they are delivered, and resumes those that it holds.
    #[cfg(feature = "outbox")]
    pub fn outbox(self, folder: impl Into<std::path::PathBuf>) -> Self {
        let folder = folder.into();
        self.store(Box::new(move || Ok(crate::outbox::Outbox::open(&folder)?.into_parts())))
    }

    pub(crate) fn store(self, open: OpenStore) -> Self {
        Self { store: Some(open), ..self }
    }

    pub(crate) fn observer(self, observer: Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Makes ids, pauses, jitter and idempotency keys repeatable. For simulators only: a real platform swallows a
    /// message whose key it has seen. Unstable, as the simulators are.
    #[cfg(feature = "simulator")]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Starts on the current actix arbiter, with no threads of its own, so that a paused clock drives it. Unstable,
    /// as the simulators are.
    ///
    /// # Errors
    /// As [`start`](Self::start).
    #[cfg(feature = "simulator")]
    pub fn start_here(self) -> Result<Tutur, Error> {
        self.start_on(Workers::Here)
    }

    /// Starts a thread for each core. They end when the last handle is dropped and the last reply has ended.
    ///
    /// # Errors
    /// If the config does not suit the channels, or the outbox cannot be opened.
    pub fn start(self) -> Result<Tutur, Error> {
        self.start_on(Workers::threads()?)
    }

    fn start_on(self, workers: Workers) -> Result<Tutur, Error> {
        let setup = Setup::new(self.config, &self.channels, &workers, None)?;
        let (store, unfinished) = self.store.map(|open| open()).transpose()?.unzip();
        let core = Arc::new(Core {
            setup: Mutex::new(Arc::new(setup)),
            channels: self.channels,
            registry: Mutex::default(),
            memory: Arc::default(),
            store,
            observer: self.observer,
            rng: Mutex::new(self.seed.map_or_else(rand::make_rng, StdRng::seed_from_u64)),
            workers,
        });
        if let Some(unfinished) = unfinished {
            unfinished.into_iter().for_each(|reply| core.resume(reply));
            let weak = Arc::downgrade(&core);
            core.workers.run((), || drop(actix::spawn(serve_requests(weak))));
        }
        Ok(Tutur { core })
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("config", &self.config).finish_non_exhaustive()
    }
}

async fn serve_requests(core: Weak<Core>) {
    loop {
        tokio::time::sleep(REQUEST_INTERVAL).await;
        let Some(core) = core.upgrade().filter(|core| !lock(&core.registry).closing) else { return };
        let Some(store) = &core.store else { return };
        let requests = store.take_requests().await.unwrap_or_default();
        requests.retry.into_iter().for_each(|reply| core.resume(reply));
        for id in requests.drop {
            let ticket = lock(&core.registry).ticket(&id);
            ticket.iter().for_each(crate::Ticket::cancel);
        }
    }
}
