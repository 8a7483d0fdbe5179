//! One reply's side of its questions.

use super::asked::Asked;
use super::book::{Book, Origin};
use super::entry::{Entry, State};
use super::keeper::RETRY_INTERVAL;
use super::notes::{Kept, stopped};
use super::record::{Key, Outcome, Record};
use crate::replies::Replies;
use crate::reply::Step;
use crate::{Error, ErrorKind, Target};
use async_trait::async_trait;
use parking_lot::Mutex;
use rand::distr::{Alphanumeric, SampleString};
use std::sync::Arc;
use tokio::sync::Notify;
use tokio::time::Instant;
use tutur_channels::{Posting, Problem, QuestionJournal};
use tutur_config::Settings;
use tutur_streams::Ask;

const MOST_IN_A_REPLY: usize = 1000;
/// Over 128 bits.
const TOKEN_LENGTH: usize = 22;
/// Tells a question's buttons from those that an embedder sends itself.
const TOKEN_PREFIX: &str = "tq";

pub(super) fn is_own_token(token: &str) -> bool {
    token.strip_prefix(TOKEN_PREFIX).is_some_and(|random| random.len() == TOKEN_LENGTH)
}

pub(crate) struct Asker {
    pub(super) book: Arc<Book>,
    pub(super) reply: Arc<str>,
    pub(crate) target: Target,
    pub(crate) settings: Arc<Settings>,
    asked: Mutex<Vec<Own>>,
    role: Mutex<Role>,
    pub(super) has_asked: Notify,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Delivers,
    /// The questions are with the account's owner.
    Relays,
    /// The same, and another node reads the input.
    StandsIn,
}

/// One of the reply's questions.
struct Own {
    id: String,
    /// Its first button's.
    token: String,
    entry: Option<Entry>,
    /// For a resumed reply, a question that is not in memory. It is over, was never stored, or was another gateway's.
    to_look_up: Option<Arc<Asked>>,
}

impl Asker {
    pub(crate) fn new(replies: &Replies, reply: Arc<str>, target: Target, settings: Settings) -> Self {
        let (book, settings) = (replies.questions.0.clone(), Arc::new(settings));
        Self {
            book,
            reply,
            target,
            settings,
            asked: Mutex::default(),
            role: Role::Delivers.into(),
            has_asked: Notify::new(),
        }
    }

    pub(crate) fn stand_in(&self) {
        *self.role.lock() = Role::StandsIn;
    }

    /// Leaves the questions to whoever delivers the reply from now on.
    pub(crate) fn relay(&self) {
        let (mut asked, mut role) = (self.asked.lock(), self.role.lock());
        if *role == Role::Delivers {
            *role = Role::Relays;
        }
        asked.iter_mut().for_each(|own| own.entry = None);
    }

    pub(super) fn key(&self, ask: &str) -> Key {
        (self.reply.to_string(), ask.to_owned())
    }

    /// Checks a question, and makes it fit to be shown and stored.
    pub(crate) fn prepare(&self, ask: &Ask) -> Result<Arc<Asked>, Error> {
        if let Some(fault) = ask.fault() {
            return Err(Error::new(ErrorKind::BadInput, fault));
        }
        let replies = self.book.replies.upgrade().ok_or_else(stopped)?;
        let (channel, account) = (self.target.channel(), self.target.account().unwrap_or_default());
        let is_listened_to = self.book.is_listened_to((channel, account));
        let token = || TOKEN_PREFIX.to_owned() + &Alphanumeric.sample_string(&mut *replies.rng.lock(), TOKEN_LENGTH);
        let asked = Asked::new(ask, &self.settings, is_listened_to, token)?;
        let allows_nobody =
            || replies.setup().config.account(channel, Some(account)).is_ok_and(|it| it.allow_from.is_empty());
        if !is_listened_to {
            tracing::warn!(
                channel,
                account,
                "a question is sent as text and closed, as nothing here listens for its answer"
            );
        } else if self.target.address().sender().is_none() && allows_nobody() {
            tracing::warn!(
                channel,
                account,
                "nobody may answer a question: its reply has no sender, and allowFrom is empty"
            );
        }
        Ok(Arc::new(asked))
    }

    /// Makes a question known.
    pub(crate) fn open(&self, asked: &Asked) -> Result<(), Error> {
        let mut own = self.asked.lock();
        if own.iter().any(|earlier| earlier.id == asked.id) {
            return Err(Error::new(ErrorKind::BadInput, "a question has the `id` of an earlier one in this reply"));
        }
        if own.len() >= MOST_IN_A_REPLY {
            return Err(Error::new(ErrorKind::TooLarge, format!("the reply has over {MOST_IN_A_REPLY} questions")));
        }
        let entry = (*self.role.lock() == Role::Delivers).then(|| self.add(asked, Origin::New)).transpose()?;
        own.push(Own { id: asked.id.clone(), token: asked.choices.first_token().into(), entry, to_look_up: None });
        self.has_asked.notify_waiters();
        Ok(())
    }

    fn add(&self, asked: &Asked, origin: Origin) -> Result<Entry, Error> {
        let open_for = self.book.replies.upgrade().ok_or_else(stopped)?.setup().config.gateway().limits.ask;
        self.book.add(Record::new(&self.reply, &self.target, &self.settings, asked, open_for), origin)
    }

