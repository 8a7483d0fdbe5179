//! The work that waits in each conversation. A conversation is here only while it has some.

mod queue;
#[cfg(test)]
mod tests;
mod work;

pub(super) use queue::{Admission, Edited, MOST_WAITING, Next, Queue, Stage};
pub(super) use work::{Stop, Task, Work};

use super::message::{Conversation, Message};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::Notify;
use tutur_config::BotSettings;

/// Each queue has one task that works through it, and the means to wake that.
#[derive(Default)]
pub(super) struct Queues(HashMap<Conversation, (Queue, Arc<Notify>)>);

impl Queues {
    /// Whether this conversation is, or may become, one of at most `most` busy ones.
    pub(super) fn has_place_for(&self, conversation: &Conversation, most: usize) -> bool {
        self.0.len() < most || self.0.contains_key(conversation)
    }

    pub(super) fn get(&self, conversation: &Conversation) -> Option<&Queue> {
        self.0.get(conversation).map(|(queue, _)| queue)
    }

    /// The thread under an earlier message, if this one is the rest of that.
    pub(super) fn thread_continued_by(&self, message: &Message) -> Option<String> {
        let chat = Conversation::prefix_of_chat(&message.target);
        let threads = self.0.iter().filter(|(conversation, _)| conversation.0.starts_with(&chat));
        let mut starts = threads.filter_map(|(_, (queue, _))| queue.start_of(message));
        starts
            .find_map(|start| start.target.address().thread().filter(|it| *it == start.details.platform_id))
            .map(Into::into)
    }

    /// The queue, to be changed. If it is new, the caller has to start its task, which waits on the `Notify`.
    pub(super) fn open(&mut self, conversation: &Conversation) -> (&mut Queue, Option<Arc<Notify>>) {
        let is_new = !self.0.contains_key(conversation);
        let (queue, changed) = self.0.entry(conversation.clone()).or_default();
        changed.notify_one();
        (queue, is_new.then(|| changed.clone()))
    }

    /// Leaves these conversations to another gateway.
    pub(super) fn leave(&mut self, is_meant: impl Fn(&Conversation) -> bool) {
        for (_, (queue, changed)) in self.0.iter_mut().filter(|(conversation, _)| is_meant(conversation)) {
            queue.leave();
            changed.notify_one();
        }
    }

    /// Has each queue look at its settings again.
    pub(super) fn wake_all(&self) {
        self.0.values().for_each(|(_, changed)| changed.notify_one());
    }

    /// With nothing left to do, the conversation is forgotten.
    pub(super) fn next(&mut self, conversation: &Conversation, settings: &BotSettings, now: u64) -> Next {
        let next = self.0.get_mut(conversation).map_or(Next::Idle, |(queue, _)| queue.next(settings, now));
        if matches!(next, Next::Idle) {
            self.0.remove(conversation);
            if self.0.len() <= self.0.capacity() / 4 {
                self.0.shrink_to_fit();
            }
        }
        next
    }
}
