//! The messages that wait in each conversation. A conversation is here only while it has work.

use super::commands::Command;
use super::message::{Conversation, Message};
use std::collections::{HashMap, VecDeque};
use tokio::sync::watch;

/// How many messages may wait behind the one being answered.
pub(super) const MOST_WAITING: usize = 10;

#[derive(Default)]
pub(super) struct Queues(HashMap<Conversation, Queue>);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Queued>,
    /// Stops the model's turn, if that is what the conversation is busy with.
    turn: Option<watch::Sender<bool>>,
    /// The user has been told that the queue is full, and the bot has not caught up since.
    told_full: bool,
}

/// A message, with what is to be done about it.
#[derive(Debug, PartialEq)]
pub(super) struct Queued {
    pub(super) message: Message,
    pub(super) task: Task,
}

#[derive(Debug, PartialEq)]
pub(super) enum Task {
    Ask,
    Run(Command),
    /// The message has had its effect, and only this answer is left.
    Say(String),
}

#[derive(Debug, PartialEq)]
pub(super) enum Admission {
    /// The conversation was idle, so the caller has to start working on it.
    First,
    Behind,
    Full {
        tell: bool,
    },
}

/// Tells a turn that `/stop` has come.
pub(super) struct Stop(watch::Receiver<bool>);

impl Queued {
    pub(super) fn new(message: Message) -> Self {
        Self { task: Command::parse(&message.text).map_or(Task::Ask, Task::Run), message }
    }
}

impl Stop {
    pub(super) async fn wait(&self) {
        if self.0.clone().wait_for(|stopped| *stopped).await.is_err() {
            std::future::pending().await
        }
    }
}

impl Queues {
    /// Whether this conversation is, or may become, one of at most `most` busy ones.
    pub(super) fn has_place_for(&self, conversation: &Conversation, most: usize) -> bool {
        self.0.len() < most || self.0.contains_key(conversation)
    }

    pub(super) fn push(&mut self, queued: Queued) -> Admission {
        self.enter(queued, MOST_WAITING, VecDeque::push_back)
    }

    /// For a message that an earlier process accepted, and so no bound refuses.
    pub(super) fn restore(&mut self, queued: Queued) -> Admission {
        self.enter(queued, usize::MAX, VecDeque::push_back)
    }

    /// It has one more place, so that a queue full of commands still takes it.
    pub(super) fn push_first(&mut self, queued: Queued) -> Admission {
        self.enter(queued, MOST_WAITING + 1, VecDeque::push_front)
    }

    fn enter(&mut self, queued: Queued, most: usize, insert: fn(&mut VecDeque<Queued>, Queued)) -> Admission {
        let conversation = queued.message.conversation();
        let was_idle = !self.0.contains_key(&conversation);
        let queue = self.0.entry(conversation).or_default();
        if queue.waiting.len() >= most {
            return Admission::Full { tell: !std::mem::replace(&mut queue.told_full, true) };
        }
        insert(&mut queue.waiting, queued);
        if was_idle { Admission::First } else { Admission::Behind }
    }

    /// Stops the model's turn, and takes out the questions that wait. Tells whether there was a turn to stop.
    pub(super) fn stop(&mut self, conversation: &Conversation) -> (bool, Vec<Message>) {
        let Some(queue) = self.0.get_mut(conversation) else { return (false, Vec::new()) };
        let (questions, others): (VecDeque<_>, _) =
            queue.waiting.drain(..).partition(|queued| queued.task == Task::Ask);
        queue.waiting = others;
        let stopped = queue.turn.take().map(|turn| turn.send_replace(true)).is_some();
        (stopped, questions.into_iter().map(|queued| queued.message).collect())
    }

    /// The next message to work on. With none left the conversation is idle, and forgotten.
    pub(super) fn next(&mut self, conversation: &Conversation) -> Option<(Queued, Stop)> {
        let queue = self.0.get_mut(conversation)?;
        let Some(queued) = queue.waiting.pop_front() else {
            self.0.remove(conversation);
            if self.0.len() <= self.0.capacity() / 4 {
                self.0.shrink_to_fit();
            }
            return None;
        };
        let (turn, stop) = watch::channel(false);
        queue.turn = (queued.task == Task::Ask).then_some(turn);
        queue.told_full &= !queue.waiting.is_empty();
        Some((queued, Stop(stop)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::FutureExt;
    use tutur_channels::{Address, Incoming};

    fn queued(chat: &str, text: &str) -> Queued {
        Queued::new(Message::new("telegram", "default", "", &Incoming::new(text, Address::new(chat), "7", text)))
    }

    #[test]
    fn a_conversation_is_bounded_and_leaves_nothing_behind() {
        let (mut queues, conversation) = (Queues::default(), queued("a", "").message.conversation());
        let admissions: Vec<_> = (0..12).map(|n| queues.push(queued("a", &n.to_string()))).collect();
        assert_eq!(admissions[..2], [Admission::First, Admission::Behind]);
        assert_eq!(admissions[10..], [Admission::Full { tell: true }, Admission::Full { tell: false }]);
        assert!(queues.has_place_for(&conversation, 1));
        assert!(!queues.has_place_for(&queued("b", "").message.conversation(), 1));

        let texts: Vec<_> = std::iter::from_fn(|| queues.next(&conversation)).map(|it| it.0.message.text).collect();
        assert_eq!(texts, (0..10).map(|n| n.to_string()).collect::<Vec<_>>());
        assert_eq!(queues.0.capacity(), 0);
    }

    #[test]
    fn a_flood_gets_one_notice_until_the_bot_has_caught_up() {
        let (mut queues, conversation) = (Queues::default(), queued("a", "").message.conversation());
        let flood = |queues: &mut Queues| {
            (0..15).filter(|n| queues.push(queued("a", &n.to_string())) == Admission::Full { tell: true }).count()
        };
        let notices = [1, 1, MOST_WAITING, 1].map(|answered| {
            let notices = flood(&mut queues);
            (0..answered).for_each(|_| drop(queues.next(&conversation)));
            notices
        });
        assert_eq!(notices, [1, 0, 0, 1]);
    }

    #[test]
    fn a_stop_ends_one_turn_and_its_waiting_questions_but_no_command() {
        let (mut queues, conversation) = (Queues::default(), queued("a", "").message.conversation());
        for (chat, text) in [("a", "one"), ("a", "two"), ("a", "/new"), ("b", "other")] {
            queues.push(queued(chat, text));
        }
        let (_, stop) = queues.next(&conversation).unwrap();
        let (_, other) = queues.next(&queued("b", "").message.conversation()).unwrap();
        assert_eq!(queues.stop(&conversation), (true, vec![queued("a", "two").message]));
        assert_eq!([stop.wait().now_or_never(), other.wait().now_or_never()], [Some(()), None]);

        assert_eq!(queues.next(&conversation).unwrap().0, queued("a", "/new"));
        assert_eq!(queues.stop(&conversation), (false, vec![]));
    }
}
