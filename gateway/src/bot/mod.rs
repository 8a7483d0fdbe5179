//! The bot: users' messages go to an agent's backend, and its answers come back as replies.
//!
//! A message comes from `listeners` or `webhook`. `intake` lets it in, stores it and puts it in its conversation's
//! queue. A task for each busy conversation then runs `commands` and takes each `turn` with the `backend`.

mod backend;
mod commands;
mod conversation;
mod history;
mod intake;
mod listeners;
mod memory;
mod message;
mod queues;
mod refusals;
mod transcript;
mod turn;
mod webhook;

pub(crate) use webhook::webhook_routes;

use crate::Tutur;
use crate::outbox::Outbox;
use crate::sync::lock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

/// Clones are the same bot.
#[derive(Clone)]
pub(crate) struct Bot(Arc<Shared>);

struct Shared {
    tutur: Tutur,
    memory: memory::Memory,
    backends: backend::Backends,
    listeners: Mutex<listeners::Listeners>,
    queues: Mutex<queues::Queues>,
    refusals: Mutex<refusals::Refusals>,
    /// Set once the messages that an earlier process left unanswered are queued.
    restored: OnceCell<()>,
    stopping: AtomicBool,
    /// Where its tasks run, whichever thread a webhook arrives on.
    runtime: Handle,
}

impl Bot {
    /// Returns at once: credentials are checked, and accounts listened to, in the background of the current runtime.
    pub(crate) fn start(tutur: Tutur, notes: Arc<Outbox>) -> Self {
        let bot = Arc::new(Shared {
            tutur,
            memory: memory::Memory::new(notes),
            backends: backend::Backends::default(),
            listeners: Mutex::default(),
            queues: Mutex::default(),
            refusals: Mutex::default(),
            restored: OnceCell::new(),
            stopping: AtomicBool::new(false),
            runtime: Handle::current(),
        });
        bot.runtime.spawn(bot.clone().restore());
        let bot = Self(bot);
        bot.reload();
        bot
    }

    /// Brings the listeners in line with the config in force. All else is looked up for each message.
    pub(crate) fn reload(&self) {
        *lock(&self.0.refusals) = refusals::Refusals::default();
        lock(&self.0.listeners).update(&self.0);
    }

    /// Stops listening and begins no more turns. The answers being written are left to [`Tutur::shutdown`], and the
    /// messages still waiting to the next start.
    pub(crate) async fn stop(&self) {
        self.0.stopping.store(true, Ordering::Relaxed);
        let listeners = std::mem::take(&mut *lock(&self.0.listeners));
        listeners.stop().await;
    }
}

impl Shared {
    fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }
}
