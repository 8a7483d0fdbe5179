//! The questions in memory: those that are open, and those for which something is left to do.

use super::entry::{Entry, State};
use super::notes::{Notes, stopped};
use super::record::{Key, Outcome, Record};
use super::{Question, keeper};
use crate::replies::Replies;
use crate::{Error, ErrorKind};
use parking_lot::Mutex;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use tokio::sync::mpsc;
use tracing::Instrument;

const MOST_QUESTIONS: usize = 10_000;

pub(super) struct Book {
    pub(super) replies: Weak<Replies>,
    pub(super) notes: Notes,
    index: Mutex<Index>,
    /// By channel and account.
    hearing: Mutex<HashMap<(String, String), Hearing>>,
}

/// What hears one account's answers.
#[derive(Default)]
pub(super) struct Hearing {
    pub(super) by_bot: bool,
    pub(super) inboxes: usize,
    /// What those inboxes have been given.
    pub(super) messages: tutur_channels::RecentMessages,
}

#[derive(Default)]
struct Index {
    by_key: BTreeMap<Key, Entry>,
    by_token: HashMap<String, Entry>,
    last_number: u64,
    to_bot: Option<mpsc::UnboundedSender<Question>>,
    has_stopped: bool,
}

impl Book {
    pub(super) fn new(replies: Weak<Replies>, notes: Notes) -> Self {
        Self { replies, notes, index: Mutex::default(), hearing: Mutex::default() }
    }

    pub(super) fn with_hearing<T>(&self, (channel, account): (&str, &str), act: impl FnOnce(&mut Hearing) -> T) -> T {
        act(self.hearing.lock().entry((channel.to_owned(), account.to_owned())).or_default())
    }

    pub(super) fn is_listened_to(&self, at: (&str, &str)) -> bool {
        self.with_hearing(at, |hearing| hearing.by_bot || hearing.inboxes > 0)
    }

    /// Adds a question and starts its keeper. One that was accepted before is not held to the limit.
    pub(super) fn add(self: &Arc<Self>, mut record: Record, origin: Origin) -> Result<Entry, Error> {
        let replies = self.replies.upgrade().ok_or_else(stopped)?;
        let mut index = self.index.lock();
        if index.has_stopped || replies.node.as_ref().is_some_and(|node| node.term().has_ended()) {
            return Err(stopped());
        }
        if origin == Origin::New && index.by_key.len() >= MOST_QUESTIONS {
            return Err(Error::new(
                ErrorKind::Busy,
                format!("{MOST_QUESTIONS} questions are open, which is the limit"),
            ));
        }
        if origin != Origin::Notes {
            record.number = index.last_number + 1;
        }
        index.last_number = index.last_number.max(record.number);
        let (key, target) = (record.key(), record.target.clone());
        let entry = Entry::new(record.clone(), origin == Origin::Notes);
        index.by_token.extend(record.choices.0.into_iter().map(|choice| (choice.button.token, entry.clone())));
        let earlier = index.by_key.insert(key.clone(), entry.clone());
        drop(index);
        let (channel, account, chat) = (target.channel(), target.account(), target.address().chat());
        let span = tracing::error_span!(parent: None, "question", channel, account, chat, reply = key.0);
        let (book, kept) = (self.clone(), entry.clone());
        replies.workers.run(chat, || drop(actix::spawn(keeper::keep(book, kept, earlier).instrument(span))));
        Ok(entry)
    }

    pub(super) fn remove(&self, entry: &Entry) {
        let (key, choices) = entry.read(|state| (state.record.key(), state.record.choices.clone()));
        let mut index = self.index.lock();
        for choice in choices.0 {
            index.by_token.remove(&choice.button.token);
        }
        if index.by_key.get(&key).is_some_and(|known| known.is(entry)) {
            index.by_key.remove(&key);
        }
    }

    pub(super) fn with_key(&self, key: &Key) -> Option<Entry> {
        self.index.lock().by_key.get(key).cloned()
    }

    pub(super) fn with_token(&self, token: &str) -> Option<Entry> {
        self.index.lock().by_token.get(token).cloned()
    }

    pub(super) fn of_reply(&self, reply: &str) -> Vec<Entry> {
        let index = self.index.lock();
        let from_there = index.by_key.range((reply.to_owned(), String::new())..);
        from_there.take_while(|((id, _), _)| id == reply).map(|(_, entry)| entry.clone()).collect()
    }

    /// Oldest first.
    pub(super) fn find(&self, is_wanted: impl Fn(&State) -> bool) -> Vec<Entry> {
        self.index.lock().find(is_wanted)
    }

    pub(super) fn note_stored(&self, entry: &Entry, changes: u64, outcome: Outcome) {
        let index = self.index.lock();
        let is_news = outcome != Outcome::Open && entry.read(|state| !state.is_settled() && !state.record.is_heard);
        entry.note_stored(changes, outcome);
        if let Some(to_bot) = index.to_bot.as_ref().filter(|_| is_news) {
            let _ = to_bot.send(entry.read(State::question));
        }
    }

    pub(super) fn tell_bot(&self) -> mpsc::UnboundedReceiver<Question> {
        let (to_bot, receiver) = mpsc::unbounded_channel();
        self.index.lock().to_bot = Some(to_bot);
        receiver
    }

    pub(super) fn is_shared(&self) -> bool {
        self.replies.upgrade().is_some_and(|replies| replies.node.is_some())
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.index.lock().has_stopped
    }

    pub(super) fn stop(&self) {
        let mut index = self.index.lock();
        (index.has_stopped, index.to_bot) = (true, None);
        // A keeper may never run again, as its thread ends with the engine.
        index
            .by_key
            .values()
            .for_each(|entry| entry.change(|state| (state.must_stop, state.has_stopped) = (true, true)));
    }
}

impl Index {
    fn find(&self, is_wanted: impl Fn(&State) -> bool) -> Vec<Entry> {
        let mut found: Vec<_> = self.by_key.values().filter(|entry| entry.read(&is_wanted)).cloned().collect();
        found.sort_by_cached_key(|entry| entry.read(|state| state.record.number));
        found
    }
}

/// Where a question comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    New,
    /// The steps of a resumed reply. A crash came before the question itself was stored.
    Steps,
    Notes,
}