    /// Finds the questions among the steps of a reply that is resumed.
    pub(crate) fn restore(&self, steps: &[Step]) {
        let asked = steps.iter().filter_map(|step| if let Step::Ask(asked) = step { Some(asked) } else { None });
        self.asked.lock().extend(asked.map(|asked| {
            let token = asked.choices.first_token().to_owned();
            // An earlier reply with the same id may have left one.
            let is_same = |entry: &Entry| entry.read(|state| state.record.choices.first_token() == token);
            let entry = self.book.with_key(&self.key(&asked.id)).filter(is_same);
            Own { id: asked.id.clone(), token, to_look_up: entry.is_none().then(|| asked.clone()), entry }
        }));
    }

    pub(super) fn has_yet_to_ask(&self, ask: &str) -> bool {
        self.token(ask).is_none() && *self.role.lock() != Role::StandsIn
    }

    pub(super) fn token(&self, ask: &str) -> Option<String> {
        self.asked.lock().iter().find(|own| own.id == ask).map(|own| own.token.clone())
    }

    pub(super) fn entry(&self, ask: &str) -> Option<Entry> {
        let entry = self.asked.lock().iter().find(|own| own.id == ask)?.entry.clone();
        entry.filter(|entry| !entry.read(|state| state.has_moved))
    }

    fn entries(&self) -> Vec<Entry> {
        self.asked.lock().iter().filter_map(|own| own.entry.clone()).collect()
    }

    /// Brings into memory those of a resumed reply's questions that are not over. It waits while the store fails.
    async fn look_up_missing(&self) -> Result<(), Error> {
        let missing: Vec<_> = self.asked.lock().iter().filter_map(|own| own.to_look_up.clone()).collect();
        for asked in missing {
            let entry = loop {
                let kept = self.book.notes.kept(&self.key(&asked.id)).await;
                match kept.map(|kept| kept.filter(|kept| kept.token() == asked.choices.first_token())) {
                    Ok(Some(Kept::Ended(_))) => break None,
                    // The reply has been taken over from another gateway.
                    Ok(Some(Kept::Whole(record))) => break Some(self.book.add(*record, Origin::Notes)?),
                    Ok(None) => break Some(self.add(&asked, Origin::Steps)?),
                    Err(error) if self.book.has_stopped() => return Err(error),
                    Err(_) => tokio::time::sleep(RETRY_INTERVAL).await,
                }
            };
            let mut all = self.asked.lock();
            all.iter_mut()
                .filter(|own| own.id == asked.id)
                .for_each(|own| (own.entry, own.to_look_up) = (entry.clone(), None));
            self.has_asked.notify_waiters();
        }
        Ok(())
    }

    pub(crate) fn close_all(&self) {
        self.book.of_reply(&self.reply).iter().for_each(|entry| _ = entry.close());
    }

    /// For a reply that has ended, whose questions may be with another node by now.
    pub(crate) fn close_all_elsewhere(&self) {
        let replies = self.book.replies.upgrade().filter(|it| it.node.is_some() && !self.asked.lock().is_empty());
        let Some(replies) = replies.filter(|it| it.registry.lock().delivering(&self.reply).is_none()) else { return };
        let (closer, reply) = (replies.clone(), self.reply.clone());
        replies
            .workers
            .run(&self.reply, || drop(actix::spawn(async move { closer.questions.close_reply(&reply).await })));
    }

    /// For a relay. One that cannot be read counts as open.
    pub(crate) async fn has_open_question_elsewhere(&self) -> bool {
        let ids: Vec<_> = self.asked.lock().iter().map(|own| own.id.clone()).collect();
        for id in ids.iter().rev() {
            if !matches!(self.book.notes.outcome(&self.key(id)).await, Ok(Some(it)) if it != Outcome::Open) {
                return true;
            }
        }
        false
    }

    /// One that another node has counts as open.
    pub(crate) fn has_open_question(&self) -> bool {
        *self.role.lock() == Role::Relays || self.entries().iter().any(|entry| !entry.read(State::is_settled))
    }

    /// The last moment at which the reply was waiting for an answer, which may be now.
    pub(crate) fn waited_until(&self) -> Option<Instant> {
        let until = |state: &State| if state.is_settled() { state.settled_at } else { Some(Instant::now()) };
        self.entries().iter().filter_map(|entry| entry.read(until)).max()
    }

    /// The reply has ended. What that means for its questions is stored before its receipt is.
    pub(crate) async fn conclude(&self, was_cancelled: bool) {
        let _ = self.look_up_missing().await;
        if was_cancelled {
            self.close_all();
        }
        // Not only its own: a crash can leave a question stored, and the step that asks it not.
        let entries = self.book.of_reply(&self.reply);
        entries.iter().for_each(Entry::close_unless_posted);
        for entry in entries {
            entry.wait_until(State::is_stored).await;
        }
    }
}

#[async_trait]
impl QuestionJournal for Asker {
    fn record(&self, id: &str, chat: &str, posting: Posting<'_>) {
        self.entry(id).inspect(|entry| entry.note_posting(chat, posting));
    }

    async fn sync(&self, id: &str) -> Result<bool, Problem> {
        self.look_up_missing().await.map_err(|error| error.problem())?;
        let Some(entry) = self.entry(id) else { return Ok(false) };
        match entry.wait_until(State::is_stored).await {
            true => Ok(entry.read(State::is_open)),
            false => Err(stopped().problem()),
        }
    }

    async fn all_settled(&self) {
        for entry in self.entries() {
            entry.wait_until(State::is_settled).await;
        }
    }
}
