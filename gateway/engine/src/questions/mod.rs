//! The questions that replies have asked, from when they are asked until their answers have been heard.

mod answers;
mod asked;
mod asker;
mod book;
mod entry;
mod inbox;
mod keeper;
mod listeners;
mod notes;
mod record;
mod request;
mod waiting;

pub(crate) use asked::Asked;
pub use asked::are_numbered;
pub(crate) use asker::Asker;
pub(crate) use inbox::AnswerInbox;
pub(crate) use listeners::Listeners;
pub use listeners::bot_name;
pub(crate) use notes::KEY_PREFIX;
pub(crate) use request::Request;
pub(crate) use waiting::await_answer;

use crate::replies::Replies;
use crate::{Error, Outbox, Target, Tenure};
use book::{Book, Origin};
use entry::{Entry, State};
use futures_util::future::join_all;
use notes::Notes;
use record::{Message, Record};
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::sync::mpsc;
use tutur_channels::MessageId;

/// What has become of a question.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It can still be answered.
    Open,
    /// Someone who may answer it did.
    #[non_exhaustive]
    Answered {
        /// The id of their choice.
        choice: String,
        /// Their id.
        sender: String,
    },
    /// Nobody did, and nobody can any more.
    Closed,
}

impl Answer {
    /// The id of the choice, if one was made.
    pub fn choice(&self) -> Option<&str> {
        if let Self::Answered { choice, .. } = self { Some(choice) } else { None }
    }
}

/// A question as it stands at one moment.
#[derive(Clone, Debug)]
pub struct Question {
    /// The id of the reply that asked it.
    pub reply: String,
    /// Its id in that reply.
    pub ask: String,
    /// The reply's target, with its account.
    pub target: Target,
    /// Whether the bot opened the reply.
    pub by_bot: bool,
    /// What has become of it.
    pub answer: Answer,
    /// The label of the choice that was made.
    pub label: Option<String>,
    /// Its message, once the platform has confirmed that.
    pub message: Option<MessageId>,
}

/// What an asker can learn of a question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    /// What has become of it.
    pub answer: Answer,
    /// If not, it was sent as text and closed.
    pub was_listened_to: bool,
}

/// The questions of one engine.
pub struct Questions(Arc<Book>);

/// Whether a question is open, or the bot has yet to hear that it is not.
fn is_current(state: &State) -> bool {
    !state.is_settled() || !state.record.is_heard
}

impl Questions {
    pub(crate) fn new(replies: Weak<Replies>, outbox: Option<&Arc<Outbox>>) -> Self {
        Self(Arc::new(Book::new(replies, Notes::new(outbox))))
    }

    /// Takes up those of the outbox's questions that are `is_own`, before the replies that `is_resumed` names are.
    pub(crate) fn restore(
        &self,
        notes: &[String],
        is_own: impl Fn(&Target) -> bool,
        is_resumed: impl Fn(&str) -> bool,
    ) {
        for note in notes {
            let Ok(record) = serde_json::from_str::<Record>(note) else {
                tracing::error!("a question in the outbox is damaged, and cannot be answered");
                continue;
            };
            let will_be_sent = is_resumed(&record.reply);
            if is_own(&record.target)
                && let Ok(entry) = self.0.add(record, Origin::Notes)
                && !will_be_sent
            {
                entry.close_unless_posted();
            }
        }
    }

    /// The questions in this target's thread that are open, and the bot's that are not and have yet to be
    /// [heard](Self::mark_heard), oldest first.
    pub async fn in_thread(&self, target: &Target) -> Vec<Question> {
        self.questions(|state| state.record.is_in_thread_of(target))
    }

    /// All of the bot's questions that are open or have yet to be heard, oldest first.
    pub async fn of_bot(&self) -> Vec<Question> {
        self.questions(|state| state.record.settings.by_bot)
    }

    fn questions(&self, is_wanted: impl Fn(&State) -> bool) -> Vec<Question> {
        let found = self.0.find(|state| is_current(state) && is_wanted(state));
        found.iter().map(|entry| entry.read(State::question)).collect()
    }

    /// Gives each of the bot's questions once it is answered or closed, and that is stored. There is one receiver.
    pub fn settled(&self) -> mpsc::UnboundedReceiver<Question> {
        self.0.tell_bot()
    }

