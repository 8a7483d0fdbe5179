//! One question in memory. Anyone changes it here, at once; its `keeper` then stores the change. Nobody hears of an
//! outcome before that is done.

use super::Question;
use super::notes::stopped;
use super::record::{Message, Outcome, Record};
use crate::Error;
use std::sync::Arc;
use tokio::sync::watch;
use tokio::time::Instant;
use tutur_channels::Posting;

#[derive(Clone)]
pub(super) struct Entry(Arc<watch::Sender<State>>);

pub(super) struct State {
    /// As it is to be stored.
    pub(super) record: Record,
    /// The outcome that is stored.
    pub(super) outcome: Outcome,
    pub(super) settled_at: Option<Instant>,
    /// How many changes have been made, and how many of them are stored.
    pub(super) changes: u64,
    pub(super) changes_stored: u64,
    /// It was read from the outbox.
    pub(super) was_restored: bool,
    /// How many writes have failed, and why the last did.
    failures: (u64, Option<Error>),
    /// It is to be closed if the answer that is being stored cannot be.
    must_close: bool,
    /// Its last message has left, and may be in the chat though it is not confirmed.
    is_leaving: bool,
    /// Its keeper is to stop: the engine has, or a new question has its ids.
    pub(super) must_stop: bool,
    pub(super) has_stopped: bool,
    /// It has stopped because its account is no longer this node's.
    pub(super) has_moved: bool,
}

impl State {
    pub(super) fn is_stored(&self) -> bool {
        self.changes == self.changes_stored
    }

    pub(super) fn is_settled(&self) -> bool {
        self.outcome != Outcome::Open
    }

    pub(super) fn is_open(&self) -> bool {
        self.record.outcome == Outcome::Open
    }

    /// Whether a user may have read it, and no outcome is stored.
    pub(super) fn is_on_offer(&self) -> bool {
        let is_answer_or_open = self.record.outcome != Outcome::Closed;
        !self.is_settled()
            && is_answer_or_open
            && (self.is_leaving || matches!(self.record.message, Message::Posted(_)))
    }

    pub(super) fn question(&self) -> Question {
        self.record.question(&self.outcome)
    }

    fn close(&mut self) -> bool {
        let was_open = self.is_open();
        self.must_close = true;
        if was_open {
            self.record.outcome = Outcome::Closed;
            self.changes += 1;
        }
        was_open
    }
}

impl Entry {
    pub(super) fn new(record: Record, is_stored: bool) -> Self {
        let outcome = if is_stored { record.outcome.clone() } else { Outcome::Open };
        Self(Arc::new(watch::Sender::new(State {
            record,
            outcome,
            settled_at: None,
            changes: u64::from(!is_stored),
            changes_stored: 0,
            was_restored: is_stored,
            failures: (0, None),
            must_close: false,
            is_leaving: false,
            must_stop: false,
            has_stopped: false,
            has_moved: false,
        })))
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&self.0.borrow())
    }

    pub(super) fn change<T: Default>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = T::default();
        self.0.send_modify(|state| result = change(state));
        result
    }

    pub(super) fn change_record(&self, change: impl FnOnce(&mut Record)) {
        self.change(|state| {
            change(&mut state.record);
            state.changes += 1;
        });
    }

    /// Waits until this holds, or until the keeper has stopped and it never will. Tells which.
    pub(super) async fn wait_until(&self, holds: impl Fn(&State) -> bool) -> bool {
        let mut state = self.0.subscribe();
        state.wait_for(|state| holds(state) || state.has_stopped).await.is_ok_and(|state| holds(&state))
    }

    /// Waits for one attempt to store the changes so far.
    pub(super) async fn flush(&self) -> Result<(), Error> {
        let (changes, failures) = self.read(|state| (state.changes, state.failures.0));
        self.wait_until(|state| state.changes_stored >= changes || state.failures.0 > failures).await;
        self.read(|state| if state.changes_stored >= changes { Ok(()) } else { Err(last_error(state)) })
    }

    /// It takes no answer from now on. Tells whether it was open.
    pub(super) fn close(&self) -> bool {
        self.change(State::close)
    }

    /// Closes it unless the chat has it.
    pub(super) fn close_unless_posted(&self) {
        self.change(|state| {
            if state.record.message == Message::Unconfirmed {
                state.record.message = Message::Final(None);
                state.changes += 1;
                state.close();
            }
        });
    }

    pub(super) fn note_posting(&self, chat: &str, posting: Posting<'_>) {
        self.change(|state| {
            let record = &mut state.record;
            if record.message != Message::Unconfirmed {
                return;
            }
            record.moved_to = (chat != record.target.address().chat()).then(|| chat.to_owned());
            state.is_leaving = posting == Posting::Leaving;
            if let Posting::Confirmed(posted) = posting {
                record.message = Message::Posted(posted.clone());
                state.changes += 1;
            }
        });
        if posting == Posting::GivenUp {
            self.close_unless_posted();
        }
    }

    /// Stores an answer, and tells whether it was the first.
    pub(super) async fn answer(&self, choice: &str, sender: &str, typed_in: Option<&str>) -> Result<bool, Error> {
        let answer = Outcome::Answered { choice: choice.to_owned(), sender: sender.to_owned() };
        loop {
            // An earlier answer counts only once it is stored.
            let is_decided =
                |state: &State| state.is_settled() || !matches!(state.record.outcome, Outcome::Answered { .. });
            self.wait_until(is_decided).await;
            let failures = self.change(|state| {
                if state.record.time_left().is_zero() {
                    state.close();
                }
                (state.is_open() && !state.has_stopped).then(|| {
                    (state.record.outcome, state.record.typed_in) = (answer.clone(), typed_in.map(str::to_owned));
                    state.changes += 1;
                    state.failures.0
                })
            });
            if let Some(failures) = failures {
                self.wait_until(|state| state.is_settled() || state.failures.0 > failures).await;
                return self.read(|state| {
                    if state.is_settled() { Ok(state.outcome == answer) } else { Err(last_error(state)) }
                });
            }
            match self.read(|state| (state.is_settled() || state.record.outcome == Outcome::Closed, state.has_stopped))
            {
                (true, _) => return Ok(false),
                (_, true) => return Err(stopped()),
                _ => {}
            }
        }
    }

    /// The store has this outcome, with this many changes.
    pub(super) fn note_stored(&self, changes: u64, outcome: Outcome) {
        self.change(|state| {
            state.changes_stored = changes;
            if outcome != Outcome::Open && !state.is_settled() {
                (state.record.outcome, state.outcome, state.settled_at) =
                    (outcome.clone(), outcome, Some(Instant::now()));
            }
        });
    }

    /// An answer that is not stored is taken back, since whoever gave it is told to try again.
    pub(super) fn note_failure(&self, error: Error) {
        self.change(|state| {
            state.failures = (state.failures.0 + 1, Some(error));
            if !state.is_settled() && matches!(state.record.outcome, Outcome::Answered { .. }) {
                state.record.outcome = if state.must_close { Outcome::Closed } else { Outcome::Open };
                state.record.typed_in = None;
            }
        });
    }
}

fn last_error(state: &State) -> Error {
    state.failures.1.clone().unwrap_or_else(stopped)
}
