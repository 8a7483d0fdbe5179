//! One reply's changes, between the actors that make them and the writer that stores them.

use super::rows::{Changes, to_json};
use super::writer::Queue;
use crate::reply::{append, append_text};
use crate::store::{Ending, ReplyLog};
use crate::sync::lock;
use crate::{Error, Event, Receipt};
use async_trait::async_trait;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use tokio::sync::oneshot;
use tutur_channels::{Checkpoint, Journal, Problem};

/// How long a reply that cannot record its next piece waits before it tries again.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Entry {
    pub(super) id: String,
    this: Weak<Self>,
    queue: Arc<Queue>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    batch: Batch,
    queued: bool,
    pieces_confirmed: u32,
    /// Its row could not be made, so it was never accepted and nothing more is stored.
    refused: Option<Error>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) changes: Changes,
    waiters: Vec<oneshot::Sender<Result<(), Error>>>,
}

impl Entry {
    pub(super) fn new(id: &str, queue: Arc<Queue>, head: Option<(String, String)>, pieces_confirmed: u32) -> Arc<Self> {
        let state = Mutex::new(State { pieces_confirmed, ..State::default() });
        let entry = Arc::new_cyclic(|this| Self { id: id.into(), this: this.clone(), queue, state });
        if head.is_some() {
            entry.change(|state| state.batch.changes.head = head);
        }
        entry
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        if state.refused.is_none() {
            change(&mut state);
            if !std::mem::replace(&mut state.queued, true) {
                drop(state);
                self.this.upgrade().into_iter().for_each(|entry| self.queue.add_entry(entry));
            }
        }
    }

    fn add_input(&self, add: impl FnOnce(&mut Changes)) {
        self.change(|state| {
            state.batch.changes.active = true;
            add(&mut state.batch.changes);
        });
    }

    pub(super) fn take(&self) -> Batch {
        let mut state = lock(&self.state);
        state.queued = false;
        std::mem::take(&mut state.batch)
    }

    /// Tells the waiters how the write went. Changes that were not stored go back in line, ahead of newer ones.
    pub(super) fn settle(&self, Batch { changes: mut old, waiters }: Batch, result: Result<(), Error>) {
        match &result {
            Ok(()) => {}
            Err(error) if old.head.is_some() => {
                let mut state = lock(&self.state);
                (state.refused, state.batch) = (Some(error.clone()), Batch::default());
            }
            Err(_) => self.change(|state| {
                let new = std::mem::take(&mut state.batch.changes);
                old.events.extend(new.events);
                state.batch.changes = Changes {
                    ending: new.ending.or(old.ending),
                    checkpoint: new.checkpoint.or(old.checkpoint),
                    active: new.active || old.active,
                    cancelled: new.cancelled || old.cancelled,
                    // Closing the reply frees space, where keeping it for a retry would need more.
                    outcome: old.outcome.map(|(receipt, _)| (receipt, false)).or(new.outcome),
                    ..old
                };
            }),
        }
        for waiter in waiters {
            let _ = waiter.send(result.clone());
        }
    }

    fn refusal(&self) -> Option<Error> {
        lock(&self.state).refused.clone().or_else(|| self.queue.is_closed().then(super::closed))
    }
}

#[async_trait]
impl Journal for Entry {
    fn record(&self, checkpoint: &Checkpoint) {
        let (json, confirmed) = (to_json(checkpoint), checkpoint.pieces_confirmed());
        self.change(|state| {
            state.batch.changes.active |= std::mem::replace(&mut state.pieces_confirmed, confirmed) != confirmed;
            state.batch.changes.checkpoint = Some(json);
        });
        self.queue.hurry();
    }

    /// A reply that was accepted waits for the disk: sending without a record could repeat text after a crash.
    async fn sync(&self) -> Result<(), Problem> {
        while self.flush().await.is_err() {
            if let Some(error) = self.refusal() {
                return Err(error.problem());
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
        Ok(())
    }
}

#[async_trait]
impl ReplyLog for Entry {
    fn add_text(&self, text: &str) {
        self.add_input(|changes| append_text(&mut changes.events, text));
    }

    fn add_event(&self, event: &Event) {
        match event {
            Event::TextDelta(text) => self.add_text(text),
            _ => self.add_input(|changes| append(&mut changes.events, event.clone())),
        }
    }

    fn add_ending(&self, ending: &Ending) {
        self.add_input(|changes| changes.ending = Some(ending.clone()));
    }

    fn add_cancel(&self) {
        self.change(|state| state.batch.changes.cancelled = true);
        self.queue.hurry();
    }

    async fn flush(&self) -> Result<(), Error> {
        let (waiter, written) = oneshot::channel();
        self.change(|state| state.batch.waiters.push(waiter));
        self.queue.hurry();
        written.await.unwrap_or_else(|_| Err(self.refusal().unwrap_or_else(super::closed)))
    }

    async fn finish(&self, receipt: &Receipt, retriable: bool) -> Result<(), Error> {
        self.change(|state| state.batch.changes.outcome = Some((to_json(receipt), retriable)));
        self.flush().await
    }
}
