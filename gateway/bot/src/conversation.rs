//! Works through one conversation's queue.

use super::Shared;
use super::message::Message;
use super::queues::{Next, Queue, Queues, Stop, Task, Work};
use futures_util::FutureExt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use tokio::sync::Notify;
use tracing::Instrument;
use tutur_channels::unix_millis;

/// Why a message got no answer.
#[derive(Debug, PartialEq)]
pub(super) enum Unanswered {
    /// Tutur is shutting down, or the account has moved. The message stays stored, and the next owner answers it.
    Postponed,
    /// It never will.
    Dropped,
}

impl Shared {
    /// Changes the queue of this message's conversation, which is then worked through.
    pub(super) fn change_queue<T>(self: &Arc<Self>, message: &Message, change: impl FnOnce(&mut Queue) -> T) -> T {
        change(self.open_queue(&mut self.queues.lock(), message))
    }

    pub(super) fn open_queue<'a>(self: &Arc<Self>, queues: &'a mut Queues, message: &Message) -> &'a mut Queue {
        let (queue, new) = queues.open(&message.conversation());
        if let Some(changed) = new {
            self.runtime.spawn(self.clone().work_through_queue(message.clone(), changed));
        }
        queue
    }

    async fn work_through_queue(self: Arc<Self>, first: Message, changed: Arc<Notify>) {
        let conversation = first.conversation();
        while !self.is_stopping() {
            let settings = first.bot_settings(&self.engine.setup().config);
            let next = self.queues.lock().next(&conversation, &settings, unix_millis());
            match next {
                Next::Start(work, stop) => {
                    drop(self.runtime.spawn(self.clone().finish(work, stop).instrument(first.span())))
                }
                Next::Wait(wait) => drop(tokio::time::timeout(wait, changed.notified()).await),
                Next::Idle => return,
            }
        }
    }

    async fn finish(self: Arc<Self>, work: Work, stop: Stop) {
        // A panic costs this work alone, and is not repeated at each start.
        let tenure = self.tenure_of(&work.latest().target);
        let _hold = tenure.as_ref().and_then(|tenure| tenure.term().hold());
        let in_term = async { tenure.as_ref()?.term().run(self.work(&work, &stop)).await };
        let done = AssertUnwindSafe(in_term).catch_unwind().await;
        let is_postponed = matches!(done, Ok(None | Some(Err(Unanswered::Postponed))));
        let finished = self.change_queue(work.latest(), |queue| queue.finish(&work.latest().id));
        let was_stored = |work: &Work| !is_postponed && matches!(work.task, Task::Ask | Task::Run(_));
        // The latest goes last: after a crash, its reply tells that the others were answered with it.
        let mut messages = finished.filter(was_stored).map(|work| work.messages).unwrap_or_default();
        messages.sort_by_key(|message| message.id == work.latest().id);
        for message in &messages {
            self.notes.mark_answered(message).await;
        }
    }

    async fn work(self: &Arc<Self>, work: &Work, stop: &Stop) -> Result<(), Unanswered> {
        let message = work.latest();
        match &work.task {
            // Who may answer was checked as they did.
            Task::Answer => self.take_turn(work, stop).await,
            Task::Resume => match self.resuming_turn(message).await {
                Some(work) => self.take_turn(&work, stop).await,
                None => Ok(()),
            },
            _ if !work.messages.iter().all(|message| self.lets_in(message)) => {
                tracing::warn!("dropping a message that was waiting: its binding, or its sender's allowFrom, is gone");
                Err(Unanswered::Dropped)
            }
            Task::Ask => self.take_turn(work, stop).await,
            Task::Run(command) => self.say(message, &message.id, &self.run(*command, message).await).await,
            Task::Say(text) => self.say(message, &message.id, text).await,
        }
    }
}
