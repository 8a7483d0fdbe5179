#![doc = include_str!("../README.md")]

mod answers;
mod backend;
mod commands;
mod context;
mod conversation;
mod exchange;
mod files;
mod history;
mod intake;
mod listeners;
mod message;
mod notes;
mod ownership;
mod prompt;
mod queues;
mod refusals;
mod replies;
mod transcript;
mod turn;
mod webhook;

pub use notes::Notes;
pub use tutur_acp::supervise_if_asked;
pub use webhook::webhook_routes;

use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::runtime::Handle;
use tutur_engine::Engine;
use tutur_server::Metrics;

/// Clones are the same bot.
#[derive(Clone)]
pub struct Bot(Arc<Shared>);

struct Shared {
    engine: Engine,
    notes: Notes,
    backends: backend::Backends,
    listeners: Mutex<listeners::Listeners>,
    queues: Mutex<queues::Queues>,
    refusals: Mutex<refusals::Refusals>,
    tenures: ownership::Tenures,
    metrics: Metrics,
    stopping: AtomicBool,
    /// Where its tasks run, whichever thread a webhook arrives on.
    runtime: Handle,
}

impl Bot {
    /// Returns at once: credentials are checked, and accounts listened to, in the background of the current runtime.
    pub fn start(engine: Engine, notes: Notes, metrics: Metrics) -> Self {
        let bot = Arc::new(Shared {
            engine,
            notes,
            backends: backend::Backends::default(),
            listeners: Mutex::default(),
            queues: Mutex::default(),
            refusals: Mutex::default(),
            tenures: ownership::Tenures::default(),
            metrics,
            stopping: AtomicBool::new(false),
            runtime: Handle::current(),
        });
        bot.runtime.spawn(bot.clone().pass_answers_on());
        let bot = Self(bot);
        bot.reload();
        bot
    }

    /// Brings the listeners in line with the config in force. All else is looked up for each message.
    pub fn reload(&self) {
        *self.0.refusals.lock() = refusals::Refusals::default();
        self.0.backends.reload(&self.0.engine.setup().config);
        self.0.listeners.lock().update(&self.0);
        self.0.queues.lock().wake_all();
    }

    /// Stops listening and begins no more turns. The answers being written are left to [`Engine::shutdown`], and the
    /// messages still waiting to the next start.
    pub async fn stop(&self) {
        self.0.stopping.store(true, Ordering::Relaxed);
        self.0.backends.stop_awaiting_answers();
        let listeners = std::mem::take(&mut *self.0.listeners.lock());
        listeners.stop().await;
    }

    /// Ends the programs that agents run as. Call it after [`Engine::shutdown`].
    pub async fn stop_backends(&self) {
        self.0.backends.stop().await;
    }
}

impl Shared {
    fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }
}