    fn entry(&self, question: &Question) -> Option<Entry> {
        self.0.with_key(&(question.reply.clone(), question.ask.clone()))
    }

    /// Closes a question unanswered, and tells whether it was open. If that cannot be stored, the question takes no
    /// answer but reads as open until it can be.
    pub async fn close(&self, question: &Question) -> bool {
        let (count, stored) = close_all(self.entry(question).into_iter().collect());
        let _ = stored.await;
        count > 0
    }

    /// Closes the questions of the reply with this id.
    ///
    /// # Errors
    /// If that cannot be stored yet. They take no answer all the same.
    pub async fn close_reply(&self, reply: &str) -> Result<(), Error> {
        close_all(self.0.of_reply(reply)).1.await?;
        let Some(node) = self.0.replies.upgrade().and_then(|replies| replies.node.clone()) else { return Ok(()) };
        let Some(target) = self.0.notes.target_of_open(reply).await? else { return Ok(()) };
        node.ask_owner(target.account_key(), &Request::Close { reply: reply.to_owned() }).await.map(drop)
    }

    /// Stores what is left to store of an account's questions, and leaves them to its next owner.
    pub(crate) fn hand_over(&self, tenure: &Tenure) -> impl Future<Output = ()> + use<> {
        let entries = self.0.find(|state| tenure.covers(&state.record.target));
        async move {
            join_all(entries.iter().map(|entry| entry.wait_until(State::is_stored))).await;
            forget(entries).await;
        }
    }

    /// Leaves all questions to other nodes, as they are stored.
    pub(crate) fn forget_all(&self) -> impl Future<Output = ()> + use<> {
        forget(self.0.find(|_| true))
    }

    /// Closes the questions in this target's thread, but for the bot's, which it closes itself. Gives how many were
    /// open, and the attempt to store that, which goes on if it is not awaited.
    pub fn close_thread(&self, target: &Target) -> (usize, impl Future<Output = Result<(), Error>> + use<>) {
        let is_meant = |record: &Record| !record.settings.by_bot && record.is_in_thread_of(target);
        close_all(self.0.find(|state| !state.is_settled() && is_meant(&state.record)))
    }

    /// The bot has done all that it will with this question's outcome, and need not be told again after a restart.
    ///
    /// # Errors
    /// If that cannot be stored.
    pub async fn mark_heard(&self, question: &Question) -> Result<(), Error> {
        let Some(entry) = self.entry(question) else { return Ok(()) };
        if !entry.read(|state| state.record.is_heard) {
            entry.change_record(|record| record.is_heard = true);
        }
        entry.flush().await
    }

    /// Says whether the bot hears this account's answers. While nothing does, a question is sent as text, and closed.
    pub fn set_listened_to(&self, at: (&str, &str), is_listened_to: bool) {
        self.0.with_hearing(at, |hearing| hearing.by_bot = is_listened_to);
    }

    /// Gives the outcomes that are on their way this long to be stored and shown. Without an outbox, no later start
    /// could take an answer, so every question is closed first.
    pub(crate) async fn stop(&self, within: Duration) {
        let entries = self.0.find(|_| true);
        if matches!(self.0.notes, Notes::Memory(_)) {
            entries.iter().for_each(|entry| _ = entry.close());
        }
        let is_at_rest = |state: &State| {
            state.is_stored() && (state.is_open() || !matches!(state.record.message, Message::Posted(_)))
        };
        let _ = tokio::time::timeout(within, join_all(entries.iter().map(|entry| entry.wait_until(is_at_rest)))).await;
        self.0.stop();
    }
}

impl Drop for Questions {
    fn drop(&mut self) {
        self.0.stop();
    }
}

async fn forget(entries: Vec<Entry>) {
    entries.iter().for_each(|entry| entry.change(|state| (state.must_stop, state.has_moved) = (true, true)));
    join_all(entries.iter().map(|entry| entry.wait_until(|state| state.has_stopped))).await;
}

fn close_all(entries: Vec<Entry>) -> (usize, impl Future<Output = Result<(), Error>>) {
    let count = entries.iter().filter(|entry| entry.close()).count();
    (count, async move { join_all(entries.iter().map(Entry::flush)).await.into_iter().collect() })
}
